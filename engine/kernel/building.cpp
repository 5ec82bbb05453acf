#include "engine/kernel/building.h"

#include "backends/cpu/cpu.h"
#include "backends/struct_layouts.h"
#include "engine/binding/structs.h"
#include "engine/binding/true_types.h"
#include "engine/kernel/probing.h"
#include "engine/kernel/shipped_binaries.h"
#include "engine/kernel/variant_setup.h"

namespace hone::detail {
namespace {

void warn_of_many_values(const Candidate& candidate, const Request& request) {
  Program& program = candidate.overload.program;
  for (const BoundExpression& bound : candidate.compiled_kernels.selectors()) {
    const frontend::Expression& selector = bound.expression();
    std::set<std::string> arguments;
    selector.any([&](const frontend::Expression& node) {
      if (frontend::reads_argument(node.op)) arguments.insert("'" + node.name + "'");
      return false;
    });
    const std::string cause = fmt::format("argument {}, through '{}' ({})", fmt::join(arguments, " and "),
                                          selector.origin->text, selector.origin->location.describe());
    if (!program.specializations.has_too_many_values(cause,
                                                     static_cast<std::uint64_t>(bound(request.inputs()))))
      continue;
    program.warn_once(cause, fmt::format("it has been specialized on {} values of {}, and each costs a "
                                         "compile; round the value, or stop compiling it in",
                                         SpecializationLog::max_values, cause));
  }
}

void note_written(Program& program, const std::vector<backend::ParameterType>& types) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    const frontend::ParameterRules& rules = program.definition.rules[i];
    if (rules.position && types[i].is_pointer && !types[i].points_to_const && !rules.readonly)
      program.written[*rules.position] = true;
  }
}

std::string row_hint_of(const Candidate& candidate,
                        const std::optional<frontend::Folding::Extents>& block = {}) {
  if (candidate.overload.device.is_cuda() || (!block && !candidate.conditions.has_fixed_width())) return "";
  return backend::cpu::row_hint(block.value_or(candidate.conditions.fixed_geometry().block)[0]);
}

Compilation compile(const Candidate& candidate, const Request& request, const worker::CompileOptions& options,
                    Assumed assumed, std::string_view ending,
                    const std::function<void(const backend::Artifact&)>& accept) {
  const Overload& overload = candidate.overload;
  return obtain_or_fall_back(candidate, request, assumed, [&](Assumed level) {
    return specialize_and_compile(
        overload.program,
        {overload.device, overload.info.target, candidate.config, candidate.scope, request.arguments, ending,
         overload.mode != TuneMode::cached_only, options, nullptr, nullptr, level},
        accept);
  });
}

/// A ranked config that a bundle lacks is passed over, like one that does not compile. A default is not: the
/// next would then serve unchecked.
CompiledKernel compile_unless_missing(const Candidate& candidate, const Request& request) try {
  return compile_kernel(candidate, request);
} catch (const NotShipped& error) {
  if (!candidate.rank) throw;
  CompiledKernel missing;
  missing.binary = std::make_shared<Binary>();
  missing.errors = error.what();
  return missing;
}

/// The artifact as the engine sees it, where fields and items are parameters too. It has no code.
backend::Artifact flattened(const frontend::Definition& definition, const backend::Artifact& artifact,
                            const Assembly* assembly) {
  backend::Artifact flat{.parameters = artifact.parameters, .variables = artifact.variables};
  if (assembly == nullptr) return flat;
  for (const Assembly::Member& whole : assembly->wholes) {
    const backend::ParameterType type = whole.parameter < flat.parameters.size()
                                            ? flat.parameters[whole.parameter]
                                            : backend::ParameterType();
    if ((type.is_pointer ? sizeof(void*) : type.size) == whole.bytes) continue;
    frontend::fail(definition.declaration.location,
                   "'{}' compiles to another type than it is written with; give the kernel's signature",
                   definition.declaration.parameters[whole.parameter].text);
  }
  flat.parameters.insert(flat.parameters.end(), assembly->leaf_types.begin(), assembly->leaf_types.end());
  return flat;
}

}  // namespace

