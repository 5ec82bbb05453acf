#include "cache/lookup/claim.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <condition_variable>
#include <random>

#include "cache/io/heartbeat.h"
#include "cache/stores/redis_store.h"
#include "cache/stores/shards.h"

namespace hone::cache {
namespace {

constexpr std::chrono::milliseconds longest_lease = std::chrono::seconds(6);

std::string lock_file(const std::string& folder, const Digest& key) {
  return folder.empty() ? "" : fmt::format("{}/{}.lock", folder, key.hex());
}

}  // namespace

Claim::Claim(const std::string& folder, const RedisStore* remote, const Digest& key, double seconds,
             const std::stop_token& stop)
    : path_(lock_file(folder, key)), key_(key) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto patience = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::duration<double>(std::min(seconds, 1e6)));
  const Clock::time_point deadline = Clock::now() + patience;
  // Polled, because a wait in the kernel has no bound.
  const auto wait_until = [&](const auto& attempt) {
    for (auto pause = 1ms; !attempt(); pause = std::min(2 * pause, 25ms)) {
      if (Clock::now() >= deadline || stop.stop_requested()) return false;
      Heartbeat::beat();
      std::this_thread::sleep_for(pause);
    }
    return true;
  };
  if (!folder.empty()) is_held_ = wait_until([&] { return try_lock(); });
  if (remote == nullptr) return;
  const auto lease = std::clamp<std::chrono::milliseconds>(patience, 100ms, longest_lease);
  is_held_ &= wait_until([&] { return try_lease(*remote, lease); });
}

Claim::Claim(const std::string& folder, const RedisStore* remote, const Digest& key)
    : path_(lock_file(folder, key)), key_(key) {
  is_held_ = (folder.empty() || try_lock()) && (remote == nullptr || try_lease(*remote, longest_lease));
}

bool Claim::try_lease(const RedisStore& remote, std::chrono::milliseconds lease) {
  if (token_.empty()) {
    std::random_device random;
    token_ = fmt::format("{:x}-{:x}-{:x}", random(), random(), owner_);
  }
  if (!remote.try_lease(key_, token_, lease)) return false;
  remote_ = &remote;
  renewer_ = std::make_unique<std::jthread>([this, lease](const std::stop_token& released) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, released, lease / 3, [&] { return released.stop_requested(); })) {
      // The server may have lost it in a restart or a failover, or have been away when it was asked for.
      remote_->try_lease(key_, token_, lease);
      remote_->renew_lease(key_, token_, lease);
    }
  });
  return true;
}

bool Claim::try_lock() {
  Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644));
  if (!file) return true;
  share_like(path_, path_.substr(0, path_.rfind('/')));
  if (!try_to_lock(file.get()) && (errno == EAGAIN || errno == EACCES || errno == EINTR)) return false;
  // Each holder removes the file, so the one just locked may be nobody's any more.
  struct stat locked{};
  struct stat named{};
  if (fstat(file.get(), &locked) != 0 || stat(path_.c_str(), &named) != 0 || locked.st_ino != named.st_ino)
    return false;
  file_ = std::move(file);
  return true;
}

Claim::~Claim() {
  if (owner_ != getpid()) {
    // The child of a fork has no such thread to join.
    [[maybe_unused]] const std::jthread* abandoned = renewer_.release();
    return;
  }
  renewer_.reset();
  if (remote_ != nullptr) remote_->release_lease(key_, token_);
  if (file_) unlink(path_.c_str());
}

}  // namespace hone::cache
