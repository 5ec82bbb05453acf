#include "frontend/directives/load.h"

#include <hone/config.h>

#include <algorithm>
#include <ranges>

#include "frontend/directives/linked_files.h"
#include "frontend/directives/name_conflicts.h"
#include "frontend/directives/names.h"
#include "frontend/directives/paths.h"
#include "frontend/directives/supplied.h"
#include "frontend/directives/tiling.h"
#include "frontend/directives/value_ranges.h"
#include "frontend/source/preprocessor.h"
#include "frontend/strip/device_source.h"

namespace hone::frontend {
namespace {

using Kind = Directive::Kind;

/// Checks on directives compare each with each.
constexpr std::size_t max_directives = 512;

void check_for_op(const Directive& directive) {
  constexpr Kind allowed[] = {Kind::tune,      Kind::option,   Kind::let,     Kind::require, Kind::key,
                              Kind::output,    Kind::readonly, Kind::strided, Kind::extent,  Kind::tolerance,
                              Kind::any_shape, Kind::prune,    Kind::noalias};
  if (!directive.is_macro && std::ranges::count(allowed, directive.kind) > 0) return;
  fail(directive.location(),
       "this belongs to a kernel; an op takes tune, option and let (without 'macro'), require, prune, key, "
       "output, "
       "readonly, strided, noalias, extent, tolerance and any_shape");
}

std::pair<std::string, std::string> read_define(const SourceFile& file, const std::string& define) {
  const std::size_t equals = define.find('=');
  const std::string name = define.substr(0, equals);
  const std::vector<Token> tokens = tokenize(name);
  const bool well_named =
      !tokens.empty() && tokens[0].is_identifier() && (tokens.size() == 1 || tokens[1] == "(");
  if (!well_named || define.find_first_of("\r\n") != std::string::npos || define.ends_with('\\')) {
    fail({fmt::format("define '{}'", define)}, "write NAME or NAME=VALUE, on one line");
  }
  const std::string text = equals == std::string::npos ? "1" : define.substr(equals + 1);
  // A source may have an `inf` of its own.
  const std::optional<Literal> number = parse_non_finite(text);
  const bool is_number = number && !file.mentions(text.substr(text.find_first_not_of("+-")));
  return {spell(tokens), is_number ? to_cpp(*number) : text};
}

void add_parameter_rule(Definition& definition, const NameResolver& names, const Directive& directive) {
  const Location& where = directive.location();
  const std::size_t index = names.parameter_index(directive.subject, where);
  const Parameter& parameter = definition.declaration.parameters[index];
  ParameterRules& rules = definition.rules[index];
  // An alias may hide a `*`, so only what is surely a number is refused here.
  const bool is_number = !rules.position || (!parameter.is_pointer && dtype_of_spelling(parameter.base_type));
  const bool wants_number = directive.kind == Kind::arg ||
                            (directive.kind == Kind::specialize && directive.fact != Directive::Fact::none);
  if (wants_number && parameter.is_pointer) {
    fail(where, "'{}' needs an integer parameter, but '{}' is a pointer", directive.origin->text,
         parameter.text);
  }
  if (directive.kind != Kind::specialize && !wants_number && is_number) {
    fail(where, "'{}' needs a pointer parameter, but '{}' is a number", directive.origin->text,
         parameter.text);
  }
  if (directive.kind == Kind::output && parameter.points_to_const) {
    fail(where, "'{}' is const, so it cannot be an output; name a parameter that the kernel writes",
         parameter.text);
  }
  switch (directive.kind) {
    case Kind::output: rules.output = true; break;
    case Kind::readonly: rules.readonly = true; break;
    case Kind::strided: rules.is_strided = true; break;
    case Kind::noalias: rules.noalias = directive.origin; break;
    case Kind::extent: rules.extent = directive.expressions[0]; break;
    case Kind::tolerance: rules.tolerance = directive.tolerance; break;
    case Kind::arg: rules.value = directive.expressions[0]; break;
    default:
      if (rules.position) rules.value.origin = directive.origin;
      rules.on_alignment &= directive.fact != Directive::Fact::none;
      rules.on_value |= directive.fact == Directive::Fact::value;
      rules.on_unit |= directive.fact == Directive::Fact::unit;
      if (directive.fact == Directive::Fact::multiple) rules.on_multiple = directive.expressions[0];
  }
}

void refuse_occupancy(const Directive& directive) {
  if (std::ranges::none_of(directive.expressions, reads_occupancy)) return;
  fail(directive.location(),
       "'{}' depends on 'occupancy', which is known only once the kernel is compiled and its block is set; "
       "only 'grid' can read it",
       directive.origin->text);
}

void add_tiles(Definition& definition, NameResolver& names, const std::vector<Directive>& directives) {
  const auto tiles = std::ranges::find(directives, Kind::tiles, &Directive::kind);
  if (tiles == directives.end()) return;
  const TileLaunch launch = launch_of_tiles(*tiles, directives);
  for (const Expression& extent : launch.grid) definition.grid.push_back(names.resolve(extent));
  if (definition.block.empty()) definition.block = {names.resolve(launch.block)};
  definition.requirements.push_back({names.resolve(launch.requirement)});
}

void check_typed_field(const Definition& definition, const Directive& directive) {
  const Location& where = directive.location();
  if (!Config::is_typed_field(directive.subject)) {
    if (!directive.element) return;
    fail(where, "'{}' is not one of Config's lists, so its elements cannot be tuned one by one",
         directive.subject);
  }
  for (const Literal& literal : directive.values) {
    try {
      Config().set(directive.subject, directive.element ? Value(Value::List{literal.value}) : literal.value);
    } catch (const ConfigError& error) {
      fail(where, "{}", error.what());
    }
  }
  const auto is_previous = [&](const Directive& other) {
    return other.subject == directive.subject && other.element == *directive.element - 1;
  };
  if (directive.element > 0U && std::ranges::none_of(definition.tunables, is_previous)) {
    fail(where, "add 'tune {}[{}] = ...' too; one value is enough", directive.subject,
         *directive.element - 1);
  }
}

/// Returns whether the name reaches the compiler.
bool check_name(Definition& definition, const NameResolver& names, const Directive& directive) {
  const std::string& name = directive.subject;
  const Location& where = directive.location();
  const Declaration& declaration = definition.declaration;
  const bool is_template_parameter = names.template_parameter(name) != nullptr;
  check_typed_field(definition, directive);
  if (std::ranges::count(declaration.parameters, name, &Parameter::name) > 0) {
    fail(where, "'{0}' is a function parameter; choose another name, or supply it with 'arg {0} = ...'",
         name);
  }
  if (directive.is_macro) {
    if (is_template_parameter) fail(where, "'{}' is a template parameter, so it cannot be a macro", name);
    bool named = definition.file.mentions(name) || names.was_used(name);
    for (const auto& [defined, text] : definition.defines) {
      if (defined == name) fail(where, "the host also defines the macro '{}'; keep one of the two", name);
      named |= std::ranges::count(tokenize(text), name, &Token::text) > 0;
    }
    if (!named && !definition.file.has_includes)
      fail(where, "nothing uses the macro '{}'; check its spelling", name);
    if (!named) definition.header_macros.push_back(directive);
    return true;
  }
  if (definition.host.is_op) {
    if (directive.kind != Kind::let || names.was_used(name)) return false;
    fail(where, "no directive reads '{}', and an op's body cannot; compute it there", name);
  }
  if (is_template_parameter) return true;
  if (Config::is_typed_field(name)) {
    const bool sizes_block = name == "num_warps" && definition.block.empty();
    if (names.was_used(name) || sizes_block || definition.file.may_read(name)) return true;
    fail(where, "nothing uses '{0}': no directive reads it, nor does the source name hone::config::{0}",
         name);
  }
  if (names.was_used(name)) return false;
  const auto known = std::views::transform(declaration.template_parameters, &TemplateParameter::name);
  fail(where,
       "nothing uses '{0}': it is not a template parameter of {1}<{2}>, and no directive reads it. Check its "
       "spelling; if it is a macro, write 'macro {0}'",
       name, declaration.name, fmt::join(known, ", "));
}

/// A template parameter takes a NAME's value, else an argument's type, else its default.
void check_template_parameters(Definition& definition) {
  const Declaration& declaration = definition.declaration;
  for (std::size_t i = 0; i < declaration.template_parameters.size(); ++i) {
    const TemplateParameter& parameter = declaration.template_parameters[i];
    const bool deduced =
        std::ranges::count(declaration.parameters, std::optional(i), &Parameter::deduces) > 0;
    if (deduced || parameter.is_pack || !parameter.default_value.empty() ||
        definition.find_name(parameter.name) != nullptr)
      continue;
    // The tensors in a struct or a list may yet decide it.
    const auto has_it_within = [&](const Parameter& one) {
      const std::vector<Token> type = tokenize(one.base_type);
      return std::ranges::count(type, parameter.name, &Token::text) > 0 &&
             (type.size() > 1 || one.is_pointer) &&
             definition.rules[&one - declaration.parameters.data()].position;
    };
    if (!definition.flattening && parameter.kind == TemplateParameter::Kind::type &&
        std::ranges::any_of(declaration.parameters, has_it_within)) {
      definition.needs_form = true;
      continue;
    }
    fail(declaration.location,
         "nothing decides the template parameter '{0}' of '{1}'; add 'tune {0} = ...', 'option {0} = ...' or "
         "'let {0} = ...', or give it a default",
         parameter.name, declaration.name);
  }
}

Definition load_in_form(SourceFile source, std::string_view name, HostInput host, const Form* form) {
  Definition definition{std::move(source), std::move(host)};
  Declaration& declaration = definition.declaration = read_kernel(definition.file, name, definition.host);
  read_linked_sources(definition);
  for (const std::string& define : definition.host.defines)
    definition.defines.push_back(read_define(definition.file, define));
  std::vector<Directive> directives = read_directives(declaration, definition.host);
  NamedPaths paths = paths_in(directives);
  if (form != nullptr) {
    definition.flattening = std::make_shared<const Flattening>(
        flatten(declaration, *form, paths, read_classes(definition.file, definition)));
    directives = spread_over_items(directives, declaration);
  }
  definition.kernel_parameters = declaration.parameters.size();
  adapt_parameters(declaration, directives);
  std::erase_if(paths.mentioned, [](const std::string& path) { return tokenize(path).size() != 1; });
  SourceConstants constants(definition.file, definition.host, declaration, std::move(paths.mentioned));
  NameResolver names(declaration, directives, constants, definition.flattening.get());

  Tolerance for_all;
  for (const Directive& directive : directives) {
    if (directive.kind == Kind::tolerance && directive.subject.empty()) for_all = directive.tolerance;
    for (Parameter& parameter : declaration.parameters) {
      if (directive.kind <= Kind::let && parameter.deduces &&
          declaration.template_parameters[*parameter.deduces].name == directive.subject)
        parameter.deduces.reset();
    }
  }
  for (std::size_t i = 0; i < declaration.parameters.size(); ++i) {
    const Parameter& parameter = declaration.parameters[i];
    const std::optional<std::size_t> position = names.position_of(i);
    const auto number = static_cast<std::int64_t>(position.value_or(0));
    definition.rules.push_back({.position = position,
                                .value = {.op = Op::argument, .number = number, .name = parameter.name},
                                .tolerance = for_all,
                                .is_assembled = parameter.source == Parameter::Source::assembled});
    definition.needs_form |= parameter.is_pack;
    if (!position) continue;
    definition.passed.resize(std::max(definition.passed.size(), *position + 1));
    definition.passed[*position] = i;
  }

  for (Directive directive : directives) {
    const bool may_be_name = directive.kind == Kind::let || directive.kind == Kind::key;
    for (Expression& expression : directive.expressions) expression = names.resolve(expression, !may_be_name);
    if (names.awaits_form(directive.subject) || names.awaits_form(directive.complement)) {
      definition.needs_form = true;
      continue;
    }
    if (directive.kind != Kind::grid && directive.kind != Kind::let) refuse_occupancy(directive);
    switch (directive.kind) {
      case Kind::tune: definition.tunables.push_back(std::move(directive)); break;
      case Kind::option: definition.options.push_back(std::move(directive)); break;
      case Kind::let: definition.lets.push_back(std::move(directive)); break;
      case Kind::require:
        definition.requirements.push_back({std::move(directive.expressions[0]), directive.message});
        break;
      case Kind::prune:
        definition.requirements.push_back({make_operation(Op::logical_not, directive.expressions), "", true});
        break;
      case Kind::grid: definition.grid = std::move(directive.expressions); break;
      case Kind::tiles: break;
      case Kind::block: definition.block = std::move(directive.expressions); break;
      case Kind::cluster: definition.cluster = std::move(directive.expressions); break;
      case Kind::cooperative: definition.is_cooperative = true; break;
      case Kind::any_shape: definition.is_right_at_any_shape = true; break;
      case Kind::pdl: definition.has_pdl = true; break;
      case Kind::shared: definition.shared = std::move(directive.expressions); break;
      case Kind::key: definition.keys = std::move(directive.expressions); break;
      case Kind::global: definition.globals.push_back(std::move(directive)); break;
      case Kind::scratch:
      case Kind::param:
      case Kind::view:
      case Kind::texture:
      case Kind::surface:
      case Kind::tensor_map: add_supplied_rule(definition, names, directive); break;
      default:
        definition.is_specialized_automatically |= directive.fact == Directive::Fact::automatic;
        if (!directive.subject.empty()) add_parameter_rule(definition, names, directive);
    }
  }
  add_tiles(definition, names, directives);
  add_tiled_parameters(definition, names);

  for (const Directive& directive : definition.tunables) check_name(definition, names, directive);
  for (const Directive& directive : definition.options) check_name(definition, names, directive);
  check_name_conflicts(definition);
  std::erase_if(definition.lets, [&](const Directive& directive) {
    return !check_name(definition, names, directive) && !definition.compared.contains(directive.subject);
  });
  std::ranges::for_each(definition.lets, refuse_occupancy);
  check_template_parameters(definition);
  check_declared_values(definition);
  add_global_parameters(definition, names);
  definition.needs_form |= names.has_read_fields();
  definition.source_constants = names.source_constants();
  return definition;
}

Definition load_again(const Definition& definition, HostInput host, const Form* form) {
  SourceFile file(definition.file.path, definition.file.original);
  file.snapshot = definition.file.snapshot;
  std::string name = "::";
  for (const Namespace& space : definition.declaration.namespaces)
    name += space.name.empty() ? "" : space.name + "::";
  return load_in_form(std::move(file), name + definition.declaration.name, std::move(host), form);
}

/// The same kernel, stripped anew from the same snapshot.
const std::optional<Definition>& widened(const Definition& definition, Words wanted, bool is_lenient) {
  std::atomic<Widenings::Entry*>& first = definition.widenings->first;
  for (const Widenings::Entry* entry = first; entry != nullptr; entry = entry->next) {
    if (entry->definition->host.wanted == wanted && entry->definition->host.is_lenient == is_lenient)
      return entry->definition;
  }
  HostInput host = definition.host;
  host.wanted = std::move(wanted);
  host.is_lenient = is_lenient;
  host.is_for_nvcc = false;
  const Form* form = definition.flattening ? &definition.flattening->form : nullptr;
  auto* entry = new Widenings::Entry{load_again(definition, std::move(host), form), first};
  while (!first.compare_exchange_weak(entry->next, entry)) continue;
  return entry->definition;
}

}  // namespace

std::vector<Directive> read_directives(const Declaration& declaration, const HostInput& host) {
  std::vector<Directive> from_file;
  std::vector<Directive> from_host;
  for (const auto& [where, tokens] : declaration.pragmas) {
    std::ranges::move(parse_directive(tokens, where), std::back_inserter(from_file));
  }
  for (const std::string& text : host.directives) {
    // One text may hold several lines.
    const std::vector<Token> tokens = tokenize(text);
    for (Tokens line : split_into_lines(tokens)) {
      if (line.size() > 3 && is_hone_pragma(line)) line = line.subspan(3);
      const Location where{fmt::format("{}: directive '{}'", declaration.name, spell(line))};
      std::ranges::move(parse_directive(line, where), std::back_inserter(from_host));
    }
  }
  if (host.is_op) std::ranges::for_each(from_host, check_for_op);
  if (from_file.size() + from_host.size() > max_directives) {
    fail(declaration.location, "a kernel has at most {} directives", max_directives);
  }
  return merge_directives(std::move(from_file), from_host);
}

std::shared_ptr<const Classes> read_classes(SourceFile& file, const Definition& definition) {
  Words templates;
  for (const TemplateParameter& parameter : definition.declaration.template_parameters)
    templates.insert(parameter.name);
  const Unit unit = preprocess(file, definition.host);
  return std::make_shared<const Classes>(Outline(unit, definition.declaration.name),
                                         definition.declaration.name, std::move(templates));
}

Definition load_definition(SourceFile source, std::string_view name, HostInput host) {
  return load_in_form(std::move(source), name, std::move(host), nullptr);
}

Definition fit_to_form(const Definition& definition, const Form& form) {
  return load_again(definition, definition.host, &form);
}

const std::optional<Definition>& widen(const Definition& definition, const Values& values, bool is_lenient) {
  const Findings& findings = definition.file.findings;
  Words wanted;
  for (const auto& [name, literal] : values) {
    if (findings.unreached.empty() || literal.value.kind() != Value::Kind::string) continue;
    for (const Token& token : tokenize(literal.value.as_string())) {
      if (findings.unreached.contains(token.text)) wanted.insert(token.text);
    }
  }
  is_lenient &= findings.leniency_keeps_more || !wanted.empty();
  static const std::optional<Definition> nothing;
  if (definition.host.is_for_nvcc || (wanted.empty() && !is_lenient)) return nothing;
  return widened(definition, std::move(wanted), is_lenient);
}

const Definition& without_host_code(const Definition& definition) {
  return definition.host.is_for_nvcc ? *widened(definition, {}, false) : definition;
}

}  // namespace hone::frontend
