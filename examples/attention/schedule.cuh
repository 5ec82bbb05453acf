// Which queries and keys a block takes.
#pragma once

#include <hone/tile.cuh>

/// A *sheet* is the rows of one head of one batch. If they are packed, it is those of all the heads that
/// share keys, query by query.
struct Job {
  int batch;
  int first_head;
  int key_head;
  int first_row;
  hone::Split split;
  /// In tiles.
  hone::Split::Share keys;
};

/// Tile `number` of `sheets` that have `tiles` each, as its sheet and its place there.
///
/// Under a causal mask, later tiles take longer. So each `run` of sheets, whose keys fit in the L2 cache, is
/// sorted by length. Runs rise and fall in turn, and the last one falls. Blocks that take them back and forth
/// then get equal work, and end with the shortest.
__device__ __forceinline__ int2 locate(unsigned number, unsigned sheets, unsigned tiles, unsigned run) {
  const unsigned first = number / (run * tiles) * run, size = min(run, sheets - first),
                 rest = number - first * tiles;
  const bool falls = (sheets - 1 - first) / run % 2 == 0;
  return {int(first + rest % size), int(falls ? tiles - 1 - rest / size : rest / size)};
}
