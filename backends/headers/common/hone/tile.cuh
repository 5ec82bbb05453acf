// Turns each typed field of a Config into code, on every device. docs/tiles.md is the manual.
#pragma once

#include <hone/tile/access.cuh>
#include <hone/tile/gather.cuh>
#include <hone/tile/outbox.cuh>
#include <hone/tile/pipeline.cuh>
#include <hone/tile/product.cuh>
#include <hone/tile/range.cuh>
#include <hone/tile/row.cuh>
#include <hone/tile/schedule.cuh>
#include <hone/tile/split.cuh>
