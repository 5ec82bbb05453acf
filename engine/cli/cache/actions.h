// What the subcommands of `hone cache` do. Each throws Error if it cannot.
#pragma once

#include <filesystem>
#include <optional>

#include "engine/cli/cache/catalog.h"

namespace hone::cli {

Answer list(const Catalog& catalog, const Filter& filter);
Answer stats(const Catalog& catalog);
/// `key` may be any unique beginning of one.
Answer show(const Catalog& catalog, const std::string& key);

Answer verify(const Catalog& catalog, bool repair);

struct Pruning {
  std::optional<std::uint64_t> max_size;
  std::optional<double> older_than_seconds;
  Filter filter;
  bool is_dry_run = false;
};
/// With no limit and no filter, prunes to the settings' caps.
Answer prune(const Catalog& catalog, const Pruning& pruning);
Answer clear(const Catalog& catalog);

Answer export_bundle(const Catalog& catalog, const std::filesystem::path& file, const Filter& filter);
Answer import_bundle(const Catalog& catalog, const std::filesystem::path& file);

}  // namespace hone::cli
