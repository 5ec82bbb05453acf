// The math functions that hone computes itself, against the host's in a wider type.
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "kernels.h"

namespace hone::testing {
namespace {

using Wide = long double;

constexpr std::size_t threads = 64;

struct Bound {
  /// Of `x` and `y`.
  std::string expression;
  Wide (*exact)(Wide x, Wide y);
  /// From the correctly rounded result, as CUDA's documentation counts.
  double ulps;
  /// For the fast forms, whose bounds hold on part of the line and may be absolute.
  double least = -HUGE_VAL, most = HUGE_VAL, absolute = 0;
};

#define EXACT(...) [](Wide x, [[maybe_unused]] Wide y) -> Wide { return __VA_ARGS__; }

Wide sine_of_half_turns(Wide x) {
  const Wide whole = std::rint(x), sine = std::sin((x - whole) * std::numbers::pi_v<Wide>);
  if (x == whole) return x * 0;
  return std::fmod(whole, 2) == 0 ? sine : -sine;
}

template <class Float>
struct Inputs {
  using Limits = std::numeric_limits<Float>;
  using Bits = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;
  std::vector<Float> x, y;

  /// Every pair of special values, then seeded ones: of any bits, of everyday sizes, near one, and near
  /// multiples of pi / 2.
  Inputs() {
    std::vector<Float> special{Limits::quiet_NaN()};
    for (const Float size : std::initializer_list<Float>{0,
                                                         Limits::denorm_min(),
                                                         Limits::min(),
                                                         0.5,
                                                         0.625,
                                                         1,
                                                         2,
                                                         3,
                                                         4,
                                                         10,
                                                         127,
                                                         128,
                                                         149,
                                                         150,
                                                         0x1p24 - 1,
                                                         0x1p24,
                                                         std::log(Limits::max()),
                                                         std::log(Limits::denorm_min()),
                                                         Limits::max(),
                                                         Limits::infinity()}) {
      special.insert(special.end(), {size, -size, std::nextafter(size, Float{0})});
    }
    for (const Float first : special) {
      x.insert(x.end(), special.size(), first);
      y.insert(y.end(), special.begin(), special.end());
    }
    std::mt19937_64 random(5);
    const auto sized = [&](int least, int most) {
      const int exponent = std::uniform_int_distribution(least, most)(random);
      return std::ldexp(std::uniform_real_distribution<Float>(-1, 1)(random), exponent);
    };
    for (int i = 0; i < 8000; ++i) {
      const auto any = std::bit_cast<Float>(static_cast<Bits>(random()));
      const auto quarter_turns = static_cast<Float>(std::round(sized(2, 25)) * std::numbers::pi / 2);
      x.insert(x.end(), {any, sized(-4, 10), sized(0, 2), 1 + sized(-24, 0), quarter_turns});
      y.insert(y.end(), {sized(-4, 1), std::round(sized(0, 5)), sized(0, 8), sized(0, 24), sized(0, 2)});
    }
    x.resize(x.size() / threads * threads);
  }

