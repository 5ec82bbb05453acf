"""`./dev bench python`: the host's time for a warm launch from Python, beside CuPy's and Triton's."""

import importlib.util
import os
import pathlib
import random
import statistics
import sys
import tempfile

import hone

BENCH = pathlib.Path(__file__).resolve().parents[1]
SOURCE = """extern "C" __global__ void axpy(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""


def main():
    import cupy
    import numpy
    import torch

    sys.path.insert(0, str(BENCH / "launch"))
    import peers

    n, axpy, raw = 1024, hone.load(BENCH.parents[1] / "examples/axpy/axpy.cu", "axpy"), cupy.RawKernel(SOURCE, "axpy")
    y, x, y_of_cupy, x_of_cupy = *torch.rand(2, n, device="cuda"), cupy.ones(n, "f"), cupy.ones(n, "f")
    # CuPy is spared making its scalars each time.
    a, count = numpy.float32(2), numpy.int32(n)
    launches = {
        "hone": lambda: axpy(y, x, 2.0, n),
        "CuPy's RawKernel": lambda: raw((4,), (256,), (y_of_cupy, x_of_cupy, a, count)),
        "autotuned Triton": lambda: peers.launch(y, x, n),
        "hone with CuPy's arrays": lambda: axpy(y_of_cupy, x_of_cupy, 2.0, n),
    }
    times = {name: [] for name in launches}
    for launch in launches.values():
        launch()
    for _ in range(201):
        for name in random.sample(list(launches), len(launches)):
            times[name].append(1e6 * peers.seconds_of(launches[name], 200))
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}")
    goals = {"CuPy's RawKernel": " (goal: at least 1)", "autotuned Triton": " (goal: at least 4)"}
    for name, own in times.items():
        ratio = statistics.median(own) / statistics.median(times["hone"])
        print(f"  {name:<26}{statistics.median(own):7.2f} us  {ratio:.2f} of hone's{goals.get(name, '')}")


if __name__ == "__main__":
    if hone.cuda_device_count() == 0 or not all(map(importlib.util.find_spec, ("cupy", "torch", "triton"))):
        print("Skipped: this benchmark needs a GPU, CuPy, PyTorch and Triton.")
        sys.exit()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HONE_CACHE_DIR"] = cache
        main()
