// One declaration in a namespace or a class.
#pragma once

#include <vector>

#include "frontend/outline/code.h"

namespace hone::frontend {

struct Declarator {
  std::size_t name = 0;
  /// How many `[…]` follow the name.
  int rank = 0;
  bool is_pointer = false;
  bool is_const = false;
  bool has_initializer = false;
};

struct Item {
  enum class Kind : std::uint8_t {
    function,
    variable,
    /// A class or an enumeration.
    type,
    /// `typedef`, `using`, a concept, or another name for a namespace.
    alias,
    using_directive,
    deduction_guide,
    assertion,
    instantiation,
    /// A macro that only the compiler expands, and that stands for whole declarations.
    invocation,
  };
  enum Specifier : std::uint16_t {
    device = 1 << 0,
    kernel = 1 << 1,
    constant_memory = 1 << 2,
    managed = 1 << 3,
    shared = 1 << 4,
    compile_time = 1 << 5,
    is_static = 1 << 6,
    is_virtual = 1 << 7,
    is_friend = 1 << 8,
    is_typedef = 1 << 9,
    is_extern = 1 << 10,
    is_const = 1 << 11,
  };

  Kind kind = Kind::variable;
  unsigned specifiers = 0;
  Range all;
  /// What it declares: also an enumeration's values, and the variables that follow a class.
  std::vector<std::string_view> names;
  /// The token of the first of them, or `operator`.
  std::size_t name = Code::none;
  /// The `X` of `X::name`, or the class that it is declared in.
  std::string_view owner;
  /// The outermost namespace around it or before its name.
  std::string_view space;
  /// The template arguments after the name of a specialization.
  Range arguments;
  bool is_template = false;

  // Of a function.
  Range parameters;
  /// From its `{`, or from a constructor's `:`. Without a body, it is empty and at the `;` or the `=`.
  Range body;
  bool is_operator = false;
  bool is_constructor = false;
  bool is_destructor = false;
  /// Whether it ends in `= default` or `= delete`, and whether in `= 0`.
  bool needs_no_body = false;
  bool is_pure = false;

  // Of a type.
  std::size_t keyword = Code::none;
  /// Within its braces.
  Range inside;
  std::vector<Item> members;

  /// Of a variable, a `typedef`, or after a type's braces.
  std::vector<Declarator> declarators;

  bool has(unsigned any) const { return (specifiers & any) != 0; }
  bool is(Kind wanted) const { return kind == wanted; }
  /// From its start to its body.
  Range head() const { return {all.begin, body.begin}; }

  // CUDA's own rule.
  bool is_host_function() const {
    return is(Kind::function) && !has(device | kernel | compile_time) && !needs_no_body;
  }
  bool declares_host_data() const {
    return !declarators.empty() &&
           !has(device | constant_memory | managed | shared | compile_time | is_typedef) &&
           std::ranges::none_of(declarators, [&](const Declarator& one) {
             return one.is_const && (one.has_initializer || !has(is_extern));
           });
  }
  bool is_host_variable() const { return is(Kind::variable) && declares_host_data(); }
};

}  // namespace hone::frontend
