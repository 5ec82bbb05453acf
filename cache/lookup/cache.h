// Results by key, each valid only for the tool that made it and the files that it was made from.
//
// A lookup takes two steps. The request's key names an index, which lists what that request has
// given so far: for each result the tool, the manifest and the result's own key.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "cache/lookup/verified_store.h"

namespace hone::cache {

struct Options {
  /// Empty if there is none. Created by the first write.
  std::filesystem::path folder;
  /// Told once of each kind of trouble.
  std::function<void(const std::string&)> warn;
  /// The caps on `folder`; 0 is none.
  std::uint64_t max_bytes = 0;
  std::uint64_t max_entries = 0;
  /// Read after `folder`, and never written.
  std::vector<std::filesystem::path> layers;
  /// As redis_address.h says; empty for none. It is read and written through `folder`.
  std::string remote;
  /// Signs what is written, and vouches for what strangers could have written.
  std::string secret;
  /// Takes the place of `folder`, such as to keep entries in memory. Claims then take no lock on the disk.
  std::shared_ptr<const Store> store;
};

struct Hit {
  /// The result's own key.
  Digest key;
  std::string payload;
  Manifest manifest;
  bool is_remote = false;
  /// The query's, unless that names none.
  std::string tool;
};

struct Lookup {
  std::optional<Hit> hit;
  /// For a miss, why, such as "common.cuh has changed".
  std::string reason;
};

class Claim;

/// Safe to use from many threads and processes. No failure of storage throws: it is a miss.
class Cache {
 public:
  /// Throws std::invalid_argument for a bad remote address.
  explicit Cache(Options options);
  ~Cache();

  Lookup find(const Query& query) const;
  /// What each store has, in the order of `find`. A query that names no tool gets the results of all tools.
  std::vector<Hit> find_all(const Query& query) const;
  /// Returns the result's own key.
  Digest put(const Query& query, const Manifest& manifest, std::string_view payload) const;
  /// Copies a result that was found on disk to the remote store, if there is one.
  void share(const Query& query) const;
  /// After a miss, waits up to `seconds` for whoever else is working on `query`. Look again, and keep the
  /// claim until the result is put.
  [[nodiscard]] std::shared_ptr<Claim> claim(const Query& query, double seconds,
                                             const std::stop_token& stop = {}) const;
  /// The same for any work, without a wait. Null if another process has it.
  [[nodiscard]] std::shared_ptr<Claim> try_claim(const Digest& work) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hone::cache
