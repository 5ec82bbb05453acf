// Each typed field of Config changes the code or the launch, and not the result. Where docs/tiles.md says
// that it does nothing on a device, it must change neither.
#include "tile/tiles.h"

namespace hone::testing {
namespace {

void check_all_differ(const std::vector<Trace>& traces) {
  for (std::size_t i = 0; i < traces.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j)
      CHECK_MESSAGE(bool(traces[i] != traces[j]), j, " and ", i, " are alike");
  }
}

TEST_CASE_FIXTURE(Tiles, "block_sizes") {
  const Trace small = add("{}"), large = add(R"({"block_sizes": [13, 50]})");
  CHECK(small.launch[0] == 5 * 4);
  CHECK(large.launch[0] == 3 * 3);
  CHECK(bool(small.code != large.code));
}

TEST_CASE_FIXTURE(Tiles, "num_warps") {
  CHECK(add(R"({"num_warps": 2})").launch[3] == 64);
  check_all_differ({fold(R"({"num_warps": 1})"), fold(R"({"num_warps": 8})")});
}

TEST_CASE_FIXTURE(Tiles, "loop_orders") {
  check_all_differ({add("{}"), add(R"({"loop_orders": [[1, 0]]})")});
}

TEST_CASE_FIXTURE(Tiles, "flatten_loops") {
  const Trace flat = add(R"({"flatten_loops": [true]})");
  CHECK(flat.launch[0] == (37 * 101 + 255) / 256);
  check_all_differ({add("{}"), flat, add(R"({"flatten_loops": [true], "loop_orders": [[1, 0]]})")});
}

TEST_CASE_FIXTURE(Tiles, "l2_groupings") { check_all_differ({add("{}"), add(R"({"l2_groupings": [3]})")}); }

TEST_CASE_FIXTURE(Tiles, "pid_type") {
  std::vector<Trace> traces;
  for (const std::string type : {"flat", "xyz", "persistent_blocked", "persistent_interleaved"})
    traces.push_back(add(R"({"block_sizes": [1, 4], "pid_type": ")" + type + "\"}", 301, 101));
  check_all_differ(traces);
  CHECK(traces[0].launch[0] == 301 * 26);
  CHECK((traces[1].launch[0] == 301 && traces[1].launch[1] == 26));
  CHECK(traces[2].launch[0] < 301 * 26);
  CHECK(traces[3].launch[0] < 301 * 26);
}

TEST_CASE_FIXTURE(Tiles, "range_unroll_factors") {
  check_all_differ(
      {hash("{}"), hash(R"({"range_unroll_factors": [4]})"), hash(R"({"range_unroll_factors": [0, 4]})")});
}

TEST_CASE_FIXTURE(Tiles, "static_ranges") {
  check_all_differ({hash("{}"), hash(R"({"static_ranges": [false, true]})")});
}

TEST_CASE_FIXTURE(Tiles, "range_flattens") {
  check_all_differ({hash("{}"), hash(R"({"range_flattens": [true]})")});
  const std::string persistent = R"({"num_stages": 3, "pid_type": "persistent_blocked", "range_flattens": )";
  const Trace across = fold(persistent + "[true]}", 40000, 68),
              apart = fold(persistent + "[false]}", 40000, 68);
  CHECK((across != apart) == (capability() >= 80));
}

TEST_CASE_FIXTURE(Tiles, "reduction_loops") {
  check_all_differ({add_row_sums("{}"), add_row_sums(R"({"reduction_loops": [512]})")});
}

TEST_CASE_FIXTURE(Tiles, "num_stages") {
  const Trace one = fold("{}"), three = fold(R"({"num_stages": 3})");
  CHECK(three.launch[4] - one.launch[4] == 2 * 4096);
  CHECK(bool(one.code != three.code));
}

TEST_CASE_FIXTURE(Tiles, "range_num_stages") {
  const Trace own = fold(R"({"num_stages": 2, "range_num_stages": [4]})");
  check_all_differ({fold(R"({"num_stages": 2})"), own});
  CHECK(bool(own == fold(R"({"num_stages": 4})")));
}

TEST_CASE_FIXTURE(Tiles, "range_multi_buffers") {
  const Trace single = fold(R"({"num_stages": 3, "range_multi_buffers": [false]})");
  CHECK(bool(single == fold("{}")));
  check_all_differ({single, fold(R"({"num_stages": 3})"), fold(R"({"range_multi_buffers": [true]})")});
}

TEST_CASE_FIXTURE(Tiles, "range_warp_specializes") {
  const Trace together = fold(R"({"num_stages": 2})");
  const Trace apart = fold(R"({"num_stages": 2, "range_warp_specializes": [true]})");
  CHECK(apart.launch[3] == (capability() >= 90 ? 256 : 128));
  CHECK((together.code != apart.code) == (capability() >= 90));
}

TEST_CASE_FIXTURE(Tiles, "load_eviction_policies") {
  const Trace none = add("{}"), first = add(R"({"load_eviction_policies": ["first"]})");
  const Trace last = add(R"({"load_eviction_policies": ["last"]})");
  CHECK((none != first && none != last && first != last) == (capability() >= 80));
  CHECK((none == first && none == last) == (capability() < 80));
  for (const std::string mode : {"pointer", "block_ptr", "tensor_descriptor"}) {
    const std::string config = R"({"indexing": ")" + mode + "\"";
    const Trace hinted = fold(config + R"(, "load_eviction_policies": ["first", "last"]})");
    CHECK((hinted != fold(config + "}")) == (capability() >= 80));
  }
}

TEST_CASE_FIXTURE(Tiles, "indexing") {
  const Trace pieces = fold(R"({"indexing": "block_ptr"})");
  check_all_differ({fold("{}"), pieces, fold(R"({"indexing": ["pointer", "block_ptr", "block_ptr"]})"),
                    fold(R"({"indexing": ["block_ptr", "block_ptr", "pointer"]})")});
  CHECK((fold(R"({"indexing": "tensor_descriptor"})") != pieces) == (capability() >= 90));
  check_all_differ({add_row_sums("{}"), add_row_sums(R"({"indexing": "block_ptr"})"),
                    add_row_sums(R"({"indexing": ["pointer", "block_ptr"]})")});
}

}  // namespace
}  // namespace hone::testing
