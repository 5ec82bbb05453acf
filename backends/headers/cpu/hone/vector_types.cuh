// char1 to double4, laid out as on the GPU, and dim3.
#pragma once

#define HONE_VECTORS(name, Element)                                                                 \
  struct name##1 { Element x; };                                                                    \
  struct __align__(2 * sizeof(Element)) name##2 { Element x, y; };                                  \
  struct name##3 { Element x, y, z; };                                                              \
  struct __align__(sizeof(Element) < 4 ? 4 * sizeof(Element) : 16) name##4 { Element x, y, z, w; }; \
  inline name##1 make_##name##1(Element x) { return {x}; }                                          \
  inline name##2 make_##name##2(Element x, Element y) { return {x, y}; }                            \
  inline name##3 make_##name##3(Element x, Element y, Element z) { return {x, y, z}; }              \
  inline name##4 make_##name##4(Element x, Element y, Element z, Element w) { return {x, y, z, w}; }
HONE_VECTORS(char, signed char)
HONE_VECTORS(uchar, unsigned char)
HONE_VECTORS(short, short)
HONE_VECTORS(ushort, unsigned short)
HONE_VECTORS(int, int)
HONE_VECTORS(uint, unsigned)
HONE_VECTORS(long, long)
HONE_VECTORS(ulong, unsigned long)
HONE_VECTORS(longlong, long long)
HONE_VECTORS(ulonglong, unsigned long long)
HONE_VECTORS(float, float)
HONE_VECTORS(double, double)
#undef HONE_VECTORS

#define HONE_ALIGNED(name, Element, bytes)                                                          \
  struct __align__(bytes) name##4_##bytes##a { Element x, y, z, w; };                               \
  inline name##4_##bytes##a make_##name##4_##bytes##a(Element x, Element y, Element z, Element w) { \
    return {x, y, z, w};                                                                            \
  }
#define HONE_WIDE_VECTORS(name, Element) HONE_ALIGNED(name, Element, 16) HONE_ALIGNED(name, Element, 32)
HONE_WIDE_VECTORS(long, long)
HONE_WIDE_VECTORS(ulong, unsigned long)
HONE_WIDE_VECTORS(longlong, long long)
HONE_WIDE_VECTORS(ulonglong, unsigned long long)
HONE_WIDE_VECTORS(double, double)
#undef HONE_WIDE_VECTORS
#undef HONE_ALIGNED

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 extent) : x(extent.x), y(extent.y), z(extent.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
