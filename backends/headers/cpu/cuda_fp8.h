// The rest is in the prelude: see hone/narrow.cuh.
#pragma once

#include "cuda_bf16.h"
