#include "cache/stores/usage.h"

#include <array>

#include "cache/io/descriptor.h"
#include "cache/io/files.h"

namespace hone::cache {
namespace {

/// Enough that the oldest sixteenth of a sample is among the oldest of all.
constexpr std::size_t sample_size = 1024;

class Usage {
 public:
  explicit Usage(std::string folder) : folder_(std::move(folder)) {
    if (!file_size_is_allowed(sizeof counts_)) return;
    file_ = Descriptor(
        open((folder_ + usage_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644));
    const ssize_t size = pread(file_.get(), counts_.data(), sizeof counts_, 0);
    if (size == 0) share_like(folder_ + usage_name, folder_);
  }

  std::vector<EntryFile> count(unsigned shard) {
    std::vector<EntryFile> files = list_shard(folder_, shard, true);
    Count& own = counts_[shard] = {1, files.size(), 0};
    for (const EntryFile& file : files) own.bytes += file.size;
    // Without the file, each write counts every shard: slow, but the caps hold.
    if (pwrite(file_.get(), &own, sizeof own, static_cast<off_t>(shard * sizeof own)) < 0) file_ = {};
    return files;
  }

  /// Counts the shard that has changed, and those that the file knows nothing of or says nonsense of.
  void update(unsigned changed) {
    // More than other writers could explain: entries were copied in, and so into the other shards too.
    const std::uint64_t expected = counts_[changed].entries + 4;
    const bool is_stale = count(changed).size() > expected;
    for (unsigned shard = 0; shard < shard_count; ++shard) {
      const Count& own = counts_[shard];
      if (is_stale || own.is_counted != 1 || own.entries >> 40 != 0 || own.bytes >> 50 != 0) count(shard);
    }
  }

  bool exceeds(Caps caps) const {
    Count total;
    for (const Count& own : counts_) {
      total.entries += own.entries;
      total.bytes += own.bytes;
    }
    return (caps.bytes != 0 && total.bytes > caps.bytes) ||
           (caps.entries != 0 && total.entries > caps.entries);
  }

  bool evict(const EntryFile& file) {
    if (unlink(entry_path(folder_, file.key).c_str()) != 0 && errno != ENOENT) return false;
    Count& own = counts_[shard_of(file.key)];
    own.entries -= 1;
    own.bytes -= file.size;
    return true;
  }

 private:
  struct Count {
    std::uint64_t is_counted = 0;
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
  };

  std::string folder_;
  Descriptor file_;
  std::array<Count, shard_count> counts_{};
};

}  // namespace

void sort_for_eviction(std::vector<EntryFile>& files) {
  std::ranges::sort(files, {},
                    [](const EntryFile& file) { return std::pair(is_precious(file.key), file.used); });
}

void account_for(const std::string& folder, const Digest& newest, Caps caps) {
  Usage usage(folder);
  usage.update(shard_of(newest));
  unsigned next = shard_of(newest);
  // Ends when nothing in any shard can be removed.
  for (unsigned fruitless = 0; fruitless < shard_count && usage.exceeds(caps);) {
    std::vector<EntryFile> sample;
    unsigned shards = 0;
    for (; shards < shard_count && sample.size() < sample_size; ++shards) {
      std::ranges::copy(usage.count(next++ % shard_count), std::back_inserter(sample));
    }
    // One that exceeds the cap by itself goes too, once it is all that is left.
    if (sample.size() > 1) std::erase_if(sample, [&](const EntryFile& file) { return file.key == newest; });
    // The newest may be an index, of no use without the result written just before it. Were that to go
    // first, a cache full of records could never hold a binary again.
    if (sample.size() > 1 && !is_precious(newest))
      sample.erase(std::ranges::max_element(sample, {}, &EntryFile::used));
    sort_for_eviction(sample);
    // A partial sample gives up only its oldest, and nothing precious while it has anything else.
    if (shards < shard_count && !sample.empty()) {
      const bool spares_precious = !is_precious(sample.front().key);
      sample.resize(sample.size() / 16 + 1);
      if (spares_precious) std::erase_if(sample, [](const EntryFile& file) { return is_precious(file.key); });
    }
    std::vector<unsigned> changed;
    for (auto file = sample.begin(); file != sample.end() && usage.exceeds(caps); ++file) {
      if (usage.evict(*file) && std::ranges::count(changed, shard_of(file->key)) == 0)
        changed.push_back(shard_of(file->key));
    }
    for (const unsigned shard : changed) usage.count(shard);
    fruitless = changed.empty() ? fruitless + shards : 0;
  }
}

void recount(const std::string& folder) {
  Usage usage(folder);
  for (unsigned shard = 0; shard < shard_count; ++shard) usage.count(shard);
}

}  // namespace hone::cache
