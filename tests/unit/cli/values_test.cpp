#include "engine/cli/input/values.h"

#include <cmath>
#include <cstring>
#include <set>

#include "engine/cli/input/usage_error.h"
#include "support/testing.h"

namespace hone::cli {
namespace {

ArgumentValue argument(const std::string& text) { return parse_argument({"x", text}); }
std::string option(const std::string& text) { return to_string(parse_option({"mode", text})); }

TEST_CASE("an assignment splits at its first =") {
  CHECK(parse_assignment("x=@a=b.npy", "NAME=VALUE").value == "@a=b.npy");
  for (const char* text : {"x", "=1", "x="})
    CHECK_ERROR(UsageError, parse_assignment(text, "NAME=VALUE"), text, "NAME=VALUE");
}

TEST_CASE("scalars") {
  const std::pair<const char*, ArgumentValue> rows[] = {{"0", std::int64_t{0}},
                                                        {"+0b1010u", std::int64_t{10}},
                                                        {"-0x1e", std::int64_t{-30}},
                                                        {"-9223372036854775808", INT64_MIN},
                                                        {"9223372036854775807", INT64_MAX},
                                                        {"9223372036854775808", std::uint64_t{1} << 63},
                                                        {"0xFFFFFFFFFFFFFFFF", UINT64_MAX},
                                                        {"2.", 2.0},
                                                        {"-.5", -0.5},
                                                        {"1e3", 1000.0},
                                                        {"0.1f", 0.1},
                                                        {"0x1p-2", 0.25},
                                                        {"5e-324", 5e-324},
                                                        {"-inf", -HUGE_VAL},
                                                        {"true", true},
                                                        {"false", false},
                                                        {"1e-1-2j", std::complex(0.1, -2.0)},
                                                        {"(2,(3,4))", Tuple{.items = {"2", "(3,4)"}}},
                                                        {"null", nullptr}};
  for (const auto& row : rows) CHECK_MESSAGE(argument(row.first) == row.second, std::string(row.first));
  CHECK(std::isnan(std::get<double>(argument("nan"))));
  CHECK_ERROR(UsageError, argument("18446744073709551616"), "x=18446744073709551616", "2^64");
  CHECK_ERROR(UsageError, argument("-9223372036854775809"), "-2^63");
  CHECK_ERROR(UsageError, argument("010"), "octal");
  CHECK_ERROR(UsageError, argument("1e999"), "too large");
  for (const char* text : {"1,5", "1 000", " 1", "--1", "0x", "12abc", "1e", "two", "[1,2]"}) {
    CHECK_ERROR(UsageError, argument(text), text, "a value is");
  }
}

TEST_CASE("tensors") {
  CHECK(argument("@a b/x[1]@2.npy") == ArgumentValue(FileTensor{"a b/x[1]@2.npy"}));
  CHECK(argument("bf16@x.npy") == ArgumentValue(FileTensor{"x.npy", DType::bf16}));
  setenv("HOME", "/home/ada", 1);
  CHECK(argument("@~/x.npy") == ArgumentValue(FileTensor{"/home/ada/x.npy"}));
  CHECK(argument("f32[1024, 64]") == ArgumentValue(TensorValue{DType::f32, {1024, 64}}));
  CHECK(argument("bool[]") == ArgumentValue(TensorValue{DType::boolean, {}}));
  CHECK(argument("u8[0,]") == ArgumentValue(TensorValue{DType::u8, {0}}));
  CHECK_ERROR(UsageError, argument("x.npy"), "write @x.npy");
  CHECK_ERROR(UsageError, argument("@"), "file's name");
  CHECK_ERROR(UsageError, argument("float32[4]"), "'float32' is not a dtype", " f32 ");
  CHECK_ERROR(UsageError, argument("f32[1,1,1,1,1,1,1,1,1]"), "at most 8");
  CHECK_ERROR(UsageError, argument("f32[4294967296,4294967296]"), "too large");
  for (const char* text : {"f32[4", "f32[-1]", "f32[2.5]", "f32[,]", "f32[2 2]", "f32[2][2]"}) {
    CHECK_ERROR(UsageError, argument(text), text, "f32[1024,64]");
  }
}

TEST_CASE("options") {
  CHECK(option("0x10") == "16");
  CHECK(option("0.5f") == "0.5");
  CHECK(option("-inf") == Value(-HUGE_VAL).to_json());
  CHECK(option("null") == "null");
  CHECK(option(R"("1, \"two\"]")") == R"("1, \"two\"]")");
  CHECK(option("Mode::fast") == "\"Mode::fast\"");
  CHECK(option("unsigned int") == "\"unsigned int\"");
  CHECK(option("[[1, 0], [], true , Pair<int, 2>]") == R"([[1, 0], [], true, "Pair<int, 2>"])");
  const std::string deep(100000, '[');
  for (const char* text : {"[1", "1]", "1,2", "[1,,2]", "\"open", "Pair<int", "2x", deep.c_str()}) {
    CHECK_ERROR(UsageError, option(text), "--set mode=");
  }
}

TEST_CASE("a random tensor depends on its name alone") {
  CHECK(random_bytes(DType::f32, 512, "x").starts_with(random_bytes(DType::f32, 256, "x")));
  CHECK(random_bytes(DType::f32, 256, "xy") != random_bytes(DType::f32, 256, "yx"));
}

TEST_CASE("random elements are varied, finite and small") {
  for (auto number = static_cast<int>(DType::boolean); number <= static_cast<int>(DType::f8e8m0fnu);
       ++number) {
    const auto dtype = static_cast<DType>(number);
    CAPTURE(std::string(to_string(dtype)));
    const Array array{dtype, {1000}, random_bytes(dtype, 1000 * size_of(dtype), "x")};
    std::set<double> values;
    for (std::size_t offset = 0; offset < array.bytes.size(); offset += size_of(dtype)) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &array.bytes[offset], size_of(dtype));
      const double value = is_floating(dtype) ? detail::decode_float(dtype, bits) : static_cast<double>(bits);
      REQUIRE(std::isfinite(value));
      values.insert(value);
    }
    std::pair<double, double> range{is_floating(dtype) ? -1 : 0, is_integer(dtype) ? 15 : 1};
    if (dtype == DType::f8e8m0fnu) range = {0.125, 8};
    CHECK(*values.begin() == doctest::Approx(range.first).epsilon(0.01));
    CHECK(*values.rbegin() == doctest::Approx(range.second).epsilon(0.01));
  }
}

}  // namespace
}  // namespace hone::cli
