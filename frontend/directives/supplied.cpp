#include "frontend/directives/supplied.h"

#include <algorithm>

#include "frontend/directives/tiling.h"

namespace hone::frontend {
namespace {

using Kind = Directive::Kind;

void append(Declaration& declaration, const std::string& name, const Directive& cause) {
  const bool has_form = std::ranges::any_of(declaration.parameters, [](const Parameter& parameter) {
    return parameter.order != SIZE_MAX || parameter.source != Parameter::Source::caller;
  });
  if (declaration.parameters.size() >= (has_form ? detail::max_arguments : max_parameters)) {
    fail(cause.location(), "a kernel has at most {} parameters, counting each 'param' and 'global'",
         max_parameters);
  }
  declaration.parameters.push_back({.name = name, .named = false, .text = cause.origin->text});
}

/// Whether a parameter that has the first can have the second too.
bool allows(Kind first, Kind second) {
  const bool describes_input = second == Kind::readonly || second == Kind::strided ||
                               second == Kind::noalias || second == Kind::extent;
  switch (first) {
    case Kind::scratch: return false;
    case Kind::param: return describes_input || second == Kind::view;
    case Kind::tensor_map: return describes_input || second == Kind::output || second == Kind::tolerance;
    case Kind::texture: return second == Kind::readonly;
    case Kind::surface:
      return second == Kind::readonly || second == Kind::output || second == Kind::tolerance;
    case Kind::view: return second != Kind::arg;
    default: return true;
  }
}

void refuse_conflicts(const std::vector<Directive>& directives) {
  for (const Directive& first : directives) {
    for (const Directive& second : directives) {
      const bool is_on_parameter = second.kind >= Kind::specialize && second.kind != Kind::global;
      if (&first == &second || first.subject != second.subject || !is_on_parameter) continue;
      if (allows(first.kind, second.kind)) continue;
      fail(second.location(), "'{}' does not go with '{}' ({}); keep one", second.origin->text,
           first.origin->text, first.location().describe());
    }
  }
}

void need_pointer(const Parameter& parameter, const Directive& directive) {
  if (!parameter.tiled.empty())
    fail(directive.location(), "'{}' does not go with '{}'", directive.origin->text, parameter.text);
  // An alias may hide a `*`, so only what is surely no pointer is refused here.
  if (parameter.is_pointer || (!dtype_of_spelling(parameter.base_type) && !parameter.deduces)) return;
  fail(directive.location(), "'{}' needs a pointer parameter, but '{}' is a number", directive.origin->text,
       parameter.text);
}

/// To deduction and `extent`, the parameter then points to the tensor's own elements.
void apply_view(const Declaration& declaration, Parameter& parameter, const Directive& directive) {
  const std::vector<TemplateParameter>& templates = declaration.template_parameters;
  const auto found = std::ranges::find(templates, directive.complement, &TemplateParameter::name);
  const std::optional<DType> dtype = parse_dtype(directive.complement);
  parameter.is_pointer = true;
  if (found != templates.end() && found->kind == TemplateParameter::Kind::type) {
    parameter.base_type = found->name;
    parameter.is_complex_of = false;
    parameter.deduces = found - templates.begin();
  } else if (dtype && dtype != DType::opaque) {
    parameter.base_type = to_cpp(*dtype);
    parameter.deduces.reset();
  } else {
    fail(directive.location(), "'{}' is neither a dtype, such as f32, nor a type parameter of the template",
         directive.complement);
  }
}

void set_map(const Definition& definition, ParameterRules& rules, TensorMap map,
             const std::shared_ptr<const Origin>& origin) {
  const auto is_mapped = [](const ParameterRules& other) { return other.tensor_map.has_value(); };
  if (std::ranges::count_if(definition.rules, is_mapped) == max_tensor_maps)
    fail(origin->location, "a kernel has at most {} tensor maps", max_tensor_maps);
  rules.supplier = origin;
  rules.tensor_map = std::move(map);
  rules.on_alignment = false;
}

}  // namespace

void adapt_parameters(Declaration& declaration, const std::vector<Directive>& directives) {
  const auto find = [&](const Directive& directive) {
    return std::ranges::find(declaration.parameters, directive.subject, &Parameter::name);
  };
  for (const Directive& directive : directives) {
    if (directive.kind != Kind::param) continue;
    if (find(directive) != declaration.parameters.end() ||
        std::ranges::count(declaration.template_parameters, directive.subject, &TemplateParameter::name) >
            0) {
      fail(directive.location(), "'{}' is a parameter of {} already; 'param' adds one that it lacks",
           directive.subject, declaration.name);
    }
    append(declaration, directive.subject, directive);
  }
  refuse_conflicts(directives);
  for (const Directive& directive : directives) {
    if (directive.kind != Kind::scratch && directive.kind != Kind::view) continue;
    const auto parameter = find(directive);
    // An unknown name is reported with its rule.
    if (parameter == declaration.parameters.end()) continue;
    need_pointer(*parameter, directive);
    if (directive.kind == Kind::view) apply_view(declaration, *parameter, directive);
    if (directive.kind == Kind::scratch) parameter->deduces.reset();
  }
}

void add_supplied_rule(Definition& definition, const NameResolver& names, const Directive& directive) {
  const Location& where = directive.location();
  const std::size_t index = names.parameter_index(directive.subject, where);
  const Parameter& parameter = definition.declaration.parameters[index];
  ParameterRules& rules = definition.rules[index];
  const std::vector<Expression>& expressions = directive.expressions;
  if (directive.kind == Kind::scratch) {
    rules.supplier = directive.origin;
    rules.scratch = expressions[0];
    rules.is_zeroed = directive.is_zeroed;
  } else if (directive.kind == Kind::param) {
    rules.on_alignment = false;
  } else if (directive.kind == Kind::view) {
    rules.view = parameter.deduces ? DType::opaque : parse_dtype(directive.complement);
    if (!rules.view)
      fail(where, "a directive sets '{}', so no tensor can; name a dtype", directive.complement);
  } else if (directive.kind != Kind::tensor_map) {
    if (index >= definition.kernel_parameters || parameter.is_pointer || parameter.deduces) {
      fail(where, "'{}' needs a cudaTextureObject_t or a cudaSurfaceObject_t, not '{}'",
           directive.origin->text, parameter.text);
    }
    rules.supplier = directive.origin;
    rules.texture = directive.sampling;
    rules.on_alignment = false;
  } else {
    if (parameter.is_pointer || parameter.deduces || dtype_of_spelling(parameter.base_type)) {
      fail(where, "'{}' needs the parameter 'const __grid_constant__ CUtensorMap {}', not '{}'",
           directive.origin->text, parameter.name, parameter.text);
    }
    set_map(definition, rules, {{expressions.begin(), expressions.end() - 1}, expressions.back()},
            directive.origin);
  }
}

void add_tiled_parameters(Definition& definition, NameResolver& names) {
  const Declaration& declaration = definition.declaration;
  for (std::size_t i = 0; i < definition.kernel_parameters; ++i) {
    const Parameter& parameter = declaration.parameters[i];
    if (parameter.tiled.empty()) continue;
    const auto origin = std::make_shared<Origin>(Origin{declaration.location, parameter.text});
    TensorMap map = map_of_tiled(parameter, origin);
    for (Expression& extent : map.box) extent = names.resolve(extent);
    map.is_wanted = names.resolve(*map.is_wanted);
    definition.rules[i].readonly |= parameter.points_to_const;
    set_map(definition, definition.rules[i], std::move(map), origin);
  }
}

void add_global_parameters(Definition& definition, const NameResolver& names) {
  if (definition.globals.size() > max_parameters)
    fail(definition.globals.back().location(), "a kernel has at most {} globals", max_parameters);
  for (const Directive& global : definition.globals) {
    const ParameterRules& source =
        definition.rules[names.parameter_index(global.complement, global.location())];
    if (!source.position) {
      fail(global.location(), "hone supplies '{}', and a global is filled from an argument of the caller's",
           global.complement);
    }
    ParameterRules rules{.position = source.position, .view = source.view, .on_alignment = false};
    definition.rules.push_back(std::move(rules));
    append(definition.declaration, global.complement, global);
  }
}

}  // namespace hone::frontend
