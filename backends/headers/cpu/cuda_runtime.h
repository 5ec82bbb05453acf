// Under nvcc this header brings these, and kernels rely on that. The rest comes with the prelude.
#pragma once

#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <cstring>
