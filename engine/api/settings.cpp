#include <fmt/format.h>
#include <hone/error.h>
#include <hone/settings.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <charconv>
#include <cstdlib>
#include <ranges>

#include "cache/io/sizes.h"
#include "frontend/types/home.h"
#include "setting_variables.h"

namespace hone {
namespace {

/// One environment variable that is set and not blank, without the white space around it.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name), text_(value != nullptr ? value : "") {
    text_.remove_prefix(std::min(text_.size(), text_.find_first_not_of(" \t\r\n")));
    text_.remove_suffix(text_.size() - (text_.find_last_not_of(" \t\r\n") + 1));
  }

  void read(auto& text) const {
    if (!text_.empty()) text = text_;
  }

  void read_list(std::vector<std::filesystem::path>& paths) const {
    for (const auto piece : std::views::split(text_, ':')) {
      if (!piece.empty()) paths.push_back(detail::expand_home(std::string(piece.begin(), piece.end())));
    }
  }

  void read_seconds(double& seconds) const {
    read_positive(seconds, DBL_MAX, "a positive number of seconds");
  }
  void read_share(double& share) const {
    read_positive(share, 1, "a number above 0 and at most 1, such as 0.1");
  }

  void read_count(std::size_t& count, std::size_t least) const {
    if (text_.empty()) return;
    const auto [end, error] = std::from_chars(text_.begin(), text_.end(), count);
    if (error != std::errc() || end != text_.end() || count < least)
      refuse(fmt::format("a whole number from {} up", least));
  }

  void read_bytes(std::size_t& bytes) const {
    if (!text_.empty()) bytes = parse_size(name_, text_);
  }

  /// `words` are in the order of the enumerators.
  template <class Enum>
  void read_word(Enum& value, std::initializer_list<std::string_view> words) const {
    if (text_.empty()) return;
    const auto* found = std::ranges::find(words, text_);
    if (found == words.end()) refuse(fmt::format("one of {}", fmt::join(words, ", ")));
    value = static_cast<Enum>(found - words.begin());
  }

 private:
  void read_positive(double& number, double most, std::string_view wanted) const {
    if (text_.empty()) return;
    const auto [end, error] = std::from_chars(text_.begin(), text_.end(), number);
    if (error != std::errc() || end != text_.end() || !(number > 0 && number <= most)) refuse(wanted);
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw ConfigError(fmt::format("{} is '{}'; it must be {}", name_, text_, wanted));
  }

  const char* name_;
  std::string_view text_;
};

}  // namespace

std::size_t parse_size(std::string_view setting, std::string_view text) {
  if (const std::optional<std::uint64_t> size = cache::parse_size(text)) return *size;
  throw ConfigError(
      fmt::format("{} is '{}'; it must be a size with its unit, such as 512M or 2G", setting, text));
}

Settings Settings::from_environment() {
  return detail::read_settings([](const char* name) { return std::getenv(name); });
}

Settings detail::read_settings(const std::function<const char*(const char* variable)>& text_of) {
  const auto variable = [&](const char* name) { return Variable(name, text_of(name)); };
  Settings settings;
  variable("HONE_CACHE_DIR").read(settings.cache_dir);
  variable("HONE_CACHE_MAX_SIZE").read_bytes(settings.cache_max_size);
  variable("HONE_CACHE_MAX_ENTRIES").read_count(settings.cache_max_entries, 0);
  variable("HONE_CACHE_LAYERS").read_list(settings.cache_layers);
  variable("HONE_REMOTE").read(settings.remote);
  variable("HONE_SECRET").read(settings.secret);
  variable("HONE_TUNE").read_word(settings.tune, {"on", "background", "off", "cached-only"});
  variable("HONE_TUNE_SECONDS").read_seconds(settings.tune_seconds);
  variable("HONE_TUNE_TRIALS").read_count(settings.tune_trials, 1);
  variable("HONE_TUNE_SHARE").read_share(settings.tune_share);
  std::size_t search = 0;
  variable("HONE_SEARCH").read_word(search, {"auto", "model", "exhaustive", "random", "pattern"});
  settings.search = std::array<Search::Factory, 5>{nullptr, Search::model, Search::exhaustive, Search::random,
                                                   Search::pattern}[search];
  variable("HONE_SPECIALIZE").read_word(settings.specialize, {"off", "auto"});
  bool is_nvcc = false;
  variable("HONE_COMPILER").read_word(is_nvcc, {"nvrtc", "nvcc"});
  if (is_nvcc) settings.compiler = "nvcc";
  variable("HONE_MAX_TUNINGS").read_count(settings.max_tunings, 0);
  variable("HONE_MAX_TABLE_ENTRIES").read_count(settings.max_table_entries, 0);
  variable("HONE_MAX_BINARIES").read_count(settings.max_binaries, 0);
  variable("HONE_TRIAL_MEMORY").read_bytes(settings.trial_memory);
  variable("HONE_ISOLATE").read_word(settings.isolate, {"0", "1"});
  variable("HONE_COLD_L2").read_word(settings.cold_l2, {"0", "1"});
  variable("HONE_TIMEOUT").read_seconds(settings.timeout);
  variable("HONE_DEBUG").read_word(settings.debug, {"0", "1"});
  variable("HONE_RECORD").read(settings.record);
  variable("HONE_RECORD_DATA").read_word(settings.record_data, {"0", "1"});
  variable("HONE_LOG").read_word(settings.log, {"error", "warn", "info", "debug"});
  return settings;
}

}  // namespace hone
