// Decides what each name in a kernel's directives refers to.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "frontend/declarations/declaration.h"
#include "frontend/directives/directive.h"
#include "frontend/directives/source_constants.h"
#include "frontend/forms/flattening.h"

namespace hone::frontend {

class NameResolver {
 public:
  /// Refers to all for as long as it lives. `flattening` is null for the kernel as it is declared.
  NameResolver(const Declaration& declaration, const std::vector<Directive>& directives,
               SourceConstants& source, const Flattening* flattening)
      : declaration_(declaration), directives_(directives), source_(source), flattening_(flattening) {}

  /// Writes out `let` and `arg`, and numbers the arguments. Throws SourceError for an unknown name.
  /// Unless it `is_integer`, a qualified name that is its whole value stays a name.
  Expression resolve(const Expression& expression, bool is_integer = true);
  /// Whether a resolved expression has named it.
  bool was_used(const std::string& name) const { return used_.contains(name); }

  /// Whether it is a field or an item of some parameter, in a kernel that has no form yet.
  bool awaits_form(const std::string& path) const;
  /// Whether a resolved expression has named such a one.
  bool has_read_fields() const { return has_read_fields_; }
  /// As `Definition::source_constants`.
  const std::map<std::string, Expression>& source_constants() const { return source_constants_; }

  /// The index of the function parameter; throws SourceError if there is none.
  std::size_t parameter_index(const std::string& name, const Location& where) const;
  /// Its place among the caller's arguments; none if hone supplies it.
  std::optional<std::size_t> position_of(std::size_t parameter) const;
  const TemplateParameter* template_parameter(std::string_view name) const;

 private:
  /// Makes names of the paths of fields, and marks the names that must be integers.
  Expression prepare(const Expression& expression, bool is_integer);
  std::optional<std::size_t> find_parameter(const std::string& path) const;
  /// The number of items, if `path` is given a list.
  std::optional<std::size_t> length_of(const std::string& path) const;
  std::optional<Expression> resolve_constant(const Expression& node);
  std::optional<Expression> resolve_name(const Expression& node);
  std::optional<Expression> resolve_size_of(const Expression& node);
  Expression write_out(const std::string& name, const Expression& meaning, const Location& where,
                       bool is_integer = true);
  /// The same for a `let` or an `arg`, whose uses then share one value.
  Expression write_out_let(const Directive& let, const Location& where, bool is_integer);
  void reach_depth(std::size_t depth, const Location& where);
  void count_nodes(const std::string& name, const Expression& value, const Location& where);
  const Directive* definition_of(std::string_view name) const;
  bool is_scratch(std::string_view name) const;
  void refuse_scratch(const Expression& node) const;
  bool is_listed_value(const std::string& name) const;

  const Declaration& declaration_;
  const std::vector<Directive>& directives_;
  SourceConstants& source_;
  const Flattening* flattening_;
  std::map<std::string, Expression> source_constants_;
  /// Within a constant of the source, the kernel's own names and most directives' mean nothing.
  int open_constants_ = 0;
  bool has_read_fields_ = false;
  std::set<std::string> used_;
  std::vector<std::string> being_written_out_;
  std::size_t nodes_written_out_ = 0;
  /// The most names that have been written out within each other, since the present `let` began.
  std::size_t deepest_ = 0;

  struct WrittenOut {
    Expression value;
    /// Of the names within it, with its own.
    std::size_t depth;
  };
  /// By whether it must be an integer, and whether it lies within a constant of the source.
  std::map<std::tuple<const Directive*, bool, bool>, WrittenOut> lets_;
};

}  // namespace hone::frontend
