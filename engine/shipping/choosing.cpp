#include "engine/shipping/choosing.h"

#include "engine/resolve/selection.h"

namespace hone::detail {
namespace {

/// Past this many configs that cannot run, the fault is taken to lie with the kernel.
constexpr int max_failures = 256;
constexpr int max_spare_configs = 3;
constexpr std::size_t max_configs = 4096;
constexpr std::uint32_t portable_cluster = 8;

tune::Space space_of(const Overload& overload, const Request& request) {
  return {overload.space.sizes, [&](const tune::Point& point) { return overload.rules_out(point, request); }};
}

std::shared_ptr<Candidate> candidate_at(const Overload& overload, const tune::Point& point) {
  auto candidate = std::make_shared<Candidate>(overload, overload.config_at(point));
  candidate->point = point;
  return candidate;
}

/// That depends on how many blocks the model holds at once.
bool may_not_fit(const Candidate& candidate, const Request& request) {
  LaunchGeometry geometry;
  candidate.conditions.check(request.inputs(), geometry);
  return geometry.cluster_blocks() > portable_cluster ||
         (geometry.is_cooperative && !candidate.conditions.reads_occupancy());
}

}  // namespace

Chooser::Chooser(CompileQueue& queue, const BoundPointer& launch, const stored::Record* record)
    : queue_(queue),
      launch_(launch),
      overload_(launch->overload),
      request_(launch->request()),
      record_(record) {}

CandidatePointer Chooser::first() {
  if (record_ != nullptr) return ranked_from(0);
  const Candidate& candidate = default_config(overload_, request_);
  if (overload_.workload.is_empty(candidate, request_)) return nullptr;
  // The overload owns it.
  return {CandidatePointer(), &candidate};
}

CandidatePointer Chooser::after(const Candidate& candidate) const {
  if (record_ != nullptr) return ranked_from(candidate.rank.value_or(0) + 1);
  if (!overload_.is_tunable) return nullptr;
  const tune::Space space = space_of(overload_, request_);
  tune::Point point = candidate.point;
  return space.advance(point, point.size()) && space.seek(point) ? candidate_at(overload_, point) : nullptr;
}

CandidatePointer Chooser::ranked_from(std::size_t rank) const {
  for (; rank < record_->trials.size() && record_->trials[rank].status == tune::Status::ok; ++rank) {
    const std::string& config = record_->trials[rank].config;
    const auto point = point_of(overload_.program.definition, config);
    if (!point || overload_.rules_out(*point, request_)) continue;
    const auto candidate = candidate_at(overload_, *point);
    candidate->rank = rank;
    const stored::Certificate* certificate = record_->certificate_of(config);
    if (certificate == nullptr || certificate->failures.empty() ||
        cover_of(certificate, *candidate).coverage(request_.inputs()) != Coverage::ruled_out)
      return candidate;
  }
  return nullptr;
}

bool Chooser::is_decisive(const Candidate& candidate, const CompileJob& job) {
  const auto subject = [&] {
    return fmt::format("{}<{}>{}", overload_.program.name(), job.kernel.binary->content.label.types,
                       candidate.config.empty() ? "" : " with " + to_string(candidate.config));
  };
  if (job.error) {
    failure = job.error;
    return true;
  }
  const Binary& binary = *job.kernel.binary;
  if (!binary.compiled()) {
    // A launch passes over a refusal only if that is in the bundle.
    const bool is_final = binary.failure != worker::Compiled::Failure::refused ||
                          (!failure && binary.unsaved && overload_.is_tunable && record_ == nullptr &&
                           overload_.workload.fails_for_all(candidate, binary, request_));
    if (!failure || is_final)
      failure = std::make_exception_ptr(
          CompileError(fmt::format("{} does not compile:\n{}", subject(), job.kernel.errors)));
    return is_final;
  }
  LaunchGeometry geometry;
  candidate.conditions.check(request_.inputs(), geometry);
  std::string reason;
  if (candidate.fits(*job.kernel.function, request_.inputs(), geometry, &reason)) {
    failure = nullptr;
    return true;
  }
  if (!failure) failure = std::make_exception_ptr(ConfigError(fmt::format("{}: {}", subject(), reason)));
  return false;
}

CandidatePointer Chooser::choose(Assumed assumed) {
  failure = nullptr;
  CandidatePointer candidate = first();
  for (int failures = 0; candidate && failures < max_failures; ++failures) {
    const CompileJob* job = queue_.find(binary_of(*launch_, *candidate, assumed));
    if (job == nullptr || !job->is_done) {
      failure = nullptr;
      return candidate;
    }
    if (is_decisive(*candidate, *job)) return failure ? nullptr : candidate;
    candidate = after(*candidate);
  }
  return nullptr;
}

CandidatePointer Chooser::queue(Assumed assumed) {
  CandidatePointer chosen = choose(assumed);
  CandidatePointer candidate = chosen;
  for (int spares = 0; candidate && spares <= max_spare_configs; ++spares) {
    queue_.add(launch_, *candidate, assumed);
    candidate = may_not_fit(*candidate, request_) ? after(*candidate) : nullptr;
  }
  return chosen;
}

std::vector<Config> all_configs_of(const BoundLaunch& launch) {
  const Request request = launch.request();
  const tune::Space space = space_of(launch.overload, request);
  std::vector<Config> configs;
  tune::Point point(space.sizes.size());
  for (bool has_more = space.seek(point); has_more;
       has_more = space.advance(point, point.size()) && space.seek(point)) {
    if (configs.size() == max_configs) {
      throw ConfigError(
          fmt::format("{} has more than {} configs, which are too many to build; narrow its 'tune' "
                      "directives, or tune it first and build only the winners",
                      launch.overload.program.name(), max_configs));
    }
    configs.push_back(launch.overload.config_at(point));
  }
  return configs;
}

}  // namespace hone::detail
