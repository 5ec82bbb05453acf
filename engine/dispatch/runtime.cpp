#include "engine/dispatch/runtime.h"

#include <hone/error.h>

#include <cstdio>
#include <cstdlib>

#include "backends/registry.h"
#include "cache/stores/redis_address.h"
#include "engine/dispatch/locks.h"
#include "engine/worker/artifact_fields.h"
#include "frontend/types/home.h"

namespace hone::dispatch {
namespace {

/// Empty if the user has no home.
std::filesystem::path default_cache_folder() {
  const char* cache_home = std::getenv("XDG_CACHE_HOME");
  const std::filesystem::path folder = detail::expand_home(cache_home != nullptr ? cache_home : "");
  if (folder.is_absolute()) return folder / "hone";
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] != '\0' ? std::filesystem::path(home) / ".cache" / "hone" : "";
}

Settings complete(Settings settings) {
  if (!(settings.timeout > 0))
    throw ConfigError(fmt::format("the timeout must be positive, not {}", settings.timeout));
  if (!(settings.tune_seconds > 0) || settings.tune_trials == 0)
    throw ConfigError("tune_seconds and tune_trials must be positive");
  if (!settings.scratch.acquire != !settings.scratch.release)
    throw ConfigError("Settings::scratch needs both 'acquire' and 'release', or neither");
  try {
    if (!settings.remote.empty()) cache::RedisAddress::parse(settings.remote);
  } catch (const std::invalid_argument& error) {
    throw ConfigError(fmt::format("HONE_REMOTE is wrong: {}", error.what()));
  }
  if (settings.cache_dir.empty()) settings.cache_dir = default_cache_folder();
  // The application may change its directory later.
  if (!settings.cache_dir.empty())
    settings.cache_dir = std::filesystem::absolute(detail::expand_home(settings.cache_dir));
  for (std::filesystem::path& layer : settings.cache_layers) layer = detail::expand_home(layer);
  return settings;
}

}  // namespace

void ShardedCounter::add_as_guest(Shard& shard, std::uintptr_t thread) {
  std::uintptr_t none = 0;
  if (shard.owner == none) shard.owner.compare_exchange_strong(none, thread);
  ++shard.by_guests;
}

std::uint64_t ShardedCounter::total() const {
  std::uint64_t sum = 0;
  for (const Shard& shard : shards_) sum += shard.by_owner + shard.by_guests;
  return sum;
}

Runtime::Runtime(Settings given)
    : settings(complete(std::move(given))),
      cache({settings.cache_dir, [this](const std::string& text) { log(LogLevel::warn, "{}", text); },
             settings.cache_max_size, settings.cache_max_entries, settings.cache_layers, settings.remote,
             settings.secret}),
      workers({.timeout_seconds = settings.timeout}) {}

void Runtime::enroll(const std::shared_ptr<Program>& program) {
  const auto lock = lock_state();
  if (programs_.size() == programs_.capacity())
    std::erase_if(programs_, [](const auto& other) { return other.expired(); });
  programs_.push_back(program);
}

std::vector<std::shared_ptr<Program>> Runtime::programs() const {
  std::vector<std::shared_ptr<Program>> alive;
  const auto lock = lock_state();
  for (const auto& program : programs_) {
    if (auto kept = program.lock()) alive.push_back(std::move(kept));
  }
  return alive;
}

void Runtime::write_log(LogLevel level, const std::string& message) const {
  if (settings.on_log) return settings.on_log(level, message);
  const char* prefix = level == LogLevel::error ? "error: " : level == LogLevel::warn ? "warning: " : "";
  std::fputs(fmt::format("hone: {}{}\n", prefix, message).c_str(), stderr);
}

const backend::CompilerInfo& Runtime::compiler(Device device) {
  const std::pair<Device::Kind, int> key(device.kind, device.index);
  if (const auto lock = lock_state(); compilers_.contains(key)) return compilers_.at(key);
  backend::CompilerInfo found = backend::describe_compiler(device.kind, backend::open_device(device).info());
  const auto lock = lock_state();
  return compilers_.try_emplace(key, std::move(found)).first->second;
}

const backend::Function& Runtime::load(Device device, const backend::Artifact& artifact) {
  const cache::Digest key = cache::key_of(device.kind, device.index, artifact.symbol, artifact.variables,
                                          cache::digest_of(artifact.code));
  const KeyLock loading(key);
  if (const auto lock = lock_state(); functions_.contains(key)) return *functions_[key];
  std::unique_ptr<backend::Function> function = backend::open_device(device).load(artifact);
  const auto lock = lock_state();
  return *(functions_[key] = std::move(function));
}

}  // namespace hone::dispatch
