"""Softmax and RMSNorm in Triton: whole rows in registers, in every shape of block that could be fastest."""

import concurrent.futures

import triton
import triton.language as tl


@triton.jit
def softmax(y, x, N: tl.constexpr, ROWS: tl.constexpr):
    at = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None] * N + tl.arange(0, N)[None, :]
    values = tl.load(x + at).to(tl.float32)
    values = tl.exp(values - tl.max(values, axis=1)[:, None])
    tl.store(y + at, values * (1 / tl.sum(values, axis=1))[:, None])


@triton.jit
def rmsnorm(y, x, weights, epsilon, N: tl.constexpr, ROWS: tl.constexpr):
    at = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None] * N + tl.arange(0, N)[None, :]
    values = tl.load(x + at).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values, axis=1) / N + epsilon)
    tl.store(y + at, values * scale[:, None] * tl.load(weights + tl.arange(0, N)).to(tl.float32)[None, :])


def launches(kernel, *arguments):
    """One for each config. The sizes are powers of two and compiled in, so these need no masks."""
    rows, n = arguments[0].shape
    shapes = [
        (32 * warps * per_thread // n, warps)
        for warps in (2, 4, 8, 16, 32)
        for per_thread in (8, 16, 32, 64)
        if 32 * warps * per_thread >= n and (warps <= 8 or 32 * warps * per_thread == n)
    ]

    def build(shape):
        options = {"N": n, "ROWS": shape[0], "num_warps": shape[1]}
        kernel.warmup(*arguments, grid=(1,), **options)
        return lambda: kernel[(rows // shape[0],)](*arguments, **options)

    first = build(shapes[0])
    with concurrent.futures.ThreadPoolExecutor() as pool:
        return [first, *pool.map(build, shapes[1:])]
