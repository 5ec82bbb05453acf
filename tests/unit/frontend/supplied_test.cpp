#include "frontend/directives/definition.h"
#include "frontend/directives/load.h"
#include "support/testing.h"

namespace hone::frontend {
namespace {

Definition define(const std::vector<std::string>& directives) {
  return load_definition(
      {"f.cu", "template <class T> __global__ void k(T* x, int* p, CUtensorMap m, int n) {}"}, "k",
      {{}, directives});
}

TEST_CASE("scratch leaves the arguments, params join them, and globals follow") {
  const Definition definition = define({"global a::b = q", "scratch p[n * (q + 1)] zeroed", "param q, r"});
  CHECK(definition.kernel_parameters == 4);
  CHECK(definition.passed == std::vector<std::size_t>{0, 2, 3, 4, 5});
  CHECK(definition.rules[1].is_zeroed);
  CHECK(definition.globals.at(0).subject == "a::b");
  CHECK(definition.rules.at(6).position == 3);
}

TEST_CASE("what hone cannot supply is refused at load") {
  for (const char* text : {"scratch p", "scratch p[]", "scratch p[1, 2]", "scratch p[1] clean", "scratch p[1",
                           "param", "global c", "global c = 1", "global c = n + 1", "view x f32",
                           "tensor_map m", "tensor_map m box()", "tensor_map m box(4) swizzle(1, 2)"}) {
    CHECK_ERROR(SourceError, define({text}), "cannot read", "write '");
  }
  for (const char* text : {"scratch z[1]", "view z as f32", "global c = z", "tensor_map z box(4)"})
    CHECK_ERROR(SourceError, define({text}), "'z' is not a parameter");
  CHECK_ERROR(SourceError, define({"scratch n[1]"}), "needs a pointer");
  CHECK_ERROR(SourceError, define({"view n as f32"}), "needs a pointer");
  CHECK_ERROR(SourceError, define({"scratch x[1]"}), "nothing decides the template parameter 'T'");
  CHECK_ERROR(SourceError, define({"scratch p[p.size]"}), "'p' is scratch memory");
  CHECK_ERROR(SourceError, define({"scratch p[1]", "grid p"}), "'p' is scratch memory");
  CHECK_ERROR(SourceError, define({"scratch p[occupancy]"}), "only 'grid'");
  CHECK_ERROR(SourceError, define({"scratch p[1]", "output p"}), "'output p' does not go with");
  CHECK_ERROR(SourceError, define({"param q", "specialize q value"}), "does not go with");
  CHECK_ERROR(SourceError, define({"arg m = 1", "tensor_map m box(4)"}), "does not go with");
  CHECK_ERROR(SourceError, define({"param n"}), "already");
  CHECK_ERROR(SourceError, define({"view x as float"}), "neither a dtype");
  CHECK_ERROR(SourceError, define({"view p as T", "option T = float"}), "name a dtype");
  CHECK_ERROR(SourceError, define({"arg n = 1", "global c = n"}), "hone supplies 'n'");
  CHECK_ERROR(SourceError, define({"tensor_map p box(4)"}), "CUtensorMap p");
  std::vector<std::string> many;
  while (many.size() < 61) many.push_back("param q" + std::to_string(many.size()));
  CHECK_ERROR(SourceError, define(many), "at most 64");
}

}  // namespace
}  // namespace hone::frontend
