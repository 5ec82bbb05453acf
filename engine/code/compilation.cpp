#include "engine/code/compilation.h"

#include <algorithm>

#include "backends/cpu/cpu.h"
#include "backends/diagnostics.h"
#include "engine/code/binary_cache.h"
#include "frontend/directives/load.h"

namespace hone::detail {
namespace {

/// Not if the source or its directives tell the CPU from a GPU themselves: they may count on the fallbacks.
bool cpu_may_act_as_gpu(const frontend::Definition& definition) {
  const frontend::Findings& findings = definition.file.findings;
  const auto is_read = [&](const char* name) { return definition.directives_read(name); };
  return (findings.depends_on_architecture || definition.file.identifiers.contains("__CUDA_ARCH__")) &&
         !findings.sets_cpu_beside_architectures &&
         std::ranges::none_of(std::array{"device.cc", "device.cpu", "device.cuda"}, is_read);
}

}  // namespace

frontend::Specialization specialize(const frontend::Scope& scope, std::span<const ArgumentData> arguments,
                                    Assumed assumed) {
  using Kind = frontend::Fact::Kind;
  frontend::Specialization specialization = frontend::specialize(scope, arguments);
  std::erase_if(specialization.facts, [&](const frontend::Fact& fact) {
    return assumed > (fact.kind == Kind::aligned    ? Assumed::alignment
                      : fact.kind == Kind::multiple ? Assumed::divisibility
                                                    : Assumed::all);
  });
  return specialization;
}

Compilation specialize_and_compile(Program& program, const CompilationRequest& request,
                                   const std::function<void(const backend::Artifact&)>& accept) {
  const frontend::Definition& source =
      request.device.is_cuda() ? program.definition : frontend::without_host_code(program.definition);
  frontend::Specialization specialization = specialize(request.scope, request.arguments, request.assumed);
  // The types were deduced for nvcc's source, which misses none.
  for (const auto& [type, problem] : source.file.findings.missed_types) {
    if (&source != &program.definition && std::ranges::count(specialization.types, type) != 0)
      throw ArgumentError(
          fmt::format("{}: {} is deduced, but see {}", program.name(), to_string(type), problem));
  }
  specialization.folding = request.folding;
  specialization.probe = request.probe;
  if (request.probe != nullptr) specialization.facts.clear();
  std::vector<std::shared_ptr<Binary>> refused;
  const auto compile_as_specialized = [&](const frontend::Definition& definition) {
    while (true) {
      frontend::Generated generated = frontend::generate(definition, specialization);
      if (!request.device.is_cuda() && definition.file.findings.depends_on_architecture &&
          request.probe == nullptr)
        generated.append(backend::cpu::must_do_work);
      if (!request.device.is_cuda() && cpu_may_act_as_gpu(definition))
        generated.append(backend::cpu::may_act_as_gpu);
      generated.append(request.ending);
      std::shared_ptr<Binary> binary = obtain_binary(
          program,
          {request.device, std::move(generated), definition,
           program.label(specialization.types, request.target), request.config, request.may_compile,
           specialization, request.options, request.assumed != Assumed::all},
          accept);
      if (binary->compiled()) return Compilation{binary};
      refused.push_back(binary);
      // What the headers use and do not define shows only when they are compiled.
      const backend::DiagnosedNames names = backend::names_in(binary->content.diagnostics);
      if (!definition.file.has_includes ||
          !frontend::add_missing_types(specialization, names.all, names.missing))
        return Compilation{binary, diagnostics_of(program, *binary)};
    }
  };
  const auto compile = [&](const frontend::Definition& definition) {
    Compilation first = compile_as_specialized(definition);
    if (first.binary->failure != worker::Compiled::Failure::refused ||
        !frontend::may_need_exact_types(definition.file,
                                        backend::names_in(first.binary->content.diagnostics).all))
      return first;
    specialization.has_exact_types = true;
    Compilation second = compile_as_specialized(definition);
    specialization.has_exact_types = false;
    // If both fail, the one with less to say has the errors that the types do not cause.
    return second.errors.size() < first.errors.size() ? second : first;
  };
  const auto& wider = frontend::widen(source, specialization.values, false);
  Compilation result = compile(wider ? *wider : source);
  if (!result.binary->compiled() &&
      frontend::resolve_overloading(specialization, result.binary->content.diagnostics)) {
    const Compilation second = compile(wider ? *wider : source);
    // Otherwise the name was not at fault, and the first errors are the plainer.
    const bool is_resolved = second.errors.find("hone_entry") == std::string::npos;
    if (is_resolved) result = second;
    specialization.is_overloaded = is_resolved;
  }
  // Code for NVRTC often leaves `__device__` off its helpers, which nvcc would refuse.
  if (result.binary->failure == worker::Compiled::Failure::refused) {
    if (const auto& lenient = frontend::widen(source, specialization.values, true)) {
      const Compilation second = compile(*lenient);
      if (second.binary->compiled()) {
        result = second;
      } else if (second.errors != result.errors) {
        result.errors += "\nWith the functions that lack __device__ taken for device code:\n" + second.errors;
      }
    }
  }
  if (const auto& launch = source.file.findings.child_launch;
      launch && !request.device.is_cuda() && !result.binary->compiled())
    result.errors +=
        fmt::format("\n{}: note: only a GPU can launch a kernel from a kernel", launch->describe());
  for (const auto& refusal : refused) {
    if (result.binary->compiled()) refusal->save(program.runtime->cache);
  }
  return result;
}

}  // namespace hone::detail
