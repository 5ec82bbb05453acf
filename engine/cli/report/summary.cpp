// A report as text for a terminal.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/diagnostics.h"
#include "engine/cli/report/report.h"

namespace hone::cli {
namespace {

std::string spell(Dim3 extent) { return fmt::format("[{}, {}, {}]", extent.x, extent.y, extent.z); }

/// With three digits at least, and no exponent.
std::string spell_rate(double rate) {
  return fmt::format("{:.{}f}", rate, rate >= 100 ? 0 : rate >= 10 ? 1 : rate >= 1 ? 2 : 3);
}

/// 12.5% is 13%, as on the page.
std::string spell_share(double share) { return fmt::format("{:.0f}%", std::round(100 * share)); }

std::string spell_limits(const Occupancy& occupancy) {
  return occupancy.limits.empty() ? "something else" : fmt::to_string(fmt::join(occupancy.limits, " and "));
}

std::string cause_of(const Trial& trial) {
  // The second line of a wrong result has the values, if this process has tuned.
  const std::size_t end = trial.detail.find('\n');
  if (trial.status != Trial::Status::wrong_result || end == std::string::npos)
    return std::string(backend::first_error(trial.detail));
  return fmt::format("{}\n    {}", trial.detail.substr(end + 1), trial.detail.substr(0, end));
}

/// What a table has between a config's time and the config. A cell is empty if its figure is not known.
using Figures = std::array<std::string, 6>;

Figures figures_of(const Trial& trial) {
  Figures figures;
  auto& [rate, registers, spills, shared, occupancy, limits] = figures;
  if (const auto known = gigabytes_per_second(trial.bytes, trial.time_us)) rate = spell_rate(*known);
  if (!trial.resources) return figures;
  const Resources& used = *trial.resources;
  shared = fmt::to_string(used.static_shared + used.dynamic_shared);
  if (used.registers) registers = fmt::to_string(*used.registers);
  if (used.spill_stores && used.spill_loads) spills = fmt::to_string(*used.spill_stores + *used.spill_loads);
  if (used.occupancy) {
    occupancy = spell_share(used.occupancy->fraction);
    limits =
        used.occupancy->limits.empty() ? "other" : fmt::to_string(fmt::join(used.occupancy->limits, ", "));
  }
  return figures;
}

/// Leaves out each column of which nothing is known.
std::string spell_ranks(const std::vector<Trial>& trials, const std::vector<std::size_t>& ranks) {
  std::vector<Figures> rows{{"GB/s", "registers", "spills, B", "shared, B", "occupancy", "limited by"}};
  std::vector<std::string> lines{fmt::format("{:>6}{:>12}{:>9}", "rank", "time, us", "to best")};
  for (const std::size_t rank : ranks) {
    const Trial& trial = trials[rank];
    rows.push_back(figures_of(trial));
    lines.push_back(
        fmt::format("{:>6}{:>12.2f}{:>8.2f}x", rank + 1, trial.time_us, trial.time_us / trials[0].time_us));
  }
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    std::size_t width = 0;
    for (const Figures& row : std::span(rows).subspan(1)) width = std::max(width, row[column].size());
    if (width == 0) continue;
    width = std::max({width, rows[0][column].size(), std::size_t{6}});
    const bool is_text = column + 1 == rows[0].size();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string cell = rows[i][column].empty() ? "?" : rows[i][column];
      lines[i] += is_text ? fmt::format("  {:<{}}", cell, width) : fmt::format("  {:>{}}", cell, width);
    }
  }
  std::string table = fmt::format("\n{}  config\n", lines[0]);
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const Trial& trial = trials[ranks[i]];
    table += fmt::format("{}  {}{}\n", lines[i + 1], to_string(trial.config),
                         trial.is_default ? "  (the default)" : "");
  }
  return table;
}

