#include "cache/lookup/cache.h"

#include <fmt/format.h>

#include <atomic>
#include <deque>

#include "cache/lookup/claim.h"
#include "cache/stores/disk_store.h"
#include "cache/stores/redis_store.h"
#include "cache/stores/sealed_store.h"

namespace hone::cache {
namespace {

Hit hit_of(const Query& query, Result& result, bool is_remote) {
  return {result_key(query.kind, result), std::move(result.payload), std::move(result.manifest), is_remote,
          result.tool};
}

}  // namespace

struct Cache::State {
  /// Each kind of trouble is told once.
  enum Trouble : std::uint8_t { unwritable = 1, untrusted = 2, remote_failed = 4, other_secret = 8 };

  explicit State(Options given) : options(std::move(given)) {
    if (!own && !options.folder.empty())
      own = disk = std::make_shared<DiskStore>(options.folder, Caps{options.max_bytes, options.max_entries});
    if (own) add_local(*own, options.folder);
    for (const std::filesystem::path& folder : options.layers) add_local(layers.emplace_back(folder), folder);
    if (options.remote.empty()) return;
    RedisAddress address = RedisAddress::parse(options.remote);
    const std::string name = address.describe();
    if (options.secret.empty()) {
      warn(remote_failed,
           fmt::format("the remote cache {} is not used, because its entries must be signed; set HONE_SECRET",
                       name));
      return;
    }
    redis.emplace(std::move(address), [this](const std::string& text) { warn(remote_failed, text); });
    sealed.emplace(*redis, options.secret, [this](const std::string& text) { warn(other_secret, text); });
    const auto warn_unsigned = [this, name] {
      warn(
          other_secret,
          fmt::format("the remote cache {} has an entry that HONE_SECRET did not sign; it is ignored", name));
    };
    remote.emplace(*sealed, options.secret, warn_unsigned);
    unencrypted.emplace(*redis, options.secret, warn_unsigned);
  }

  void add_local(const Store& store, const std::string& folder) {
    local.emplace_back(store, options.secret, [this, folder] { warn_untrusted(folder); });
  }

  void warn(Trouble trouble, const std::string& text) {
    if (options.warn && (told.fetch_or(trouble) & trouble) == 0) options.warn(text);
  }

  void warn_untrusted(const std::string& folder) {
    warn(untrusted,
         fmt::format(
             "other users can write in the cache {0}, so only entries that HONE_SECRET signs are used; "
             "set that, or own the folder and run: chmod -R go-w {0}",
             folder));
  }

  /// Whether what is written there could be read back.
  bool is_disk_useful() const { return disk && (!options.secret.empty() || !disk->is_open_to_strangers()); }

  /// Empty if there is no use in locks.
  std::string folder_for_locks() const {
    try {
      if (!is_disk_useful()) return "";
      disk->create();
      return disk->folder();
    } catch (const StoreError&) {
      // The write that follows will say so.
      return "";
    }
  }

  void put_locally(Kind kind, const Result& result) {
    try {
      if (!own) throw StoreError("there is no cache folder");
      if (disk && !is_disk_useful()) return warn_untrusted(disk->folder());
      local.front().put(kind, result);
    } catch (const StoreError& error) {
      warn(unwritable,
           fmt::format("{}; later processes will repeat this work. HONE_CACHE_DIR sets the folder",
                       error.what()));
    }
  }

  void put_remotely(Kind kind, const Result& result) {
    try {
      if (remote) remote->put(kind, result);
    } catch (const StoreError& error) {
      warn(unwritable, error.what());
    }
  }

  const Options options;
  /// The local store that is written, and the same if it is a folder. Either may be null.
  std::shared_ptr<const Store> own = options.store;
  std::shared_ptr<const DiskStore> disk;
  std::deque<Layer> layers;
  std::optional<RedisStore> redis;
  std::optional<SealedStore> sealed;
  /// `own`, then the layers.
  std::vector<VerifiedStore> local;
  std::optional<VerifiedStore> remote;
  /// What hosts with release 0.1 put on the server. It is read after `remote`, and never written.
  std::optional<VerifiedStore> unencrypted;
  std::atomic<unsigned> told = 0;
};

Cache::Cache(Options options) : state_(std::make_unique<State>(std::move(options))) {}

Cache::~Cache() = default;

Lookup Cache::find(const Query& query) const {
  FileChecker files(query.folders);
  std::string reason = state_->own ? "it is not in the cache" : "there is no cache folder";
  for (const VerifiedStore& store : state_->local) {
    if (std::optional<Result> result = store.find(query, files, reason))
      return {hit_of(query, *result, false)};
  }
  std::optional<Result> result = state_->remote ? state_->remote->find(query, files, reason) : std::nullopt;
  if (!result && state_->unencrypted) result = state_->unencrypted->find(query, files, reason);
  if (!result) return {.reason = reason};
  state_->put_locally(query.kind, *result);
  return {hit_of(query, *result, true)};
}

std::vector<Hit> Cache::find_all(const Query& query) const {
  FileChecker files(query.folders);
  std::vector<Hit> hits;
  const auto search = [&](const VerifiedStore& store, bool is_remote) {
    std::string reason;
    for (Result& result : store.find(query, files, reason, max_index_size))
      hits.push_back(hit_of(query, result, is_remote));
  };
  for (const VerifiedStore& store : state_->local) search(store, false);
  if (state_->remote) search(*state_->remote, true);
  if (state_->unencrypted) search(*state_->unencrypted, true);
  return hits;
}

Digest Cache::put(const Query& query, const Manifest& manifest, std::string_view payload) const {
  const Result result{query.request, query.folders.user.size(), query.tool, manifest, std::string(payload)};
  state_->put_locally(query.kind, result);
  state_->put_remotely(query.kind, result);
  return result_key(query.kind, result);
}

void Cache::share(const Query& query) const {
  FileChecker files(query.folders);
  std::string reason;
  if (!state_->remote || state_->remote->find(query, files, reason)) return;
  for (const VerifiedStore& store : state_->local) {
    if (const std::optional<Result> result = store.find(query, files, reason))
      return state_->put_remotely(query.kind, *result);
  }
}

std::shared_ptr<Claim> Cache::claim(const Query& query, double seconds, const std::stop_token& stop) const {
  const Digest key = key_of(index_key(query.kind, query.request, query.folders.user.size()), query.tool);
  return std::make_shared<Claim>(state_->folder_for_locks(), state_->redis ? &*state_->redis : nullptr, key,
                                 seconds, stop);
}

std::shared_ptr<Claim> Cache::try_claim(const Digest& work) const {
  auto claim =
      std::make_shared<Claim>(state_->folder_for_locks(), state_->redis ? &*state_->redis : nullptr, work);
  return claim->is_held() ? claim : nullptr;
}

}  // namespace hone::cache
