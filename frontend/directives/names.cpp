#include "frontend/directives/names.h"

#include <hone/config.h>

#include <algorithm>
#include <ranges>

#include "frontend/expressions/parser.h"

namespace hone::frontend {
namespace {

using Kind = Directive::Kind;

/// Each `let` can double the size of the one before, so both are bounded.
constexpr std::size_t max_nodes_written_out = 100'000;
constexpr std::size_t max_let_depth = 32;

constexpr std::string_view device_names[] = {"device.cpu",        "device.cuda",       "device.cc",
                                             "device.processors", "device.max_shared", "device.max_cluster"};

}  // namespace

Expression NameResolver::resolve(const Expression& expression) {
  return substitute(expression, [this](const Expression& node) -> std::optional<Expression> {
    if (node.op == Op::name) return resolve_name(node);
    if (node.op == Op::size_of) return resolve_size_of(node);
    const auto position = position_of(parameter_index(node.name, node.origin->location));
    refuse_scratch(node);
    if (!position) fail(node.origin->location, "'{}' is supplied by 'arg', so it is not a tensor", node.name);
    Expression numbered = node;
    numbered.number = static_cast<std::int64_t>(*position);
    return numbered;
  });
}

std::size_t NameResolver::parameter_index(const std::string& name, const Location& where) const {
  const std::vector<Parameter>& parameters = declaration_.parameters;
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found != parameters.end()) return static_cast<std::size_t>(found - parameters.begin());
  const auto names = std::views::transform(parameters, &Parameter::name);
  fail(where, "'{}' is not a parameter of {}({})", name, declaration_.name, fmt::join(names, ", "));
}

std::optional<std::size_t> NameResolver::position_of(std::size_t parameter) const {
  const auto is_passed = [&](const Parameter& candidate) {
    return definition_of(candidate.name) == nullptr && !is_scratch(candidate.name);
  };
  if (!is_passed(declaration_.parameters[parameter])) return std::nullopt;
  return std::ranges::count_if(std::span(declaration_.parameters).first(parameter), is_passed);
}

const TemplateParameter* NameResolver::template_parameter(std::string_view name) const {
  const auto found = std::ranges::find(declaration_.template_parameters, name, &TemplateParameter::name);
  return found == declaration_.template_parameters.end() ? nullptr : &*found;
}

const Directive* NameResolver::definition_of(std::string_view name) const {
  const auto found = std::ranges::find_if(directives_, [&](const Directive& directive) {
    return directive.subject == name && (directive.kind <= Kind::let || directive.kind == Kind::arg);
  });
  return found == directives_.end() ? nullptr : &*found;
}

bool NameResolver::is_scratch(std::string_view name) const {
  return std::ranges::any_of(directives_, [&](const Directive& directive) {
    return directive.kind == Kind::scratch && directive.subject == name;
  });
}

void NameResolver::refuse_scratch(const Expression& node) const {
  if (is_scratch(node.name))
    fail(node.origin->location, "'{}' is scratch memory, which '{}' cannot read", node.name,
         node.origin->text);
}

bool NameResolver::is_listed_value(const std::string& name) const {
  return std::ranges::any_of(directives_, [&](const Directive& directive) {
    return std::ranges::count(directive.values, Value(name), &Literal::value) > 0;
  });
}

Expression NameResolver::write_out(const std::string& name, const Expression& meaning,
                                   const Location& where) {
  if (std::ranges::count(being_written_out_, name) > 0)
    fail(where, "'{}' is defined in terms of itself", name);
  being_written_out_.push_back(name);
  if (being_written_out_.size() > max_let_depth) fail(where, "'let' nests at most {} deep", max_let_depth);
  Expression result = resolve(meaning);
  being_written_out_.pop_back();
  if (result.any([&](const Expression&) { return ++nodes_written_out_ > max_nodes_written_out; })) {
    fail(where, "the directives grow too large when '{}' is written out", name);
  }
  return result;
}

std::optional<Expression> NameResolver::resolve_name(const Expression& node) {
  const std::string& name = node.name;
  const Location& where = node.origin->location;
  used_.insert(name);
  if (const Directive* directive = definition_of(name)) {
    if (directive->expressions.empty()) return std::nullopt;
    return write_out(name, directive->expressions[0], where);
  }
  if (std::ranges::count(declaration_.parameters, name, &Parameter::name) > 0) {
    refuse_scratch(node);
    const auto position = static_cast<std::int64_t>(*position_of(parameter_index(name, where)));
    return Expression{.op = Op::argument, .number = position, .name = name, .origin = node.origin};
  }
  const TemplateParameter* parameter = template_parameter(name);
  if (parameter != nullptr && parameter->kind == TemplateParameter::Kind::value &&
      !parameter->default_value.empty()) {
    return write_out(name, parse_expressions(parameter->default_value, node.origin)[0], where);
  }
  if (Config::is_typed_field(name) || std::ranges::count(device_names, name) > 0) return std::nullopt;
  if (name == "occupancy") return Expression{.op = Op::occupancy, .name = name, .origin = node.origin};
  if (const std::optional<Literal> number = parse_non_finite(name))
    return make_constant(*number, node.origin);
  if (name.starts_with("device."))
    fail(where, "'{}' is unknown; there are {}", name, fmt::join(device_names, ", "));
  if (is_listed_value(name) || name.find("::") != std::string::npos || size_of_spelling(name)) {
    return make_constant({name, Literal::Style::name}, node.origin);
  }
  fail(where,
       "'{0}' is unknown in '{1}'. An expression sees the kernel's arguments and the names that tune, option "
       "and let define, but not macros or constants of the source; type({0}) spells a C++ name",
       name, node.origin->text);
}

std::optional<Expression> NameResolver::resolve_size_of(const Expression& node) {
  const Location& where = node.origin->location;
  used_.insert(node.name);
  if (const Directive* directive = definition_of(node.name)) {
    if (directive->expressions.empty()) return std::nullopt;
    Expression sized = node;
    sized.operands = {write_out(node.name, directive->expressions[0], where)};
    return sized;
  }
  if (const TemplateParameter* parameter = template_parameter(node.name)) {
    const auto index = static_cast<std::size_t>(parameter - declaration_.template_parameters.data());
    if (std::ranges::count(declaration_.parameters, std::optional(index), &Parameter::deduces) > 0)
      return std::nullopt;
    Expression of_default = node;
    of_default.name = spell(parameter->default_value);
    return write_out(node.name, of_default, where);
  }
  if (const auto size = size_of_spelling(node.name)) return make_constant({*size}, node.origin);
  fail(where,
       "the size of '{}' is unknown before compiling; sizeof takes template parameters and built-in types",
       node.name);
}

}  // namespace hone::frontend
