#include "engine/recording/load_call.h"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

Value describe_source(const frontend::Definition& definition, const LaunchLog& log) {
  Value::Object source{{"name", definition.file.path}, {"text", log.save(definition.file.original, ".cu")}};
  Value::Object headers;
  for (const auto& [name, text] : definition.host.headers) headers[name] = log.save(text, ".h");
  if (!headers.empty()) source["headers"] = headers;
  return source;
}

/// Those that are not the defaults, as `Kernel::with` takes them.
Value::Object changed_options(const Dispatcher& dispatcher) {
  const frontend::Values defaults = frontend::default_options(dispatcher.program().definition);
  Value::Object options;
  for (const auto& [name, literal] : dispatcher.options().options) {
    const frontend::Literal& usual = defaults.at(name);
    if (literal.own_type != usual.own_type && literal.own_type != DType::opaque) {
      options[name] = Value::Object{{std::string(to_string(literal.own_type)), literal.value}};
    } else if (literal.value != usual.value) {
      options[name] = literal.value;
    }
  }
  return options;
}

}  // namespace

std::shared_ptr<const LoadCall> note_load(const Program& program, std::string_view name, bool is_in_memory) {
  const frontend::Definition& definition = program.definition;
  LoadCall call{.name = std::string(name), .parameters = passed_names(program)};
  if (!is_in_memory) call.file = program.include_folders[0] / fs::path(definition.file.path).filename();
  call.identity = cache::key_of(program.source, call.file.string(), call.name, definition.host.directives,
                                definition.host.signature);
  return std::make_shared<const LoadCall>(std::move(call));
}

std::string to_object(const JsonMembers& members) {
  std::string text;
  for (const auto& [name, json] : members)
    text += fmt::format("{}\"{}\": {}", text.empty() ? "" : ", ", name, json);
  return "{" + text + "}";
}

JsonMembers describe_kernel(const Dispatcher& dispatcher, const Overrides& overrides, const LaunchLog& log) {
  const Program& program = dispatcher.program();
  const frontend::HostInput& host = program.definition.host;
  const LoadCall& call = *program.load_call;
  JsonMembers members;
  const auto add = [&](const char* name, const Value& value, const Value& usual = {}) {
    if (value != usual) members.emplace_back(name, to_string(value));
  };
  add("kernel", call.name);
  if (call.file.empty()) {
    add("source", describe_source(program.definition, log));
  } else {
    add("file", log.reference_to(call.file));
  }
  Value::List includes, linked;
  for (const std::string& folder : std::span(program.include_folders).subspan(call.file.empty() ? 0 : 1))
    includes.emplace_back(log.reference_to(folder));
  for (const frontend::LinkedFile& file : host.link)
    linked.emplace_back(log.reference_to(file.folder / fs::path(file.path).filename()));
  const Value none = Value::List();
  add("includes", includes, none);
  add("defines", host.defines, none);
  add("flags", program.flags, none);
  add("directives", host.directives, none);
  add("signature", host.signature, "");
  add("compiler", host.is_for_nvcc ? "nvcc" : "nvrtc", "nvrtc");
  add("link", linked, none);
  add("options", changed_options(dispatcher), Value::Object());
  if (const auto& pinned = dispatcher.options().pinned)
    add("config", Value::Object(pinned->begin(), pinned->end()));
  const auto three_from = [&](std::size_t slot) {
    return Value::List(&overrides.geometry[slot], &overrides.geometry[slot + 3]);
  };
  if ((overrides.present & Overrides::has_grid) != 0) add("grid", three_from(LaunchGeometry::grid_slot));
  if ((overrides.present & Overrides::has_block) != 0) add("block", three_from(LaunchGeometry::block_slot));
  if ((overrides.present & Overrides::has_shared) != 0)
    add("shared", overrides.geometry[LaunchGeometry::shared_slot]);
  return members;
}

}  // namespace hone::detail
