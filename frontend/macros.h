// Macros as far as they are known at load. One that the back end, the target or a config decides is
// unknown: it is not expanded, and a condition that rests on it is undecided.
#pragma once

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "frontend/source_file.h"

namespace hone::frontend {

/// The branches of undecided conditions that enclose a place, outermost first, each by its index in
/// `Unit::lines`.
using Branches = std::vector<std::size_t>;

/// Whether the compiler reaches `earlier` whenever it reaches `later`.
inline bool implies(const Branches& later, const Branches& earlier) {
  return std::ranges::mismatch(earlier, later).in1 == earlier.end();
}

class Macros {
 public:
  /// `here` follows the place that is being read.
  explicit Macros(const Branches& here);

  /// Takes what follows `#define`.
  void define(Tokens tokens);
  void undefine(const std::string& name);
  /// From now on, its value is unknown whatever the source says.
  void leave_open(const std::string& name, bool is_defined);
  /// A header that was not read may give any name a value.
  void note_unread_header() { has_unread_header_ = true; }
  bool was_mentioned(const std::string& name) const { return macros_.contains(name); }

  std::vector<Token> expand(Tokens tokens) const;
  /// The truth of an `#if`, `#ifdef` or kin, given from its `#` on; none if it is undecided.
  std::optional<bool> decide(Tokens line) const;

 private:
  struct Macro {
    /// None if only the compiler knows.
    std::optional<bool> is_defined;
    bool is_open = false;
    Branches branches;
    std::optional<std::vector<std::string>> parameters;
    bool is_variadic = false;
    std::vector<Token> replacement;
  };
  class Expansion;

  /// Null unless its replacement is certain here.
  const Macro* find(const std::string& name) const;
  std::optional<bool> is_defined(const std::string& name) const;

  const Branches& here_;
  std::unordered_map<std::string, Macro> macros_;
  bool has_unread_header_ = false;
};

/// The value of a condition whose macros are expanded. Each name left in it is unknown.
std::optional<std::int64_t> evaluate_condition(Tokens tokens);

}  // namespace hone::frontend
