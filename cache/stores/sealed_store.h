// Encrypted entries on a server, as cache/format/seal.h describes.
//
// Hosts with different secrets never meet each other's entries. So that a wrong secret is noticed all the
// same, `hone:label` holds the label of the last one to write.
#pragma once

#include "cache/format/seal.h"
#include "cache/stores/redis_store.h"

namespace hone::cache {

class SealedStore final : public Store {
 public:
  /// `report` hears of entries that do not open, and of hosts with another secret.
  SealedStore(const RedisStore& server, std::string_view secret,
              std::function<void(const std::string&)> report)
      : server_(server), seal_(secret), report_(std::move(report)) {}

  std::optional<Fetched> get(const Digest& key) const override;
  void put(const Digest& key, std::string_view bytes) const override;

 private:
  const RedisStore& server_;
  Seal seal_;
  std::function<void(const std::string&)> report_;
  mutable std::atomic<bool> has_read_ = false;
  mutable std::atomic<bool> has_written_ = false;
};

}  // namespace hone::cache
