#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/filesystem.h>

#include <algorithm>

#include "bindings.h"

namespace hone::python {
namespace {

/// `words` are in the order of the enumerators.
template <class Enum>
Enum named(const char* what, const std::string& word, std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, word);
  if (found != words.end()) return static_cast<Enum>(found - words.begin());
  throw ConfigError(fmt::format("{} is '{}'; it must be one of {}", what, word, fmt::join(words, ", ")));
}

constexpr std::array<std::string_view, 4> levels{"error", "warn", "info", "debug"};

class Reader {
 public:
  explicit Reader(const nb::dict& given) : given_(given) {}

  template <class T>
  bool read(const char* name, T& value, const char* wanted) {
    known_.emplace_back(name);
    if (!given_.contains(name)) return false;
    if (nb::try_cast(given_[name], value)) return true;
    throw ConfigError(
        fmt::format("the setting {} is {}; it must be {}", name, nb::repr(given_[name]).c_str(), wanted));
  }

  void read_size(const char* name, std::size_t& bytes) {
    std::string text;
    if (given_.contains(name) && nb::isinstance<nb::str>(given_[name])) {
      read(name, text, "a string");
    } else if (read(name, bytes, "a whole number of bytes, or a size such as '2G'")) {
      text = std::to_string(bytes);
    } else {
      return;
    }
    bytes = parse_size(fmt::format("the setting {}", name), text);
  }

  void refuse_others() const {
    for (const auto [key, value] : given_) {
      const auto name = nb::cast<std::string>(key);
      if (std::ranges::count(known_, name) == 0)
        throw ConfigError(fmt::format("there is no setting '{}', only: {}", name, fmt::join(known_, ", ")));
    }
  }

 private:
  const nb::dict& given_;
  std::vector<std::string_view> known_;
};

void read_callbacks(Reader& reader, Settings& settings) {
  if (nb::callable on_log; reader.read("on_log", on_log, "a function")) {
    settings.on_log = [shared = share(on_log)](LogLevel level, std::string_view message) {
      in_python(
          [&] { nb::handle(shared.get())(text_of(levels[static_cast<int>(level)]), text_of(message)); });
    };
  }
  if (nb::callable on_progress; reader.read("on_progress", on_progress, "a function")) {
    settings.on_progress = [shared = share(on_progress)](const Progress& now) {
      in_python([&] {
        const nb::object best = now.best ? nb::object(fields_of(*now.best)) : nb::none();
        nb::handle(shared.get())(now.kernel, to_string(now.device), now.done, now.expected, now.seconds,
                                 fields_of(now.latest), best, now.finished);
      });
    };
  }
}

}  // namespace

TuneMode mode_named(const std::string& name) {
  return named<TuneMode>("the mode of tuning", name, {"on", "background", "off", "cached-only"});
}

Settings settings_of(const nb::dict& given) {
  Settings settings = Settings::from_environment();
  settings.on_wait = check_signals;
  Reader reader(given);
  constexpr const char *count = "a whole number, not negative", *seconds = "a number of seconds";
  reader.read("cache_dir", settings.cache_dir, "a path");
  reader.read_size("cache_max_size", settings.cache_max_size);
  reader.read("cache_max_entries", settings.cache_max_entries, count);
  reader.read("cache_layers", settings.cache_layers, "a list of paths");
  reader.read("remote", settings.remote, "a string");
  // A message must not quote it.
  if (given.contains("secret") && !nb::isinstance<nb::str>(given["secret"]))
    throw ConfigError("the setting secret must be a string");
  reader.read("secret", settings.secret, "a string");
  reader.read("tune_seconds", settings.tune_seconds, seconds);
  reader.read("tune_trials", settings.tune_trials, count);
  reader.read("tune_share", settings.tune_share, "a number");
  reader.read("max_tunings", settings.max_tunings, count);
  reader.read("max_table_entries", settings.max_table_entries, count);
  reader.read("max_binaries", settings.max_binaries, count);
  reader.read_size("trial_memory", settings.trial_memory);
  reader.read("isolate", settings.isolate, "a bool");
  reader.read("cold_l2", settings.cold_l2, "a bool");
  reader.read("timeout", settings.timeout, seconds);
  reader.read("debug", settings.debug, "a bool");
  reader.read("compiler", settings.compiler, "a string");
  reader.read("record", settings.record, "a path");
  reader.read("record_data", settings.record_data, "a bool");
  std::string word;
  if (reader.read("tune", word, "a string")) settings.tune = mode_named(word);
  if (reader.read("specialize", word, "a string"))
    settings.specialize = named<Specialize>("the setting specialize", word, {"off", "auto"});
  if (reader.read("log", word, "a string"))
    settings.log = named<LogLevel>("the setting log", word, {levels[0], levels[1], levels[2], levels[3]});
  if (reader.read("search", word, "a string")) {
    const std::array<Search::Factory, 5> searches{nullptr, Search::model, Search::exhaustive, Search::random,
                                                  Search::pattern};
    settings.search = searches[named<std::size_t>("the setting search", word,
                                                  {"auto", "model", "exhaustive", "random", "pattern"})];
  }
  read_callbacks(reader, settings);
  reader.refuse_others();
  return settings;
}

}  // namespace hone::python
