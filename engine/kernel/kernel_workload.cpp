#include "engine/kernel/kernel_workload.h"

#include "backends/diagnostics.h"
#include "backends/out_of_memory.h"
#include "engine/kernel/building.h"
#include "engine/kernel/launch.h"
#include "engine/kernel/probing.h"
#include "engine/kernel/trial_call.h"
#include "engine/kernel/variant_setup.h"
#include "engine/launch_tuning/argument_tensors.h"
#include "frontend/directives/load.h"

namespace hone::detail {
namespace {

using tune::Result;
using tune::Status;

/// A call holds a whole geometry, so a kernel whose grid reads `occupancy` is loaded here too, for a moment.
Result complete_grid(const Candidate& candidate, const Binary& binary, const Request& request,
                     LaunchGeometry& geometry) {
  if (!candidate.conditions.reads_occupancy()) return {};
  try {
    std::string reason;
    const auto function = candidate.overload.backend.load(*binary.content.artifact);
    return candidate.fits(*function, request.inputs(), geometry, &reason)
               ? Result()
               : Result{Status::does_not_fit, reason};
  } catch (const ArgumentError& error) {
    return {Status::does_not_fit, error.what()};
  } catch (const backend::OutOfMemory&) {
    throw;
  } catch (const DeviceError& error) {
    return {Status::crashed, error.what()};
  }
}

class KernelWorkload final : public Workload {
 public:
  using Workload::Workload;

  Launcher launcher() const override {
    return kernel_launcher(program.definition.passed.size(), specializes_automatically(program));
  }

  std::shared_ptr<Workload> fit_to(const frontend::Form& form) const override {
    auto fitted = std::make_shared<KernelWorkload>(program, frontend::fit_to_form(program.definition, form));
    program.runtime->enroll(fitted->share_program());
    return fitted;
  }

  bool counts_processors() const override {
    const frontend::Definition& definition = program.definition;
    const auto is_processors = [](const frontend::Expression& node) {
      return node.name == "device.processors";
    };
    const auto reads_them = [&](const frontend::Expression& expression) {
      return expression.any(is_processors);
    };
    const auto extent_reads_them = [&](const frontend::ParameterRules& rules) {
      return rules.extent && reads_them(*rules.extent);
    };
    return definition.is_cooperative || definition.directives_read("device.processors") ||
           std::ranges::any_of(definition.keys, reads_them) ||
           std::ranges::any_of(definition.rules, extent_reads_them);
  }

  bool is_empty(const Candidate& candidate, const Request& request) override {
    LaunchGeometry geometry;
    return candidate.conditions.check(request.inputs(), geometry).is_empty();
  }

  Built build(Candidate& candidate, const Request& request, Launch& launch) override {
    const frontend::Inputs inputs = request.inputs();
    const CompiledKernel& kernel = load_kernel(candidate, request);
    Built built{.scratch_bytes = kernel.scratch_bytes(inputs)};
    if (candidate.admits(kernel, inputs, launch.geometry)) {
      launch.point_at(request.arguments);
      kernel.packing.apply(inputs, launch);
      built.callee = &kernel;
      return built;
    }
    if (!kernel.binary->compiled() && kernel.binary->failure == worker::Compiled::Failure::none) {
      return {.error = std::make_exception_ptr(NotCachedError(kernel.errors)),
              .precedence = Built::Precedence::highest};
    }
    const std::string subject =
        fmt::format("{}<{}>{}", program.name(), kernel.binary->content.label.types,
                    candidate.config.empty() ? "" : " with " + to_string(candidate.config));
    if (kernel.function == nullptr) {
      const CompileError error(fmt::format("{} does not compile for {}:\n{}", subject,
                                           to_string(candidate.overload.device), kernel.errors));
      return {.error = std::make_exception_ptr(error),
              .precedence = Built::Precedence::compile_error,
              .refusals = {kernel.binary}};
    }
    std::string reason;
    candidate.fits(*kernel.function, inputs, launch.geometry, &reason);
    built.error = std::make_exception_ptr(ConfigError(fmt::format("{}: {}", subject, reason)));
    return built;
  }

