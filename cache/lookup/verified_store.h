// One store seen as indexes and results: what is read is checked, and what is written is signed.
#pragma once

#include <functional>
#include <memory>

#include "cache/format/payloads.h"
#include "cache/stores/store.h"

namespace hone::cache {

struct Query {
  Kind kind = Kind::binary;
  Digest request;
  /// The build of the tool. Empty if this host has none: then any build's result serves, and system
  /// files go unchecked.
  std::string tool;
  Folders folders;
};

/// How an entry that was read stands.
enum class Standing : std::uint8_t { sound, absent, damaged, newer, untrusted };

struct Examined {
  Standing standing = Standing::absent;
  /// If it is sound or untrusted.
  Entry entry;
};

/// Checks what a store gave for `key`. Its payload is not looked into.
Examined examine(const std::optional<Fetched>& fetched, const Digest& key, std::string_view secret);

class VerifiedStore {
 public:
  /// `on_untrusted` hears of each entry that is refused for want of a signature.
  VerifiedStore(const Store& store, std::string secret, std::function<void()> on_untrusted)
      : store_(store), secret_(std::move(secret)), on_untrusted_(std::move(on_untrusted)) {}

  /// The first result that `query` could use, or in `reason` why there is none.
  std::optional<Result> find(const Query& query, FileChecker& files, std::string& reason) const;
  /// The same for the first `most` of them.
  std::vector<Result> find(const Query& query, FileChecker& files, std::string& reason,
                           std::size_t most) const;
  /// Stores the result, and lists it first in its index. Throws StoreError.
  void put(Kind kind, const Result& result) const;
  /// Whether both the result and its index are there.
  bool has(Kind kind, const Result& result) const;

 private:
  Examined load(const Digest& key) const;
  void save(Entry entry) const;

  const Store& store_;
  std::string secret_;
  std::function<void()> on_untrusted_;
};

}  // namespace hone::cache
