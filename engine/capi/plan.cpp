#include <deque>

#include "engine/capi/arguments.h"
#include "engine/capi/modifiers.h"
#include "engine/capi/trial_view.h"

namespace hone::capi {
namespace {

/// Owns all that the C struct points to.
class OwnedPlan : public hone_plan {
 public:
  explicit OwnedPlan(Plan given)
      : hone_plan{},
        plan_(std::move(given)),
        config_(plan_.config().to_json()),
        types_(Value(Value::Object(plan_.types().begin(), plan_.types().end())).to_json()) {
    config = config_.c_str();
    types = types_.c_str();
    device = to_c(plan_.device());
    model = plan_.model().c_str();
    set(grid, plan_.grid());
    set(block, plan_.block());
    set(cluster, plan_.cluster());
    shared = plan_.shared();
    if (plan_.resources()) resources = &(resources_ = to_c(*plan_.resources()));
    for (const Trial& trial : plan_.trials()) trials_.push_back(&views_.emplace_back(trial));
    trials = trials_.data();
    trial_count = trials_.size();
    for (const std::string& fact : plan_.facts()) facts_.push_back(fact.c_str());
    facts = facts_.data();
    fact_count = facts_.size();
    gain = plan_.gain();
  }

 private:
  static void set(std::uint32_t (&numbers)[3], Dim3 extent) {
    std::ranges::copy(std::array{extent.x, extent.y, extent.z}, numbers);
  }

  const Plan plan_;
  const std::string config_;
  const std::string types_;
  hone_resources resources_{};
  std::deque<TrialView> views_;
  std::vector<const hone_trial*> trials_;
  std::vector<const char*> facts_;
};

}  // namespace
}  // namespace hone::capi

using namespace hone::capi;

hone_status hone_prepare(const hone_kernel* kernel, const hone_arg* args, size_t count,
                         const hone_modifier* modifiers, size_t modifier_count, hone_plan** plan) {
  return guarded(__func__, [&] {
    if (plan != nullptr) *plan = nullptr;
    const hone::Kernel changed = modified(kernel, modifiers, modifier_count);
    hone::Plan prepared = changed.prepare_list(Arguments(changed.name(), args, count).list());
    if (plan != nullptr) *plan = new OwnedPlan(std::move(prepared));
  });
}

void hone_plan_destroy(hone_plan* plan) { delete static_cast<OwnedPlan*>(plan); }
