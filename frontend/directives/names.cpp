#include "frontend/directives/names.h"

#include <hone/config.h>

#include <algorithm>
#include <ranges>
#include <utility>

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

Expression NameResolver::prepare(const Expression& expression, bool is_integer) {
  const std::string path = path_of(expression);
  const bool is_field = expression.op == Op::element ? find_parameter(path) || awaits_form(path)
                                                     : expression.op != Op::name && find_parameter(path);
  if (is_field) return {.op = Op::name, .name = path, .origin = expression.origin};
  // `resolve_name` sees no more of a name's surroundings than this number.
  if (expression.op == Op::name)
    return {.op = Op::name, .number = is_integer ? 1 : 0, .name = path, .origin = expression.origin};
  std::vector<Expression> operands;
  for (std::size_t i = 0; i < expression.operands.size(); ++i) {
    const Op op = expression.op;
    const bool may_be_name =
        op == Op::equal || op == Op::not_equal || op == Op::type || op == Op::list ||
        (op == Op::choose && i > 0 && !is_integer) ||
        (op == Op::element && i == 0 && Config::is_typed_field(expression.operands[0].name));
    operands.push_back(prepare(expression.operands[i], !may_be_name));
  }
  Expression result = expression;
  result.operands = std::move(operands);
  return result;
}

Expression NameResolver::resolve(const Expression& expression, bool is_integer) {
  return substitute(
      prepare(expression, is_integer), [this](const Expression& node) -> std::optional<Expression> {
        if (node.op == Op::name) return resolve_name(node);
        if (node.op == Op::size_of) return resolve_size_of(node);
        if (awaits_form(node.name))
          return resolve_name({.op = Op::name, .name = node.name, .origin = node.origin});
        if (const auto length = node.op == Op::size ? length_of(node.name) : std::nullopt)
          return make_constant({*length}, node.origin);
        const std::size_t parameter = parameter_index(node.name, node.origin->location);
        const auto position = position_of(parameter);
        refuse_scratch(node);
        if (declaration_.parameters[parameter].source == Parameter::Source::assembled) {
          fail<ArgumentError>(node.origin->location, "'{}' takes '{}' for a tensor, but the call gives none",
                              node.origin->text, node.name);
        }
        if (!position)
          fail(node.origin->location, "'{}' is supplied by 'arg', so it is not a tensor", node.name);
        Expression numbered = node;
        numbered.number = static_cast<std::int64_t>(*position);
        return numbered;
      });
}

std::optional<std::size_t> NameResolver::find_parameter(const std::string& path) const {
  const std::vector<Parameter>& parameters = declaration_.parameters;
  const auto found = std::ranges::find(parameters, path, &Parameter::name);
  if (found != parameters.end()) return static_cast<std::size_t>(found - parameters.begin());
  // A vector that was given as a list.
  const std::size_t axis = path.size() > 2 && path[path.size() - 2] == '.'
                               ? std::string_view("xyzw").find(path.back())
                               : std::string::npos;
  if (axis == std::string::npos) return std::nullopt;
  return find_parameter(fmt::format("{}[{}]", path.substr(0, path.size() - 2), axis));
}

std::optional<std::size_t> NameResolver::length_of(const std::string& path) const {
  if (flattening_ == nullptr) return std::nullopt;
  std::size_t length = 0;
  const auto has_item = [&](const Parameter& parameter) {
    return parameter.name.starts_with(fmt::format("{}[{}]", path, length));
  };
  while (std::ranges::any_of(declaration_.parameters, has_item)) ++length;
  const auto is_it = [&](const Form& composite) {
    return composite.kind == Form::Kind::list && declaration_.parameters[composite.parameter].name == path;
  };
  const bool is_empty_pack = !declaration_.template_parameters.empty() &&
                             declaration_.template_parameters.back().is_pack &&
                             path.find_first_of(".[") == std::string::npos && !find_parameter(path);
  return length > 0 || is_empty_pack || std::ranges::any_of(flattening_->composites, is_it)
             ? std::optional(length)
             : std::nullopt;
}

