// Gangs against threads that run one by one, unoptimized. HONE_TEST_SEEDS=FIRST:END tries other kernels.
#include <cstdio>
#include <cstdlib>
#include <random>

#include "kernels.h"
#include "random_kernels.h"

namespace hone::testing {
namespace {

struct Case {
  Geometry geometry;
  int n;
  unsigned edge;
};

std::vector<unsigned> run(const Kernel& kernel, const Case& launch, const std::vector<unsigned>& in) {
  const std::size_t outputs =
      std::size_t{launch.geometry.grid[0]} * launch.geometry.threads() * random_outputs;
  std::vector<unsigned> results(outputs + random_sums);
  kernel(launch.geometry, results.data(), in.data(), results.data() + outputs, launch.n, launch.edge);
  return results;
}

TEST_CASE("random kernels give the same results in gangs as in single threads") {
  unsigned first = 0, end = 24;
  if (const char* seeds = std::getenv("HONE_TEST_SEEDS"))
    REQUIRE(std::sscanf(seeds, "%u:%u", &first, &end) == 2);
  unsigned with_gangs = 0;
  for (unsigned seed = first; seed < end; ++seed) {
    const std::string text = random_kernel(seed);
    INFO("seed ", seed, ":\n", text);
    CompileRequest request = make_request(text);
    request.flags = {"-w"};
    request.source += backend::cpu::row_hint(std::array{32, 8, 32, 16, 32, 4, 32}[seed % 7]);
    const Kernel fast(request);
    with_gangs += fast.has_gangs() ? 1 : 0;
    request.flags.emplace_back("-G");
    const Kernel general(request);

    std::mt19937 random(seed);
    std::vector<unsigned> in(random_inputs);
    for (unsigned& word : in) word = random() % 4 == 0 ? random() : random() % 8;
    // Indices that are added to these wrap within a gang, as integers of 16 or 32 bits.
    for (const unsigned edge : {0U, 0x7FFFFFFFU - 43, 0U - 21, 0x7FFFU - 66}) {
      for (const std::array<std::uint32_t, 3> block :
           {std::array{64U, 1U, 1U}, {32U, 2U, 2U}, {8U, 5U, 1U}, {4U, 8U, 3U}, {37U, 1U, 1U}}) {
        Case launch{.geometry = {.grid = {3, 1, 1}, .block = block}, .edge = edge};
        const unsigned threads = 3 * launch.geometry.threads();
        launch.n = static_cast<int>(edge == 0 ? threads : 1 + random() % threads);
        INFO("block ", block[0], " by ", block[1], ", n ", launch.n, ", edge ", edge);
        REQUIRE((run(fast, launch, in) == run(general, launch, in)));
      }
    }
  }
  CHECK(with_gangs > (end - first) / 2);
}

}  // namespace
}  // namespace hone::testing
