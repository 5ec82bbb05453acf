#include "engine/code/variable_access.h"

#include <algorithm>
#include <cmath>

#include "backends/struct_layouts.h"
#include "backends/variable_names.h"
#include "engine/code/binary_cache.h"
#include "engine/support/locks.h"
#include "frontend/directives/load.h"

namespace hone::detail {
namespace {

constexpr std::string_view probe_kernel = "hone_variable_probe";

/// It stands in the kernel's namespace, where a `global` directive would name the variable too. The kernel
/// before it takes any directives that end the file, and the host function has the other kernels dropped.
std::string probe_source(const frontend::Definition& definition, std::string_view name) {
  std::string opening, closing;
  for (const frontend::Namespace& space : definition.declaration.namespaces) {
    opening += fmt::format("{}namespace {} {{ ", space.is_inline ? "inline " : "", space.name);
    closing += "}";
  }
  return fmt::format(
      "{0}\n\n{1}__global__ void hone_before_probe();\n"
      "__global__ void {2}(::__hone::Innermost<decltype({3})>::Type* hone_to) {{\n"
      "  *(const volatile void**)hone_to = &{3};\n}}\n{4}\ninline void hone_host_code() {{}}\n",
      definition.file.original, opening, probe_kernel, name, closing);
}

/// With the macros that directives set at their first values.
frontend::HostInput probe_input(const frontend::Definition& definition) {
  frontend::HostInput host = definition.host;
  host.directives.clear();
  host.signature.clear();
  for (const auto* names : {&definition.tunables, &definition.options, &definition.lets}) {
    for (const frontend::Directive& name : *names) {
      if (!name.is_macro) continue;
      // A `let` may need a launch. Then its value can only matter to kernels.
      host.defines.push_back(
          fmt::format("{}={}", name.subject, name.values.empty() ? "1" : to_typed_cpp(name.values[0])));
    }
  }
  return host;
}

bool is_variable_name(std::string_view name) {
  const std::vector<frontend::Token> tokens = frontend::tokenize(name);
  return !tokens.empty() && std::ranges::all_of(name, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_:<>, ").find(c) != std::string_view::npos;
  });
}

std::optional<std::uint64_t> bits_of(const Value& number, DType dtype) {
  using Kind = Value::Kind;
  const bool is_whole = number.kind() == Kind::integer || number.kind() == Kind::big_integer;
  if (is_floating(dtype) && (is_whole || number.kind() == Kind::floating)) {
    const std::uint64_t bits = encode_float(dtype, number.as_double());
    const bool overflows = std::isfinite(number.as_double()) && !std::isfinite(decode_float(dtype, bits));
    return overflows ? std::nullopt : std::optional(bits);
  }
  if (dtype == DType::boolean && number.kind() == Kind::boolean) return number.as_bool() ? 1 : 0;
  if (!is_integer(dtype) || !is_whole) return std::nullopt;
  const std::uint64_t most = UINT64_MAX >> (64 - 8 * size_of(dtype) + (is_signed_integer(dtype) ? 1 : 0));
  if (number.kind() == Kind::big_integer || number.as_int() >= 0)
    return number.as_unsigned() <= most ? std::optional(number.as_unsigned()) : std::nullopt;
  const auto bits = static_cast<std::uint64_t>(number.as_int());
  return is_signed_integer(dtype) && ~bits <= most ? std::optional(bits) : std::nullopt;
}

}  // namespace

std::shared_ptr<Program> probe_for(Program& program, std::string_view name) {
  const std::string key(name);
  if (const auto lock = lock_state(); program.probes.contains(key)) return program.probes.at(key);
  const auto refuse = [&](std::string_view why) {
    throw ConfigError(
        fmt::format("{}: there is no variable '{}' to read or write: {}", program.name(), name, why));
  };
  const frontend::Definition& definition = program.definition;
  if (definition.host.is_op) refuse("an op has none; ask one of its kernels");
  if (!is_variable_name(name)) refuse("give its name as the kernel would write it");
  const std::string_view identifier = backend::identifier_of(name);
  for (const frontend::Directive& global : definition.globals) {
    if (backend::identifier_of(global.subject) == identifier)
      refuse("a 'global' directive fills it at each launch");
  }
  frontend::SourceFile file(definition.file.path, probe_source(definition, name));
  file.snapshot = definition.file.snapshot;
  auto probe = std::make_shared<Program>(
      program.runtime, frontend::load_definition(std::move(file), probe_kernel, probe_input(definition)),
      program.include_folders, program.flags);
  probe->source = program.source;
  if (!probe->definition.file.findings.variables.contains(identifier))
    refuse(
        "the source has no __device__, __constant__ or __managed__ variable of that name that is not const");
  const auto lock = lock_state();
  return program.probes.try_emplace(key, std::move(probe)).first->second;
}

