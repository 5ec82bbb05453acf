#include "engine/cli/report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/diagnostics.h"
#include "engine/cli/cache/catalog.h"

namespace hone::cli {
namespace {

Value to_list(Dim3 extent) { return Value::List{extent.x, extent.y, extent.z}; }

/// The winner's speed over the default config's, if both were timed.
std::optional<double> gain_of(const std::vector<Trial>& trials) {
  const auto baseline = std::ranges::find(trials, true, &Trial::is_default);
  if (baseline == trials.end() || baseline->status != Trial::Status::ok) return std::nullopt;
  return baseline->time_us / trials.front().time_us;
}

std::string cause_of(const Trial& trial) {
  // The second line of a wrong result has the values, if this process has tuned.
  const std::size_t end = trial.detail.find('\n');
  if (trial.status != Trial::Status::wrong_result || end == std::string::npos)
    return std::string(backend::first_error(trial.detail));
  return fmt::format("{}\n    {}", trial.detail.substr(end + 1), trial.detail.substr(0, end));
}

}  // namespace

Value to_list(const std::vector<Trial>& trials) {
  Value::List list;
  for (const Trial& trial : trials) {
    const bool ok = trial.status == Trial::Status::ok;
    list.emplace_back(Value::Object{{"config", Value::Object(trial.config.begin(), trial.config.end())},
                                    {"status", to_string(trial.status)},
                                    {"default", trial.is_default},
                                    {"time_us", ok ? Value(trial.time_us) : Value()},
                                    {"detail", ok ? Value() : Value(printable(trial.detail))}});
  }
  return list;
}

std::string to_table(const std::vector<Trial>& trials) {
  constexpr std::size_t fastest = 12;
  if (trials.empty()) return "";
  std::string table = fmt::format("\n{:>6}{:>12}{:>9}  config\n", "rank", "time, us", "to best");
  std::string rejected;
  std::size_t hidden = 0;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    const std::string config = to_string(trial.config) + (trial.is_default ? "  (the default)" : "");
    if (trial.status != Trial::Status::ok) {
      rejected += fmt::format("  {}\n    {}: {}\n", config, to_string(trial.status), cause_of(trial));
    } else if (i < fastest || trial.is_default) {
      table += fmt::format("{:>6}{:>12.2f}{:>8.2f}x  {}\n", i + 1, trial.time_us,
                           trial.time_us / trials.front().time_us, config);
    } else {
      ++hidden;
    }
  }
  if (hidden > 0) table += fmt::format("  and {} more, which --json lists\n", hidden);
  if (const auto gain = gain_of(trials))
    table += fmt::format("\nThe winner is {:.2f} times as fast as the default.\n", *gain);
  return rejected.empty() ? table : table + "\nRejected:\n" + rejected;
}

Value to_value(const Report& report) {
  const Plan& plan = report.plan;
  std::optional<double> gain = gain_of(plan.trials());
  if (!plan.facts().empty()) gain = gain.value_or(1) * plan.gain();
  return Value::Object{{"kernel", report.kernel},
                       {"label", printable(report.label)},
                       {"device", to_string(plan.device())},
                       {"types", Value::Object(plan.types().begin(), plan.types().end())},
                       {"config", Value::Object(plan.config().begin(), plan.config().end())},
                       {"grid", to_list(plan.grid())},
                       {"block", to_list(plan.block())},
                       {"cluster", to_list(plan.cluster())},
                       {"shared", plan.shared()},
                       {"compiles", report.stats.compiles},
                       {"trials", report.stats.trials},
                       {"disk_hits", report.stats.disk_hits},
                       {"remote_hits", report.stats.remote_hits},
                       {"ranking", to_list(plan.trials())},
                       {"facts", Value::List(plan.facts().begin(), plan.facts().end())},
                       {"gain", gain ? Value(*gain) : Value()},
                       {"time_us", report.time_us ? Value(*report.time_us) : Value()}};
}

std::string to_json(const Report& report) { return to_string(to_value(report)) + '\n'; }

std::string to_summary(const Report& report) {
  const Plan& plan = report.plan;
  std::vector<std::string> parameters;
  parameters.reserve(report.parameters.size());
  for (const std::string& name : report.parameters) {
    // A directive's `param` is an argument, but has no type in the kernel.
    const auto type = plan.types().find(name);
    parameters.push_back(type == plan.types().end() ? name : fmt::format("{}: {}", name, type->second));
  }
  const std::string cluster =
      plan.cluster() == Dim3() ? "" : fmt::format("cluster {}, ", to_string(to_list(plan.cluster())));
  const std::string facts = plan.facts().empty() ? ""
                                                 : fmt::format("  facts   {} ({:.2f} times as fast)\n",
                                                               fmt::join(plan.facts(), "; "), plan.gain());
  return fmt::format(
      "{}({}) on {}\n"
      "  config  {}\n"
      "  launch  grid {}, block {}, {}{} bytes of dynamic shared memory\n{}"
      "  work    compiles {}, trials {}, disk hits {}\n"
      "  time    {}\n{}",
      report.kernel, fmt::join(parameters, ", "), to_string(plan.device()), to_string(plan.config()),
      to_string(to_list(plan.grid())), to_string(to_list(plan.block())), cluster, plan.shared(), facts,
      report.stats.compiles, report.stats.trials, report.stats.disk_hits,
      report.time_us ? fmt::format("{:.2f} us", *report.time_us) : "not measured", to_table(plan.trials()));
}

}  // namespace hone::cli
