#include "frontend/directives/name_conflicts.h"

#include <utility>

namespace hone::frontend {

namespace {

/// The constant that the kernel uses in place of the NAME, or null.
const Constant* conflicting_constant(const Definition& definition, const Directive& directive) {
  const auto& constants = definition.file.findings.constants;
  const auto found = constants.find(directive.subject);
  if (found == constants.end()) return nullptr;
  const Constant& constant = found->second;
  const bool is_template_parameter = std::ranges::count(definition.declaration.template_parameters,
                                                        directive.subject, &TemplateParameter::name) > 0;
  // A function may have a constant of its own by that name, and the compiler judges a macro's redefinition.
  const bool is_apart = constant.is_macro ? directive.is_macro || is_template_parameter
                                          : constant.is_local && is_template_parameter;
  const bool is_mirror = !directive.is_macro && directive.kind != Directive::Kind::tune;
  return is_apart || (is_mirror && (constant.is_in_helper || constant.varies)) ? nullptr : &constant;
}

std::string describe_conflict(const std::string& name, const Constant& constant) {
  return fmt::format("'{}' is also a {} of the source ({}), which would keep its own value{}", name,
                     constant.is_macro ? "macro" : "constant", constant.location.describe(),
                     constant.values.size() == 1 ? " of " + to_string(constant.values[0]) : "");
}

std::optional<double> number_in(const Value& value) {
  if (value.kind() == Value::Kind::boolean) return value.as_bool() ? 1 : 0;
  const bool is_number = value.kind() >= Value::Kind::integer && value.kind() <= Value::Kind::floating;
  return is_number ? std::optional(value.as_double()) : std::nullopt;
}

void check_let(Definition& definition, const Directive& let, const Constant& constant) {
  const Expression& value = let.expressions[0];
  if (value.is_constant()) {
    if (const auto conflict = conflict_with_constant(definition, let, value.value().value))
      fail(let.location(), "{}", *conflict);
    return;
  }
  if (constant.is_left_to_compiler) return;
  Expression same = make_operation(Op::equal, {value, make_constant({constant.values[0]})});
  same.origin = std::make_shared<const Origin>(Origin{
      let.location(), fmt::format("{} == {}, as the source's own {} is at {}", let.subject,
                                  to_string(constant.values[0]), let.subject, constant.location.describe())});
  definition.requirements.push_back({std::move(same)});
}

}  // namespace

void check_name_conflicts(Definition& definition) {
  for (const std::vector<Directive>* names : {&definition.tunables, &definition.options, &definition.lets}) {
    for (const Directive& directive : *names) {
      const Constant* constant = conflicting_constant(definition, directive);
      if (constant == nullptr) continue;
      if (directive.is_macro || directive.kind == Directive::Kind::tune) {
        fail(directive.location(), "{}; {}", describe_conflict(directive.subject, *constant),
             constant->is_macro ? fmt::format("write 'macro {0}', and put that definition under #ifndef {0}",
                                              directive.subject)
                                : "remove or rename one of the two");
      }
      const bool is_known =
          constant->values.size() == 1 && constant->values[0].kind() == Value::Kind::integer;
      if ((!is_known && !constant->is_left_to_compiler) ||
          std::ranges::any_of(directive.expressions, reads_occupancy)) {
        fail(directive.location(), "{}, and hone cannot compare the two; rename one of them",
             describe_conflict(directive.subject, *constant));
      }
      if (constant->is_left_to_compiler) definition.compared.insert(directive.subject);
      if (directive.kind == Directive::Kind::let) {
        check_let(definition, directive, *constant);
      } else if (const auto conflict =
                     conflict_with_constant(definition, directive, directive.values[0].value)) {
        fail(directive.location(), "{}", *conflict);
      }
    }
  }
}

std::optional<std::string> conflict_with_constant(const Definition& definition, const Directive& directive,
                                                  const Value& value) {
  const Constant* constant = conflicting_constant(definition, directive);
  if (constant == nullptr) return std::nullopt;
  // The compiler has the last word on all but one known integer.
  const auto may_be_same = [&](const Value& own) {
    return own.kind() == Value::Kind::floating && value.kind() == Value::Kind::floating
               ? static_cast<float>(own.as_double()) == static_cast<float>(value.as_double())
               : number_in(own) == number_in(value);
  };
  if (constant->values.empty() || std::ranges::any_of(constant->values, may_be_same)) return std::nullopt;
  return fmt::format("{} cannot be {}: {}; make them agree, or rename one of the two", directive.subject,
                     to_string(value), describe_conflict(directive.subject, *constant));
}

}  // namespace hone::frontend
