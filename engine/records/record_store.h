// A program's tuning records for one device, in the cache.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "engine/records/record_key.h"
#include "engine/tune/space.h"

namespace hone::detail {

using RecordPointer = std::shared_ptr<const stored::Record>;

/// None unless the config is in the declared space: a record is data from outside.
std::optional<tune::Point> point_of(const frontend::Definition& definition, const std::string& config_json);

class RecordStore {
 public:
  struct Found {
    /// Null for a miss, which has a `reason`.
    RecordPointer record;
    std::string reason;
    cache::Manifest manifest;
    bool is_remote = false;
    /// The build of the compiler that it was stored under.
    std::string tool;
  };

  RecordStore(const Program& program, Device device) : program_(program), device_(device) {}

  Found find(const cache::Digest& key) const;
  /// Leaves out the values of the caller's tensors.
  void put(const cache::Digest& key, const cache::Manifest& manifest, stored::Record record) const;
  /// Stores it where `found` was, so that those hosts find it too whose compiler this one lacks.
  void replace(const cache::Digest& key, const Found& found, stored::Record record) const;
  /// As `Cache::share`.
  void share(const cache::Digest& key) const;
  /// As `Cache::claim`, for a tuning.
  [[nodiscard]] std::shared_ptr<cache::Claim> claim(const cache::Digest& key,
                                                    const std::stop_token& stop) const;

  /// The records that are listed under a key's family, the newest first.
  std::vector<stored::RecordTraits> members(const cache::Digest& family) const;
  /// The same from all stores, and with `any_compiler` also those that other compilers have led to.
  std::vector<stored::RecordTraits> all_members(const cache::Digest& family, bool any_compiler) const;
  /// Lists a record under its family. Of two processes at once, one may drop the other's.
  void join(const RecordKey& key) const;

 private:
  cache::Query query(cache::Kind kind, const cache::Digest& key) const;
  void put(const cache::Query& place, const cache::Manifest& manifest, stored::Record record) const;

  const Program& program_;
  Device device_;
};

}  // namespace hone::detail
