#include "frontend/outline/code.h"

#include <numeric>
#include <ranges>
#include <utility>

namespace hone::frontend {
namespace {

/// A condition that only the compiler decides.
struct OpenConditional {
  /// The innermost open bracket at its start, and at the end of each branch so far.
  std::uint32_t at_start;
  std::vector<std::uint32_t> at_ends;
};

}  // namespace

Code::Code(const Unit& source) : unit(source), closing_(size()), enclosing_(size()) {
  std::iota(closing_.begin(), closing_.end(), 0);
  std::uint32_t open = none;
  std::vector<OpenConditional> open_conditionals;
  // Rival branches may each open a bracket for one that closes later. Each is paired with the last one's.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> twins;
  const auto read_line = [&](const PreprocessorLine& line) {
    if (line.kind == PreprocessorLine::Kind::begin_condition) {
      open_conditionals.push_back({open});
    } else if (line.kind == PreprocessorLine::Kind::next_branch) {
      open_conditionals.back().at_ends.push_back(std::exchange(open, open_conditionals.back().at_start));
    } else if (line.kind == PreprocessorLine::Kind::end_condition) {
      for (std::uint32_t rival : open_conditionals.back().at_ends) {
        for (std::uint32_t last = open; rival < last && last != none; last = enclosing_[last]) {
          twins.emplace_back(rival, last);
          rival = enclosing_[rival];
        }
      }
      open_conditionals.pop_back();
    }
  };
  auto line = unit.lines.begin();
  for (std::uint32_t i = 0; i < size(); ++i) {
    for (; line != unit.lines.end() && line->position <= i; ++line) read_line(*line);
    // A brace also closes what a macro that only the compiler expands would have closed.
    for (; is(i, "}") && is_mark(open, "(["); open = enclosing_[open]) closing_[open] = i - 1;
    enclosing_[i] = open;
    if (is_mark(i, "([{")) {
      closing_[i] = static_cast<std::uint32_t>(size());
      open = i;
    } else if (is(i, "}") ? open != none : is_mark(i, ")]") && is_mark(open, "([")) {
      closing_[open] = i;
      open = enclosing_[open];
    }
  }
  for (const auto& [rival, last] : twins | std::views::reverse) {
    if (closing_[rival] == size()) closing_[rival] = closing_[last];
  }
}

std::size_t Code::find(Range range, std::string_view text) const {
  while (!range.empty() && !is(range.begin, text)) ++range.begin;
  return range.begin;
}

std::size_t Code::find_mark(Range range, std::string_view marks) const {
  while (!range.empty() && !is_mark(range.begin, marks)) range.begin = closing(range.begin) + 1;
  return range.begin;
}

std::size_t Code::closing_angle(std::size_t i) const {
  const auto is_spaced = [&](std::size_t mark) { return (*this)[mark].spaced && (*this)[mark + 1].spaced; };
  // Only the compiler knows which names are templates. If not all can be, those with a space after `<` are
  // not.
  for (const bool doubts_spaced : {false, true}) {
    int depth = 1;
    for (std::size_t next = i + 1; next < size() && !is_mark(next, ";)]}"); next = closing(next) + 1) {
      if ((is(next, "{") && is(next - 1, ")")) ||
          (is(next, "=") && !is(i - 1, "template") && !is(next - 1, ">")))
        break;
      const bool is_comparison =
          doubts_spaced && (is_spaced(next) || (*this)[next + 1].kind == Token::Kind::number);
      if (is(next, "<") && (*this)[next - 1].is_identifier() && !is_comparison) ++depth;
      // The lexer leaves the `>` of `>=` alone.
      const bool is_at_least = is(next + 1, "=") && !(*this)[next + 1].spaced && (*this)[next].spaced;
      if (is(next, ">") && !is_at_least && --depth == 0) return next;
    }
  }
  return none;
}

std::size_t Code::after_name(std::size_t i) const {
  const std::size_t angle = is(i + 1, "<") ? closing_angle(i + 1) : none;
  return angle == none ? i + 1 : angle + 1;
}

}  // namespace hone::frontend
