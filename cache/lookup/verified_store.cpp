#include "cache/lookup/verified_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "cache/format/trust.h"

namespace hone::cache {
namespace {

std::string describe(Standing standing) {
  switch (standing) {
    case Standing::absent: return "it is not in the cache";
    case Standing::newer: return "its cache entry was written by a newer release";
    case Standing::untrusted: return "its cache entry has no valid signature";
    default: return "its cache entry is damaged";
  }
}

std::string describe_change(const FileChecker& files, const Dependency& file) {
  const std::string path = files.locate(file);
  if (path.empty()) return fmt::format("the folder that held {} is no longer searched", file.path);
  return fmt::format("{} has {}", path, file.content ? "changed" : "appeared");
}

std::optional<Index> index_in(const Examined& examined) {
  if (examined.standing != Standing::sound || examined.entry.kind != Kind::index) return std::nullopt;
  return try_decode<Index>(examined.entry.payload);
}

}  // namespace

Examined examine(const std::optional<Fetched>& fetched, const Digest& key, std::string_view secret) {
  if (!fetched) return {};
  DecodedEntry decoded = decode_entry(fetched->bytes);
  if (decoded.status == DecodedEntry::Status::newer_version) return {Standing::newer};
  if (decoded.status != DecodedEntry::Status::sound || decoded.entry.key != key) return {Standing::damaged};
  const bool is_trusted = fetched->is_trusted || is_signed_by(decoded.entry, secret);
  return {is_trusted ? Standing::sound : Standing::untrusted, std::move(decoded.entry)};
}

Examined VerifiedStore::load(const Digest& key) const {
  Examined examined = examine(store_.get(key), key, secret_);
  if (examined.standing == Standing::untrusted) on_untrusted_();
  return examined;
}

std::optional<Result> VerifiedStore::find(const Query& query, FileChecker& files, std::string& reason) const {
  std::vector<Result> results = find(query, files, reason, 1);
  return results.empty() ? std::nullopt : std::optional(std::move(results.front()));
}

std::vector<Result> VerifiedStore::find(const Query& query, FileChecker& files, std::string& reason,
                                        std::size_t most) const {
  std::vector<Result> results;
  const Examined listed = load(index_key(query.kind, query.request, query.folders.user.size()));
  const std::optional<Index> index = index_in(listed);
  if (!index) {
    if (listed.standing != Standing::absent) reason = describe(listed.standing);
    return results;
  }
  const bool any_tool = query.tool.empty();
  // The newest result of this tool is the likeliest to be the one that the user expected.
  std::string own_reason;
  for (const Listing& listing : *index) {
    if (!any_tool && listing.tool != query.tool) continue;
    if (const Dependency* changed = files.first_changed(listing.manifest, any_tool)) {
      if (own_reason.empty()) own_reason = describe_change(files, *changed);
      continue;
    }
    const Examined examined = load(listing.key);
    const bool is_sound = examined.standing == Standing::sound && examined.entry.kind == query.kind;
    if (std::optional<Result> result = is_sound ? result_in(examined.entry) : std::nullopt) {
      results.push_back(std::move(*result));
      if (results.size() == most) return results;
    } else {
      own_reason = describe(examined.standing);
    }
  }
  reason = own_reason.empty() ? "it was made by another build of the compiler" : own_reason;
  return results;
}

bool VerifiedStore::has(Kind kind, const Result& result) const {
  return store_.get(result_key(kind, result)) &&
         store_.get(index_key(kind, result.request, result.user_folders));
}

void VerifiedStore::save(Entry entry) const {
  sign(entry, secret_);
  const std::string bytes = encode_entry(entry);
  if (bytes.size() > max_entry_size) {
    throw StoreError(fmt::format("a result of {} MiB is past the cache's limit of {} MiB for one entry",
                                 bytes.size() >> 20, max_entry_size >> 20));
  }
  if (examine(store_.get(entry.key), entry.key, {}).standing != Standing::newer) store_.put(entry.key, bytes);
}

void VerifiedStore::put(Kind kind, const Result& result) const {
  // The result goes first, so that no index lists what was never written.
  const Digest key = result_key(kind, result);
  save({kind, key, encode(result)});
  // Of two writers at once, one may drop the other's listing. That costs a miss and no more.
  const Digest listed = index_key(kind, result.request, result.user_folders);
  Index index = index_in(examine(store_.get(listed), listed, secret_)).value_or(Index());
  std::erase_if(index, [&](const Listing& other) { return other.key == key; });
  index.insert(index.begin(), {result.tool, result.manifest, key});
  index.resize(std::min(index.size(), max_index_size));
  save({Kind::index, listed, encode(index)});
}

}  // namespace hone::cache
