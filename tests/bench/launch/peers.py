"""Prints the baselines of PyTorch and Triton for `./dev bench launch`, a name and a number a line."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time

import torch
import triton
import triton.language as tl

CONFIGS = [
    triton.Config({"TILE": 32 * warps * items}, num_warps=warps) for warps in (8, 4, 16) for items in (4, 1, 2, 8)
]


@triton.autotune(configs=CONFIGS, key=["n"], restore_value=["y"], cache_results=True)
@triton.jit
def axpy(y, x, a, n, TILE: tl.constexpr):
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(y + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def launch(y, x, n=1024):
    axpy[lambda meta: (triton.cdiv(n, meta["TILE"]),)](y, x, 2.0, n)


def seconds_of(action, repeats=1):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        action()
    return (time.perf_counter() - start) / repeats


def torch_bandwidth(n=2**28):
    y, x = torch.rand(n, device="cuda"), torch.rand(n, device="cuda")
    events = [torch.cuda.Event(enable_timing=True) for _ in range(51)]
    for event in events:
        y.add_(x, alpha=0.25)
        event.record()
    torch.cuda.synchronize()
    return 12e-6 * n / statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(events))


def main():
    y, x = torch.rand(1024, device="cuda"), torch.rand(1024, device="cuda")
    if sys.argv[1:] == ["--warm-start"]:
        print("triton_start_ms", 1e3 * seconds_of(lambda: (launch(y, x), torch.cuda.synchronize())))
        return
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        launch(y, x)
        print("triton_launch_us", 1e6 * statistics.median(seconds_of(lambda: launch(y, x), 200) for _ in range(51)))
        print("torch_gb_per_s", torch_bandwidth(), flush=True)
        subprocess.run([sys.executable, __file__, "--warm-start"], check=True)


if __name__ == "__main__":
    main()
