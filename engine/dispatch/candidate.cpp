#include "engine/dispatch/candidate.h"

#include "backends/cpu/cpu.h"
#include "backends/struct_layouts.h"
#include "engine/dispatch/kept_state.h"
#include "engine/dispatch/launch_resources.h"
#include "engine/dispatch/overload.h"
#include "engine/dispatch/structs.h"
#include "engine/dispatch/true_types.h"
#include "frontend/source_rules.h"

namespace hone::dispatch {

namespace {

void watch_for_storm(const Candidate& candidate, const Request& request) {
  Program& program = candidate.overload.program;
  for (const frontend::Expression& selector : candidate.compiled_kernels.selectors()) {
    std::set<std::string> arguments;
    selector.any([&](const frontend::Expression& node) {
      if (frontend::reads_argument(node.op)) arguments.insert("'" + node.name + "'");
      return false;
    });
    const std::string cause = fmt::format("argument {}, through '{}' ({})", fmt::join(arguments, " and "),
                                          selector.origin->text, selector.origin->location.describe());
    if (!program.specializations.is_storm(cause,
                                          static_cast<std::uint64_t>(evaluate(selector, request.inputs()))))
      continue;
    program.warn_once(cause, fmt::format("it has been specialized on {} values of {}, and each costs a "
                                         "compile; round the value, or stop compiling it in",
                                         SpecializationLog::storm_size, cause));
  }
}

void note_written(Program& program, const std::vector<backend::ParameterType>& types) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    const frontend::ParameterRules& rules = program.definition.rules[i];
    if (rules.position && types[i].is_pointer && !types[i].points_to_const && !rules.readonly)
      program.written |= std::uint64_t{1} << *rules.position;
  }
}

/// The binary of the generated source with `ending` after it. `accept` is as for `obtain_binary`.
std::shared_ptr<Binary> obtain(const Candidate& candidate, const Request& request,
                               const worker::CompileOptions& options, std::string_view ending,
                               const std::function<void(const backend::Artifact&)>& accept) {
  const Overload& overload = candidate.overload;
  frontend::Specialization specialization = frontend::specialize(candidate.scope, request.arguments);
  std::vector<std::shared_ptr<Binary>> refused;
  const auto compile = [&](const frontend::Definition& definition) {
    while (true) {
      frontend::Generated generated = frontend::generate(definition, specialization);
      generated.source += ending;
      if (!overload.device.is_cuda() && definition.file.findings.depends_on_architecture)
        generated.source += backend::cpu::must_do_work;
      std::shared_ptr<Binary> binary =
          obtain_binary(overload.program,
                        {overload.device, std::move(generated), definition.file,
                         overload.program.label(specialization.types, overload.info.target), candidate.config,
                         overload.mode != TuneMode::cached_only, specialization, options},
                        accept);
      if (!binary->compiled()) refused.push_back(binary);
      // What the headers use and do not define shows only when they are compiled.
      if (binary->compiled() || !definition.file.has_includes ||
          !frontend::add_missing_types(specialization, binary->content.diagnostics)) {
        return binary;
      }
    }
  };
  const frontend::Definition& loaded = overload.program.definition;
  const std::optional<frontend::Definition> wider = frontend::widen(loaded, specialization.values, false);
  std::shared_ptr<Binary> binary = compile(wider ? *wider : loaded);
  // Code for NVRTC often leaves `__device__` off its helpers, which nvcc would refuse.
  if (binary->failure == worker::Compiled::Failure::refused) {
    const auto lenient = frontend::widen(loaded, specialization.values, true);
    if (std::shared_ptr<Binary> second = lenient ? compile(*lenient) : nullptr; second && second->compiled())
      binary = std::move(second);
  }
  for (const auto& refusal : refused) {
    if (binary->compiled()) save(overload.program, *refusal);
  }
  return binary;
}

}  // namespace

std::uint64_t CompiledKernel::scratch_bytes(frontend::Inputs inputs) const {
  return resources ? resources->scratch_bytes(inputs) : 0;
}

