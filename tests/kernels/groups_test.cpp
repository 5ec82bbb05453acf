// Cooperative groups, member by member. On a GPU this checks the answers against CUDA's own header.
#include <set>

#include "kernels/suite.h"

namespace hone::testing {
namespace {

constexpr int threads = 256;
const std::vector<int> values = random_values<int>(threads, 0, 1000);

/// A group as one of its members sees it. Each method gives the answers of its namesake in members.cu.
struct Member {
  /// The threads that have the same label as `thread`.
  template <class Label>
  Member(int thread, const Label& label) : x(values[thread]) {
    for (int other = 0; other < threads; ++other) {
      if (other == thread) rank = size;
      if (label(other) != label(thread)) continue;
      all.push_back(values[other]);
      ++size;
    }
  }

  template <class Operation = std::plus<>>
  int fold(int count, Operation operation = {}, int start = 0) const {
    return std::accumulate(all.begin(), all.begin() + count, start, operation);
  }
  template <class Predicate>
  int ballot(const Predicate& predicate) const {
    unsigned bits = 0;
    for (int i = 0; i < size; ++i) bits |= predicate(all[i]) ? 1U << i : 0;
    return static_cast<int>(bits);
  }

  void ask_any(std::vector<int>& out) const {
    const bool any = std::ranges::any_of(all, [](int y) { return y % 16 == 0; });
    out.insert(out.end(), {rank, size, all.back(), any, !any, fold(size), std::ranges::min(all),
                           fold(rank + 1), fold(rank), fold(rank + 1, std::ranges::max)});
  }
  void ask_lanes(std::vector<int>& out) const {
    ask_any(out);
    out.insert(out.end(), {rank, size});
    const int everyone = ballot([](int) { return true; });
    const bool alike = std::ranges::count(all, x) == size;
    out.insert(out.end(),
               {rank >= 1 ? all[rank - 1] : x, rank + 3 < size ? all[rank + 3] : x,
                ballot([](int y) { return y % 2 == 1; }), ballot([&](int y) { return y % 3 == x % 3; }),
                everyone, 1, alike ? everyone : 0, alike, 3 * all[0], fold(size, std::bit_xor()), 7 * size});
  }

  int x;
  int rank = 0;
  int size = 0;
  std::vector<int> all;
};

void check_answers(Run& run, const std::string& kernel, std::vector<int> (*answers_of)(int)) {
  const std::size_t rows = answers_of(0).size();
  std::vector<int> expected(rows * threads);
  for (int thread = 0; thread < threads; ++thread) {
    const std::vector<int> answers = answers_of(thread);
    for (std::size_t row = 0; row < rows; ++row) expected[row * threads + thread] = answers[row];
  }
  const Kernel loaded = run.load("groups/members", kernel).grid(1);
  for (const Kernel& shaped : {loaded.block(threads), loaded.block(4, 8, 8)}) {
    auto answers = run.copy(std::vector(expected.size(), -1));
    shaped(answers, run.copy(values));
    run.expect(answers, expected);
  }
}

KERNEL_TEST("tiles of lanes and of warps") {
  check_answers(run, "tiles", [](int thread) {
    std::vector<int> out;
    for (const auto& [size, parent] :
         {std::pair{32, 256}, {8, 256}, {4, 32}, {1, 256}, {128, 256}, {64, 128}}) {
      const Member member(thread, [tile = size](int other) { return other / tile; });
      out.insert(out.end(), {thread % parent / size, parent / size});
      if (size > 32) {
        member.ask_any(out);
      } else {
        member.ask_lanes(out);
        out.push_back(member.all[member.rank ^ (size - 1)]);
      }
    }
    return out;
  });
}

KERNEL_TEST("partitions made at run time") {
  check_answers(run, "partitions", [](int thread) {
    const auto parity = [](int other) { return other / 32 * 2 + values[other] % 2; };
    const Member by_parity(thread, parity);
    std::vector<int> out{values[thread] % 2, 2};
    by_parity.ask_lanes(out);

    std::set<int> labels;
    const Member warp(thread, [](int other) { return other / 32; });
    for (const int value : warp.all) labels.insert(value % 5);
    out.push_back(static_cast<int>(labels.size()));
    Member(thread, [](int other) { return other / 32 * 5 + values[other] % 5; }).ask_lanes(out);

    static const std::vector<int> fours = [&] {
      std::vector<int> result(threads);
      for (int other = 0; other < threads; ++other)
        result[other] = parity(other) * 8 + Member(other, parity).rank / 4;
      return result;
    }();
    out.insert(out.end(), {by_parity.rank / 4, ceil_div(by_parity.size, 4)});
    Member(thread, [](int other) { return fours[other]; }).ask_lanes(out);

    out.insert(out.end(), {thread % 8, 8, thread % 2, 2, 0, 1});
    out.insert(out.end(),
               {warp.fold(32, [](int bits, int y) { return bits | 1 << y % 31; }), values[1] / 256});
    return out;
  });
}

struct Point {
  static Point at(int rank, Point extent) {
    return {rank % extent.x, rank / extent.x % extent.y, rank / extent.x / extent.y};
  }
  int rank_in(Point extent) const { return (z * extent.y + y) * extent.x + x; }
  int digits() const { return x + 100 * y + 10000 * z; }

  int x, y, z;
};

KERNEL_TEST("positions in a block, a cluster and a grid") {
  if (!run.has_clusters()) return;
  const Point block{5, 4, 2}, cluster{2, 3, 1}, clusters{2, 2, 2}, grid{4, 6, 2};
  std::vector<int> expected;
  for (int b = 0; b < 48; ++b) {
    const Point index = Point::at(b, grid);
    const Point inner{index.x % 2, index.y % 3, 0}, outer{index.x / 2, index.y / 3, index.z};
    const int rank = inner.rank_in(cluster), next = (rank + 1) % 6;
    const int neighbour = index.digits() - inner.digits() + Point::at(next, cluster).digits();
    for (int t = 0; t < 40; ++t) {
      expected.insert(expected.end(), {t, 40, Point::at(t, block).digits(), block.digits()});
      expected.insert(expected.end(), {rank * 40 + t, 240, rank, 6, inner.digits(), cluster.digits(), 21210});
      expected.insert(expected.end(),
                      {1920, b, 48, outer.rank_in(clusters), 8, index.digits(), grid.digits()});
      expected.insert(expected.end(), {outer.digits(), clusters.digits(), neighbour, next});
    }
  }
  auto answers = run.copy(std::vector(expected.size(), -1));
  run.load("groups/positions", "", {"cluster 2, 3"}).grid(4, 6, 2).block(5, 4, 2)(answers);
  run.expect(answers, expected);
}

}  // namespace
}  // namespace hone::testing