  /// Neighbouring numbers differ by one.
  static Wide rank(Float value) {
    return std::copysign(static_cast<Wide>(std::bit_cast<Bits>(std::abs(value))), value);
  }
};

template <class Float>
bool is_within(const Bound& bound, Float result, Wide exact) {
  const auto rounded = static_cast<Float>(exact);
  if (std::isnan(rounded) || std::isnan(result)) return std::isnan(rounded) == std::isnan(result);
  if (bound.absolute != 0 && std::abs(result - exact) <= bound.absolute) return true;
  if (exact == 0 || std::isinf(exact))
    return result == rounded && std::signbit(result) == std::signbit(rounded);
  return std::abs(Inputs<Float>::rank(result) - Inputs<Float>::rank(rounded)) <= bound.ulps;
}

template <class Float>
void check_bounds(const std::vector<Bound>& bounds) {
  std::string text =
      "template <class T> __global__ void kernel(T* out, const T* xs, const T* ys) {\n"
      "const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
      "const T x = xs[i], y = ys[i];\n";
  for (const Bound& bound : bounds)
    text += "out[i] = " + bound.expression + ", out += gridDim.x * blockDim.x;\n";
  CompileRequest request = make_request(text + "}", sizeof(Float) == 4 ? "kernel<float>" : "kernel<double>");
  std::vector<std::string> targets{request.target};
#ifdef __x86_64__
  // It has no fused multiply-add.
  targets.emplace_back("x86-64");
#endif
  const Inputs<Float> inputs;
  const std::size_t n = inputs.x.size();
  std::vector<std::vector<Float>> results;
  for (const std::string& target : targets) {
    request.target = target;
    const Kernel kernel(request);
    kernel(linear(n / threads, threads), results.emplace_back(n * bounds.size()).data(), inputs.x.data(),
           inputs.y.data());
  }
  for (std::size_t row = 0; row < bounds.size(); ++row) {
    const Bound& bound = bounds[row];
    std::ostringstream fault;
    for (std::size_t i = 0; i < n && fault.view().empty(); ++i) {
      const Float x = inputs.x[i], y = inputs.y[i];
      if (x < bound.least || x > bound.most) continue;
      const Wide exact = bound.exact(x, y);
      for (const std::vector<Float>& out : results) {
        if (is_within(bound, out[row * n + i], exact)) continue;
        fault << std::hexfloat << " at " << x << ", " << y << " is " << out[row * n + i] << ", not "
              << static_cast<double>(exact);
      }
    }
    CHECK_MESSAGE(fault.view().empty(), bound.expression, fault.str());
  }
}

TEST_CASE("float functions keep CUDA's error bounds and C's special values") {
  check_bounds<float>({{"expf(x)", EXACT(std::exp(x)), 2},
                       {"exp2f(x)", EXACT(std::exp2(x)), 2},
                       {"exp10f(x)", EXACT(exp10l(x)), 2},
                       {"expm1f(x)", EXACT(std::expm1(x)), 1},
                       {"logf(x)", EXACT(std::log(x)), 1},
                       {"log2f(x)", EXACT(std::log2(x)), 1},
                       {"log10f(x)", EXACT(std::log10(x)), 2},
                       {"log1pf(x)", EXACT(std::log1p(x)), 1},
                       {"sinf(x)", EXACT(std::sin(x)), 2},
                       {"cosf(x)", EXACT(std::cos(x)), 2},
                       {"tanf(x)", EXACT(std::tan(x)), 4},
                       {"sinhf(x)", EXACT(std::sinh(x)), 3},
                       {"coshf(x)", EXACT(std::cosh(x)), 2},
                       {"tanhf(x)", EXACT(std::tanh(x)), 2},
                       {"erff(x)", EXACT(std::erf(x)), 2},
                       {"asinf(x)", EXACT(std::asin(x)), 2},
                       {"acosf(x)", EXACT(std::acos(x)), 2},
                       {"atanf(x)", EXACT(std::atan(x)), 2},
                       {"atan2f(x, y)", EXACT(std::atan2(x, y)), 3},
                       {"cbrtf(x)", EXACT(std::cbrt(x)), 1},
                       {"rcbrtf(x)", EXACT(1 / std::cbrt(x)), 1},
                       {"rsqrtf(x)", EXACT(1 / std::sqrt(x)), 2},
                       {"hypotf(x, y)", EXACT(std::hypot(x, y)), 3},
                       {"rnorm3df(x, y, 2)", EXACT(1 / std::hypot(std::hypot(x, y), 2)), 2},
                       {"sinpif(x)", EXACT(sine_of_half_turns(x)), 1},
                       {"cospif(x)", EXACT(sine_of_half_turns(0.5 - std::abs(std::remainder(x, 2)))), 1},
                       {"powf(x, y)", EXACT(std::pow(x, y)), 4}});
}

TEST_CASE("the fast forms keep CUDA's error bounds") {
  constexpr double pi = std::numbers::pi;
  check_bounds<float>({{"__expf(x)", EXACT(std::exp(x)), 2, -0.85, 0.85},
                       {"__expf(x)", EXACT(std::exp(x)), 2 + 11, -10, 10},
                       {"__expf(x)", EXACT(std::exp(x)), 2 + 121},
                       {"__exp10f(x)", EXACT(exp10l(x)), 2 + 29, -10, 10},
                       {"__logf(x)", EXACT(std::log(x)), 3, -HUGE_VAL, HUGE_VAL, std::exp2(-21.41)},
                       {"__log2f(x)", EXACT(std::log2(x)), 2, -HUGE_VAL, HUGE_VAL, 0x1p-22},
                       {"__log10f(x)", EXACT(std::log10(x)), 3, -HUGE_VAL, HUGE_VAL, 0x1p-24},
                       {"__sinf(x)", EXACT(std::sin(x)), 0, -pi, pi, std::exp2(-21.41)},
                       {"__cosf(x)", EXACT(std::cos(x)), 0, -pi, pi, std::exp2(-21.19)},
                       {"__tanf(x)", EXACT(std::tan(x)), 0, -1, 1, 0x1p-20},
                       {"__powf(x, 1.5f)", EXACT(std::pow(x, 1.5L)), 16, 0.1, 10}});
}

TEST_CASE("double functions keep CUDA's error bounds and C's special values") {
  check_bounds<double>({{"exp(x)", EXACT(std::exp(x)), 1},
                        {"log(x)", EXACT(std::log(x)), 1},
                        {"sinpi(x)", EXACT(sine_of_half_turns(x)), 2},
                        {"rhypot(x, y)", EXACT(1 / std::hypot(x, y)), 1}});
}

}  // namespace
}  // namespace hone::testing
