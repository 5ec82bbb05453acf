// Trials compare a struct's fields, and never its padding.
#include "integration/rivals.h"

namespace hone::testing {
namespace {

struct Cell {
  char mark;
  int count;
};

/// The fast config also sets the byte at `offset` of the second cell.
std::string scribbling(int offset) {
  const std::string fill = "for (int i = 0; i < 2; ++i) y[i].mark = 1, y[i].count = x[0];";
  return "struct Cell { char mark; int count; };\n" +
         rivals("Cell* y, const T* x", fill, fill + "((char*)(y + 1))[" + std::to_string(offset) + "] = 77;");
}

TEST_CASE_FIXTURE(Fixture, "configs may differ in a struct's padding, and in none of its fields" *
                               doctest::skip(!kernels_run())) {
  Buffer<Cell> y(device(), 2);
  const Buffer<int> x = filled(1, 5);
  for (const int offset : {0, 1, 3, 4}) {
    CAPTURE(offset);
    const bool is_padding = offset == 1 || offset == 3;
    const Kernel k = load(scribbling(offset), {.directives = {"output y"}});
    CHECK(fast_one_wins(k, y, x) == is_padding);
    if (offset > 1) continue;

    const Kernel op =
        engine.op("op(y, x)", {"tune MODE = 0, 1", "readonly x"},
                  [=](Run& run, const Tensor& to, const Tensor& from) { run.launch(k, to, from); });
    // A launch whose results are there already would show nothing.
    y = Buffer<Cell>(device(), std::vector<Cell>(2));
    CHECK(fast_one_wins(op, y, x) == is_padding);
    const Kernel later = load(scribbling(offset)).with(TuneMode::background);
    later(y, x);
    engine.wait();
    CHECK(fast_one_wins(later, y, x) == is_padding);
  }
}

}  // namespace
}  // namespace hone::testing
