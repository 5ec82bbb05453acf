#include <fmt/format.h>
#include <hone/error.h>

#include "engine/cli/input/braces.h"
#include "engine/cli/input/launch_file.h"
#include "engine/cli/input/usage_error.h"
#include "support/testing.h"

namespace hone::cli {
namespace {

using Words = std::vector<std::string>;

std::string label(const Words& words) { return parse_named_values(words).label; }
ArgumentValue value(const std::string& text) { return parse_named_values({"x=" + text}).at("x"); }

TEST_CASE("braces give every combination") {
  CHECK(expand_braces({"x=f32[{1, 16},{2..6..4}]", "f={}"}) == std::vector<Words>{{"x=f32[1,2]", "f={}"},
                                                                                  {"x=f32[1,6]", "f={}"},
                                                                                  {"x=f32[16,2]", "f={}"},
                                                                                  {"x=f32[16,6]", "f={}"}});
  CHECK(expand_braces({"x={f32[1,2],i8[{3,4}]}"}) ==
        std::vector<Words>{{"x=f32[1,2]"}, {"x=i8[3]"}, {"x=i8[4]"}});
  for (const Words& plain : {Words{"s=\"{a,b}\""}, Words{"x=f32[1] data={a,b}.bin"}, Words{}})
    CHECK(expand_braces(plain) == std::vector<Words>{plain});
  CHECK_ERROR(UsageError, expand_braces({"n={1,2"}), "do not match");
  CHECK_ERROR(UsageError, expand_braces({"n={1,,2}"}), "empty");
  CHECK_ERROR(UsageError, expand_braces({"n={4..1}"}), "no range");
  CHECK_ERROR(UsageError, expand_braces({"n={0..9223372036854775807}"}), "over 100000");
  CHECK_ERROR(UsageError, expand_braces({"a={1..999}", "b={1..999}"}), "over 100000");
}

TEST_CASE("an integer or a dimension may be an expression that reads other values") {
  CHECK(label({"n=ceil_div(y.size, 4)", "y=i8[x.shape[-1]*2, M]", "x=f32[3,5]", "M=1<<2",
               "z=f16[2,x.shape]"}) == "n=10 y=i8[10,4] x=f32[3,5] M=4 z=f16[2,3,5]");
  CHECK(label({"p.size=7", "p.x=f32[p.size]", "s=(p.x.size,2)", "k=(s[0]+1)*2"}) ==
        "p.size=7 p.x=f32[7] s=(7,2) k=16");
  CHECK_ERROR(UsageError, label({"a=b", "b=a+1"}), "depend on themselves");
  CHECK_ERROR(UsageError, label({"n=q.size"}), "No value is named 'q'");
  CHECK_ERROR(UsageError, label({"x=f32[4]", "y=x"}), "in=x");
  CHECK_ERROR(UsageError, label({"x=f32[4]", "n=x.shape[1]"}), "1 dimensions");
  CHECK_ERROR(UsageError, label({"k=0", "n=4/k"}), "n=4/k", "zero");
  CHECK_ERROR(UsageError, label({"k=4", "a=0.5*k"}), "a=0.5*k");
  CHECK_ERROR(UsageError, label({"k=4", "x=f32[1-k]"}), "from 0 up");
  CHECK_ERROR(UsageError, label({"n=010"}), "octal");
  CHECK_ERROR(UsageError, label({"x=data.npy"}), "write @data.npy");
}

TEST_CASE("typed numbers, structs and layouts") {
  CHECK(value("i8(-128)") == ArgumentValue(TypedNumber{DType::i8, static_cast<std::uint64_t>(-128)}));
  CHECK(value("u64(18446744073709551615)") == ArgumentValue(TypedNumber{DType::u64, UINT64_MAX}));
  CHECK(value("f16(1)") == ArgumentValue(TypedNumber{DType::f16, 0x3c00}));
  CHECK(value("bytes(01fF) checked") == ArgumentValue(ObjectValue{DType::opaque, "\x01\xff", true}));
  const auto view = std::get<TensorValue>(value("bytes12[2,3] strides=(-8,2) offset=4 data=a b.bin"));
  CHECK(view.span().bytes == 13 * 12);
  CHECK(view.span().origin == 8 * 12);
  CHECK(view.data == "a b.bin");
  for (const char* text :
       {"i8(128)", "u8(-1)", "u32(4294967296)", "i32(1.5)", "bytes(1)", "bytes(zz)", "f32[?]",
        "f32[2] strides=(1,1)", "f32[2] offset=-4", "f32[2] pointr", "f32[3] strides=(4611686018427387904)"})
    CHECK_ERROR(UsageError, value(text), text);
}

constexpr std::string_view line =
    R"({"version": 1, "kernel": "k", "file": "k.cu", "arguments": ["n={1,2}", "x=@x.npy"]})";

TEST_CASE("a launch file reads the same however it was saved") {
  for (const char* ending : {"\n", "\r\n", "\r"}) {
    const std::string text =
        fmt::format("\xEF\xBB\xBF// A note{0}{0}  {1}  {0}{1} // The same again", ending, line);
    const std::vector<LaunchSpec> launches = parse_launch_file(text, "project/launches.jsonl");
    REQUIRE(launches.size() == 2);
    CHECK(launches[1].origin == "project/launches.jsonl:3");
    CHECK(launches[1].kernel->file == "project/k.cu");
    CHECK(launches[1].arguments.at("n") == ArgumentValue(std::int64_t{2}));
    CHECK(launches[1].arguments.at("x") == ArgumentValue(FileTensor{"project/x.npy"}));
  }
}

TEST_CASE("a damaged line is named, with the cause") {
  const std::pair<const char*, const char*> rows[] = {
      {R"({"version": 1, "kernel": "k", "fi)", "one whole JSON object"},
      {"<<<<<<< HEAD", "one whole JSON object"},
      {"[1]", "must be a JSON object"},
      {R"({"kernel": "k", "file": "k.cu"})", "needs \"version\": 1"},
      {R"({"version": 2, "kernel": "k", "news": 1})", "version 2"},
      {R"({"version": 1, "file": "k.cu"})", "\"kernel\" is missing"},
      {R"({"version": 1, "kernel": "k"})", "\"file\""},
      {R"({"version": 1, "kernel": "k", "file": "k.cu", "argumnets": []})",
       "no member \"argumnets\", only: version, arguments"},
      {R"({"version": 1, "kernel": "k", "file": "k.cu", "arguments": {"n": 1}})", "such as \"n=4096\""},
      {R"({"version": 1, "kernel": "k", "file": "k.cu", "arguments": ["x=f33[1]"]})", "'f33' is not a dtype"},
      {R"({"version": 1, "kernel": "k", "file": "k.cu", "grid": [1.5]})", "\"grid\" must be"},
      {R"({"version": 1, "kernel": "k", "source": {"name": "k.cu", "text": "lost.cu"}})",
       "cannot read lost.cu"}};
  for (const auto& row : rows)
    CHECK_ERROR(Error, parse_launch_file(fmt::format("{}\n{}\n", line, row.first), "l.jsonl"),
                "l.jsonl:2: ", row.second);
  CHECK_ERROR(Error, parse_launch_file(std::string("\xFF\xFE{\0", 4), "l.jsonl"), "l.jsonl", "UTF-16");
  CHECK_ERROR(Error, read_launch_file("/dev/zero"), "more than 67108864 bytes");
}

}  // namespace
}  // namespace hone::cli
