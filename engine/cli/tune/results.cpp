#include "engine/cli/tune/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/cli/cache/catalog.h"
#include "engine/cli/launches.h"
#include "engine/cli/tune/progress.h"

namespace hone::cli {

using Outcome = TuneResult::Outcome;

std::string_view to_string(Outcome outcome) {
  constexpr std::string_view names[] = {"tuned", "checked", "compiled", "cached", "failed"};
  return names[static_cast<int>(outcome)];
}

std::string label_of(const LaunchSpec& launch) {
  std::string label;
  for (const auto& [name, value] : launch.kernel->options)
    label += fmt::format("{}={} ", name, value.to_json());
  return printable(label + launch.arguments.label);
}

std::string describe(const LaunchSpec& launch) {
  return fmt::format("{} {}", printable(launch.kernel->name), label_of(launch));
}

bool TuneResults::has(std::size_t launch, const std::string& model) const {
  const std::lock_guard lock(mutex_);
  return results_.contains({launch, model});
}

bool TuneResults::add(std::size_t launch, const std::string& model, TuneResult result) {
  const std::lock_guard lock(mutex_);
  return results_.emplace(std::pair(launch, model), std::move(result)).second;
}

std::size_t TuneResults::count(Outcome outcome) const {
  return static_cast<std::size_t>(
      std::ranges::count(results_, outcome, [](const auto& entry) { return entry.second.outcome; }));
}

std::uint64_t TuneResults::total(std::uint64_t Stats::* counter) const {
  std::uint64_t sum = 0;
  for (const auto& [key, result] : results_) sum += result.report.stats.*counter;
  return sum;
}

Value::List TuneResults::reports() const {
  Value::List reports;
  for (const auto& [key, result] : results_) {
    const LaunchSpec& launch = launches_[key.first];
    Value::Object report =
        result.outcome == Outcome::failed
            ? Value::Object{{"kernel", printable(launch.kernel->name)}, {"error", printable(result.error)}}
            : to_value(result.report).as_object();
    report["label"] = label_of(launch);
    report["outcome"] = to_string(result.outcome);
    if (!launch.origin.empty()) report["line"] = printable(launch.origin);
    reports.emplace_back(std::move(report));
  }
  return reports;
}

std::string TuneResults::to_json(double seconds) const {
  Value::List skipped;
  for (const LaunchSpec& launch : launches_) {
    if (!launch.skip.empty())
      skipped.emplace_back(Value::Object{
          {"kernel", launch.kernel->name}, {"line", printable(launch.origin)}, {"reason", launch.skip}});
  }
  return to_string(Value(Value::Object{{"launches", reports()},
                                       {"skipped", skipped},
                                       {"compiles", total(&Stats::compiles)},
                                       {"trials", total(&Stats::trials)},
                                       {"seconds", seconds}})) +
         '\n';
}

std::string TuneResults::to_summary(double seconds) const {
  std::set<std::string> models;
  for (const auto& [key, result] : results_) models.insert(key.second);
  models.erase("");
  std::string text;
  for (const auto& [key, result] : results_) {
    const LaunchSpec& launch = launches_[key.first];
    const bool has_failed = result.outcome == Outcome::failed;
    text += fmt::format("{}{}\n  {:<9} ", describe(launch),
                        models.size() > 1 && !key.second.empty() ? " on " + key.second : "",
                        to_string(result.outcome));
    if (has_failed) {
      text += fmt::format("{}{}\n", launch.origin.empty() ? "" : printable(launch.origin) + ": ",
                          printable(result.error));
      continue;
    }
    const Plan& plan = result.report.plan;
    const std::vector<Trial>& trials = plan.trials();
    const auto chosen = std::ranges::find(trials, plan.config(), &Trial::config);
    const auto usual = std::ranges::find(trials, true, &Trial::is_default);
    text += to_string(plan.config());
    // A record that was found may have been timed at another shape.
    const bool is_timed = result.outcome == Outcome::tuned && chosen != trials.end() && usual != trials.end();
    if (chosen == usual && usual != trials.end()) {
      text += ", the default";
    } else if (is_timed && chosen->time_us > 0 && usual->time_us > 0) {
      text += fmt::format(", {:.2f} times as fast as the default", usual->time_us / chosen->time_us);
    }
    if (result.outcome == Outcome::tuned && has_random_integers(launch)) text += "; timed on random integers";
    text += '\n';
  }
  for (const LaunchSpec& launch : launches_) {
    if (!launch.skip.empty())
      text += fmt::format("{}\n  skipped   {}; run the application to tune it\n",
                          printable(launch.kernel->name), printable(launch.skip));
  }
  text += fmt::format("\n{} launch{} in {}", results_.size(), results_.size() == 1 ? "" : "es",
                      duration_text(seconds));
  const char* separator = ": ";
  for (const Outcome outcome :
       {Outcome::tuned, Outcome::checked, Outcome::compiled, Outcome::cached, Outcome::failed}) {
    if (count(outcome) != 0)
      text += fmt::format("{}{} {}", std::exchange(separator, ", "), count(outcome), to_string(outcome));
  }
  return text + fmt::format(". Compiles {}, trials {}.\n", total(&Stats::compiles), total(&Stats::trials));
}

}  // namespace hone::cli
