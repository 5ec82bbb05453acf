#include "engine/trial/memory/traffic.h"

#include <doctest/doctest.h>

#include <random>

#include "fixture.h"

namespace hone::testing {
namespace {

using Counts = std::pair<std::uint64_t, std::uint64_t>;

Counts read_and_written(const std::vector<trial::TensorSpec>& tensors) {
  const Traffic traffic = trial::traffic_of(tensors).value_or(Traffic{1, 1});
  return {traffic.read, traffic.written};
}

TEST_CASE("traffic counts an input as read, an output as written, and any other tensor as both") {
  const std::vector<float> x(100), y(10), z(1);
  const std::vector tensors{whole("x", x), whole("y", y, Use::output), whole("z", z, Use::written)};
  CHECK(read_and_written(tensors) == Counts{404, 44});
  CHECK(trial::traffic_of(tensors).value_or(Traffic()).in_place == std::vector<std::string>{"z"});
}

TEST_CASE("traffic counts a shared byte once each way, and no gap") {
  const std::vector<float> x(120);
  CHECK(read_and_written({whole("x", x), whole("same", x), whole("y", x, Use::output)}) == Counts{480, 480});
  CHECK(read_and_written({view("broadcast", x.data(), {1000, 12}, {0, 1})}).first == 48);
  CHECK(read_and_written({view("column", x.data(), {10}, {12})}).first == 40);
  CHECK(read_and_written({view("windows", x.data(), {10, 3}, {1, 1})}).first == 48);
  CHECK(read_and_written({view("empty", x.data(), {0, 3}, {3, 1})}).first == 0);
  CHECK(read_and_written({view("q", x.data(), {10, 4}, {12, 1}), view("k", &x[4], {10, 4}, {12, 1})}).first ==
        320);
}

TEST_CASE("the traffic of a raw pointer is not known") {
  const std::vector<float> x(4);
  std::vector tensors{whole("x", x)};
  tensors[0].is_unsized = true;
  CHECK(!trial::traffic_of(tensors));
}

TEST_CASE("the traffic of random views is what marking each byte gives") {
  std::mt19937 random(7);
  const auto draw = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  // The strides reach over several of the windows in which bytes are counted.
  constexpr std::int64_t middle = 1 << 22;
  for (int round = 0; round < 100; ++round) {
    std::vector<trial::TensorSpec> tensors;
    std::vector<std::int64_t> bytes;
    for (int count = draw(1, 3); count > 0; --count) {
      const std::int64_t start = middle + draw(0, 40), size = draw(1, 12), rows = draw(1, 6),
                         columns = draw(1, 40);
      const std::int64_t step = draw(-3, 3),
                         pitch = round % 2 == 0 ? draw(-50, 50) : (1 << 18) / size - draw(0, 20);
      tensors.push_back({"x",
                         static_cast<std::uint64_t>(start),
                         DType::opaque,
                         static_cast<std::uint32_t>(size),
                         {rows, columns},
                         {pitch, step}});
      for (std::int64_t i = 0; i < rows * columns * size; ++i)
        bytes.push_back(start + (i / size / columns * pitch + i / size % columns * step) * size + i % size);
    }
    std::ranges::sort(bytes);
    const auto distinct = static_cast<std::uint64_t>(std::ranges::unique(bytes).begin() - bytes.begin());
    CHECK_MESSAGE(read_and_written(tensors).first == distinct, "round ", round);
  }
}

}  // namespace
}  // namespace hone::testing
