#include "engine/code/program.h"

#include <ranges>

#include "engine/support/locks.h"

namespace hone::detail {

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

std::vector<std::shared_ptr<Binary>> Program::list_binaries() const {
  const auto lock = lock_state();
  const auto all = binaries | std::views::values;
  return {all.begin(), all.end()};
}

void Program::warn_once(const std::string& topic, const std::string& message) {
  if (const auto lock = lock_state(); !warned.insert(topic).second) return;
  runtime->log(LogLevel::warn, "{}: {}", name(), message);
}

}  // namespace hone::detail
