#include <fmt/format.h>
#include <hone/error.h>

#include <ranges>

#include "cache/format/bundle.h"
#include "cache/format/trust.h"
#include "cache/io/files.h"
#include "cache/io/sizes.h"
#include "engine/cli/cache/actions.h"
#include "engine/stored/bundle_file.h"

namespace hone::cli {
namespace {

Answer summary(const char* verb, std::size_t entries, std::size_t bytes) {
  return {Value::Object{{"entries", entries}, {"size", bytes}},
          fmt::format("{} {} entries, {}\n", verb, entries, cache::describe_size(bytes))};
}

/// Nothing is stored unless all of the bundle passes.
std::vector<cache::Entry> read_bundle(const cache::FileContent& content, const std::string& secret) {
  if (static_cast<std::size_t>(content.facts.st_size) > cache::max_bundle_size) {
    throw cache::BundleError(
        fmt::format("it is past the limit of {} for a bundle", cache::describe_size(cache::max_bundle_size)));
  }
  if (content.status != cache::FileContent::Status::read)
    throw cache::BundleError("it is missing, not a regular file, or unreadable");
  std::vector<cache::Entry> entries = cache::decode_bundle(content.bytes);
  for (const cache::Entry& entry : entries) {
    if (cache::is_signed_by(entry, secret)) continue;
    // Storing it would lend it this secret's signature.
    if (!secret.empty())
      throw cache::BundleError(
          "HONE_SECRET did not sign it; export it under that secret, or import it with none set");
    if (!content.is_private)
      throw cache::BundleError(
          "other users can change that file; import a copy of your own, or set the HONE_SECRET that signed "
          "it");
  }
  return entries;
}

}  // namespace

Answer export_bundle(const Catalog& catalog, const std::filesystem::path& file, const Filter& filter) {
  const detail::BundleFile output(file);
  std::vector<cache::Entry> entries;
  bool has_kernel = false;
  const auto take = [&](const Item& item) {
    if (item.standing == cache::Standing::untrusted)
      throw Error(
          "cannot export entries that other users could have written; set the HONE_SECRET that signed them");
    // Families name no kernel, and are small.
    if (item.standing != cache::Standing::sound || !item.result ||
        (item.label() != nullptr && !filter.admits(item)))
      return;
    has_kernel |= item.label() != nullptr;
    cache::sign(entries.emplace_back(cache::Entry{item.kind, item.file.key, cache::encode(*item.result)}),
                catalog.settings.secret);
  };
  // What comes later wins at an import, as what lies higher does here.
  for (const std::filesystem::path& layer : catalog.settings.cache_layers | std::views::reverse)
    Catalog(catalog.settings, layer).for_each(take);
  catalog.for_each(take);
  if (!has_kernel && !filter.is_empty())
    throw Error(fmt::format("no kernel in the cache matches '{}'; see 'hone cache ls'", filter.kernel));
  const std::string bytes = cache::encode_bundle(entries);
  output.write(bytes);
  return summary("Exported", entries.size(), bytes.size());
}

Answer import_bundle(const Catalog& catalog, const std::filesystem::path& file) {
  const Settings& settings = catalog.settings;
  const cache::FileContent content = cache::read_file(file, cache::max_bundle_size);
  try {
    const std::vector<cache::Entry> entries = read_bundle(content, settings.secret);
    if (settings.secret.empty() && catalog.disk.is_open_to_strangers()) {
      throw cache::BundleError(
          fmt::format("other users can write in {}, so its entries would not be used; set HONE_SECRET",
                      catalog.disk.folder()));
    }
    const cache::VerifiedStore store(catalog.disk, settings.secret, [] {});
    for (const cache::Entry& entry : entries) store.put(entry.kind, *cache::result_in(entry));
    for (const cache::Entry& entry : entries) {
      if (!store.has(entry.kind, *cache::result_in(entry)))
        throw cache::BundleError(
            "the cache's caps do not hold all of it; raise HONE_CACHE_MAX_SIZE or HONE_CACHE_MAX_ENTRIES");
    }
    return summary("Imported", entries.size(), content.bytes.size());
  } catch (const cache::BundleError& error) {
    throw Error(fmt::format("cannot import {}: {}", file.string(), error.what()));
  }
}

}  // namespace hone::cli
