#include "engine/cli/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hone::cli {
namespace {

Value to_list(Dim3 extent) { return Value::List{extent.x, extent.y, extent.z}; }

}  // namespace

std::string to_json(const Report& report) {
  const Plan& plan = report.plan;
  const Value::Object object{{"kernel", report.kernel},
                             {"device", to_string(plan.device())},
                             {"types", Value::Object(plan.types().begin(), plan.types().end())},
                             {"config", Value::Object(plan.config().begin(), plan.config().end())},
                             {"grid", to_list(plan.grid())},
                             {"block", to_list(plan.block())},
                             {"shared", plan.shared()},
                             {"compiles", report.stats.compiles},
                             {"trials", report.stats.trials},
                             {"disk_hits", report.stats.disk_hits},
                             {"time_us", report.time_us ? Value(*report.time_us) : Value()}};
  return to_string(Value(object)) + '\n';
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
  return fmt::format(
      "{}({}) on {}\n"
      "  config  {}\n"
      "  launch  grid {}, block {}, {} bytes of dynamic shared memory\n"
      "  work    compiles {}, trials {}, disk hits {}\n"
      "  time    {}\n",
      report.kernel, fmt::join(parameters, ", "), to_string(plan.device()), to_string(plan.config()),
      to_string(to_list(plan.grid())), to_string(to_list(plan.block())), plan.shared(), report.stats.compiles,
      report.stats.trials, report.stats.disk_hits,
      report.time_us ? fmt::format("{:.2f} us", *report.time_us) : "not measured");
}

}  // namespace hone::cli
