"""Matmul and attention at the layers of three public models, and at some shapes that none of them has."""

import contextlib
import statistics
import sys
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from bridge import Call
from timing import check, microseconds, normal
from torch.nn.attention import SDPBackend, sdpa_kernel


@dataclass
class Model:
    name: str
    hidden: int
    inner: int
    heads: int
    key_heads: int
    dim: int

    def layers(self):
        """The n and k of each product: queries with keys and values, output, gate with up, and down."""
        return [
            ((self.heads + 2 * self.key_heads) * self.dim, self.hidden),
            (self.hidden, self.heads * self.dim),
            (2 * self.inner, self.hidden),
            (self.hidden, self.inner),
        ]


MODELS = [
    Model("Qwen2.5-0.5B", 896, 4864, 14, 2, 64),
    Model("Llama-3.1-8B", 4096, 14336, 32, 8, 128),
    Model("Llama-3.1-70B", 8192, 28672, 64, 8, 128),
]
TOKENS = (1, 13, 64, 100, 256, 333, 1000, 2048, 3001, 8192)
OTHER_PRODUCTS = [(256, 256, 32768), (4096, 4096, 4096), (128, 4096, 4096), (5, 151936, 896)]


class Table:
    """Prints a line for each shape, and at the end what they come to."""

    def __init__(self, title, goal):
        self.title, self.goal, self.speeds, self.seconds = title, goal, {}, []
        print(f"{title}:")

    def race(self, shape, call, peers, result, expected, tolerance):
        for trial in call.trials:
            if trial["status"] not in ("ok", "does not fit"):
                print(f"  {shape}: {trial['config']} was rejected: {trial['status']}: {trial['detail'][:200]}")
        result.fill_(torch.nan)
        call()
        check(result, expected, tolerance)
        first = result.clone()
        # Long runs vary less.
        rounds = 41 if microseconds([call], 1)[0] < 1000 else 11
        own, *others = microseconds([call, *peers.values()], rounds)
        if not torch.equal(result, first):
            raise RuntimeError(f"{shape}: two runs differ")
        self.speeds[shape] = min(others) / own
        self.seconds.append(call.seconds)
        times = "".join(f"  {name} {time:.1f}" for name, time in zip(peers, others, strict=True))
        tuning = f"tuned in {call.seconds:.1f} s  {call.config}"
        print(f"  {shape:<40}{self.speeds[shape]:.3f}  hone {own:.1f} us{times}  {tuning}")
        for trial in call.trials if "-v" in sys.argv else []:
            print(f"      {trial['us']:8.1f} {trial['config']} {trial['detail'][:200]}")

    def close(self):
        worst = min(self.speeds, key=self.speeds.get)
        mean = statistics.geometric_mean(self.speeds.values())
        print(
            f"{self.title}: {len(self.speeds)} shapes, geometric mean {mean:.3f}, "
            f"worst {self.speeds[worst]:.3f} at {worst} (goals: {self.goal}); "
            f"the longest tuning {max(self.seconds):.1f} s (goal: 10)"
        )


def race_product(table, m, n, k):
    a, b, c = normal(m, k), normal(n, k), normal(m, n)
    out = torch.empty_like(c)
    peers = {"cuBLAS": lambda: torch.mm(a, b.T, out=out)}
    table.race(f"{m} x {n} x {k}", Call("matmul", c, a, b), peers, c, a @ b.T, 2e-2)


def layers():
    table = Table("Matmul over cuBLAS", "1.0, 0.85")
    for shape in [(m, *layer) for model in MODELS for layer in model.layers() for m in TOKENS] + OTHER_PRODUCTS:
        race_product(table, *shape)
    table.close()


def race_fused(table, m, n, k, activation):
    a, b, bias, c = normal(m, k), normal(n, k) / k**0.5, normal(n), normal(m, n)
    function = {"relu": F.relu, "gelu": lambda x: F.gelu(x, approximate="tanh"), "silu": F.silu}[activation]
    peers = {"two kernels": lambda: function(F.linear(a, b, bias))}
    # cuBLAS has no epilogue for SiLU.
    if activation != "silu":
        peers["cuBLAS's epilogue"] = lambda: torch._addmm_activation(bias, a, b.T, use_gelu=activation == "gelu")
    call = Call("matmul", c, a, b, bias, activation=activation)
    table.race(f"{m} x {n} x {k}, {activation}", call, peers, c, function(F.linear(a, b, bias).float()), 3e-2)


def fused():
    """The up projection of each model. Each activation meets each count of tokens in one of them."""
    table = Table("Matmul with bias and activation over PyTorch", "1.05, 0.9")
    for number, model in enumerate(MODELS):
        for turn, m in enumerate(TOKENS):
            race_fused(table, m, model.inner, model.hidden, ("gelu", "silu", "relu")[(number + turn) % 3])
    table.close()


def prefills():
    """Each as batch, heads, heads of keys, queries, keys, dim and causal."""
    sizes = ((1, 100), (8, 512), (1, 1000), (1, 2048), (1, 3001), (1, 8192))
    shapes = [(batch, one.heads, one.key_heads, n, n, one.dim, True) for one in MODELS for batch, n in sizes]
    shapes += [(4, 32, 32, 4096, 4096, dim, causal) for dim in (64, 128) for causal in (False, True)]
    return shapes + [(2, 16, 4, 2000, 2000, dim, True) for dim in (32, 96, 192, 256)]


def decodes():
    sizes = ((1, 1000), (1, 8192), (16, 3001), (64, 2048))
    shapes = [(batch, one.heads, one.key_heads, 1, n, one.dim, False) for one in MODELS for batch, n in sizes]
    return [*shapes, (1, 32, 1, 1, 65536, 128, False), (8, 16, 8, 1, 4096, 256, False), (4, 32, 8, 5, 4096, 128, False)]


def race_attention(table, shape, backends, directives=()):
    batch, heads, key_heads, queries, keys, dim, causal = shape
    q, o = normal(batch, heads, queries, dim), normal(batch, heads, queries, dim)
    k, v = normal(batch, key_heads, keys, dim), normal(batch, key_heads, keys, dim)
    peers = {}
    for name, backend in backends.items():

        def run(backend=backend):
            with sdpa_kernel(backend):
                return F.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=heads != key_heads)

        # A back end that refuses a shape is missing from its line.
        with contextlib.suppress(RuntimeError):
            run()
            peers[name] = run
    title = f"{batch} x {heads}/{key_heads} x {queries}/{keys} x {dim}{', causal' * causal}"
    call = Call("attention", o, q, k, v, causal=causal, directives=directives)
    table.race(title, call, peers, o, peers["flash"](), 6e-2)


FLASH = {"flash": SDPBackend.FLASH_ATTENTION}
BOTH = FLASH | {"cuDNN": SDPBackend.CUDNN_ATTENTION}
AS_ON_AMPERE = ["require MMA && !TMA"]


def heads():
    table = Table("Attention over the faster of cuDNN and flash", "1.0, 0.9")
    for shape in prefills() + decodes():
        race_attention(table, shape, BOTH)
    table.close()


def ampere():
    """Only the configs that need nothing of Hopper."""
    table = Table("Attention by mma.sync over flash", "0.95, none")
    for shape in prefills() + decodes():
        race_attention(table, shape, FLASH, AS_ON_AMPERE)
    table.close()


PARTS = {part.__name__: part for part in (layers, fused, heads, ampere)}
