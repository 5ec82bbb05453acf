#include "engine/cli/report/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace hone::cli {

std::optional<double> gain_of(const std::vector<Trial>& trials) {
  const auto baseline = std::ranges::find(trials, true, &Trial::is_default);
  if (baseline == trials.end() || baseline->status != Trial::Status::ok) return std::nullopt;
  return baseline->time_us / trials.front().time_us;
}

std::optional<double> gigabytes_per_second(std::uint64_t bytes, std::optional<double> time_us) {
  if (bytes == 0 || !time_us || *time_us <= 0) return std::nullopt;
  return static_cast<double>(bytes) / *time_us / 1e3;
}

std::vector<std::string> notes_on(const Report& report) {
  const std::vector<Trial>& trials = report.plan.trials();
  std::vector<std::string> notes;
  if (report.time_us && !report.traffic)
    notes.emplace_back("The bytes moved are not known, because a raw pointer has no 'extent'.");
  if (report.traffic && !report.traffic->in_place.empty()) {
    notes.push_back(
        fmt::format("Counted as both read and written: {}. A tensor counts once if it is const, "
                    "'readonly' or an 'output'.",
                    fmt::join(report.traffic->in_place, ", ")));
  }
  if (report.traffic && report.traffic->bytes() != 0 && !report.copy_us)
    notes.emplace_back("No copy was timed, because the device has too little free memory for one.");
  if (report.traffic && !trials.empty() && trials[0].bytes != 0 &&
      trials[0].bytes != report.traffic->bytes()) {
    notes.push_back(
        fmt::format("The ranking is from the tuning of a similar launch, which moved {} bytes where "
                    "this one moves {}.",
                    trials[0].bytes, report.traffic->bytes()));
  }
  if (const auto count = std::ranges::count(trials, 0U, &Trial::order); count != 0) {
    notes.push_back(
        fmt::format("An earlier release tried {} of these configs, and did not record their order, "
                    "resources or bytes moved. To tune anew, remove the record with 'hone cache prune'.",
                    count));
  }
  if (const auto& resources = report.plan.resources();
      resources && resources->local && !resources->spill_stores) {
    notes.emplace_back(
        "The binary does not tell how much of its stack is spills. Those of CUDA 12.6 and later do.");
  }
  return notes;
}

}  // namespace hone::cli