bool NameResolver::awaits_form(const std::string& path) const {
  const std::size_t end = path.find_first_of(".[");
  if (flattening_ != nullptr || end == std::string::npos) return false;
  const auto whole = std::ranges::find(declaration_.parameters, path.substr(0, end), &Parameter::name);
  if (whole == declaration_.parameters.end()) return false;
  const bool has_numbers = whole->deduces || dtype_of_spelling(whole->base_type);
  const bool is_set = definition_of(whole->base_type) != nullptr;
  return whole->is_pack || is_set || !has_numbers || (whole->is_pointer && path[end] == '[');
}

std::size_t NameResolver::parameter_index(const std::string& name, const Location& where) const {
  const std::vector<Parameter>& parameters = declaration_.parameters;
  if (const std::optional<std::size_t> found = find_parameter(name)) return *found;
  if (const std::string whole = name.substr(0, name.find_first_of(".["));
      flattening_ != nullptr && whole != name) {
    fail<ArgumentError>(where,
                        "a directive names '{}', which the call does not give; pass '{}' by its fields or as "
                        "a list, with that among them",
                        name, whole);
  }
  const auto names = std::views::transform(parameters, &Parameter::name);
  fail(where, "'{}' is not a parameter of {}({})", name, declaration_.name, fmt::join(names, ", "));
}

