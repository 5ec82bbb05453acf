// Directives as they are written, before they are checked against a kernel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/directives/sampling.h"
#include "frontend/expressions/expression.h"

namespace hone::frontend {

/// Whether a bound was given matters, not only its value.
struct Tolerance {
  std::optional<double> atol;
  std::optional<double> rtol;
  bool skip = false;
};

struct Directive {
  enum class Kind : std::uint8_t {
    tune,
    option,
    let,
    require,
    prune,
    grid,
    tiles,
    block,
    cluster,
    shared,
    cooperative,
    pdl,
    specialize,
    key,
    output,
    readonly,
    strided,
    noalias,
    extent,
    tolerance,
    any_shape,
    arg,
    scratch,
    param,
    global,
    view,
    tensor_map,
    texture,
    surface,
  };
  enum class Fact : std::uint8_t { value, multiple, unit, none, automatic };

  Kind kind = Kind::tune;
  std::shared_ptr<const Origin> origin;
  /// The NAME or parameter that it is about, if any.
  std::string subject;
  /// The `i` of `tune NAME[i]`.
  std::optional<std::size_t> element;
  bool is_macro = false;
  /// Of `tune` and `option`.
  std::vector<Literal> values;
  /// Of `tensor_map`, the box and then the swizzle.
  std::vector<Expression> expressions;
  /// The argument of `global`, or the type of `view`.
  std::string complement;
  /// Of `require`.
  std::string message;
  bool is_zeroed = false;
  Fact fact = Fact::none;
  Tolerance tolerance;
  Sampling sampling;

  const Location& location() const { return origin->location; }
};

/// Parses one line without its `#pragma hone`. `output a, b` gives two. Throws SourceError.
std::vector<Directive> parse_directive(Tokens tokens, const Location& where);

/// The file's directives with the host's added, each of which replaces those of the file on the
/// same subject. Throws SourceError if either says one thing twice.
std::vector<Directive> merge_directives(std::vector<Directive> from_file,
                                        const std::vector<Directive>& from_host);

}  // namespace hone::frontend
