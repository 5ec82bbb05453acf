"""Prints the seconds that triton.autotune takes over 24 axpy configs, with an empty cache and a live context."""

import os
import tempfile
import time

import torch
import triton
import triton.language as tl

SPACE = [(warps, items) for warps in (8, 1, 2, 4, 16, 32) for items in (4, 1, 2, 8)]


@triton.autotune([triton.Config({"TILE": 32 * w * i}, num_warps=w) for w, i in SPACE], ["n"], restore_value=["y"])
@triton.jit
def scaled_add(y, x, a, n, TILE: tl.constexpr):
    offsets = tl.program_id(0) * TILE + tl.arange(0, TILE)
    inside = offsets < n
    tl.store(y + offsets, a * tl.load(x + offsets, inside) + tl.load(y + offsets, inside), inside)


if __name__ == "__main__":
    n = 2**24
    y, x = torch.rand(n, device="cuda"), torch.rand(n, device="cuda")
    torch.cuda.synchronize()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        start = time.perf_counter()
        scaled_add[lambda meta: (triton.cdiv(n, meta["TILE"]),)](y, x, 0.25, n)
        torch.cuda.synchronize()
        print("triton", time.perf_counter() - start)
