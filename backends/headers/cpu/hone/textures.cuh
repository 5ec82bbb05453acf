// Textures and surfaces. No function here has a definition: a kernel that reaches one is refused.
#pragma once

using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

// Two calls merged into one would have no line to be refused by.
#define HONE_READ(name)                                                           \
  template <class Value, class... Where>                                          \
  __attribute__((nomerge)) Value name(unsigned long long object, Where... where); \
  template <class Value, class... Where>                                          \
  __attribute__((nomerge)) void name(Value* value, unsigned long long object, Where... where);
#define HONE_SHAPE(shape)                                                                    \
  HONE_READ(tex##shape)                                                                      \
  HONE_READ(tex##shape##Lod)                                                                 \
  HONE_READ(tex##shape##Grad)                                                                \
  HONE_READ(surf##shape##read)                                                               \
  template <class Value, class... Where>                                                     \
  __attribute__((nomerge)) void surf##shape##write(Value value, cudaSurfaceObject_t surface, \
                                                   Where... where);
HONE_SHAPE(1D)
HONE_SHAPE(2D)
HONE_SHAPE(3D)
HONE_SHAPE(Cubemap)
HONE_SHAPE(1DLayered)
HONE_SHAPE(2DLayered)
HONE_SHAPE(CubemapLayered)
HONE_READ(tex1Dfetch)
HONE_READ(tex2Dgather)
#undef HONE_SHAPE
#undef HONE_READ
