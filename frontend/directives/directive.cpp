#include "frontend/directives/directive.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "frontend/expressions/parser.h"

namespace hone::frontend {
namespace {

using Kind = Directive::Kind;

struct Syntax {
  std::string_view word;
  Kind kind;
  std::string_view form;
};

constexpr Syntax syntaxes[] = {
    {"tune", Kind::tune, "tune [macro] NAME = a, b, ..."},
    {"option", Kind::option, "option [macro] NAME = default"},
    {"let", Kind::let, "let [macro] NAME = expression"},
    {"require", Kind::require, "require expression[, \"message\"]"},
    {"prune", Kind::prune, "prune expression"},
    {"grid", Kind::grid, "grid x[, y[, z]]"},
    {"tiles", Kind::tiles, "tiles a[, b[, c]]"},
    {"block", Kind::block, "block x[, y[, z]]"},
    {"cluster", Kind::cluster, "cluster x[, y[, z]]"},
    {"shared", Kind::shared, "shared bytes"},
    {"cooperative", Kind::cooperative, "cooperative"},
    {"pdl", Kind::pdl, "pdl"},
    {"any_shape", Kind::any_shape, "any_shape"},
    {"specialize", Kind::specialize,
     "specialize parameter value | multiple N | unit | none, or specialize auto"},
    {"key", Kind::key, "key expression, ..."},
    {"output", Kind::output, "output parameter, ..."},
    {"readonly", Kind::readonly, "readonly parameter, ..."},
    {"strided", Kind::strided, "strided parameter, ..."},
    {"noalias", Kind::noalias, "noalias parameter, ..."},
    {"extent", Kind::extent, "extent parameter = expression"},
    {"tolerance", Kind::tolerance, "tolerance [parameter] atol = a, rtol = r | none"},
    {"arg", Kind::arg, "arg parameter = expression"},
    {"scratch", Kind::scratch, "scratch parameter[elements] [zeroed]"},
    {"param", Kind::param, "param name, ..."},
    {"global", Kind::global, "global variable = argument"},
    {"view", Kind::view, "view parameter as dtype"},
    {"tensor_map", Kind::tensor_map, "tensor_map parameter box(a, ...) [swizzle(bytes)]"},
    {"texture", Kind::texture,
     "texture parameter [fetch | [filter(point | linear)] [address(wrap | clamp | mirror | border, ...)] "
     "[coordinates(normalized)] [layered] [cubemap]] [read(normalized)] [channels(1 | 2 | 4)]"},
    {"surface", Kind::surface, "surface parameter [layered] [cubemap] [channels(1 | 2 | 4)]"},
};

/// A launch keeps the values of `key` on its stack.
constexpr std::size_t max_keys = 32;

class Parser {
 public:
  Parser(const Syntax& syntax, Tokens tokens, const Location& where)
      : syntax_(syntax),
        rest_(tokens.subspan(1)),
        directive_{.kind = syntax.kind, .origin = std::make_shared<Origin>(Origin{where, spell(tokens)})} {}

  std::vector<Directive> run() {
    switch (syntax_.kind) {
      case Kind::tune:
      case Kind::option:
      case Kind::let: read_name(); break;
      case Kind::require: read_requirement(); break;
      case Kind::prune:
      case Kind::shared: read_expressions(1); break;
      case Kind::grid:
      case Kind::tiles:
      case Kind::block:
      case Kind::cluster: read_expressions(3); break;
      case Kind::any_shape:
      case Kind::cooperative:
      case Kind::pdl: need(rest_.empty()); break;
      case Kind::key: read_expressions(max_keys); break;
      case Kind::specialize: read_specialize(); break;
      case Kind::tolerance: read_tolerance(); break;
      case Kind::scratch: read_scratch(); break;
      case Kind::global: read_global(); break;
      case Kind::view: read_view(); break;
      case Kind::tensor_map: read_tensor_map(); break;
      case Kind::texture:
      case Kind::surface: read_texture(); break;
      case Kind::param:
      case Kind::output:
      case Kind::strided:
      case Kind::noalias:
      case Kind::readonly: return read_subjects();
      case Kind::extent:
      case Kind::arg:
        directive_.subject = path();
        need(accept("="));
        read_expressions(1);
        break;
    }
    return {directive_};
  }

