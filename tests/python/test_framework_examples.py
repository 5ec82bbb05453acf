"""The example kernels, which know nothing of any framework, within programs of PyTorch and JAX."""

import os

import hone
import numpy as np
import pytest
from kernels import ROOT

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
NAMES = ("rmsnorm", "matmul", "attention", "softmax")


@pytest.fixture(scope="module")
def kernels():
    """Other tests tune them."""
    return [hone.load(ROOT / f"examples/{name}/{name}.cu", name).with_mode("off") for name in NAMES]


def inputs():
    """Tokens, the weights of their norm, and those of a layer that gives queries, keys and values."""
    random = np.random.default_rng(0)
    x, scales, weights = (random.standard_normal(shape, np.float32) for shape in ((24, 32), 32, (3 * 64, 32)))
    return x, scales, weights / 8


def softmax_of(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def expected(x, scales, weights):
    q, k, v = np.split(x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * scales @ weights.T, 3, -1)
    return softmax_of(softmax_of(np.where(np.tri(len(x)), q @ k.T / 8, -np.inf)) @ v)


def test_in_pytorch(kernels, device):
    torch = pytest.importorskip("torch")
    rmsnorm, matmul, attention, softmax = (
        kernel.torch_op(f"hone_examples::{kernel.name}", in_place=kernel.name == "softmax") for kernel in kernels
    )

    def model(x, scales, weights):
        normal, all_three = torch.empty_like(x), x.new_empty(x.shape[0], 3 * 64)
        rmsnorm(normal, x, scales, 1e-5)
        matmul(all_three, normal, weights)
        y = x.new_empty(x.shape[0], 64)
        attention(y[None, None], *all_three[None, None].chunk(3, -1), causal=True)
        softmax(y, y)
        return y

    x, scales, weights = (torch.tensor(each, device=device) for each in inputs())
    torch.library.opcheck(matmul, (x.new_zeros(24, 3 * 64), x, weights))
    fast = torch.compile(model, fullgraph=True, mode="reduce-overhead" if device == "cuda" else None)
    for step in range(1, 5):
        y = fast(x + step, scales, weights)
        np.testing.assert_allclose(y.cpu(), expected(inputs()[0] + step, *inputs()[1:]), rtol=1e-3)


def test_in_jax(kernels, device):
    jax = pytest.importorskip("jax")
    if device == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("this JAX has no plug-in for CUDA")
    outputs = [
        {"y": "x"},
        lambda a, b: jax.ShapeDtypeStruct((len(a), len(b)), a.dtype),
        {"o": "q"},
        {"y": "x"},
    ]
    rmsnorm, matmul, attention, softmax = map(hone.jax, kernels, outputs)

    @jax.jit
    def model(x, scales, weights):
        all_three = matmul(rmsnorm(x, scales, 1e-5), weights)
        return softmax(attention(*jax.numpy.split(all_three[None, None], 3, -1), causal=True)[0, 0])

    y = model(*jax.device_put(inputs(), jax.devices(device)[0]))
    np.testing.assert_allclose(y, expected(*inputs()), rtol=1e-3)
