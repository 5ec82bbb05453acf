#include <hone/dtype.h>
#include <hone/error.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <vector>

#include "support/testing.h"

namespace hone {
namespace {

using detail::decode_float;
using detail::encode_float;

constexpr double infinity = HUGE_VAL;

/// What each format's definition says of it.
struct Facts {
  DType dtype;
  int fraction_bits;
  double smallest;
  double largest;
  std::uint64_t one;
};

constexpr Facts signed_formats[] = {
    {DType::f16, 10, 0x1p-24, 65504, 0x3C00},   {DType::bf16, 7, 0x1p-133, 0x1.FEp127, 0x3F80},
    {DType::f8e4m3fn, 3, 0x1p-9, 448, 0x38},    {DType::f8e5m2, 2, 0x1p-16, 57344, 0x3C},
    {DType::f8e4m3fnuz, 3, 0x1p-10, 240, 0x40}, {DType::f8e5m2fnuz, 2, 0x1p-17, 57344, 0x40}};

/// Every finite value from 0 up, found by counting: the step doubles after each binade.
std::vector<double> count_up(const Facts& facts) {
  std::vector<double> values{0};
  double step = facts.smallest;
  while (values.back() < facts.largest) {
    if (values.back() == std::ldexp(step, facts.fraction_bits + 1)) step *= 2;
    values.push_back(values.back() + step);
  }
  return values;
}

TEST_CASE("dtype names round-trip") {
  std::string all;
  for (auto number = static_cast<int>(DType::boolean); number <= static_cast<int>(DType::f8e8m0fnu);
       ++number) {
    const auto dtype = static_cast<DType>(number);
    CHECK(parse_dtype(to_string(dtype)) == dtype);
    all += std::string(to_string(dtype)) + " ";
  }
  CHECK(
      all ==
      "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 f8e4m3fn f8e5m2 f8e4m3fnuz f8e5m2fnuz f8e8m0fnu ");
  for (const char* name : {"opaque", "", "F32", "float"}) CHECK(!parse_dtype(name));
}

TEST_CASE("every finite code decodes exactly, and all between two codes rounds to nearest even") {
  for (const Facts& facts : signed_formats) {
    CAPTURE(std::string(to_string(facts.dtype)));
    const std::vector<double> values = count_up(facts);
    const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(facts.dtype) - 1);
    CHECK(values[facts.one] == 1);
    std::vector<std::uint64_t> wrong;
    for (std::uint64_t code = 1; code < values.size(); ++code) {
      // A double one step from the middle would be a tie, were it first rounded to a float.
      const double middle = (values[code - 1] + values[code]) / 2;
      const bool right = decode_float(facts.dtype, code) == values[code] &&
                         decode_float(facts.dtype, sign | code) == -values[code] &&
                         encode_float(facts.dtype, values[code]) == code &&
                         encode_float(facts.dtype, -values[code]) == (sign | code) &&
                         encode_float(facts.dtype, middle) == code - code % 2 &&
                         encode_float(facts.dtype, std::nextafter(middle, 0.0)) == code - 1 &&
                         encode_float(facts.dtype, std::nextafter(middle, infinity)) == code;
      if (!right) wrong.push_back(code);
    }
    CHECK_MESSAGE(wrong.empty(), "first wrong code: ", wrong.empty() ? 0 : wrong.front());
  }
}

TEST_CASE("16-bit floats overflow to infinity, and fp8 saturates") {
  CHECK(f16(65519.99).bits == 0x7BFF);
  CHECK(f16(65520).bits == 0x7C00);
  CHECK(bf16(0x1.FFp127).bits == 0x7F80);
  for (const double huge : {1e300, infinity}) {
    CHECK(f16(-huge).bits == 0xFC00);
    CHECK(bf16(huge).bits == 0x7F80);
    CHECK(f8e4m3fn(huge).bits == 0x7E);
    CHECK(f8e5m2(-huge).bits == 0xFB);
    CHECK(f8e4m3fnuz(-huge).bits == 0xFF);
    CHECK(f8e5m2fnuz(huge).bits == 0x7F);
    CHECK(f8e8m0fnu(huge).bits == 0xFE);
  }
  CHECK(decode_float(DType::f16, 0xFC00) == -infinity);
  CHECK(decode_float(DType::f8e5m2, 0x7C) == infinity);
}

TEST_CASE("zeros and NaNs") {
  for (const double zero : {-0.0, -1e-320}) {
    CHECK(f16(zero).bits == 0x8000);
    CHECK(f8e4m3fn(zero).bits == 0x80);
    CHECK(f8e4m3fnuz(zero).bits == 0);
    CHECK(f8e5m2fnuz(zero).bits == 0);
  }
  CHECK(std::signbit(decode_float(DType::f8e5m2, 0x80)));

  const auto nan_codes = [](DType dtype) {
    std::vector<int> codes;
    for (int code = 0; code < 256; ++code) {
      if (std::isnan(decode_float(dtype, code))) codes.push_back(code);
    }
    return codes;
  };
  CHECK(nan_codes(DType::f8e4m3fn) == std::vector{0x7F, 0xFF});
  CHECK(nan_codes(DType::f8e5m2) == std::vector{0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF});
  CHECK(nan_codes(DType::f8e4m3fnuz) == std::vector{0x80});
  CHECK(nan_codes(DType::f8e5m2fnuz) == std::vector{0x80});
  CHECK(nan_codes(DType::f8e8m0fnu) == std::vector{0xFF});
  for (const Facts& facts : signed_formats) {
    CHECK(std::isnan(decode_float(facts.dtype, encode_float(facts.dtype, NAN))));
  }
  CHECK(f8e8m0fnu(NAN).bits == 0xFF);
}

TEST_CASE("e8m0 drops the sign and rounds up to a power of two") {
  for (int code = 0; code < 255; ++code) {
    const double value = std::ldexp(1.0, code - 127);
    CHECK(decode_float(DType::f8e8m0fnu, code) == value);
    CHECK(f8e8m0fnu(-value).bits == code);
    CHECK(f8e8m0fnu(std::nextafter(value, infinity)).bits == std::min(code + 1, 254));
  }
  CHECK(f8e8m0fnu(0).bits == 0);
}

TEST_CASE("narrow floats ignore the thread's rounding mode") {
  std::fesetround(FE_UPWARD);
  const f16 value(1 + 0x1p-20);
  std::fesetround(FE_TONEAREST);
  CHECK(value.bits == 0x3C00);
}

TEST_CASE("f32 and f64 are encoded too, and integers are not") {
  CHECK(encode_float(DType::f32, 0.1) == 0x3DCCCCCD);
  CHECK(encode_float(DType::f64, -2) == 0xC000000000000000);
  CHECK(decode_float(DType::f32, 0x3FC00000) == 1.5);
  CHECK(decode_float(DType::f64, std::bit_cast<std::uint64_t>(0.1)) == 0.1);
  CHECK_ERROR(ArgumentError, encode_float(DType::i32, 1), "i32", "floating-point");
}

}  // namespace
}  // namespace hone
