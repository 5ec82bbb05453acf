"""`./dev bench kernels [-v] [PART...]`: the examples beside their peers. -v lists the trials."""

import sys

import models
import torch
import torch.nn.functional as F
import triton_rows
from bridge import Call
from timing import check, microseconds, normal
from torch.nn.attention import SDPBackend, sdpa_kernel


def race(title, call, peers, amount, unit, goal, against=None):
    """`amount` over microseconds is in `unit`. The ratio is to the peer named `against`, else to the fastest."""
    own, default, *others = microseconds([call, call.default(), *peers.values()])
    times = dict(zip(peers, others, strict=True))
    rates = "".join(f"  {name} {amount / time:.0f}" for name, time in times.items())
    ratio = (times[against] if against else min(others)) / own
    print(f"{title:<34}hone {amount / own:.0f}{rates} {unit}  ratio {ratio:.3f} (goal: {goal})")
    print(
        f"    tuning gained {default / own:.2f}, in {len(call.trials)} trials and {call.seconds:.1f} s: {call.config}"
    )
    for trial in call.trials if "-v" in sys.argv else []:
        print(f"      {trial['us']:8.1f} {trial['config']} {trial['detail'][:200]}")


def fastest(runs):
    return min(zip(microseconds(runs, 21), runs, strict=True), key=lambda pair: pair[0])[1]


def race_rows(name, shape, goal):
    x, weights = normal(*shape), normal(shape[1])
    y = torch.empty_like(x)
    arguments = (y, x) if name == "softmax" else (y, x, weights, 1e-6)
    in_torch = {"softmax": lambda: x.softmax(-1), "rmsnorm": lambda: F.rms_norm(x, shape[1:], weights, 1e-6)}[name]
    call, peers = Call(name, *arguments), {"PyTorch": in_torch}
    if shape[1] <= 32768:
        peers["Triton"] = fastest(triton_rows.launches(getattr(triton_rows, name), *arguments))
    for run in (call, peers.get("Triton", call)):
        y.zero_()
        run()
        check(y, in_torch(), 1e-2)
    race(f"{name} {shape[0]} x {shape[1]}", call, peers, 4e-3 * x.numel(), "GB/s", goal)


def rows():
    for name in ("softmax", "rmsnorm"):
        for n in (256, 512, 1024, 2048, 4096, 8192, 16384, 32768):
            race_rows(name, (2**26 // n, n), 0.98)


def wide():
    race_rows("softmax", (1024, 131072), 1.6)


def specialization():
    x = normal(16384, 4096)
    call = Call("softmax", torch.empty_like(x), x)
    unaligned = ["specialize x none", "specialize y none"]
    unaligned += [f"specialize {name} multiple 1" for name in ("n", "x_stride", "y_stride")]
    int64 = ["option Index = int64_t"]
    changes = {"int64 indices": int64, "unknown alignment": unaligned, "both": int64 + unaligned}
    known, *others = microseconds([call, *(call.pin(call.config, change) for change in changes.values())])
    for name, time in zip(changes, others, strict=True):
        print(f"softmax 16384 x 4096 takes {time / known:.3f} times as long with {name}")


def matmul():
    n, one = 4096, torch.ones((), device="cuda")
    c = torch.empty(n, n, device="cuda", dtype=torch.bfloat16)

    def against(title, a, b, in_cublas, goal, **options):
        call = Call("matmul", c.zero_(), a, b, **options)
        call()
        check(c, in_cublas(), 2e-2)
        race(f"matmul 4096, {title}", call, {"cuBLAS": in_cublas}, 2e-6 * n**3, "TFLOP/s", goal)

    a, b = normal(n, n), normal(n, n)
    against("bf16", a, b, lambda: a @ b.T, 0.95)
    a, b = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn)
    for fast in (False, True):

        def scaled(fast=fast):
            return torch._scaled_mm(a, b.T, one, one, out_dtype=c.dtype, use_fast_accum=fast)

        against("fp8, fast sums" if fast else "fp8", a, b, scaled, 0.9, fast_fp8=fast)


def attention():
    q, k, v = (normal(4, 32, 4096, 128) for _ in range(3))
    o = torch.empty_like(q)

    def by(backend):
        def run():
            with sdpa_kernel(backend):
                return F.scaled_dot_product_attention(q, k, v)

        return run

    peers = {"flash": by(SDPBackend.FLASH_ATTENTION), "cuDNN": by(SDPBackend.CUDNN_ATTENTION)}
    call = Call("attention", o, q, k, v)
    call()
    check(o, peers["flash"](), 3e-2)
    peers["hone by exp"] = Call("attention", o, q, k, v, pinned=call.config, use_exp2=False)
    race("attention 4 x 32 x 4096 x 128", call, peers, 4e-6 * q.numel() * 4096, "TFLOP/s", 1.4, "flash")


PARTS = {part.__name__: part for part in (rows, wide, specialization, matmul, attention)} | models.PARTS

if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for part in [word for word in sys.argv[2:] if word != "-v"] or PARTS:
        PARTS[part]()
