#include "engine/code/program.h"

#include "engine/support/locks.h"

namespace hone::detail {
namespace {

/// Past so many topics, a warning may be logged again.
constexpr std::size_t max_topics = 4096;

}  // namespace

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

std::vector<std::string> Program::user_folders() const {
  std::vector<std::string> all = include_folders;
  for (const frontend::LinkedFile& file : definition.host.link) {
    if (file.is_source) all.push_back(file.folder);
  }
  return all;
}

cache::Digest Program::identify_source() const {
  const frontend::HostInput& host = definition.host;
  // One folder can be spelled in many ways.
  std::vector<std::string> folders = user_folders();
  for (std::string& folder : folders) {
    std::error_code error;
    const std::filesystem::path plain = std::filesystem::canonical(folder, error);
    if (!error) folder = plain;
  }
  cache::Writer identity;
  identity(std::filesystem::path(definition.file.path).filename().string(), definition.file.original,
           host.defines, flags, folders, host.is_for_nvcc);
  for (const auto& [path, text] : host.headers) identity(path, text);
  for (const frontend::LinkedFile& file : host.link) identity(cache::digest_of(*file.bytes));
  return cache::digest_of(identity.take());
}

backend::Toolchain Program::toolchain(Device::Kind kind) const {
  if (kind != Device::Kind::cuda) return {};
  const frontend::Findings& findings = definition.file.findings;
  const std::vector<std::string> all = flags_for(kind);
  const auto asks_to_link = [](const std::string& flag) {
    return frontend::begins_with_any(flag, {"-rdc", "--relocatable-device-code", "-dc", "--device-c"});
  };
  // With some flags, only the linker can assemble the PTX that shares variables.
  return {.is_nvcc = definition.host.is_for_nvcc,
          .links = definition.host.is_for_nvcc || !definition.host.link.empty() ||
                   findings.may_use_device_runtime || std::ranges::any_of(all, asks_to_link) ||
                   (!findings.variables.empty() && !all.empty())};
}

std::vector<std::string> Program::flags_for(Device::Kind kind) const {
  constexpr std::string_view debug_flags[] = {"-G", "--device-debug", "-lineinfo", "--generate-line-info"};
  std::vector<std::string> all = flags;
  if (runtime->settings.debug && std::ranges::find_first_of(flags, debug_flags) == flags.end())
    all.emplace_back(kind == Device::Kind::cpu ? "-G" : "-lineinfo");
  return all;
}

void Program::remember(const cache::Digest& key, std::shared_ptr<Binary> binary) {
  const auto lock = lock_state();
  binaries.insert(key, std::move(binary));
  for (const auto& forgotten : binaries.trim(room_behind(runtime->settings.max_binaries)))
    cache::merge(files_of_forgotten, forgotten->manifest);
}

std::vector<std::shared_ptr<Binary>> Program::list_binaries() const {
  const auto lock = lock_state();
  return binaries.values();
}

cache::Manifest Program::files_read() const {
  cache::Manifest files;
  for (const auto& binary : list_binaries()) cache::merge(files, binary->manifest);
  const auto lock = lock_state();
  cache::merge(files, files_of_forgotten);
  return files;
}

void Program::warn_once(const std::string& topic, const std::string& message) {
  {
    const auto lock = lock_state();
    if (!warned.insert(topic).second) return;
    if (warned.size() > max_topics) warned = {topic};
  }
  runtime->log(LogLevel::warn, "{}: {}", name(), message);
}

std::vector<std::string> passed_names(const Program& program) {
  const frontend::Definition& definition = program.definition;
  std::vector<std::string> names;
  names.reserve(definition.passed.size());
  for (const std::size_t index : definition.passed) {
    const frontend::Parameter& parameter = definition.declaration.parameters[index];
    names.push_back(parameter.name + (parameter.is_pack ? "..." : ""));
  }
  return names;
}

}  // namespace hone::detail
