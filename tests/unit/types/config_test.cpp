#include <hone/config.h>
#include <hone/error.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <thread>
#include <unordered_set>

#include "support/testing.h"

namespace hone {
namespace {

namespace fs = std::filesystem;
using Integers = std::vector<std::int64_t>;
using Flags = std::vector<std::optional<bool>>;

/// Every typed field, and keys that only Helion knows.
constexpr const char* helion_style = R"({
  "block_sizes": [64, 128], "loop_orders": [[2, 0, 1], []], "l2_groupings": [8], "reduction_loops": [null, 512],
  "range_unroll_factors": [0, 2], "range_num_stages": [0, 3], "flatten_loops": [true], "static_ranges": [false],
  "range_warp_specializes": [null, true], "range_multi_buffers": [false, null], "range_flattens": [null],
  "load_eviction_policies": ["last", "", "first"], "num_warps": 8, "num_stages": 3,
  "indexing": ["tensor_descriptor", "block_ptr"], "pid_type": "persistent_interleaved",
  "atomic_indexing": [], "maxnreg": null, "threshold": 12.0, "notes": {"by": "autotuner"}
})";

TEST_CASE("unset fields have their defaults") {
  const Config config;
  CHECK_ERROR(ConfigError, config.block_sizes(), "'block_sizes'", "no default");
  CHECK(config.num_warps() == 4);
  CHECK(config.num_stages() == 1);
  CHECK(config.pid_type() == PidType::flat);
  CHECK(config.indexing(5) == Indexing::pointer);
  CHECK(config.loop_orders().empty());
  CHECK(config.reduction_loops().empty());
  CHECK(config.load_eviction_policies().empty());
  CHECK(config.to_json() == "{}");
  CHECK_ERROR(ConfigError, config["BLOCK"], "'BLOCK' is not set");
}

TEST_CASE("a file in Helion's form loads unchanged") {
  const Config config = Config::from_json(helion_style);
  CHECK(config.to_json() == Value::from_json(helion_style).to_json());
  CHECK(config.block_sizes() == Integers{64, 128});
  CHECK(config.loop_orders() == std::vector<Integers>{{2, 0, 1}, {}});
  CHECK(config.l2_groupings() == Integers{8});
  CHECK(config.reduction_loops() == std::vector<std::optional<std::int64_t>>{std::nullopt, 512});
  CHECK(config.range_unroll_factors() == Integers{0, 2});
  CHECK(config.range_num_stages() == Integers{0, 3});
  CHECK(config.flatten_loops() == std::vector{true});
  CHECK(config.static_ranges() == std::vector{false});
  CHECK(config.range_warp_specializes() == Flags{std::nullopt, true});
  CHECK(config.range_multi_buffers() == Flags{false, std::nullopt});
  CHECK(config.range_flattens() == Flags{std::nullopt});
  CHECK(config.load_eviction_policies() ==
        std::vector{EvictionPolicy::last, EvictionPolicy::none, EvictionPolicy::first});
  CHECK(config.num_warps() == 8);
  CHECK(config.num_stages() == 3);
  CHECK(config.pid_type() == PidType::persistent_interleaved);
  CHECK(config.indexing(0) == Indexing::tensor_descriptor);
  CHECK(config.indexing(1) == Indexing::block_ptr);
  CHECK(config.indexing(2) == Indexing::pointer);
}

TEST_CASE("one indexing serves every access, and an empty list means pointer") {
  CHECK(Config{{"indexing", "block_ptr"}}.indexing(7) == Indexing::block_ptr);
  CHECK(Config{{"indexing", Value::List{}}}.indexing() == Indexing::pointer);
}

TEST_CASE("null unsets a typed field, and is kept for any other name") {
  Config config = Config::from_json(helion_style);
  for (const auto& [name, value] : Config(config)) config.set(name, nullptr);
  CHECK(to_string(config) == "Config(atomic_indexing=null, maxnreg=null, notes=null, threshold=null)");
  CHECK(Config::from_json(R"({"num_warps": null})") == Config());
}

