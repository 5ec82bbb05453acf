// Every dtype in a kernel, against the host's own conversions.
#include <hone/dtype.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "kernels.h"

namespace hone::testing {
namespace {

using detail::decode_float;
using detail::encode_float;

struct Narrow {
  DType dtype;
  std::string type;
  std::string include;
};
const Narrow narrow_floats[] = {{DType::f16, "__half", "#include <cuda_fp16.h>\n"},
                                {DType::bf16, "__nv_bfloat16", "#include <cuda_bf16.h>\n"},
                                {DType::f8e4m3fn, "__nv_fp8_e4m3", "#include <cuda_fp8.h>\n"},
                                {DType::f8e5m2, "__nv_fp8_e5m2", "#include <cuda_fp8.h>\n"},
                                {DType::f8e8m0fnu, "__nv_fp8_e8m0", "#include <cuda_fp8.h>\n"},
                                {DType::f8e4m3fnuz, "hone::f8e4m3fnuz"},
                                {DType::f8e5m2fnuz, "hone::f8e5m2fnuz"},
                                {DType::f8e8m0fnu, "hone::f8e8m0fnu"}};

bool same(double left, double right) {
  return std::bit_cast<std::uint64_t>(left) == std::bit_cast<std::uint64_t>(right) ||
         (std::isnan(left) && std::isnan(right));
}

/// Every value of the dtype and every point half way between two, each with its nearest neighbours.
std::vector<double> telling_values(DType dtype) {
  std::vector<double> values{0.0, -0.0, 1e300, -1e300, 1e-300, -1e-300, 1e38, 1e-44, HUGE_VAL, -HUGE_VAL};
  for (std::uint64_t code = 0; code >> 8 * size_of(dtype) == 0; ++code) {
    const double value = decode_float(dtype, code), half_step = (value - decode_float(dtype, code ^ 1)) / 2;
    for (const double point : {value, value + half_step}) {
      const auto single = static_cast<float>(point);
      values.insert(values.end(), {point, std::nextafter(point, -1e308), std::nextafter(point, 1e308),
                                   std::nextafter(single, -INFINITY), std::nextafter(single, INFINITY)});
    }
    values.push_back(value - half_step);
  }
  return values;
}

void check_conversions(const Narrow& narrow, const std::string& target) {
  CompileRequest request = make_request(narrow.include + R"(
    template <class T> __global__ void kernel(double* out, const double* x, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      T from_bits;
      memcpy(&from_bits, &i, sizeof(T));
      out[i] = float(from_bits);
      out[i + n] = float(T(x[i]));
      out[i + 2LL * n] = float(T(float(x[i])));
      out[i + 3LL * n] = float(T(i * 53 - 40000));
    })",
                                        "kernel<" + narrow.type + ">");
  request.target = target;
  const std::vector<double> x = telling_values(narrow.dtype);
  const std::size_t n = x.size(), codes = std::size_t{1} << 8 * size_of(narrow.dtype);
  std::vector<double> out(4 * n);
  const Kernel kernel(request);
  kernel(linear(n / 256 + 1, 256), out.data(), x.data(), static_cast<int>(n));
  const auto rounded = [&](double value) {
    return decode_float(narrow.dtype, encode_float(narrow.dtype, value));
  };
  std::array<int, 4> wrong{};
  for (std::size_t i = 0; i < n; ++i) {
    wrong[0] += !same(out[i], decode_float(narrow.dtype, i % codes));
    wrong[1] += !same(out[i + n], rounded(x[i]));
    wrong[2] += !same(out[i + 2 * n], rounded(static_cast<float>(x[i])));
    wrong[3] += !same(out[i + 3 * n], rounded(static_cast<double>(i) * 53 - 40000));
  }
  INFO(narrow.type);
  for (const int count : wrong) CHECK(count == 0);
}

TEST_CASE("narrow floats convert as the host's do, at every value and every tie") {
  for (const Narrow& narrow : narrow_floats)
    check_conversions(narrow, backend::cpu::open_device().info().target);
}

/// A warp narrows `items` adjacent floats for each thread.
void check_stored_nans(std::size_t items, const std::string& target) {
  CompileRequest request = make_request(R"(#include <cuda_fp16.h>
    template <int N> __global__ void kernel(half* __restrict__ y, const float* __restrict__ x) {
      for (int k = 0; k < N; ++k) y[threadIdx.x * N + k] = x[threadIdx.x * N + k];
    })",
                                        "kernel<" + std::to_string(items) + ">");
  request.target = target;
  const Kernel kernel(request);
  CHECK(kernel.has_gangs());
  const std::size_t count = 32 * items;
  for (std::size_t place = 0; place < count; ++place) {
    std::vector<std::uint32_t> x(count, 0x3F800000);
    std::vector<std::uint16_t> y(count), expected(count, 0x3C00);
    x[place] = 0xFFC00000;
    expected[place] = 0x7FFF;
    kernel(linear(1, 32), y.data(), x.data());
    CHECK((y == expected));
  }
}

