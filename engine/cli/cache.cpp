// hone cache: looks into the disk cache, keeps it in order, and carries it elsewhere.
#include <charconv>

#include "cache/io/sizes.h"
#include "engine/cli/cache/actions.h"
#include "engine/cli/commands.h"
#include "engine/cli/input/usage_error.h"
#include "frontend/types/home.h"

namespace hone::cli {
namespace {

/// The command line, as typed.
struct Request {
  bool json = false;
  bool repair = false;
  bool dry_run = false;
  Filter filter;
  std::string word;
  std::optional<std::string> max_size;
  std::optional<std::string> older_than;
};

double parse_age(const std::string& text) {
  double number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::map<std::string, double> units{{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}};
  if (error != std::errc() || !(number >= 0) || !units.contains(end)) {
    throw UsageError("--older-than: '" + text +
                     "' is not an age; write a number and s, m, h, d or w, such as 30d");
  }
  return number * units.at(end);
}

Pruning pruning_of(const Request& request) {
  Pruning pruning{.filter = request.filter, .is_dry_run = request.dry_run};
  if (request.older_than) pruning.older_than_seconds = parse_age(*request.older_than);
  if (request.max_size) pruning.max_size = cache::parse_size(*request.max_size);
  if (request.max_size && !pruning.max_size)
    throw UsageError("--max-size: '" + *request.max_size +
                     "' is not a size with its unit, such as 512M or 2G");
  return pruning;
}

/// Records and binaries name their device in different ways, so a bundle is chosen by kernel alone.
void add_filters(CLI::App& command, Filter& filter, bool by_kernel_alone = false) {
  // An empty pattern, as from an unset variable, must not widen a prune to everything.
  const CLI::Validator not_empty(
      [](const std::string& text) { return std::string(text.empty() ? "it is empty" : ""); }, "");
  command.add_option("--kernel", filter.kernel, "Only kernels of this name; * and ? match any")
      ->check(not_empty)
      ->option_text("NAME");
  if (by_kernel_alone) return;
  command
      .add_option("--device", filter.device, "Only entries whose device holds this, such as sm_90 or H100")
      ->check(not_empty)
      ->option_text("TEXT");
  command.add_option("--types", filter.types, "Only entries whose types hold this, such as T=bf16")
      ->check(not_empty)
      ->option_text("TEXT");
  command
      .add_option("--kind", filter.sort,
                  "Only binaries, refusals of the compiler, tuning records, folded facts, or shipments")
      ->check(CLI::IsMember({"binary", "refusal", "record", "facts", "shipment"}));
}

}  // namespace

void add_cache_command(CLI::App& program) {
  const auto request = std::make_shared<Request>();
  CLI::App& group = *program.add_subcommand("cache", "Look into and manage the cache in HONE_CACHE_DIR");
  group.require_subcommand(1);
  const auto add = [&](const std::string& name, const char* help, const std::string& example,
                       const std::function<Answer(const Catalog&, const Request&)>& action) -> CLI::App& {
    CLI::App& command = *group.add_subcommand(name, help);
    command.add_flag("--json", request->json, "Print JSON");
    command.footer("Example:\n  hone cache " + name + example);
    command.callback([request, action] { print(action(Catalog(), *request), request->json); });
    return command;
  };

  add_filters(add("ls", "List binaries and tuning records, the most recently used last",
                  " --kernel 'gemm*' --kind record",
                  [](const Catalog& catalog, const Request& given) { return list(catalog, given.filter); }),
              request->filter);
  add("show", "Show what went into an entry's key, and its trials or code", " 3fa9c2",
      [](const Catalog& catalog, const Request& given) { return show(catalog, given.word); })
      .add_option("KEY", request->word, "A key from 'ls', or its first digits")
      ->required();
  add("stats", "Count entries and bytes", " --json",
      [](const Catalog& catalog, const Request&) { return stats(catalog); });
  add("verify", "Check every entry; the status is 1 if a problem remains", " --repair",
      [](const Catalog& catalog, const Request& given) { return verify(catalog, given.repair); })
      .add_flag("--repair", request->repair, "Remove damaged entries and stray files");

  CLI::App& pruner = add(
      "prune",
      "Remove entries: those that a filter admits, as far as a limit asks; with neither, down to the caps",
      " --older-than 30d --max-size 1G --dry-run",
      [](const Catalog& catalog, const Request& given) { return prune(catalog, pruning_of(given)); });
  pruner.add_option("--max-size", request->max_size, "The least recently used go, tuning records last")
      ->option_text("SIZE");
  pruner.add_option("--older-than", request->older_than, "Those not used for this long, such as 12h or 30d")
      ->option_text("AGE");
  pruner.add_flag("--dry-run", request->dry_run, "Only count them");
  add_filters(pruner, request->filter);
  add("clear", "Remove all entries, and no other file", "",
      [](const Catalog& catalog, const Request&) { return clear(catalog); });

  CLI::App& exporter =
      add("export", "Pack entries into one file, signed if HONE_SECRET is set",
          " kernels.bundle --kernel attention", [](const Catalog& catalog, const Request& given) {
            return export_bundle(catalog, detail::expand_home(given.word), given.filter);
          });
  exporter.add_option("FILE", request->word, "The bundle to write")->required();
  add_filters(exporter, request->filter, true);
  add("import", "Check a bundle, and add its entries", " kernels.bundle",
      [](const Catalog& catalog, const Request& given) {
        return import_bundle(catalog, detail::expand_home(given.word));
      })
      .add_option("FILE", request->word, "The bundle to read")
      ->required();
  group.footer("Example:\n  hone cache ls --kind record");
}

}  // namespace hone::cli
