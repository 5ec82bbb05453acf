// Every `__global__` of a unit, with the directives that stand before it.
#pragma once

#include "frontend/source/unit.h"

namespace hone::frontend {

struct Namespace {
  /// Empty for an anonymous one.
  std::string name;
  bool is_inline = false;
};

struct Pragma {
  Tokens line;
  Branches branches;
};

struct IndexedKernel {
  Token name;
  std::vector<Namespace> namespaces;
  Tokens template_list;
  Tokens parameter_list;
  /// The opening brace of its body; null for a prototype.
  const Token* brace = nullptr;
  Branches branches;
  std::vector<Pragma> pragmas;
  /// An undecided condition among the parameters, if there is one.
  Tokens inner_condition;

  std::string qualified_name() const;
};

struct KernelIndex {
  std::vector<IndexedKernel> kernels;
  /// By file, those that no kernel of that file follows.
  std::map<std::uint32_t, std::vector<Pragma>> loose_pragmas;
};

/// `wanted` is taken for a kernel's name even if it looks like an attribute.
KernelIndex index_kernels(const Unit& unit, std::string_view wanted);

/// Whether it is a macro that the compiler may expand to `__global__`.
bool is_kernel_macro(const Unit& unit, std::string_view name);

}  // namespace hone::frontend
