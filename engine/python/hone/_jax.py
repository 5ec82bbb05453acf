"""`hone.jax`. JAX is imported at its first call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ._errors import ConfigError
from ._kernel import Kernel


def jax(kernel: Kernel, outputs: Any, *, vmap_method: str = "sequential", pure: bool = False) -> Callable[..., Any]:
    """A function for `jax.jit` that takes the kernel's inputs and returns its outputs, on the CPU or on a GPU.

    `outputs` says which parameters come back, as one array or as a tuple:

        "y", ["y", "z"]             The caller passes them, and gets their new values.
        {"y": "x"}                  The caller leaves y out. It has the shape and the dtype of x.
        {"y": ShapeDtypeStruct(…)}  Likewise, with that shape and dtype.
        {"y": function}             Likewise, with what the function gives for the call's arguments.

    Shapes without names, or a function that gives them, go to the pointers that the kernel may write. `vmap_method`
    is that of `jax.ffi.ffi_call`. `pure` is your word that its writes to the source's variables do not matter.
    """
    if not isinstance(kernel, Kernel):
        raise ConfigError(f"hone.jax takes a kernel or an op, not {kernel!r}")
    from ._jax_function import Function

    return Function(kernel, outputs, vmap_method, pure)
