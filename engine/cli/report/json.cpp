// A report as JSON. docs/reports.md lists the keys.
#include "engine/cli/cache/catalog.h"
#include "engine/cli/report/report.h"

namespace hone::cli {
namespace {

Value to_value(Dim3 extent) { return Value::List{extent.x, extent.y, extent.z}; }

template <class T>
Value or_null(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

Value to_value(const std::optional<Resources>& resources) {
  if (!resources) return {};
  const Occupancy occupancy = resources->occupancy.value_or(Occupancy());
  const auto on_gpu = [&](const Value& value) { return resources->occupancy ? value : Value(); };
  return Value::Object{{"threads", resources->threads},
                       {"static_shared", resources->static_shared},
                       {"dynamic_shared", resources->dynamic_shared},
                       {"registers", or_null(resources->registers)},
                       {"local", or_null(resources->local)},
                       {"spill_stores", or_null(resources->spill_stores)},
                       {"spill_loads", or_null(resources->spill_loads)},
                       {"occupancy", on_gpu(occupancy.fraction)},
                       {"blocks_per_processor", on_gpu(occupancy.blocks)},
                       {"limited_by", on_gpu(occupancy.limits)},
                       {"waves", on_gpu(occupancy.waves)}};
}

Value bandwidth_of(const Report& report) {
  if (!report.traffic) return {};
  const Traffic& traffic = *report.traffic;
  return Value::Object{{"bytes_read", traffic.read},
                       {"bytes_written", traffic.written},
                       {"in_place", traffic.in_place},
                       {"gb_per_s", or_null(gigabytes_per_second(traffic.bytes(), report.time_us))},
                       {"copy_us", or_null(report.copy_us)},
                       {"copy_gb_per_s", or_null(gigabytes_per_second(traffic.bytes(), report.copy_us))}};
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
                                    {"detail", ok ? Value() : Value(printable(trial.detail))},
                                    {"order", trial.order != 0 ? Value(trial.order) : Value()},
                                    {"seconds", trial.order != 0 ? Value(trial.seconds) : Value()},
                                    {"gb_per_s", or_null(gigabytes_per_second(trial.bytes, trial.time_us))},
                                    {"resources", to_value(trial.resources)}});
  }
  return list;
}

Value to_value(const Report& report) {
  const Plan& plan = report.plan;
  std::optional<double> gain = gain_of(plan.trials());
  if (!plan.facts().empty()) gain = gain.value_or(1) * plan.gain();
  return Value::Object{{"kernel", report.kernel},
                       {"label", printable(report.label)},
                       {"device", to_string(plan.device())},
                       {"model", printable(plan.model())},
                       {"types", Value::Object(plan.types().begin(), plan.types().end())},
                       {"config", Value::Object(plan.config().begin(), plan.config().end())},
                       {"grid", to_value(plan.grid())},
                       {"block", to_value(plan.block())},
                       {"cluster", to_value(plan.cluster())},
                       {"shared", plan.shared()},
                       {"resources", to_value(plan.resources())},
                       {"bandwidth", bandwidth_of(report)},
                       {"compiles", report.stats.compiles},
                       {"trials", report.stats.trials},
                       {"disk_hits", report.stats.disk_hits},
                       {"remote_hits", report.stats.remote_hits},
                       {"ranking", to_list(plan.trials())},
                       {"exhaustive", plan.is_exhaustive()},
                       {"facts", plan.facts()},
                       {"gain", or_null(gain)},
                       {"time_us", or_null(report.time_us)},
                       {"notes", notes_on(report)}};
}

std::string to_json(const Report& report) { return to_string(to_value(report)) + '\n'; }

}  // namespace hone::cli
