#include "engine/dispatch/program.h"

#include "engine/dispatch/dispatcher.h"

namespace hone::dispatch {

Program::Program(Runtime& engine, frontend::Definition kernel, std::vector<std::string> folders,
                 std::vector<std::string> compiler_flags)
    : runtime(&engine),
      definition(std::move(kernel)),
      include_folders(std::move(folders)),
      flags(std::move(compiler_flags)) {
  dispatchers.push_back(
      std::make_unique<Dispatcher>(*this, DispatchOptions{frontend::default_options(definition)}));
}

Program::Program(Runtime& engine, frontend::Definition op, std::shared_ptr<Body> its_body)
    : runtime(&engine), definition(std::move(op)), body(std::move(its_body)) {
  dispatchers.push_back(
      std::make_unique<Dispatcher>(*this, DispatchOptions{frontend::default_options(definition)}));
}

Program::~Program() = default;

stored::Label Program::label(const frontend::Types& types, const std::string& device) const {
  std::vector<std::string> deduced;
  for (std::size_t i = 0; i < types.size(); ++i) {
    std::string_view parameter = definition.declaration.template_parameters[i].name;
    if (parameter.starts_with(frontend::auto_prefix)) parameter.remove_prefix(frontend::auto_prefix.size());
    if (types[i]) deduced.push_back(fmt::format("{}={}", parameter, to_string(*types[i])));
  }
  return {name(), std::filesystem::path(definition.file.path).filename(),
          fmt::to_string(fmt::join(deduced, ", ")), device};
}

std::vector<std::string> Program::flags_for(Device::Kind kind) const {
  constexpr std::string_view debug_flags[] = {"-G", "--device-debug", "-lineinfo", "--generate-line-info"};
  std::vector<std::string> all = flags;
  if (runtime->settings.debug && std::ranges::find_first_of(flags, debug_flags) == flags.end())
    all.emplace_back(kind == Device::Kind::cpu ? "-G" : "-lineinfo");
  return all;
}

void Program::warn_once(const std::string& topic, const std::string& message) {
  if (const auto lock = lock_state(); !warned.insert(topic).second) return;
  runtime->log(LogLevel::warn, "{}: {}", name(), message);
}

}  // namespace hone::dispatch
