// The reader of the search benchmark's measured spaces.
#include "bench/search/table.h"

#include "support/testing.h"

namespace hone::bench {
namespace {

Table read(const std::string& text) {
  return Table::read(testing::TemporaryFolder().write("k_gpu.csv", text));
}

TEST_CASE("a table takes a BOM, CRLF, quotes and text, and sorts each dimension") {
  const Table table = read(
      "\xEF\xBB\xBF"
      "block,\"a, b\",status,time_ms\r\n"
      "16,\"say \"\"x\"\"\",ok,2.5\r\n\r\n"
      "4, 0.5 ,failed,\r\n"
      "16,0.5,\"ok\",3");
  CHECK(table.name == "k_gpu");
  CHECK(table.dimensions[0].name == "block");
  CHECK(table.dimensions[1].name == "a, b");
  CHECK(table.dimensions[0].values == std::vector<Value>{4, 16});
  CHECK(table.dimensions[1].values == std::vector<Value>{0.5, "say \"x\""});
  CHECK(table.best_time == 2500);
  CHECK_FALSE(table.times.at({0, 0}));
  CHECK_FALSE(table.rules_out({0, 0}));
  CHECK(table.rules_out({0, 1}) == 2);
}

TEST_CASE("a fault in a table names its file and line") {
  const std::string start = "a,status,time_ms\n1,ok,1\n";
  CHECK_ERROR(std::runtime_error, read(""), "k_gpu.csv:1:", "empty");
  CHECK_ERROR(std::runtime_error, read("a,time_ms\n"), "k_gpu.csv:1:", "'status'");
  CHECK_ERROR(std::runtime_error, read("a,status,time_ms\n1,failed,\n"), "k_gpu.csv:1:", "'ok'");
  CHECK_ERROR(std::runtime_error, read(start + "2,ok\n"), "k_gpu.csv:3:", "2 fields");
  CHECK_ERROR(std::runtime_error, read(start + "2,ok,nan\n"), "k_gpu.csv:3:", "'nan'");
  CHECK_ERROR(std::runtime_error, read(start + "1,ok,2\n"), "k_gpu.csv:3:", "same config");
  CHECK_ERROR(std::runtime_error, read(start + "\"2,ok,2\n"), "k_gpu.csv:3:", "quote");
}

}  // namespace
}  // namespace hone::bench