std::shared_ptr<Binary> compile_probe(Program& probe, std::string_view name, Device device,
                                      const std::string& target, std::string_view ending, bool may_compile) {
  const frontend::Definition& source =
      device.is_cuda() ? probe.definition : frontend::without_host_code(probe.definition);
  const frontend::Specialization none;
  frontend::Generated generated = frontend::generate(source, none);
  generated.append(ending);
  std::shared_ptr<Binary> binary = obtain_binary(probe,
                                                 {device,
                                                  std::move(generated),
                                                  source,
                                                  probe.label({}, target),
                                                  {},
                                                  may_compile,
                                                  none,
                                                  {.is_for_trial = false}},
                                                 [](const backend::Artifact&) {});
  if (!binary->compiled()) {
    throw CompileError(fmt::format("the variable '{}' does not compile for {}:\n{}", name, to_string(device),
                                   diagnostics_of(probe, *binary)));
  }
  return binary;
}

std::shared_ptr<Binary> VariableAccess::compile_probe(std::string_view ending) const {
  return detail::compile_probe(probe_, name_, place_.device, place_.backend.info().target, ending,
                               may_compile_);
}

VariableAccess::VariableAccess(Program& probe, std::string name, const Place& place, bool may_compile)
    : probe_(probe), may_compile_(may_compile), name_(std::move(name)), place_(place) {
  const std::shared_ptr<Binary> binary = compile_probe("");
  backend::Artifact artifact = *binary->content.artifact;
  type_ = artifact.parameters.at(0);
  // Its initializer may name others, even of the same word. No other must get its home in this binary.
  const auto is_named = [&](const backend::SharedVariable& variable) {
    return backend::identifier_of(variable.name) == backend::identifier_of(name_);
  };
  const auto names_others = [&](const backend::SharedVariable& variable) {
    return is_named(variable) && variable.holds_addresses;
  };
  if (std::ranges::none_of(artifact.shared_variables, names_others))
    std::erase_if(artifact.shared_variables, std::not_fn(is_named));
  function_ = std::dynamic_pointer_cast<const SharingFunction>(probe.load(place.device, artifact));
  for (std::size_t i = 0; function_ != nullptr && i < function_->uses().size(); ++i) {
    const VariableUse& use = function_->uses()[i];
    if (!is_named(use.variable) || (use_ != nullptr && !use.variable.holds_addresses)) continue;
    use_ = &use;
    instance_ = function_->bind(place.stream, false).instances[i];
  }
  if (use_ == nullptr) throw ConfigError(fmt::format("'{}' is not a variable in a device's memory", name_));
  function_->variables().refuse_rivals(place, *instance_);
}

std::string VariableAccess::read() const {
  std::string bytes(use_->variable.bytes, '\0');
  place_.backend.download(bytes.data(), instance_->address, bytes.size(), place_.stream);
  return bytes;
}

std::string VariableAccess::encode(const Value& numbers) const {
  std::string bytes;
  if (numbers.kind() == Value::Kind::list) {
    for (const Value& part : numbers.as_list()) bytes += encode(part);
    return bytes;
  }
  const std::optional<std::uint64_t> bits = bits_of(numbers, type_.dtype);
  if (bits) return bytes.assign(reinterpret_cast<const char*>(&*bits), type_.size);
  throw ArgumentError(fmt::format(
      "the variable '{}' is of {}, which cannot hold {}", name_,
      type_.dtype == DType::opaque ? "a struct or a pointer" : to_string(type_.dtype), to_string(numbers)));
}

void VariableAccess::write(const VariableValue& value) const {
  const bool has_numbers = !value.numbers.is_null();
  // A struct may be given as bytes, a vector type as its numbers, and a pointer as an integer.
  const bool is_of_type = type_.dtype == DType::opaque
                              ? value.dtype != DType::opaque || value.item_size == type_.size
                              : value.dtype == type_.dtype;
  if (!has_numbers && !is_of_type) {
    throw ArgumentError(
        fmt::format("the variable '{}' has elements of {} ({} bytes), but was given {} ({} bytes)", name_,
                    to_string(type_.dtype), type_.size, to_string(value.dtype), value.item_size));
  }
  if (value.check_fields && type_.dtype == DType::opaque) {
    const auto binary = compile_probe(place_.device.is_cuda() ? backend::layout_query : "");
    value.check_fields(binary->content.artifact->layouts.value().at(0), type_.size);
  }
  const std::string bytes = has_numbers ? encode(value.numbers) : value.bytes;
  const backend::Filling filling =
      value.on_device.data != nullptr ? value.on_device : backend::Filling{bytes.data(), bytes.size(), true};
  if (filling.bytes > use_->variable.bytes || filling.bytes % type_.size != 0 || filling.bytes == 0) {
    throw ArgumentError(fmt::format("the variable '{}' has {} elements of {} bytes, but was given {} bytes",
                                    name_, use_->variable.bytes / type_.size, type_.size, filling.bytes));
  }
  if (use_->variable.pointer.empty() && place_.backend.is_capturing(place_.stream)) {
    throw DeviceError(
        fmt::format("a graph cannot capture a write to the __constant__ variable '{}'; write it "
                    "between the graph's launches, or fill it with a 'global' directive",
                    name_));
  }
  function_->variables().write(place_, *instance_, filling);
}

}  // namespace hone::detail
