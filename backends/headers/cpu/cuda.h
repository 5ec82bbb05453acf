#pragma once

#include <stdint.h>
#include <stdlib.h>

#include <hone/tensor_map.cuh>

#define CUDA_VERSION CUDART_VERSION
