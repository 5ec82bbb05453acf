#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hone/config.h>
#include <hone/error.h>

#include <array>
#include <cstdio>
#include <memory>
#include <ostream>
#include <set>

#include "frontend/types/home.h"
#include "frontend/types/staged_file.h"

namespace hone {
namespace {

/// Real configs have a few kilobytes. The limit stops a wrong path from filling memory.
constexpr std::size_t max_file_mebibytes = 16;

std::string read_text(const std::filesystem::path& path) {
  const auto failure = [] {
    return ConfigError("cannot read the config: " + std::generic_category().message(errno));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw failure();
  std::string text;
  std::array<char, 4096> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    text.append(chunk.data(), count);
    if (text.size() > max_file_mebibytes << 20) {
      throw ConfigError(fmt::format("a config file has at most {} MiB", max_file_mebibytes));
    }
  }
  if (std::ferror(file.get()) != 0) throw failure();
  return text;
}

}  // namespace

Config::Config(std::initializer_list<std::pair<std::string, Value>> entries) {
  std::set<std::string_view> seen;
  for (const auto& [name, value] : entries) {
    if (!seen.insert(name).second)
      throw ConfigError(fmt::format("a config names '{}' twice; remove one", name));
    set(name, value);
  }
}

Config Config::from_json(std::string_view text) {
  const Value value = Value::from_json(text);
  if (value.kind() != Value::Kind::object) {
    throw ConfigError(
        fmt::format(R"(a config is a JSON object such as {{"num_warps": 4}}, not {:.60})", to_string(value)));
  }
  Config config;
  for (const auto& [name, item] : value.as_object()) config.set(name, item);
  return config;
}

std::string Config::to_json() const { return Value(entries_).to_json(); }

Config Config::load(const std::filesystem::path& path) {
  try {
    return from_json(read_text(detail::expand_home(path)));
  } catch (const ConfigError& error) {
    throw ConfigError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

void Config::save(const std::filesystem::path& path) const {
  // One entry on each line, so that a saved config is easy to edit and to compare.
  std::string text = "{";
  for (const auto& [name, value] : entries_) {
    const std::string entry = to_string(Value(Value::Object{{name, value}}));
    text += fmt::format("{}\n  {}", text.size() > 1 ? "," : "", entry.substr(1, entry.size() - 2));
  }
  try {
    const std::filesystem::path target = detail::expand_home(path);
    if (target.has_parent_path()) std::filesystem::create_directories(target.parent_path());
    detail::StagedFile file(target);
    file.write({text, "\n}\n"});
    file.commit();
  } catch (const std::system_error& error) {
    throw ConfigError(fmt::format("{}: cannot save the config: {}", path.string(), error.code().message()));
  }
}

const Value& Config::at(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end())
    throw ConfigError(fmt::format("'{}' is not set in {}", name, to_string(*this)));
  return found->second;
}

std::strong_ordering Config::operator<=>(const Config& other) const { return entries_ <=> other.entries_; }

std::size_t Config::hash() const {
  // Any large odd number makes the order of names and values count.
  constexpr std::size_t factor = 0x100000001B3;
  std::size_t hash = 0;
  for (const auto& [name, value] : entries_) {
    hash = (hash * factor + std::hash<std::string>()(name)) * factor + value.hash();
  }
  return hash;
}

std::string to_string(const Config& config) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : config) entries.push_back(fmt::format("{}={}", name, to_string(value)));
  return fmt::format("Config({})", fmt::join(entries, ", "));
}

std::ostream& operator<<(std::ostream& stream, const Config& config) { return stream << to_string(config); }

}  // namespace hone
