// Whether a use of a variable may change it. In doubt, it may.
#pragma once

#include "frontend/outline/outline.h"

namespace hone::frontend {

struct Access {
  bool reads = true;
  bool writes = false;
};

class Accesses {
 public:
  explicit Accesses(const Outline& outline);

  /// `use` is a token that names the variable. `depth` counts the calls that it was followed through.
  Access at(std::size_t use, const Declarator& variable, int depth = 0) const;

  /// That name with its qualifiers and its template arguments.
  Range name_at(std::size_t use) const;
  /// The function or keyword whose parenthesis is the innermost around a token; empty if there is none.
  std::string_view callee_of(std::size_t use) const;

 private:
  /// An expression that is the variable or a part of it.
  struct Operand {
    Range range;
    /// How many subscripts it still takes; negative once it is only what a pointer leads to.
    int rank = 0;
    bool is_address = false;
  };

  void add_members(const Item& type);
  Operand operand_at(std::size_t use, int rank) const;
  bool ends_operand(std::size_t i) const;
  bool is_updated(Range operand) const;
  /// Whether an update that begins and ends there is a statement of its own, so that nothing learns its
  /// value.
  bool is_discarded(std::size_t begin, std::size_t end) const;
  bool is_written_in(Range range, std::string_view name, int rank, int depth) const;
  /// Whether a declaration or a cast makes a pointer or a reference through which one can write.
  bool gives_write_access(Range type, bool is_address) const;
  bool may_be_written_later(const Operand& operand, int depth) const;
  bool may_be_written_by_callee(const Operand& operand, int depth) const;
  bool writes_parameter(const Item& function, std::size_t index, bool is_address, int depth) const;

  const Outline& outline_;
  const Code& code_;
  /// Of all classes, by their members' names.
  std::unordered_map<std::string_view, int> member_ranks_;
  std::unordered_map<std::string_view, std::vector<const Item*>> methods_;
  /// For each name that is called, the places where it is declared or passed on.
  std::unordered_map<std::string_view, std::vector<std::size_t>> uncalled_;
  /// By a function's name, an argument's place, and whether that is an address.
  mutable std::map<std::tuple<std::string_view, std::size_t, bool>, bool> writing_parameters_;
};

}  // namespace hone::frontend
