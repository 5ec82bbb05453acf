#include "cache/cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "cache/disk_store.h"
#include "cache/entry.h"
#include "cache/payloads.h"

namespace hone::cache {
namespace {

/// A manifest says nothing of a folder that was not searched, so another number of folders is
/// another request.
Digest index_key(const Query& query) {
  return key_of(Kind::index, query.kind, query.request, query.folders.user.size());
}

std::string describe_change(const FileChecker& files, const Dependency& file) {
  const std::string path = files.locate(file);
  if (path.empty()) return fmt::format("the folder that held {} is no longer searched", file.path);
  return fmt::format("{} has {}", path, file.content ? "changed" : "appeared");
}

/// An entry's decoded payload, or else why there is none.
template <class Payload>
struct Loaded {
  std::optional<Payload> payload;
  std::string_view problem;
};

constexpr std::string_view not_stored = "it is not in the cache";

template <class Payload>
Loaded<Payload> load(const Store& store, Kind kind, const Digest& key) {
  constexpr std::string_view damaged = "its cache entry is damaged";
  const std::optional<std::string> bytes = store.get(key);
  if (!bytes) return {std::nullopt, not_stored};
  const auto [status, entry] = decode_entry(*bytes);
  if (status == DecodedEntry::Status::newer_version) {
    return {std::nullopt, "its cache entry was written by a newer release"};
  }
  if (status != DecodedEntry::Status::sound || entry.kind != kind || entry.key != key) {
    return {std::nullopt, damaged};
  }
  try {
    return {decode<Payload>(entry.payload)};
  } catch (const DecodeError&) {
    return {std::nullopt, damaged};
  }
}

void save(const Store& store, const Entry& entry) {
  const std::string bytes = encode_entry(entry);
  if (bytes.size() > max_entry_size) {
    throw StoreError(fmt::format("a result of {} MiB is past the cache's limit of {} MiB for one entry",
                                 bytes.size() >> 20, max_entry_size >> 20));
  }
  const std::optional<std::string> present = store.get(entry.key);
  if (present && decode_entry(*present).status == DecodedEntry::Status::newer_version) return;
  store.put(entry.key, bytes);
}

/// Of two writers at once, one may drop the other's listing. That costs a miss and no more.
void list_first(const Store& store, const Digest& key, Listing listing) {
  Index index = load<Index>(store, Kind::index, key).payload.value_or(Index{});
  std::erase_if(index, [&](const Listing& other) { return other.key == listing.key; });
  index.insert(index.begin(), std::move(listing));
  index.resize(std::min(index.size(), max_index_size));
  save(store, {Kind::index, key, encode(index)});
}

}  // namespace

struct Cache::State {
  /// Null if there is no folder.
  std::unique_ptr<Store> store;
  std::function<void(const std::string&)> warn;
  std::atomic<bool> warned = false;
};

Cache::Cache(Options options) : state_(std::make_unique<State>()) {
  if (!options.folder.empty()) state_->store = std::make_unique<DiskStore>(options.folder);
  state_->warn = std::move(options.warn);
}

Cache::~Cache() = default;

Lookup Cache::find(const Query& query) const {
  if (!state_->store) return {.reason = "there is no cache folder"};
  Loaded<Index> index = load<Index>(*state_->store, Kind::index, index_key(query));
  if (!index.payload) return {.reason = std::string(index.problem)};

  FileChecker files(query.folders);
  const bool any_tool = query.tool.empty();
  // The newest result of this tool is the likeliest to be the one that the user expected.
  std::string reason;
  for (Listing& listing : *index.payload) {
    if (!any_tool && listing.tool != query.tool) continue;
    if (const Dependency* changed = files.first_changed(listing.manifest, any_tool)) {
      if (reason.empty()) reason = describe_change(files, *changed);
      continue;
    }
    Loaded<Result> result = load<Result>(*state_->store, query.kind, listing.key);
    if (result.payload) {
      return {Hit{listing.key, std::move(result.payload->payload), std::move(listing.manifest)}};
    }
    reason = result.problem;
  }
  return {.reason = reason.empty() ? "it was made by another build of the compiler" : reason};
}

Digest Cache::put(const Query& query, const Manifest& manifest, std::string_view payload) const {
  const Digest index = index_key(query);
  const Digest key = key_of(index, query.tool, manifest);
  try {
    if (!state_->store) throw StoreError("there is no cache folder");
    // The result goes first, so that no index lists what was never written.
    const Result result{query.request, query.tool, manifest, std::string(payload)};
    save(*state_->store, {query.kind, key, encode(result)});
    list_first(*state_->store, index, {query.tool, manifest, key});
  } catch (const StoreError& error) {
    if (state_->warn && !state_->warned.exchange(true)) {
      state_->warn(fmt::format("{}; later processes will repeat this work. HONE_CACHE_DIR sets the folder",
                               error.what()));
    }
  }
  return key;
}

}  // namespace hone::cache