TEST_CASE("a NaN in any lane is stored as the GPU's one half NaN, and harms no other lane") {
  for (const std::size_t items : {1, 8}) {
    check_stored_nans(items, backend::cpu::open_device().info().target);
#ifdef __x86_64__
    check_stored_nans(items, "x86-64");
    if (__builtin_cpu_supports("avx2")) check_stored_nans(items, "x86-64,+avx2,+f16c");
#endif
  }
}

#ifdef __x86_64__
TEST_CASE("the request's target is obeyed, and half floats need no F16C") {
  check_conversions(narrow_floats[0], "x86-64");
  CompileRequest request = make_request(axpy_source, "axpy<128, 1, float, int>");
  request.target = "x86-64";
  const std::string baseline = build(request).code;
  request.target = "x86-64,+avx2";
  CHECK((build(request).code != baseline));
}
#endif

/// y = 2 * x + y on whole numbers that `dtype` holds.
void check_axpy(DType dtype, const std::string& type, const std::string& include = "") {
  INFO(type);
  const backend::Artifact artifact =
      build(make_request(include + axpy_source, "axpy<64, 2, " + type + ", int>"));
  const auto size = static_cast<std::uint32_t>(size_of(dtype));
  CHECK(artifact.parameters.at(0) == backend::ParameterType{dtype, true, false, size, size});
  const auto filled = [&](std::uint64_t first) {
    std::vector<char> bytes(std::size_t{200} * size);
    for (std::size_t i = 0; i < 200; ++i) {
      const std::uint64_t value = first << i % 3;
      const std::uint64_t bits = is_floating(dtype)        ? encode_float(dtype, static_cast<double>(value))
                                 : dtype == DType::boolean ? 1
                                                           : value;
      std::memcpy(&bytes[i * size], &bits, size);
    }
    return bytes;
  };
  std::vector<char> x = filled(1), y = filled(2);
  char *to = y.data(), *from = x.data();
  float a = 2;
  int n = 200;
  void* parameters[] = {&to, &from, &a, &n};
  backend::cpu::open_device().load(artifact)->launch(linear(2, 64), parameters, nullptr);
  CHECK(y == filled(4));
}

TEST_CASE("every dtype instantiates") {
  for (const Narrow& narrow : narrow_floats) check_axpy(narrow.dtype, narrow.type, narrow.include);
  check_axpy(DType::boolean, "bool");
  check_axpy(DType::f32, "float");
  check_axpy(DType::f64, "double");
  for (const std::string bits : {"8", "16", "32", "64"}) {
    check_axpy(*parse_dtype("i" + bits), "int" + bits + "_t");
    check_axpy(*parse_dtype("u" + bits), "uint" + bits + "_t");
  }
}

}  // namespace
}  // namespace hone::testing
