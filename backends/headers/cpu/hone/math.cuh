// The math library.
#pragma once

// Only within an expression, so that a result is the same whatever surrounds the call.
#pragma float_control(push)
#pragma clang fp contract(on) reciprocal(off)
// Each needs those before it.
// clang-format off
#include "math/support.cuh"
#include "math/logarithms.cuh"
#include "math/exponentials.cuh"
#include "math/trigonometry.cuh"
#include "math/standard.cuh"
#include "math/extensions.cuh"
#include "math/ordering.cuh"
#include "math/rounding.cuh"
// clang-format on
#pragma float_control(pop)
