#include "engine/cli/input/braces.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <optional>

#include "engine/cli/input/scanner.h"
#include "engine/cli/input/usage_error.h"

namespace hone::cli {
namespace {

using Words = std::vector<std::string>;

void check_count(std::size_t count) {
  if (count > max_launches)
    throw UsageError(fmt::format("the lists in braces give over {} launches", max_launches));
}

std::optional<std::int64_t> take_integer(Scanner& scanner) {
  const std::string_view text = scanner.rest();
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  scanner.advance(static_cast<std::size_t>(end - text.begin()));
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

/// The numbers of `1..8` or `0..64..16`; else just `item`.
Words expand_range(std::string_view item) {
  Scanner scanner(item);
  const auto first = take_integer(scanner);
  if (!first || !scanner.take("..")) return {std::string(item)};
  const auto last = take_integer(scanner);
  const auto step = scanner.take("..") ? take_integer(scanner) : 1;
  std::int64_t length = 0;
  if (!last || !step || *step <= 0 || __builtin_sub_overflow(*last, *first, &length) || length < 0 ||
      !scanner.rest().empty())
    throw UsageError(fmt::format("'{}' is no range; write FIRST..LAST or FIRST..LAST..STEP, upwards", item));
  check_count(static_cast<std::size_t>(length / *step));
  Words numbers;
  for (std::int64_t i = 0; i <= length / *step; ++i) numbers.push_back(std::to_string(*first + i * *step));
  return numbers;
}

/// The items of the list that opens `text`, which is advanced past it.
Words take_items(std::string_view& text, std::string_view word) {
  Words items;
  std::size_t begin = 1;
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (depth == 0 && (letter == ',' || letter == '}')) {
      std::string_view item = Scanner(text.substr(begin, at - begin)).rest();
      item = item.substr(0, item.find_last_not_of(" \t") + 1);
      if (item.empty()) throw UsageError(fmt::format("{}: a list in braces has an empty value", word));
      for (std::string& value : expand_range(item)) items.push_back(std::move(value));
      check_count(items.size());
      begin = at + 1;
      if (letter == ',') continue;
      text.remove_prefix(begin);
      return items;
    }
    if (letter == '(' || letter == '[' || letter == '{') ++depth;
    if (letter == ')' || letter == ']' || letter == '}') --depth;
  }
  throw UsageError(fmt::format("{}: its braces do not match", word));
}

void expand(const std::string& done, std::string_view rest, std::string_view word, int lists,
            Words& results) {
  constexpr int max_lists = 32;
  if (lists > max_lists) throw UsageError(fmt::format("a value has at most {} lists in braces", max_lists));
  bool is_quoted = false;
  for (std::size_t at = 0; at < rest.size() && !rest.substr(at).starts_with(" data="); ++at) {
    if (rest[at] == '"') is_quoted = !is_quoted;
    if (is_quoted || rest[at] != '{' || rest.substr(at).starts_with("{}")) continue;
    std::string_view after = rest.substr(at);
    for (const std::string& item : take_items(after, word))
      expand(done + std::string(rest.substr(0, at)), item + std::string(after), word, lists + 1, results);
    return;
  }
  results.push_back(done + std::string(rest));
  check_count(results.size());
}

}  // namespace

std::vector<Words> expand_braces(const Words& words) {
  std::vector<Words> choices;
  std::size_t count = 1;
  for (const std::string& word : words) {
    expand("", word, word, 0, choices.emplace_back());
    check_count(count *= choices.back().size());
  }
  std::vector<Words> product(count, Words(words.size()));
  for (std::size_t number = 0; number < count; ++number) {
    for (std::size_t i = words.size(), rest = number; i-- > 0; rest /= choices[i].size())
      product[number][i] = choices[i][rest % choices[i].size()];
  }
  return product;
}

}  // namespace hone::cli
