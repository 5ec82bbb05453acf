#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION CUDART_VERSION
