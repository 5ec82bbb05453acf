#include "backends/diagnostics.h"

#include "support/testing.h"

using namespace hone::backend;
using Names = DiagnosedNames::Names;

namespace {

constexpr std::string_view nvrtc =
    R"(k.cu(2): warning #177-D: variable "spare" was declared but never referenced
k.cu(3): error: identifier "CUtensorMap" is undefined
  __global__ void k(CUtensorMap map, __half* y) {}
                    ^

)";

constexpr std::string_view clang = R"(k.cu:3:19: error: unknown type name 'Tile'
common.cuh:4:3: error: use of undeclared identifier 'count'
k.cu:5:3: error: no matching function for call to 'scale'
    5 |   scale(y);
      |   ^~~~~
)";

constexpr std::string_view ptxas = "ptxas fatal   : Unresolved extern function '_ZN3ns26helperEv'\n";

}  // namespace

TEST_CASE("only a front end marks a place in the source") {
  CHECK(is_from_front_end(nvrtc));
  CHECK(is_from_front_end(clang));
  CHECK(!is_from_front_end(ptxas));
}

TEST_CASE("a want of memory is told from a fault of the source") {
  CHECK(tells_of_no_memory("k.cu(1): catastrophic error: out of memory"));
  CHECK(tells_of_no_memory("terminate called\n  what():  std::bad_alloc"));
  CHECK(!tells_of_no_memory("k.cu:1:1: error: static assertion failed: out of memory"));
}

TEST_CASE("the first error comes before earlier warnings") {
  CHECK(first_error(nvrtc) == R"(k.cu(3): error: identifier "CUtensorMap" is undefined)");
  CHECK(first_error("it timed out\nafter 60 s") == "it timed out");
}

TEST_CASE("places get the user's path, in the form that editors follow") {
  CHECK(with_path("k.cu(3): error: f(x): no\n  ^\n\n", "k.cu", "src/k.cu") ==
        "src/k.cu:3: error: f(x): no\n  ^");
  CHECK(with_path("k.cu:3:1: a\nk.cuh:4:1: b\n", "k.cu", "src/k.cu") == "src/k.cu:3:1: a\nk.cuh:4:1: b");
}

TEST_CASE("names are read from either compiler's messages") {
  CHECK(names_in(nvrtc).quoted == Names{"CUtensorMap", "spare"});
  CHECK(names_in(nvrtc).missing == Names{"CUtensorMap"});
  CHECK(names_in(nvrtc).all.contains("__half"));
  CHECK(names_in(clang).quoted == Names{"Tile", "count", "scale"});
  CHECK(names_in(clang).missing == Names{"Tile", "count"});
  CHECK(names_in("error: 'fill(int)' is not defined").quoted == Names{"fill"});
  CHECK(names_in(ptxas).quoted.contains("helper"));
  CHECK(names_in("k.cu(1): error: incomplete type is not allowed\n  Tile tile;").missing.contains("Tile"));
}
