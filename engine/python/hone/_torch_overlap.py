"""Keeps an operator's inputs apart from the tensors that it writes.

Inductor may give both one buffer though the program has two, as it does for `y = x.clone(); op(y, x)` in PyTorch 2.11.
The operator cannot tell that from a caller's wish, so a kernel always reads its inputs as they were before the call.
"""

from __future__ import annotations

import types
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

# Of NumPy's search for a common element. Past it, two tensors are taken to have one.
# NumPy takes any count, though the stubs of 2.4 allow only 0 and -1.
_MAX_WORK: Any = 10_000


def _span(tensor: Any) -> int:
    """The bytes from its first element to the end of its last."""
    if tensor.is_contiguous():
        return int(tensor.nbytes)
    last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.itemsize)


def _addresses(tensor: Any) -> Any:
    """An array that lies where the tensor does, perhaps on a GPU. Nothing may read it."""
    layout = {
        "version": 3,
        "data": (tensor.data_ptr(), True),
        "typestr": f"|V{tensor.itemsize}",
        "shape": tuple(tensor.shape),
        "strides": tuple(step * tensor.itemsize for step in tensor.stride()),
    }
    return np.asarray(types.SimpleNamespace(__array_interface__=layout))


def _is_in_the_way(tensor: Any, written: Any, in_place: bool) -> bool:
    gap = written.data_ptr() - tensor.data_ptr()
    if gap >= _span(tensor) or -gap >= _span(written):
        return False
    own, other = ((each.shape, each.stride(), each.itemsize) for each in (tensor, written))
    if gap == 0 and own == other:
        return not in_place
    # Two columns of a matrix lie within each other's span.
    return bool(np.may_share_memory(_addresses(tensor), _addresses(written), max_work=_MAX_WORK))


def apart_from(written: Sequence[Any], argument: Any, in_place: bool) -> Any:
    """`argument` is only read. It is a tensor, None, or a list of those."""
    if isinstance(argument, list | tuple):
        return [apart_from(written, item, in_place) for item in argument]
    # The launch says what is wrong with a tensor that is not plain memory.
    if argument is None or argument.layout != torch.strided:
        return argument
    for other in written:
        if other.layout == torch.strided and _is_in_the_way(argument, other, in_place):
            # The caller may have given the kernel these strides.
            memory = argument.as_strided((_span(argument) // argument.itemsize,), (1,))
            return memory.clone().as_strided(argument.shape, argument.stride())
    return argument