void CompiledKernel::launch(frontend::Inputs inputs, Launch& packed, std::byte* scratch,
                            backend::StreamHandle stream) const {
  if (resources) return resources->launch(*function, inputs, packed, scratch, stream);
  function->launch(packed.geometry, packed.parameters, stream);
}

Candidate::Candidate(const Overload& owner, Config chosen)
    : overload(owner),
      config(std::move(chosen)),
      scope(overload.scope.with(config)),
      conditions(overload.conditions, scope, overload.model),
      compiled_kernels(frontend::specialization_selectors(scope)),
      kernels(overload.body ? std::make_unique<Table<Dispatcher>>() : nullptr),
      successors(overload.space.sizes.size() + 1),
      is_last(successors.size()) {}

CompiledKernel Candidate::build(const Request& request, const worker::CompileOptions& options) const {
  const frontend::Definition& definition = *scope.definition;
  const std::string hint = overload.device.kind == Device::Kind::cpu && conditions.has_fixed_width()
                               ? backend::cpu::row_hint(conditions.fixed_geometry().block[0])
                               : "";
  CompiledKernel built;
  built.binary = obtain(*this, request, options, hint, [&](const backend::Artifact& artifact) {
    const auto types = true_types(definition, artifact, request.arguments);
    built.packing = checked_packing(scope, types, request, artifact.variables);
    built.resources = LaunchResources::make(overload, scope, artifact, request.arguments);
    note_written(overload.program, types);
  });
  if (built.binary->compiled() && std::ranges::any_of(request.arguments, &ArgumentData::described))
    check_structs(definition, *built.binary->content.artifact, layouts(built, request, options),
                  request.arguments);
  return built;
}

std::vector<detail::StructLayout> Candidate::layouts(const CompiledKernel& built, const Request& request,
                                                     const worker::CompileOptions& options) const {
  const auto& known = built.binary->content.artifact->layouts;
  if (!known) return {};
  if (!overload.device.is_cuda()) return *known;
  const auto answer = obtain(*this, request, options, backend::layout_query, [](const backend::Artifact&) {});
  if (answer->compiled()) return answer->content.artifact->layouts.value();
  throw CompileError(fmt::format("{}: the compile that tells the fields of its structs failed:\n{}",
                                 overload.program.name(), diagnostics_of(overload.program, *answer)));
}

const CompiledKernel& Candidate::compiled(const Request& request) {
  if (const CompiledKernel* known = compiled_kernels.find(request.inputs())) return *known;
  watch_for_storm(*this, request);
  auto built = std::make_shared<CompiledKernel>(build(request));
  if (built->binary->compiled()) {
    built->function = &overload.program.runtime->load(overload.device, *built->binary->content.artifact);
    built->guard = guard_state(overload.program, overload.device, *built->function);
    if (built->guard) built->function = built->guard.get();
    built->takes_any_grid = scope.definition->cluster.empty() && !scope.definition->is_cooperative &&
                            !conditions.reads_occupancy() && !built->function->required_cluster;
    built->is_plain = built->takes_any_grid && built->packing.is_empty() && conditions.has_fixed_block() &&
                      backend::holds_block(*built->function, conditions.fixed_geometry());
  }
  return compiled_kernels.insert(request.inputs(), built);
}

bool Candidate::fits(const backend::Function& function, frontend::Inputs inputs, LaunchGeometry& geometry,
                     std::string* reason) const {
  if (conditions.reads_occupancy() && backend::holds_block(function, geometry)) {
    const std::uint32_t occupancy = function.occupancy(geometry);
    if (const Verdict verdict = conditions.check_late(inputs, occupancy, geometry);
        verdict.failed != nullptr) {
      if (reason != nullptr)
        *reason =
            fmt::format("{}, with occupancy = {}", problem_of(verdict, *scope.definition, inputs), occupancy);
      return false;
    }
  }
  const backend::Misfit misfit = backend::fit(function, geometry, overload.partition);
  if (misfit != backend::Misfit::none && reason != nullptr)
    *reason = describe(misfit, function, geometry, overload.partition);
  return misfit == backend::Misfit::none;
}

}  // namespace hone::dispatch
