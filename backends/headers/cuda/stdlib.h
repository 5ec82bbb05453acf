// For the toolkit's cuda.h, which includes it. malloc, free and abs need no header in a kernel.
#pragma once

#include <hone/prelude.cuh>