std::string spell_resources(const Resources& used) {
  std::string lines = "  uses    ";
  if (used.registers) lines += fmt::format("{} registers, ", *used.registers);
  if (used.local.value_or(0) != 0) lines += fmt::format("{} bytes of stack, ", *used.local);
  if (used.spill_stores && used.spill_loads) {
    lines +=
        *used.spill_stores + *used.spill_loads == 0
            ? "no spills, "
            : fmt::format("spills of {} bytes stored and {} loaded, ", *used.spill_stores, *used.spill_loads);
  }
  lines += fmt::format("{} bytes of shared memory\n", used.static_shared + used.dynamic_shared);
  if (!used.occupancy) return lines;
  const Occupancy& occupancy = *used.occupancy;
  return lines + fmt::format(
                     "          occupancy {}: {} block{} on each processor, limited by {}; the grid is "
                     "{:.2f} waves\n",
                     spell_share(occupancy.fraction), occupancy.blocks, occupancy.blocks == 1 ? "" : "s",
                     spell_limits(occupancy), occupancy.waves);
}

std::string spell_bandwidth(const Report& report) {
  if (!report.traffic) return "";
  const Traffic& traffic = *report.traffic;
  const auto own = gigabytes_per_second(traffic.bytes(), report.time_us);
  if (!own) return "";
  const auto copy = gigabytes_per_second(traffic.bytes(), report.copy_us);
  return fmt::format(
      "  memory  {} bytes read and {} written: {} GB/s{}\n", traffic.read, traffic.written, spell_rate(*own),
      copy ? fmt::format(", {} of a copy's {} GB/s", spell_share(*own / *copy), spell_rate(*copy)) : "");
}

}  // namespace

std::string to_table(const std::vector<Trial>& trials) {
  constexpr std::size_t fastest = 12;
  if (trials.empty()) return "";
  std::vector<std::size_t> ranks;
  std::string rejected;
  std::size_t hidden = 0;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    if (trial.status != Trial::Status::ok) {
      rejected +=
          fmt::format("  {}{}\n    {}: {}\n", to_string(trial.config),
                      trial.is_default ? "  (the default)" : "", to_string(trial.status), cause_of(trial));
    } else if (i < fastest || trial.is_default) {
      ranks.push_back(i);
    } else {
      ++hidden;
    }
  }
  std::string table = spell_ranks(trials, ranks);
  if (hidden > 0) table += fmt::format("  and {} more, which --json lists\n", hidden);
  if (const auto gain = gain_of(trials))
    table += fmt::format("\nThe winner is {:.2f} times as fast as the default.\n", *gain);
  return rejected.empty() ? table : table + "\nRejected:\n" + rejected;
}

std::string to_summary(const Report& report) {
  const Plan& plan = report.plan;
  std::vector<std::string> parameters;
  parameters.reserve(report.parameters.size());
  for (const std::string& name : report.parameters) {
    // A directive's `param` is an argument, but has no type in the kernel.
    const auto type = plan.types().find(name);
    parameters.push_back(type == plan.types().end() ? name : fmt::format("{}: {}", name, type->second));
  }
  std::string text = fmt::format("{}({}) on {}\n  config  {}\n", report.kernel, fmt::join(parameters, ", "),
                                 to_string(plan.device()), to_string(plan.config()));
  text += fmt::format("  launch  grid {}, block {}, {}{} bytes of dynamic shared memory\n",
                      spell(plan.grid()), spell(plan.block()),
                      plan.cluster() == Dim3() ? "" : fmt::format("cluster {}, ", spell(plan.cluster())),
                      plan.shared());
  if (!plan.facts().empty())
    text += fmt::format("  facts   {} ({:.2f} times as fast)\n", fmt::join(plan.facts(), "; "), plan.gain());
  if (const auto& resources = plan.resources()) text += spell_resources(*resources);
  text += fmt::format("  work    compiles {}, trials {}, disk hits {}\n", report.stats.compiles,
                      report.stats.trials, report.stats.disk_hits);
  text += report.time_us ? fmt::format("  time    {:.2f} us\n", *report.time_us) : "  time    not measured\n";
  text += spell_bandwidth(report);
  for (const std::string& note : notes_on(report)) text += fmt::format("  note    {}\n", note);
  return text + to_table(plan.trials());
}

}  // namespace hone::cli
