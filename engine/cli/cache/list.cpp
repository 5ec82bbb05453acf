#include <fmt/chrono.h>

#include <map>

#include "cache/io/sizes.h"
#include "engine/cli/cache/actions.h"

namespace hone::cli {

Answer list(const Catalog& catalog, const Filter& filter) {
  Value::List rows;
  std::string text;
  catalog.for_each([&](const Item& item) {
    if (item.label() == nullptr || !filter.admits(item)) return;
    const stored::Label& label = *item.label();
    const std::string config = item.record     ? item.record->trials.front().config
                               : item.variants ? item.variants->config
                               : item.binary   ? item.binary->config
                                               : "{}";
    const double time = item.record ? item.record->trials.front().time_us : 0;
    const std::time_t used = item.file.used / 1'000'000'000;
    rows.emplace_back(Value::Object{{"key", item.file.key.hex()},
                                    {"kind", item.sort()},
                                    {"kernel", printable(label.kernel)},
                                    {"types", printable(label.types)},
                                    {"device", printable(label.device)},
                                    {"config", Value::from_json(config)},
                                    {"time_us", item.record ? Value(time) : Value()},
                                    {"size", item.file.size},
                                    {"last_use", used}});
    text += fmt::format("{:.12}  {:<9}{:<16} {:<20} {:<20.20} {:>9} {:>10}  {:%F %R}  {}\n",
                        item.file.key.hex(), item.sort(), label.kernel, label.types, label.device,
                        item.record ? fmt::format("{:.2f}", time) : "", cache::describe_size(item.file.size),
                        fmt::localtime(used), config);
  });
  const std::string head =
      fmt::format("{:<14}{:<9}{:<16} {:<20} {:<20} {:>9} {:>10}  {:<16}  config\n", "key", "kind", "kernel",
                  "types", "device", "time, us", "size", "last use");
  return {std::move(rows), head + text};
}

Answer stats(const Catalog& catalog) {
  struct Sum {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
  };
  std::map<std::string, Sum> sums;
  Sum total;
  catalog.for_each([&](const Item& item) {
    for (Sum* sum : {&sums[item.sort()], &total}) *sum = {sum->entries + 1, sum->bytes + item.file.size};
  });
  const Settings& settings = catalog.settings;
  Value::Object kinds;
  std::string text = catalog.disk.folder() + "\n";
  for (const auto& [sort, sum] : sums) {
    kinds[sort] = Value::Object{{"entries", sum.entries}, {"size", sum.bytes}};
    text += fmt::format("  {:<10}{:>9}{:>12}\n", sort, sum.entries, cache::describe_size(sum.bytes));
  }
  text += fmt::format("  {:<10}{:>9}{:>12}\n  {:<10}{:>9}{:>12}\n", "in all", total.entries,
                      cache::describe_size(total.bytes), "cap",
                      settings.cache_max_entries == 0 ? "none" : std::to_string(settings.cache_max_entries),
                      settings.cache_max_size == 0 ? "none" : cache::describe_size(settings.cache_max_size));
  if (sums.contains("index")) text += "A bundle holds all but the indexes, which an import makes anew.\n";
  return {Value::Object{{"folder", printable(catalog.disk.folder())},
                        {"entries", total.entries},
                        {"size", total.bytes},
                        {"max_entries", settings.cache_max_entries},
                        {"max_size", settings.cache_max_size},
                        {"kinds", kinds}},
          text};
}

}  // namespace hone::cli
