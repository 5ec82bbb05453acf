// Gangs against threads that run one by one, unoptimized. HONE_TEST_SEEDS=FIRST:END tries other kernels.
#include <algorithm>
#include <cstdlib>
#include <random>
#include <sstream>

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

/// Both from the same text.
struct Twins {
  static CompileRequest request_for(const std::string& text, unsigned seed, bool is_general) {
    CompileRequest request = make_request(text);
    request.flags = {"-w"};
    if (is_general) request.flags.emplace_back("-G");
    request.source += backend::cpu::row_hint(std::array{32, 8, 32, 16, 32, 4, 32}[seed % 7]);
    if (seed % 2 != 0) drop_avx512(request);
    return request;
  }

  Twins(const std::string& text, unsigned seed)
      : fast(request_for(text, seed, false)), general(request_for(text, seed, true)) {}

  Kernel fast, general;
};

void compare(std::string (*write)(std::uint32_t), unsigned count,
             std::initializer_list<std::array<std::uint32_t, 3>> blocks) {
  unsigned first = 0, end = count;
  if (const char* seeds = std::getenv("HONE_TEST_SEEDS")) {
    std::istringstream range(seeds);
    char colon = 0;
    range >> first >> colon >> end;
    REQUIRE_MESSAGE((range && colon == ':' && first < end), "HONE_TEST_SEEDS must be FIRST:END");
  }
  unsigned with_gangs = 0;
  for (unsigned seed = first; seed < end; ++seed) {
    const std::string text = write(seed);
    INFO("seed ", seed, ":\n", text);
    const Twins twins(text, seed);
    with_gangs += twins.fast.has_gangs() ? 1 : 0;

    std::mt19937 random(seed);
    std::vector<unsigned> in(std::max(random_inputs, random_outputs * 3 * 128));
    for (unsigned& word : in) word = write == random_stream || random() % 4 == 0 ? random() : random() % 8;
    // Indices that are added to these wrap within a gang, as integers of 16 or 32 bits.
    for (const unsigned edge : {0U, 0x7FFFFFFFU - 43, 0U - 21, 0x7FFFU - 66}) {
      for (const std::array<std::uint32_t, 3> block : blocks) {
        Case launch{.geometry = {.grid = {3, 1, 1}, .block = block}, .edge = edge};
        const unsigned threads = 3 * launch.geometry.threads();
        launch.n = static_cast<int>(edge == 0 ? threads : 1 + random() % threads);
        INFO("block ", block[0], " by ", block[1], ", n ", launch.n, ", edge ", edge);
        const std::vector<unsigned> got = run(twins.fast, launch, in), right = run(twins.general, launch, in);
        const std::size_t word = std::ranges::mismatch(got, right).in1 - got.begin();
        REQUIRE_MESSAGE(word == got.size(), got[word], " for ", right[word]);
      }
    }
  }
  CHECK(with_gangs > (end - first) / 2);
}

TEST_CASE("random kernels give the same results in gangs as in single threads") {
  compare(random_kernel, 24, {{64, 1, 1}, {32, 2, 2}, {8, 5, 1}, {4, 8, 3}, {37, 1, 1}});
}

TEST_CASE("so do random loops over packed records") {
  compare(random_stream, 48, {{64, 1, 1}, {128, 1, 1}, {8, 1, 1}, {37, 1, 1}});
}

}  // namespace
}  // namespace hone::testing
