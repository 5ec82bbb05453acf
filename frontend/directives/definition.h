// A kernel's declaration and directives, checked against each other: all that is known at load.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "frontend/declarations/declaration.h"
#include "frontend/directives/directive.h"
#include "frontend/forms/flattening.h"

namespace hone::frontend {

/// The TMA descriptor that stands for a tensor.
struct TensorMap {
  /// In the order of the tensor's shape.
  std::vector<Expression> box;
  Expression swizzle;
  /// Only a `hone::Tiled` has it: whether the config and the device use the descriptor.
  std::optional<Expression> is_wanted;
};

/// A `require`, or the negation of a `prune`.
struct Requirement {
  Expression test;
  /// The author's words for its failure, if any.
  std::string message;
  /// If so, a pinned config need not meet it.
  bool only_prunes = false;
};

/// What the directives say of one function parameter.
struct ParameterRules {
  /// Its place among the caller's arguments; none if hone supplies it.
  std::optional<std::size_t> position;
  /// Its value: the argument, or what `arg` says.
  Expression value;
  std::optional<Expression> extent;
  bool output = false;
  bool readonly = false;
  bool is_strided = false;
  /// Its `noalias` directive, if any.
  std::shared_ptr<const Origin> noalias;
  /// It is a `hone::Tensor` of an op's body.
  bool sees_strides = false;
  Tolerance tolerance;
  /// The elements of working memory that it points to.
  std::optional<Expression> scratch;
  bool is_zeroed = false;
  /// The dtype of its tensor, whatever it points to; `opaque` if a template parameter takes that dtype.
  std::optional<DType> view;
  std::optional<TensorMap> tensor_map;
  /// As `Parameter::Source::assembled`.
  bool is_assembled = false;
  /// Also of a surface.
  std::optional<Sampling> texture;
  /// Its `scratch`, `tensor_map`, `texture` or `surface` directive, or its declaration as a `hone::Tiled`.
  std::shared_ptr<const Origin> supplier;

  /// What it is specialized on.
  bool on_alignment = true;
  bool on_value = false;
  bool on_unit = false;
  std::optional<Expression> on_multiple;
};

/// What `widen` has made of a definition. The list only grows, and has no lock that a fork could leave held.
struct Widenings {
  struct Entry;
  Widenings() = default;
  Widenings(const Widenings&) = delete;
  Widenings& operator=(const Widenings&) = delete;
  ~Widenings();

  std::atomic<Entry*> first = nullptr;
};

/// Its expressions have `let` and `arg` written out, and arguments by position. The names left in
/// them are tunables, options, typed Config fields and `device.*`.
struct Definition {
  /// Without host code, and with the headers that hold the kernel written out.
  SourceFile file;
  HostInput host;
  Declaration declaration;
  /// One for each of `host.link`, if that is a source.
  std::vector<std::optional<SourceFile>> linked_sources;
  /// `host.defines`, as name and replacement.
  std::vector<std::pair<std::string, std::string>> defines;

  std::vector<Directive> tunables;
  std::vector<Directive> options;
  /// Only those that reach the compiler.
  std::vector<Directive> lets;
  /// The options and `let`s that the compiler compares with the source's constants of their names.
  Words compared;
  /// Macros that no file in the user's folders names, so that another header must.
  std::vector<Directive> header_macros;

  std::vector<Requirement> requirements;
  /// Each is empty without its directive.
  std::vector<Expression> grid, block, cluster, shared, keys;
  bool is_cooperative = false;
  bool has_pdl = false;
  bool is_right_at_any_shape = false;
  bool is_specialized_automatically = false;

  /// `declaration.parameters` has this many of the kernel's own. Then come the `param`s, and last one for
  /// each `global`, which takes its argument as a parameter would.
  std::size_t kernel_parameters = 0;
  std::vector<Directive> globals;

  /// One for each of `declaration.parameters`.
  std::vector<ParameterRules> rules;
  /// For each of the caller's arguments, the index of its function parameter.
  std::vector<std::size_t> passed;

  /// Null unless it is for one form of call. Fields and items then count among the kernel's own parameters.
  std::shared_ptr<const Flattening> flattening;
  /// Whether no call can be launched before the definition is fitted to its form.
  bool needs_form = false;
  /// The macros and constants of the source that directives read, with what each is taken to be.
  std::map<std::string, Expression> source_constants;

  std::shared_ptr<Widenings> widenings = std::make_shared<Widenings>();

  /// The tunable, option or compiled `let` of that name, or null.
  const Directive* find_name(std::string_view name) const;
  /// Whether the kernel could be reading `hone::config`.
  bool may_read_config() const { return file.has_includes || file.identifiers.contains("config"); }
  /// How many parameters the compiled kernel has.
  std::size_t declared_parameters() const { return flattening ? flattening->declared : kernel_parameters; }
  /// Whether a call may have another number of arguments than `passed`.
  bool is_variadic() const;
  /// Whether that parameter surely takes a number.
  bool takes_number(std::size_t parameter) const;
  /// Those of all directives.
  std::vector<const Expression*> expressions() const;
  bool directives_read(std::string_view name) const;
  /// Whether a directive or the source names that typed Config field, or an unread header could.
  bool may_use_field(std::string_view name) const {
    return directives_read(name) || (name == "num_warps" && block.empty()) || file.may_read(name);
  }
};

struct Widenings::Entry {
  std::optional<Definition> definition;
  Entry* next = nullptr;
};

}  // namespace hone::frontend
