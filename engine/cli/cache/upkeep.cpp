// The subcommands that remove entries.
#include <fmt/format.h>

#include <chrono>

#include "cache/io/sizes.h"
#include "engine/cli/cache/actions.h"

namespace hone::cli {
namespace {

Answer remove(const Catalog& catalog, const std::vector<cache::EntryFile>& files, bool is_dry_run) {
  if (!is_dry_run) catalog.disk.remove(files);
  std::uint64_t bytes = 0;
  for (const cache::EntryFile& file : files) bytes += file.size;
  return {Value::Object{{"removed", files.size()}, {"size", bytes}, {"dry_run", is_dry_run}},
          fmt::format("{} {} entries, {}\n", is_dry_run ? "Would remove" : "Removed", files.size(),
                      cache::describe_size(bytes))};
}

}  // namespace

Answer verify(const Catalog& catalog, bool repair) {
  using cache::Standing;
  std::vector<cache::EntryFile> damaged;
  Value::List problems;
  std::string text;
  std::size_t checked = 0;
  std::size_t untrusted = 0;
  std::size_t newer = 0;
  catalog.for_each([&](const Item& item) {
    ++checked;
    if (item.standing == Standing::newer) ++newer;
    if (item.standing == Standing::untrusted) ++untrusted;
    if (item.standing == Standing::damaged) damaged.push_back(item.file);
    if (item.standing != Standing::damaged && item.standing != Standing::untrusted) return;
    problems.emplace_back(Value::Object{{"key", item.file.key.hex()}, {"problem", item.sort()}});
    text += fmt::format("{}  {}\n", item.file.key.hex(), item.sort());
  });
  if (repair) catalog.disk.remove(damaged);
  text += fmt::format("Checked {} entries: {} damaged{}, {} untrusted, {} of a newer release\n", checked,
                      damaged.size(), repair && !damaged.empty() ? " and now removed" : "", untrusted, newer);
  // An untrusted entry may be sound under the right secret, so repairs leave it.
  const char* failure =
      untrusted > 0 ? "other users can write in the cache, and HONE_SECRET does not sign all its entries"
      : !damaged.empty() && !repair ? "the cache has damaged entries; run 'hone cache verify --repair'"
                                    : "";
  return {Value::Object{{"checked", checked},
                        {"damaged", damaged.size()},
                        {"untrusted", untrusted},
                        {"newer", newer},
                        {"removed", repair ? damaged.size() : 0},
                        {"problems", problems}},
          text, failure};
}

Answer prune(const Catalog& catalog, const Pruning& pruning) {
  const bool has_limit = pruning.max_size || pruning.older_than_seconds;
  const bool to_caps = !has_limit && pruning.filter.is_empty();
  const auto or_no_cap = [&](std::uint64_t cap) { return to_caps && cap != 0 ? cap : UINT64_MAX; };
  const std::uint64_t max_size = pruning.max_size.value_or(or_no_cap(catalog.settings.cache_max_size));
  const std::uint64_t max_entries = or_no_cap(catalog.settings.cache_max_entries);
  const double now =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();

  std::vector<cache::EntryFile> files = catalog.disk.list();
  if (!pruning.filter.is_empty())
    std::erase_if(files,
                  [&](const cache::EntryFile& file) { return !pruning.filter.admits(catalog.read(file)); });
  cache::sort_for_eviction(files);
  std::vector<cache::EntryFile> doomed;
  std::uint64_t size = 0;
  std::uint64_t entries = 0;
  // From the last to go: all that come after a limit is passed go too.
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    const bool is_old = pruning.older_than_seconds &&
                        now - 1e-9 * static_cast<double>(file->used) > *pruning.older_than_seconds;
    if (!is_old) {
      size += file->size;
      ++entries;
    }
    if (is_old || size > max_size || entries > max_entries || (!has_limit && !to_caps))
      doomed.push_back(*file);
  }
  return remove(catalog, doomed, pruning.is_dry_run);
}

Answer clear(const Catalog& catalog) { return remove(catalog, catalog.disk.list(), false); }

}  // namespace hone::cli
