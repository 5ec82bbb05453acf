// A Trial as C reads it.
#pragma once

#include <hone/c.h>
#include <hone/tuning.h>

namespace hone::capi {

static_assert(HONE_TRIAL_OK == static_cast<int>(Trial::Status::ok) &&
              HONE_TRIAL_COMPILE_FAILED == static_cast<int>(Trial::Status::compile_failed) &&
              HONE_TRIAL_DOES_NOT_FIT == static_cast<int>(Trial::Status::does_not_fit) &&
              HONE_TRIAL_WRONG_RESULT == static_cast<int>(Trial::Status::wrong_result) &&
              HONE_TRIAL_CRASHED == static_cast<int>(Trial::Status::crashed) &&
              HONE_TRIAL_TIMED_OUT == static_cast<int>(Trial::Status::timed_out));

inline hone_resources to_c(const Resources& resources) {
  const auto or_unknown = [](std::optional<std::uint32_t> count) {
    return count ? std::int64_t{*count} : -1;
  };
  return {.threads = resources.threads,
          .static_shared = resources.static_shared,
          .dynamic_shared = resources.dynamic_shared,
          .registers = or_unknown(resources.registers),
          .local = or_unknown(resources.local),
          .spill_stores = or_unknown(resources.spill_stores),
          .spill_loads = or_unknown(resources.spill_loads),
          .occupancy = resources.occupancy ? resources.occupancy->fraction : -1};
}

/// It refers to the trial, and to itself.
class TrialView : public hone_trial {
 public:
  explicit TrialView(const Trial& trial)
      : hone_trial{.status = static_cast<std::int32_t>(trial.status),
                   .is_default = trial.is_default,
                   .detail = trial.detail.c_str(),
                   .time_us = trial.time_us},
        json_(trial.config.to_json()),
        resources_(to_c(trial.resources.value_or(Resources()))) {
    config = json_.c_str();
    if (trial.resources) resources = &resources_;
  }
  TrialView(const TrialView&) = delete;
  TrialView& operator=(const TrialView&) = delete;
  ~TrialView() = default;

 private:
  std::string json_;
  hone_resources resources_;
};

}  // namespace hone::capi
