// Decides what each name in a kernel's directives refers to.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "frontend/declarations/declaration.h"
#include "frontend/directives/directive.h"

namespace hone::frontend {

class NameResolver {
 public:
  /// Refers to both for as long as it lives.
  NameResolver(const Declaration& declaration, const std::vector<Directive>& directives)
      : declaration_(declaration), directives_(directives) {}

  /// Writes out `let` and `arg`, and numbers the arguments. Throws SourceError for an unknown name.
  Expression resolve(const Expression& expression);
  /// Whether a resolved expression has named it.
  bool was_used(const std::string& name) const { return used_.contains(name); }

  /// The index of the function parameter; throws SourceError if there is none.
  std::size_t parameter_index(const std::string& name, const Location& where) const;
  /// Its place among the caller's arguments; none if `arg` or `scratch` supplies it.
  std::optional<std::size_t> position_of(std::size_t parameter) const;
  const TemplateParameter* template_parameter(std::string_view name) const;

 private:
  std::optional<Expression> resolve_name(const Expression& node);
  std::optional<Expression> resolve_size_of(const Expression& node);
  Expression write_out(const std::string& name, const Expression& meaning, const Location& where);
  const Directive* definition_of(std::string_view name) const;
  bool is_scratch(std::string_view name) const;
  void refuse_scratch(const Expression& node) const;
  bool is_listed_value(const std::string& name) const;

  const Declaration& declaration_;
  const std::vector<Directive>& directives_;
  std::set<std::string> used_;
  std::vector<std::string> being_written_out_;
  std::size_t nodes_written_out_ = 0;
};

}  // namespace hone::frontend