 private:
  void need(bool satisfied) const {
    if (!satisfied)
      fail(directive_.location(), "cannot read '{}'; write '{}'", directive_.origin->text, syntax_.form);
  }
  bool accept(std::string_view text) {
    if (rest_.empty() || rest_[0] != text) return false;
    rest_ = rest_.subspan(1);
    return true;
  }
  std::string identifier() {
    need(!rest_.empty() && rest_[0].is_identifier());
    std::string name = rest_[0].text;
    rest_ = rest_.subspan(1);
    return name;
  }

  /// A parameter, or a part of one such as `p.x` or `xs[0]`.
  std::string path(bool takes_indices = true) {
    std::string name = identifier();
    while (true) {
      if (accept(".")) {
        name += "." + identifier();
      } else if (takes_indices && accept("[")) {
        need(rest_.size() > 1 && rest_[0].kind == Token::Kind::number && rest_[1] == "]");
        name += "[" + rest_[0].text + "]";
        rest_ = rest_.subspan(2);
      } else {
        return name;
      }
    }
  }

  void read_expressions(std::size_t most) {
    need(!rest_.empty());
    directive_.expressions = parse_expressions(rest_, directive_.origin);
    need(directive_.expressions.size() <= most);
  }

  void read_requirement() {
    if (rest_.size() > 2 && rest_[rest_.size() - 2] == ",") {
      need(rest_.back().text.starts_with('"'));
      directive_.message = parse_literal(rest_.last(1), directive_.location()).value.as_string();
      rest_ = rest_.first(rest_.size() - 2);
      directive_.origin = std::make_shared<Origin>(Origin{directive_.location(), "require " + spell(rest_)});
    }
    read_expressions(1);
  }

  void read_name() {
    directive_.is_macro = rest_.size() > 1 && rest_[1].is_identifier() && accept("macro");
    directive_.subject = identifier();
    if (syntax_.kind == Kind::tune && !directive_.is_macro && accept("[")) {
      need(rest_.size() > 1 && rest_[0].kind == Token::Kind::number && rest_[1] == "]");
      const Value index = parse_literal(rest_.first(1), directive_.location()).value;
      need(index.kind() == Value::Kind::integer);
      directive_.element = index.as_unsigned();
      rest_ = rest_.subspan(2);
    }
    need(accept("=") && !rest_.empty());
    if (syntax_.kind == Kind::let) return read_expressions(1);
    std::set<Value> seen;
    for (const Tokens tokens : split_at_commas(rest_)) {
      directive_.values.push_back(parse_literal(tokens, directive_.location()));
      if (!seen.insert(directive_.values.back().value).second) {
        fail(directive_.location(), "{} is listed twice for '{}'", spell(tokens), directive_.subject);
      }
    }
    need(syntax_.kind == Kind::tune || directive_.values.size() == 1);
  }

  void read_specialize() {
    using Fact = Directive::Fact;
    if (rest_.size() == 1 && accept("auto")) {
      directive_.fact = Fact::automatic;
      return;
    }
    directive_.subject = path();
    if (accept("multiple")) {
      directive_.fact = Fact::multiple;
      return read_expressions(1);
    }
    const std::string word = identifier();
    need(rest_.empty() && (word == "value" || word == "unit" || word == "none"));
    directive_.fact = word == "value" ? Fact::value : word == "unit" ? Fact::unit : Fact::none;
  }

  void read_tolerance() {
    Tolerance& tolerance = directive_.tolerance;
    if (rest_.size() > 1 && (rest_[1].is_identifier() || rest_[1] == "." || rest_[1] == "["))
      directive_.subject = path();
    tolerance.skip = rest_.size() == 1 && accept("none");
    need(tolerance.skip || !rest_.empty());
    for (const Tokens tokens : split_at_commas(rest_)) {
      need(tokens.size() > 2 && (tokens[0] == "atol" || tokens[0] == "rtol") && tokens[1] == "=");
      std::optional<double>& bound = tokens[0] == "atol" ? tolerance.atol : tolerance.rtol;
      const Value value = parse_literal(tokens.subspan(2), directive_.location()).value;
      need(!bound && (value.kind() == Value::Kind::integer || value.kind() == Value::Kind::floating));
      bound = value.as_double();
      if (!std::isfinite(*bound)) fail(directive_.location(), "{} must be finite", tokens[0].text);
      if (*bound < 0) fail(directive_.location(), "{} cannot be negative", tokens[0].text);
    }
  }

