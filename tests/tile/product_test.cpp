// The kernels of products.cu.
#include "tile/tiles.h"

namespace hone::testing {
namespace {

constexpr const char* products = HONE_SOURCE_DIR "/tests/tile/products.cu";

/// From -2 to 2, so that every sum is exact.
std::vector<f16> small_integers(int count, unsigned seed) {
  std::vector<f16> values(count);
  for (int i = 0; i < count; ++i) values[i] = f16(static_cast<int>(((i + seed) * 2654435761U >> 20) % 5) - 2);
  return values;
}

TEST_CASE_FIXTURE(Tiles, "each kind of cores gives the same products, and both ways out store them") {
  constexpr int rows = 200, keys = 48, depth = 24, columns = 40;
  const std::vector a = small_integers(rows * depth, 1), b = small_integers(keys * depth, 77777),
                    v = small_integers(keys * columns, 999);
  std::vector<float> y(std::size_t{rows} * columns), z(std::size_t{keys} * rows);
  for (int row = 0; row < rows; ++row) {
    for (int key = 0; key < keys; ++key) {
      float& score = z[key * rows + row];
      for (int i = 0; i < depth; ++i)
        score += float(a[(rows - 1 - row) * depth + i]) * float(b[key * depth + i]);
      for (int i = 0; i < columns; ++i) y[row * columns + i] += score * float(v[key * columns + i]);
    }
  }

  const int cc = capability();
  struct Case {
    std::string cores;
    int bands;
    /// Of the 48 keys. A second chunk of 40 overlaps the first.
    int chunk;
  };
  std::vector<Case> cases{{"plain", 1, 16}, {"plain", 1, 40}};
  if (cc >= 80) cases.insert(cases.end(), {{"mma", 1, 40}, {"mma", 2, 16}});
  if (cc == 90) cases.insert(cases.end(), {{"wgmma", 1, 16}, {"wgmma", 2, 40}});
  for (const Case& one : cases) {
    const char* const indexing = one.bands == 1 ? "block_ptr" : "tensor_descriptor";
    INFO(one.cores, " in ", one.bands, " bands and chunks of ", one.chunk);
    const Kernel chain = engine.load(products, "chain")
                             .with("CORES", "hone::Cores::" + one.cores)
                             .with("BANDS", one.bands)
                             .with("CHUNK", one.chunk)
                             .with(Config{{"indexing", indexing}});
    Buffer<float> own_y(device(), y.size());
    Buffer<f16> own_z(device(), z.size()), own_a(device(), a), own_b(device(), b), own_v(device(), v);
    chain(own_y.view({rows, columns}), own_z.view({keys, rows}), own_a.view({rows, depth}),
          own_b.view({keys, depth}), own_v.view({keys, columns}));
    CHECK_RESULT(own_y.to_vector() == y);
    CHECK_RESULT(std::ranges::equal(own_z.to_vector(), z, {}, [](f16 value) { return float(value); }));
  }
}

TEST_CASE_FIXTURE(
    Tiles, "a split merges each item once and in order, in clusters, through scratch memory, and by both") {
  const int cc = capability();
  for (const int cluster : cc == 0 || cc >= 90 ? std::vector{1, 3} : std::vector{1}) {
    const Kernel compose = engine.load(products, "compose").with("CLUSTER", cluster);
    for (const auto& sizes :
         std::vector<std::array<int, 3>>{{1, 7, 1}, {1000, 50, 2}, {33, 5, 11}, {777, 0, 2}, {600, 40, 5}}) {
      const int count = sizes[0], steps = sizes[1], groups = sizes[2];
      INFO(count, " items, ", steps, " steps, ", groups, " groups of ", cluster);
      std::vector<unsigned> expected(std::size_t{3} * count, 1);
      for (int i = 0; i < 3 * count; ++i) {
        for (int step = 0; step < steps; ++step) expected[i] = 3 * expected[i] + i / count + i % count * step;
      }
      Buffer<unsigned> y(device(), expected.size());
      compose(y.view({3, count}), steps, groups);
      CHECK_RESULT(y.to_vector() == expected);
    }
  }
}

TEST_CASE_FIXTURE(Tiles, "the CPU names the mistakes that would lose a GPU's results" *
                             doctest::skip(device_under_test() != "cpu")) {
  const auto changed = [&](const char* name, const std::string& from, const std::string& to) {
    std::string text = read_file(products);
    text.replace(text.find(from), from.size(), to);
    return engine.load(Source{"changed.cu", text}, name).with(TuneMode::off);
  };
  Buffer<unsigned> y(device(), 30);
  const auto twice = [&](const Kernel& compose) {
    for (int i = 0; i < 2; ++i) compose(y.view({3, 10}), 7, 4);
  };
  CHECK_ERROR(DeviceError, twice(changed("compose", "= [1, 1]", "= [1, 2]")), "a cluster for each pair");
  CHECK_ERROR(DeviceError, twice(changed("compose", "] zeroed", "]")), "must be 'zeroed'");
  CHECK_ERROR(DeviceError, twice(changed("compose", "__shared__ Affine", "Affine")), "in shared memory");

  Buffer<float> sums(device(), 48);
  Buffer<f16> z(device(), 48), inputs(device(), std::size_t{48} * 48);
  const Tensor a = inputs.view({48, 48}), row(inputs.data(), {1, 48}, device());
  CHECK_ERROR(DeviceError,
              changed("chain", "backlog.flush();", "")(sums.view({1, 48}), z.view({48, 1}), row, a, a),
              "flush a hone::Backlog");
}

TEST_CASE_FIXTURE(Tiles, "tiles can be dealt back and forth") {
  Buffer<int> y(device(), 11);
  engine.load(products, "deal")(y);
  CHECK_RESULT(y.to_vector() == std::vector{1, 2, 3, 3, 2, 1, 1, 2, 3, 3, 2});
}

}  // namespace
}  // namespace hone::testing
