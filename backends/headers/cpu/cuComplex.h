#pragma once

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

#define HONE_COMPLEX(Complex, Float, f)                                                                     \
  inline Complex make_##Complex(Float real, Float imaginary) { return {real, imaginary}; }                  \
  inline Float cuCreal##f(Complex a) { return a.x; }                                                        \
  inline Float cuCimag##f(Complex a) { return a.y; }                                                        \
  inline Float cuCabs##f(Complex a) { return hypot(a.x, a.y); }                                             \
  inline Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                                               \
  inline Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                         \
  inline Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                         \
  inline Complex cuCmul##f(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  inline Complex cuCfma##f(Complex a, Complex b, Complex c) { return cuCadd##f(cuCmul##f(a, b), c); }       \
  inline Complex cuCdiv##f(Complex a, Complex b) {                                                          \
    /* Dividing by the length twice keeps its square from overflowing. */                                   \
    const Float length = cuCabs##f(b);                                                                      \
    return cuCmul##f({a.x / length, a.y / length}, {b.x / length, -b.y / length});                          \
  }
HONE_COMPLEX(cuFloatComplex, float, f)
HONE_COMPLEX(cuDoubleComplex, double, )
#undef HONE_COMPLEX

inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return {static_cast<float>(a.x), static_cast<float>(a.y)};
}
