#pragma once

#include <hone/error.h>

#include "frontend/directives/load.h"
#include "frontend/specialize/generator.h"

namespace hone::fuzz {

/// Takes a source as far as a launch would without a compiler. hone's own errors are the only ones allowed.
inline void define_and_generate(const std::string& text, const std::vector<std::string>& directives) try {
  using namespace frontend;
  const Definition definition = load_definition({"f.cu", text}, "k", {.directives = directives});
  static constexpr std::int64_t shape[] = {3, 5};
  std::vector<ArgumentData> arguments;
  for (const std::size_t parameter : definition.passed) {
    if (definition.declaration.parameters[parameter].is_pointer) {
      arguments.push_back({{ArgumentKind::tensor, DType::f32, 2, false, {}, 4}, 0x1040, 15, shape, nullptr});
    } else {
      arguments.push_back({{ArgumentKind::number, DType::i32}, 10});
    }
  }
  Scope scope{&definition, default_options(definition)};
  for (const char* name : {"cpu", "cuda", "cc", "processors", "max_shared", "max_cluster"})
    scope.values.insert({std::string("device.") + name, {90}});
  scope = scope.with(config_at(definition, std::vector<std::uint32_t>(definition.tunables.size())));
  generate(definition, specialize(scope, arguments));
  const auto compute = [&](const Expression& expression) {
    const Expression bound = scope.bind(expression);
    if (is_bound(bound) && !reads_occupancy(bound)) evaluate(bound, {arguments.data()});
  };
  for (const Requirement& requirement : definition.requirements) compute(requirement.test);
  for (const auto* list : {&definition.grid, &definition.block, &definition.shared})
    std::ranges::for_each(*list, compute);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

inline const std::string kernel =
    "template <int A = 1, class T, class Index> __global__ void k(T* y, const T* x, Index n, int m) { BODY }";

}  // namespace hone::fuzz