TEST_CASE("a typed field refuses other values, and stays as it was") {
  const std::array<std::string, 3> rows[] = {{"block_sizes", "64", "list of positive integers"},
                                             {"block_sizes", "[64, 0]", "positive"},
                                             {"block_sizes", "[[64, 64], [32]]", "integers"},
                                             {"num_warps", "4.0", "integer"},
                                             {"num_warps", "true", "integer"},
                                             {"num_warps", "18446744073709551615", "integer"},
                                             {"num_stages", "-1", "from 0"},
                                             {"loop_orders", "[1, 0]", "permutations"},
                                             {"loop_orders", "[[0, 0]]", "permutations"},
                                             {"loop_orders", "[[1, 2]]", "permutations"},
                                             {"l2_groupings", "[null]", "integers"},
                                             {"range_unroll_factors", "[\"1\"]", "integers"},
                                             {"range_num_stages", "{}", "integers"},
                                             {"reduction_loops", "[false]", "null"},
                                             {"flatten_loops", "[1]", "true and false"},
                                             {"static_ranges", "[null]", "true and false"},
                                             {"range_warp_specializes", "[0]", "null"},
                                             {"range_multi_buffers", "true", "list"},
                                             {"range_flattens", "[[]]", "null"},
                                             {"load_eviction_policies", "[\"middle\"]", "\"first\""},
                                             {"pid_type", "\"Flat\"", "\"persistent_blocked\""},
                                             {"indexing", "[\"pointer\", \"tma\"]", "\"tensor_descriptor\""}};
  Config config = Config::from_json(helion_style);
  for (const auto& row : rows) {
    CHECK_ERROR(ConfigError, config.set(row[0], Value::from_json(row[1])), row[0], row[1], row[2]);
  }
  CHECK(config == Config::from_json(helion_style));
  CHECK_ERROR(ConfigError, Config({{"A", 1}, {"A", 2}}), "'A' twice");
  CHECK_ERROR(ConfigError, Config::from_json("[1]"), "JSON object");
}

TEST_CASE("configs print, compare and hash whatever the order of their names") {
  const Config config{{"num_warps", 4}, {"block_sizes", Integers{64, 128}}};
  const Config same{{"block_sizes", Integers{64, 128}}, {"num_warps", 4}};
  const Config other = Config(config).set("num_warps", 8);
  std::ostringstream printed;
  printed << config;
  CHECK(printed.str() == "Config(block_sizes=[64, 128], num_warps=4)");
  CHECK(config == same);
  CHECK(config < other);
  CHECK(std::unordered_set<Config>{config, same, other}.size() == 2);
  CHECK(Config{{"A", 1}, {"B", 2}}.hash() != Config{{"A", 2}, {"B", 1}}.hash());
}

TEST_CASE("save creates folders, and leaves nothing else behind") {
  const testing::TemporaryFolder folder;
  for (const Config& config : {Config::from_json(helion_style), Config()}) {
    config.save(folder / "a/b/best.json");
    CHECK(Config::load(folder / "a/b/best.json") == config);
    CHECK(std::distance(fs::directory_iterator(folder / "a/b"), {}) == 1);
  }
}

TEST_CASE("save keeps a symbolic link and a file's mode") {
  const testing::TemporaryFolder folder;
  fs::create_symlink("real.json", folder / "link.json");
  Config().save(folder / "link.json");
  fs::permissions(folder / "real.json", fs::perms(0640));
  Config{{"A", 1}}.save(folder / "link.json");
  CHECK(testing::read_file(folder / "real.json") == "{\n  \"A\": 1\n}\n");
  CHECK(fs::status(folder / "real.json").permissions() == fs::perms(0640));
}

TEST_CASE("a reader never sees half of a save") {
  const testing::TemporaryFolder folder;
  const Config small{{"A", 1}};
  const Config large{{"A", std::string(100000, 'x')}};
  small.save(folder / "best.json");
  std::atomic<bool> done = false;
  const std::jthread writer([&] {
    for (int round = 0; round < 10; ++round) (round % 2 == 0 ? large : small).save(folder / "best.json");
    done = true;
  });
  do {
    const Config seen = Config::load(folder / "best.json");
    REQUIRE((seen == small || seen == large));
  } while (!done);
}

TEST_CASE("errors from load and save name the file") {
  const testing::TemporaryFolder folder;
  CHECK_ERROR(ConfigError, Config::load(folder / "none.json"), "none.json", "No such file");
  CHECK_ERROR(ConfigError, Config::load(folder.path()), folder.path().string(), "directory");
  CHECK_ERROR(ConfigError, Config::load(folder.write("cut.json", "{\"a\": ")), "cut.json", "line 1");
  CHECK_ERROR(ConfigError, Config::load(folder.write("bad.json", R"({"num_warps": "4"})")), "bad.json",
              "num_warps");
  CHECK_ERROR(ConfigError, Config().save(folder / "cut.json/best.json"), "cut.json/best.json", "directory");
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK_ERROR(ConfigError, Config().save(folder / "pipe"), "pipe", "not supported");
  CHECK_ERROR(ConfigError, Config({{"A", "\xFF"}}).save(folder / "cut.json"), "UTF-8");
  CHECK(testing::read_file(folder / "cut.json") == "{\"a\": ");
}

}  // namespace
}  // namespace hone