std::optional<std::size_t> NameResolver::position_of(std::size_t parameter) const {
  const auto is_passed = [&](const Parameter& candidate) {
    return definition_of(candidate.name) == nullptr && !is_scratch(candidate.name) &&
           candidate.source != Parameter::Source::assembled;
  };
  const auto turn = [](const Parameter& one) { return std::tuple(one.source, one.order, &one); };
  const Parameter& own = declaration_.parameters[parameter];
  if (!is_passed(own)) return std::nullopt;
  return std::ranges::count_if(declaration_.parameters, [&](const Parameter& other) {
    return turn(other) < turn(own) && is_passed(other);
  });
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

Expression NameResolver::write_out(const std::string& name, const Expression& meaning, const Location& where,
                                   bool is_integer) {
  if (std::ranges::count(being_written_out_, name) > 0)
    fail(where, "'{}' is defined in terms of itself", name);
  being_written_out_.push_back(name);
  reach_depth(being_written_out_.size(), where);
  Expression result = resolve(meaning, is_integer);
  being_written_out_.pop_back();
  count_nodes(name, result, where);
  return result;
}

Expression NameResolver::write_out_let(const Directive& let, const Location& where, bool is_integer) {
  const std::tuple key{&let, is_integer, open_constants_ > 0};
  const std::size_t level = being_written_out_.size();
  if (const auto found = lets_.find(key); found != lets_.end()) {
    reach_depth(level + found->second.depth, where);
    count_nodes(let.subject, found->second.value, where);
    return found->second.value;
  }
  const std::size_t earlier = std::exchange(deepest_, level);
  Expression value = write_out(let.subject, let.expressions[0], where, is_integer);
  lets_.emplace(key, WrittenOut{value, deepest_ - level});
  deepest_ = std::max(deepest_, earlier);
  return value;
}

void NameResolver::reach_depth(std::size_t depth, const Location& where) {
  if (depth > max_let_depth) fail(where, "'let' nests at most {} deep", max_let_depth);
  deepest_ = std::max(deepest_, depth);
}

void NameResolver::count_nodes(const std::string& name, const Expression& value, const Location& where) {
  if (value.any([&](const Expression&) { return ++nodes_written_out_ > max_nodes_written_out; }))
    fail(where, "the directives grow too large when '{}' is written out", name);
}

std::optional<Expression> NameResolver::resolve_constant(const Expression& node) {
  const Location& where = node.origin->location;
  const std::optional<std::vector<Token>> meaning = source_.meaning_of(node.name, where);
  if (!meaning) return std::nullopt;
  const auto refuse = [&](std::string_view cause) {
    fail(where, "'{}' is '{}' in the source, and a directive cannot read that: {}. Give its value with 'let'",
         node.name, spell(*meaning), cause);
  };
  std::vector<Expression> parsed;
  try {
    parsed = parse_expressions(*meaning, node.origin);
  } catch (const SourceError&) {
    refuse("it takes a compiler to compute");
  }
  ++open_constants_;
  Expression value = write_out(node.name, parsed[0], where);
  --open_constants_;
  if (parsed.size() != 1 || value.any([](const Expression& part) { return part.op == Op::literal; }))
    refuse("it is no integer");
  if (value.any([](const Expression& part) { return reads_argument(part.op); }))
    refuse("it depends on an argument");
  if (open_constants_ == 0) source_constants_[node.name] = value;
  return value;
}

std::optional<Expression> NameResolver::resolve_name(const Expression& node) {
  const std::string& name = node.name;
  const Location& where = node.origin->location;
  used_.insert(name);
  const bool is_integer = node.number != 0;
  const Directive* directive = definition_of(name);
  if (open_constants_ > 0 && (directive == nullptr || !directive->is_macro) &&
      template_parameter(name) == nullptr) {
    if (std::optional<Expression> constant = resolve_constant(node)) return constant;
    fail(where, "'{}' rests on '{}', whose value only the compiler knows; give that value with 'let'",
         being_written_out_.back(), name);
  }
  if (directive != nullptr) {
    if (directive->expressions.empty()) return std::nullopt;
    return write_out_let(*directive, where, is_integer);
  }
  if (awaits_form(name)) {
    // It is never evaluated.
    has_read_fields_ = true;
    return Expression{.op = Op::argument, .name = name, .origin = node.origin};
  }
  if (const std::optional<std::size_t> index = find_parameter(name)) {
    refuse_scratch(node);
    const Parameter& parameter = declaration_.parameters[*index];
    if (const std::optional<std::size_t> position = position_of(*index)) {
      return Expression{.op = Op::argument,
                        .number = static_cast<std::int64_t>(*position),
                        .name = parameter.name,
                        .origin = node.origin};
    }
    const auto is_left_out = [&](const Form& composite) {
      return composite.parameter == *index && composite.kind == Form::Kind::omitted;
    };
    if (flattening_ != nullptr && std::ranges::any_of(flattening_->composites, is_left_out))
      return write_out(name, parse_expressions(parameter.default_value, node.origin)[0], where);
    fail<ArgumentError>(where, "'{}' takes '{}' for an integer, but the call gives none", node.origin->text,
                        name);
  }
  const TemplateParameter* parameter = template_parameter(name);
  if (parameter != nullptr && parameter->kind == TemplateParameter::Kind::value &&
      !parameter->default_value.empty()) {
    return write_out(name, parse_expressions(parameter->default_value, node.origin)[0], where, is_integer);
  }
  if (Config::is_typed_field(name) || std::ranges::count(device_names, name) > 0) return std::nullopt;
  if (name == "occupancy") return Expression{.op = Op::occupancy, .name = name, .origin = node.origin};
  if (const std::optional<Literal> number = parse_non_finite(name))
    return make_constant(*number, node.origin);
  if (name.starts_with("device."))
    fail(where, "'{}' is unknown; there are {}", name, fmt::join(device_names, ", "));
  if (const std::size_t end = name.find_first_of(".["); end != std::string::npos) {
    if (flattening_ != nullptr) parameter_index(name, where);
    fail(where, "'{0}' is unknown; a tensor has {1}.size, {1}.shape[i] and {1}.stride[i]", name,
         name.substr(0, end));
  }
  const bool is_qualified = name.find("::") != std::string::npos;
  if (!is_listed_value(name) && !size_of_spelling(name) && (is_integer || !is_qualified)) {
    if (std::optional<Expression> constant = resolve_constant(node)) return constant;
  }
  if (is_listed_value(name) || is_qualified || size_of_spelling(name)) {
    return make_constant({name, Literal::Style::name}, node.origin);
  }
  fail(where,
       "'{0}' is unknown in '{1}'. An expression sees the kernel's arguments, the names that tune, option "
       "and let "
       "define, and the integer macros and constants that precede the kernel; type({0}) spells a C++ name",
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