  /// Compilers name the template arguments of an error that depends on them, so the sign is that a config
  /// which differs in every tunable gets the very same message. Macros leave no such trace.
  bool fails_for_all(const Candidate& candidate, const Binary& refusal, const Request& request) override {
    const frontend::Definition& definition = program.definition;
    const auto leaves_no_trace = [&](const frontend::Directive& name) {
      return name.is_macro || (Config::is_typed_field(name.subject) && definition.may_read_config());
    };
    if (std::ranges::any_of(definition.tunables, leaves_no_trace) ||
        std::ranges::any_of(definition.lets, leaves_no_trace))
      return false;
    // Only a compiler's front end names them.
    if (!backend::is_from_front_end(refusal.content.diagnostics)) return false;
    const Overload& overload = candidate.overload;
    tune::Point other = candidate.point;
    for (std::size_t i = 0; i < other.size(); ++i) other[i] = (other[i] + 1) % overload.space.sizes[i];
    try {
      const auto probe = compile_kernel(Candidate(overload, overload.config_at(other)), request).binary;
      return !probe->compiled() && probe->content.diagnostics == refusal.content.diagnostics;
    } catch (const Error&) {
      return false;
    }
  }

  BuiltTrial build_trial(const Candidate& candidate, const Request& request, Dependencies& dependencies,
                         const std::stop_token& stop) override {
    LaunchGeometry geometry;
    candidate.conditions.check(request.inputs(), geometry);
    CompiledKernel kernel;
    try {
      kernel = compile_kernel(candidate, request, {.stop = stop});
    } catch (const ArgumentError& error) {
      return {{Status::does_not_fit, error.what()}};
    } catch (const RefusedProbe& error) {
      return {{Status::compile_failed, error.what()}};
    }
    Binary& binary = *kernel.binary;
    binary.save(program.runtime->cache);
    // Other hosts will find this tuning's record, and then need its binaries.
    program.runtime->cache.share(binary.query);
    for (const auto& probe : kernel.probes) program.runtime->cache.share(probe->query);
    dependencies.add_headers(binary.manifest);
    if (!binary.compiled()) {
      using Failure = worker::Compiled::Failure;
      return {{binary.failure == Failure::timed_out ? Status::timed_out
               : binary.failure == Failure::crashed ? Status::crashed
                                                    : Status::compile_failed,
               kernel.errors}};
    }
    if (Result fitting = complete_grid(candidate, binary, request, geometry); !fitting.ok())
      return {std::move(fitting)};
    return {{}, call_of(candidate.overload, kernel, request, geometry)};
  }

  void compile_ahead(const Candidate& candidate, const Request& request,
                     const std::stop_token& stop) override {
    compile_kernel(candidate, request, {.stop = stop});
  }

  trial::Call trial_call(const LaunchTarget& target, const Request& request, const Launch& launch) override {
    return call_of(target.candidate->overload, *target.kernel(), request, launch.geometry);
  }

  void for_each_kernel(const LaunchTarget& target, const Request& request,
                       const KernelVisitor& visit) override {
    visit(target, request, [&](std::size_t position) { return address_of(request, position); });
  }

  std::vector<StructLayout> struct_layouts(const LaunchTarget& target, const Request& request) override {
    return layouts_of(*target.candidate, *target.kernel(), request);
  }

  void add_as_reference(const LaunchTarget& target, const Request&, Dependencies& dependencies) override {
    dependencies.add_reference(share_program(), *target.kernel()->binary);
  }

  std::optional<std::string> why_stale(const stored::Record& record, const Overload&,
                                       const Request&) override {
    return changed_kernel(record, *program.runtime);
  }
};

}  // namespace

std::shared_ptr<Workload> make_kernel(Runtime& runtime, frontend::Definition definition,
                                      std::vector<std::string> folders, std::vector<std::string> flags) {
  auto kernel =
      std::make_shared<KernelWorkload>(runtime, std::move(definition), std::move(folders), std::move(flags));
  runtime.enroll(kernel->share_program());
  return kernel;
}

}  // namespace hone::detail