  /// Adds the expressions between a pair of brackets, and returns their number.
  std::size_t read_bracketed(std::string_view opening) {
    need(!rest_.empty() && rest_[0] == opening);
    const std::size_t closing = find_closing(rest_, 0);
    need(closing > 1 && closing < rest_.size());
    const auto expressions = parse_expressions(rest_.subspan(1, closing - 1), directive_.origin);
    directive_.expressions.insert(directive_.expressions.end(), expressions.begin(), expressions.end());
    rest_ = rest_.subspan(closing + 1);
    return expressions.size();
  }

  void read_scratch() {
    directive_.subject = path(false);
    need(read_bracketed("[") == 1);
    directive_.is_zeroed = accept("zeroed");
    need(rest_.empty());
  }

  void read_global() {
    if (accept("::")) directive_.subject = "::";
    directive_.subject += identifier();
    while (accept("::")) directive_.subject += "::" + identifier();
    need(accept("="));
    directive_.complement = path();
    need(rest_.empty());
  }

  void read_view() {
    directive_.subject = path();
    need(accept("as"));
    directive_.complement = identifier();
    need(rest_.empty());
  }

  void read_tensor_map() {
    directive_.subject = path();
    need(accept("box"));
    read_bracketed("(");
    if (accept("swizzle")) {
      need(read_bracketed("(") == 1);
    } else {
      directive_.expressions.push_back(make_constant({0}, directive_.origin));
    }
    need(rest_.empty());
  }

  void read_texture() {
    directive_.subject = identifier();
    const std::optional<Sampling> sampling = parse_sampling(rest_, syntax_.kind == Kind::surface);
    need(sampling.has_value());
    directive_.sampling = sampling.value_or(Sampling());
  }

  std::vector<Directive> read_subjects() {
    std::vector<Directive> directives;
    do {
      directives.push_back(directive_);
      directives.back().subject = syntax_.kind == Kind::param ? identifier() : path();
    } while (accept(","));
    need(rest_.empty());
    return directives;
  }

  const Syntax& syntax_;
  Tokens rest_;
  Directive directive_;
};

bool same_subject(const Directive& left, const Directive& right) {
  // A name has one role, a tensor is either written or not, and there is one grid.
  const auto group = [](Kind kind) {
    if (kind == Kind::tiles) return Kind::grid;
    return kind <= Kind::let ? Kind::tune : kind == Kind::readonly ? Kind::output : kind;
  };
  return group(left.kind) == group(right.kind) && left.kind != Kind::require && left.kind != Kind::prune &&
         left.subject == right.subject && (!left.element || !right.element || left.element == right.element);
}

void refuse_repeats(const std::vector<Directive>& directives) {
  for (auto later = directives.begin(); later != directives.end(); ++later) {
    for (auto earlier = directives.begin(); earlier != later; ++earlier) {
      const bool adds_fact = later->kind == Kind::specialize && later->fact != earlier->fact &&
                             std::max(later->fact, earlier->fact) != Directive::Fact::none;
      if (!same_subject(*earlier, *later) || adds_fact) continue;
      fail(later->location(), "'{}' is on the same subject as '{}' ({}); keep one", later->origin->text,
           earlier->origin->text, earlier->location().describe());
    }
  }
}

}  // namespace

std::vector<Directive> parse_directive(Tokens tokens, const Location& where) {
  refuse_lookalikes(tokens, where);
  for (const Syntax& syntax : syntaxes) {
    if (!tokens.empty() && tokens[0] == syntax.word) return Parser(syntax, tokens, where).run();
  }
  fail(where, "'{}' is not a directive; there are {}", tokens.empty() ? "" : tokens[0].text,
       fmt::join(std::views::transform(syntaxes, &Syntax::word), ", "));
}

std::vector<Directive> merge_directives(std::vector<Directive> from_file,
                                        const std::vector<Directive>& from_host) {
  refuse_repeats(from_file);
  refuse_repeats(from_host);
  // A replacement takes the place of what it replaces: the order of tunables decides the default.
  std::vector<Directive> merged;
  std::vector<bool> placed(from_host.size());
  for (Directive& directive : from_file) {
    bool replaced = false;
    for (std::size_t i = 0; i < from_host.size(); ++i) {
      if (!same_subject(directive, from_host[i])) continue;
      if (!placed[i]) merged.push_back(from_host[i]);
      placed[i] = replaced = true;
    }
    if (!replaced) merged.push_back(std::move(directive));
  }
  for (std::size_t i = 0; i < from_host.size(); ++i) {
    if (!placed[i]) merged.push_back(from_host[i]);
  }
  return merged;
}

}  // namespace hone::frontend
