#include "engine/code/binary_cache.h"

#include <algorithm>
#include <fstream>
#include <ranges>
#include <sstream>

#include "backends/diagnostics.h"
#include "engine/code/linked_inputs.h"
#include "engine/support/locks.h"

namespace hone::detail {
namespace {

using Failure = worker::Compiled::Failure;

/// A macro that the kernel's file never names must be named by one of its headers.
void check_header_macros(const Program& program, const Binary& binary) {
  const cache::FileChecker files(binary.query.folders);
  for (const frontend::Directive& macro : program.definition.header_macros) {
    const auto names_it = [&](const cache::Dependency& file) {
      if (!file.content) return false;
      std::ostringstream text;
      text << std::ifstream(files.locate(file)).rdbuf();
      return std::ranges::count(frontend::tokenize(text.view()), macro.subject, &frontend::Token::text) > 0;
    };
    if (std::ranges::any_of(binary.manifest, names_it)) continue;
    frontend::fail(macro.location(),
                   "neither the file nor a header that it includes uses the macro '{}'; check its spelling",
                   macro.subject);
  }
}

void compile(Program& program, const BinaryRequest& request, Binary& binary) {
  Runtime& runtime = *program.runtime;
  const frontend::Generated& generated = request.generated;
  const std::vector<std::string> flags = program.flags_for(request.device.kind);
  const auto shared = std::views::keys(request.definition.file.findings.variables);
  worker::Compiled compiled = runtime.compile(request.device,
                                              {generated.name,
                                               generated.compiled_source,
                                               generated.compiled_entry(),
                                               flags,
                                               request.label.device,
                                               program.include_folders,
                                               generated.variables,
                                               held_files(request.definition.file),
                                               program.toolchain(request.device.kind),
                                               {shared.begin(), shared.end()},
                                               linked_inputs(request.definition, generated)},
                                              binary.query.folders, request.options);
  binary.content = {request.label, request.config.to_json(),     generated.source,
                    flags,         std::move(compiled.artifact), std::move(compiled.diagnostics)};
  binary.failure = compiled.failure;
  binary.manifest = std::move(compiled.manifest);
  if (!request.definition.file.stripped_headers.empty() || !generated.linked.empty())
    program.headers.restore_digests(binary.manifest, binary.query.folders);
  binary.unsaved = compiled.cacheable;
  if (!binary.compiled()) return;
  ++runtime.compiles;
  if (!binary.content.diagnostics.empty()) {
    runtime.log(LogLevel::info, "{}: the compiler says:\n{}", program.name(),
                diagnostics_of(program, binary));
  }
  check_header_macros(program, binary);
}

std::shared_ptr<Binary> read_or_compile(Program& program, const BinaryRequest& request,
                                        const cache::Digest& key, std::shared_ptr<cache::Claim>& claim) {
  Runtime& runtime = *program.runtime;
  const backend::CompilerInfo& compiler = program.compiler(request.device);
  auto binary = std::make_shared<Binary>();
  binary->query = {cache::Kind::binary, key,
                   compiler.build.empty() ? "" : compiler.build + " " + compiler.lowering,
                   program.folders(request.device)};

  const std::string novelty =
      request.is_generalized
          ? ""
          : program.specializations.add(program.definition, request.specialization, request.label.device);
  cache::Lookup lookup = runtime.cache.find(binary->query);
  if (!lookup.hit && request.may_compile && !compiler.build.empty()) {
    claim = runtime.cache.claim(binary->query, runtime.settings.timeout, request.options.stop);
    lookup = runtime.cache.find(binary->query);
  }
  if (auto content = lookup.hit ? stored::decode_binary(lookup.hit->payload) : std::nullopt) {
    runtime.count_hit(lookup.hit->is_remote);
    binary->content = std::move(*content);
    binary->failure = binary->compiled() ? Failure::none : Failure::refused;
    binary->manifest = std::move(lookup.hit->manifest);
    return binary;
  }

  const std::string subject =
      fmt::format("{}<{}> with {}", program.name(), request.label.types, to_string(request.config));
  const std::string reason = (lookup.hit ? "its entry cannot be read" : lookup.reason) +
                             (novelty.empty() ? "" : "; unlike in the nearest binary, " + novelty);
  if (!request.may_compile) {
    throw NotCachedError(
        fmt::format("{}: no binary is cached ({}), and the mode is cached-only. Warm the cache by "
                    "running once with HONE_TUNE=on",
                    subject, reason));
  }
  if (compiler.build.empty()) {
    throw DeviceError(fmt::format("{}: no binary is cached ({}), and there is no compiler: {}", subject,
                                  reason, compiler.problem));
  }
  runtime.log(LogLevel::info, "compiling {}: {}", subject, reason);
  compile(program, request, *binary);
  return binary;
}

}  // namespace

std::shared_ptr<Binary> obtain_binary(Program& program, const BinaryRequest& request,
                                      const std::function<void(const backend::Artifact&)>& accept) {
  const frontend::Generated& generated = request.generated;
  cache::Digest key = with_stripped_headers(
      cache::key_of("binary", request.device.kind, request.label.device, generated.name, generated.source,
                    generated.entry, program.flags_for(request.device.kind)),
      request.definition.file);
  if (program.toolchain(request.device.kind).is_nvcc) key = cache::key_of(key, "nvcc");
  key = with_linked_files(key, request.definition, generated);
  const KeyLock building(key);
  // Held until the binary is saved.
  std::shared_ptr<cache::Claim> claim;
  std::shared_ptr<Binary> binary;
  {
    const auto lock = lock_state();
    binary = program.binaries.find(key);
  }
  if (!binary) {
    binary = read_or_compile(program, request, key, claim);
    program.headers.refuse_later_edits(binary->manifest, binary->query.folders);
    if (binary->compiled() && !program.include_folders.empty())
      binary->content.artifact->source_folder = program.include_folders.front();
    // A compiler that crashed or ran out of time may do better when the machine is less busy.
    if (binary->failure <= Failure::refused) program.remember(key, binary);
  }
  if (binary->compiled()) {
    accept(*binary->content.artifact);
    binary->save(program.runtime->cache);
  }
  return binary;
}

std::string diagnostics_of(const Program& program, const Binary& binary) {
  const std::string text =
      backend::with_path(binary.content.diagnostics, binary.content.label.file, program.definition.file.path);
  return binary.compiled() ? text
                           : text + frontend::notes_on(program.definition.file, binary.content.diagnostics,
                                                       backend::names_in(text).quoted);
}

}  // namespace hone::detail
