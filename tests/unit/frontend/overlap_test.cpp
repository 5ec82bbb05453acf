// Overlap, beside a count of every byte.
#include "frontend/expressions/overlap.h"

#include <bit>
#include <random>
#include <set>

#include "support/testing.h"

namespace hone::frontend {
namespace {

ArgumentData data_of(const Tensor& tensor) { return std::bit_cast<ArgumentData>(Argument(tensor)); }

/// Any strides at all, at an address that nothing reads.
struct RandomView {
  explicit RandomView(std::mt19937& random)
      : item_size(1 << random() % 3),
        address(4096 + random() % 48),
        shape(1 + random() % 3),
        strides(shape.size()) {
    std::vector<std::int64_t> offsets{0};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = static_cast<std::int64_t>(random() % 20 == 0 ? 0 : 1 + random() % 4);
      strides[axis] = static_cast<std::int64_t>(random() % 25) - 8;
      for (const std::int64_t offset : std::exchange(offsets, {})) {
        for (std::int64_t i = 0; i < shape[axis]; ++i) offsets.push_back(offset + i * strides[axis]);
      }
    }
    for (const std::int64_t offset : offsets) {
      for (int byte = 0; byte < item_size; ++byte)
        overlaps_itself |=
            !bytes.insert(static_cast<std::int64_t>(address) + offset * item_size + byte).second;
    }
  }

  Tensor tensor() const {
    return {reinterpret_cast<const void*>(address),
            DType::opaque,
            static_cast<std::size_t>(item_size),
            false,
            shape,
            strides,
            Device::cpu()};
  }

  int item_size;
  std::uintptr_t address;
  std::vector<std::int64_t> shape, strides;
  std::set<std::int64_t> bytes;
  bool overlaps_itself = false;
};

TEST_CASE("tensors share memory just if they have a byte in common") {
  std::mt19937 random;
  int shared = 0, interleaved = 0, with_themselves = 0;
  for (int round = 0; round < 20'000; ++round) {
    const RandomView first(random), second(random);
    const Tensor one = first.tensor(), other = second.tensor();
    const ArgumentData a = data_of(one), b = data_of(other);
    const bool expected =
        std::ranges::any_of(first.bytes, [&](std::int64_t byte) { return second.bytes.contains(byte); });
    REQUIRE(may_share_memory(a, b) == expected);
    REQUIRE(may_overlap_itself(a) == first.overlaps_itself);
    shared += expected ? 1 : 0;
    interleaved += !expected && a.footprint.overlaps(b.footprint) ? 1 : 0;
    with_themselves += first.overlaps_itself ? 1 : 0;
  }
  CHECK(std::min({shared, interleaved, with_themselves}) > 1'000);
}

TEST_CASE("slices of a large array are told apart") {
  constexpr std::int64_t batch = 64, length = 32'768, heads = 96, dim = 128;
  // Some heads of [batch, length, heads, dim], with the heads before the length.
  const auto slice = [](std::int64_t first, std::int64_t count) {
    return Tensor(reinterpret_cast<const f16*>(4096 + first * dim * 2), {batch, count, length, dim},
                  {length * heads * dim, dim, heads * dim, 1}, Device::cpu());
  };
  const Tensor queries = slice(0, 64), keys = slice(64, 16), too_early = slice(63, 16);
  CHECK_FALSE(may_share_memory(data_of(queries), data_of(keys)));
  CHECK_FALSE(may_share_memory(data_of(keys), data_of(queries)));
  CHECK(may_share_memory(data_of(queries), data_of(too_early)));
  CHECK_FALSE(may_overlap_itself(data_of(queries)));
}

}  // namespace
}  // namespace hone::frontend