CompiledKernel compile_kernel(const Candidate& candidate, const Request& request,
                              const worker::CompileOptions& options, Assumed assumed) {
  const Overload& overload = candidate.overload;
  const frontend::Definition& definition = overload.program.definition;
  const std::string hint = row_hint_of(candidate);
  CompiledKernel kernel;
  // First, since the kernel's source names the fields that it is given.
  Prober prober(candidate, request, options);
  std::shared_ptr<const Assembly> assembly;
  try {
    assembly = prober.plan();
  } catch (const RefusedProbe&) {
    static_cast<Compilation&>(kernel) =
        compile(candidate, request, options, assumed, hint, [](const backend::Artifact&) {});
    if (kernel.binary->compiled()) throw;
    return kernel;
  }
  kernel.probes = std::move(prober.binaries);
  backend::Artifact artifact;
  static_cast<Compilation&>(kernel) =
      compile(candidate, request, options, assumed, hint, [&](const backend::Artifact& compiled) {
        artifact = flattened(definition, compiled, assembly.get());
        const auto types = true_types(definition, artifact, request.arguments);
        kernel.types = artifact.parameters;
        kernel.packing = checked_packing(candidate.scope, types, request, artifact.variables);
        kernel.resources =
            LaunchResources::make(overload.scratch, candidate.scope, artifact, request.arguments, assembly);
        note_written(overload.program, types);
      });
  if (kernel.binary->compiled() && has_structs_to_check(candidate.scope, request.arguments))
    check_structs(candidate.scope, artifact, layouts_of(candidate, kernel, request, options, assumed),
                  request.arguments);
  return kernel;
}

Compilation compile_variant(const Candidate& candidate, const Request& request,
                            const frontend::Folding& folding, bool may_compile,
                            const worker::CompileOptions& options) {
  const Overload& overload = candidate.overload;
  const std::string hint = row_hint_of(candidate, folding.block);
  return specialize_and_compile(overload.program,
                                {overload.device, overload.info.target, candidate.config, candidate.scope,
                                 request.arguments, hint, may_compile, options, &folding},
                                [](const backend::Artifact&) {});
}

const CompiledKernel& load_kernel(Candidate& candidate, const Request& request) {
  if (const CompiledKernel* known = candidate.compiled_kernels.find(request.inputs())) return *known;
  warn_of_many_values(candidate, request);
  const auto kernel = std::make_shared<CompiledKernel>(compile_unless_missing(candidate, request));
  if (kernel->binary->compiled()) {
    Program& program = candidate.overload.program;
    const Conditions& conditions = candidate.conditions;
    const Device device = candidate.overload.device;
    kernel->function = program.load(device, *kernel->binary->content.artifact);
    kernel->takes_any_grid = program.definition.cluster.empty() && !program.definition.is_cooperative &&
                             !conditions.reads_occupancy() && !kernel->function->required_cluster;
    kernel->is_plain = kernel->takes_any_grid && kernel->packing.is_empty() && conditions.has_fixed_block() &&
                       backend::holds_block(*kernel->function, conditions.fixed_geometry());
    if (specializes_automatically(program)) kernel->variants = make_variants(candidate, *kernel);
  }
  candidate.overload.workload.generation.count_entry(kernel->binary.get());
  return candidate.compiled_kernels.insert(request.inputs(), kernel);
}

std::vector<StructLayout> layouts_of(const Candidate& candidate, const CompiledKernel& kernel,
                                     const Request& request, const worker::CompileOptions& options,
                                     Assumed assumed) {
  const auto& known = kernel.binary->content.artifact->layouts;
  if (!known) return {};
  std::vector<StructLayout> layouts = *known;
  if (candidate.overload.device.is_cuda()) {
    const Compilation answer =
        compile(candidate, request, options, assumed, backend::layout_query, [](const backend::Artifact&) {});
    if (!answer.binary->compiled()) {
      throw CompileError(fmt::format("{}: the compile that tells the fields of its structs failed:\n{}",
                                     candidate.overload.program.name(), answer.errors));
    }
    layouts = answer.binary->content.artifact->layouts.value();
  }
  const std::size_t declared = candidate.scope.definition->declared_parameters();
  if (!kernel.resources || !kernel.resources->assembly || layouts.size() < declared) return layouts;
  const std::vector<StructLayout> leaves =
      Prober(candidate, request, options).leaf_layouts(*kernel.resources->assembly);
  layouts.insert(layouts.begin() + static_cast<std::ptrdiff_t>(declared), leaves.begin(), leaves.end());
  return layouts;
}

backend::WrittenParameters written_parameters_of(const Candidate& candidate, const Request& request,
                                                 const worker::CompileOptions& options) {
  const auto binary =
      compile(candidate, request, options, Assumed::all, backend::write_query, [](const backend::Artifact&) {
      }).binary;
  return binary->compiled() ? backend::read_write_answer(*binary->content.artifact) : std::nullopt;
}

}  // namespace hone::detail
