#include <fmt/format.h>
#include <hone/error.h>
#include <hone/settings.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace hone {
namespace {

/// One environment variable that is set and not blank, without the white space around it.
class Variable {
 public:
  explicit Variable(const char* name) : name_(name) {
    const char* value = std::getenv(name);
    text_ = value != nullptr ? value : "";
    text_.remove_prefix(std::min(text_.size(), text_.find_first_not_of(" \t\r\n")));
    text_.remove_suffix(text_.size() - (text_.find_last_not_of(" \t\r\n") + 1));
  }

  void read(std::filesystem::path& path) const {
    if (!text_.empty()) path = text_;
  }

  void read_seconds(double& seconds) const {
    if (text_.empty()) return;
    const auto [end, error] = std::from_chars(text_.begin(), text_.end(), seconds);
    if (error != std::errc() || end != text_.end() || !std::isfinite(seconds) || seconds <= 0)
      refuse("a positive number of seconds");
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
  [[noreturn]] void refuse(std::string_view wanted) const {
    throw ConfigError(fmt::format("{} is '{}'; it must be {}", name_, text_, wanted));
  }

  const char* name_;
  std::string_view text_;
};

}  // namespace

Settings Settings::from_environment() {
  Settings settings;
  Variable("HONE_CACHE_DIR").read(settings.cache_dir);
  Variable("HONE_TUNE").read_word(settings.tune, {"on", "off", "cached-only"});
  Variable("HONE_TIMEOUT").read_seconds(settings.timeout);
  Variable("HONE_LOG").read_word(settings.log, {"error", "warn", "info", "debug"});
  return settings;
}

}  // namespace hone
