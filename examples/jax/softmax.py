"""A hone kernel as a function of JAX: under jit, vmap and grad, on JAX's default device."""

import pathlib
from typing import Any

import hone
import jax
import numpy as np

kernel = hone.load(pathlib.Path(__file__).parents[1] / "softmax/softmax.cu", "softmax")
# The kernel takes (y, x). The function takes x, and returns a y of the same shape and dtype.
softmax = jax.custom_jvp(hone.jax(kernel, {"y": "x"}))


def derivative(inputs: Any, tangents: Any) -> Any:
    y, tangent = softmax(inputs[0]), tangents[0]
    return y, y * (tangent - (y * tangent).sum(-1, keepdims=True))


softmax.defjvp(derivative)


def check(title: str, result: Any, expected: Any) -> None:
    np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-7)
    print(f"{title}: right")


def main() -> None:
    x = np.random.default_rng(0).standard_normal((2, 16, 200), np.float32)
    # The first run tunes.
    check("jit", jax.jit(lambda x: softmax(2 * x))(x[0]), jax.nn.softmax(2 * x[0]))
    check("vmap", jax.jit(jax.vmap(softmax))(x), jax.nn.softmax(x))
    gradient = jax.jit(jax.grad(lambda x: softmax(x)[:, 0].sum()))
    check("grad", gradient(x[0]), jax.grad(lambda x: jax.nn.softmax(x)[:, 0].sum())(x[0]))


if __name__ == "__main__":
    main()
