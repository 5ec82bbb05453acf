#include "engine/launch_tuning/history.h"

#include "engine/trial/memory/traffic.h"

namespace hone::detail {

History::History(const frontend::Definition& definition, const stored::Record* earlier) {
  if (earlier == nullptr) return;
  count_ = static_cast<std::uint32_t>(earlier->trials.size());
  for (const stored::Trial& trial : earlier->trials) {
    count_ = std::max(count_, trial.order);
    earlier_seconds_ = std::max(earlier_seconds_, trial.seconds);
    if (auto point = point_of(definition, trial.config)) trials_.emplace(std::move(*point), trial);
  }
}

void History::add(const tune::Point& point, const LaunchBench& bench) {
  if (!bytes_) bytes_ = trial::traffic_of(bench.tensors()).value_or(Traffic()).bytes();
  const auto [entry, is_new] = trials_.try_emplace(point);
  stored::Trial& trial = entry->second;
  trial.bytes = *bytes_;
  trial.resources = bench.resources(point);
  if (!is_new) return;
  trial.order = ++count_;
  trial.seconds =
      earlier_seconds_ + std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void History::complete(const tune::Point& point, Trial& trial) const {
  const stored::Trial& noted = trials_.at(point);
  trial.order = noted.order;
  trial.seconds = noted.seconds;
  trial.bytes = noted.bytes;
  trial.resources = noted.resources;
}

}  // namespace hone::detail
