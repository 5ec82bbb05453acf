"""One call of a kernel in a JAX program: its operands, its results, and the text that native/xla_handler.cpp reads."""

from __future__ import annotations

import ctypes
import dataclasses
import struct
import warnings
from typing import Any

import jax
import jax.export
import numpy as np

from ._arrays import BY_DEFAULT, as_group
from ._dtypes import dtype_of_numpy
from ._errors import ArgumentError
from ._interface import Slot

TARGET = "hone_launch"
VMAP_METHODS = ("sequential", "sequential_unrolled", "expand_dims", "broadcast_all")


@dataclasses.dataclass
class Result:
    """Stands among the arguments for an array that the call returns."""

    # The array that it starts from. If `is_fresh`, only the shape and the dtype of this count.
    start: Any
    is_fresh: bool
    index: int = -1


class Call:
    def __init__(self, kernel: str, name: str) -> None:
        self._kernel = kernel
        self._words: list[object] = [name]
        self._operands: list[Any] = []
        self._results: list[jax.ShapeDtypeStruct] = []
        self._aliases: dict[int, int] = {}
        # The indices of the operands that are traced numbers.
        self._numbers: list[int] = []

    def set(self, *words: object) -> None:
        self._words += words

    def add(self, slot: Slot, path: str, value: Any) -> None:
        """Adds an argument, whose structs are dicts and whose lists are tuples."""
        if isinstance(value, dict):
            self.set("fields", len(value))
            for name, field in value.items():
                if not isinstance(name, str) or not name.isidentifier():
                    raise ArgumentError(f"{self._kernel}: argument '{path}': {name!r} is no name of a field")
                self.set(name)
                self.add(slot.field(name), f"{path}.{name}", field)
        elif isinstance(value, tuple):
            self.set("list", len(value))
            for i, item in enumerate(value):
                self.add(slot.item(), f"{path}[{i}]", item)
        else:
            try:
                self._add_single(slot, path, value)
            except TypeError as error:
                raise ArgumentError(f"{self._kernel}: argument '{path}': {error}") from None

    def bind(self, vmap_method: str) -> Any:
        """The results, by their indices."""
        return self._launch(self._results, vmap_method, *self._operands)

    def _launch(self, results: list[Any], vmap_method: str, *operands: Any) -> Any:
        if vmap_method.startswith("sequential"):
            return self._call_handler(results, vmap_method, *operands)

        # JAX's own rules would make arrays of traced numbers, and give a result a start of another shape.
        def launch_batch(size: int, are_batched: list[bool], *operands: Any) -> Any:
            if any(are_batched[i] for i in self._numbers):
                axes = [0 if is_batched else None for is_batched in are_batched]
                return jax.vmap(launch_each, axes)(*operands), [True] * len(results)
            arrays = list(operands)
            for i, array in enumerate(operands):
                if not are_batched[i] and i not in self._numbers:
                    count = size if vmap_method == "broadcast_all" or i in self._aliases else 1
                    arrays[i] = jax.numpy.broadcast_to(array, (count, *array.shape))
            batches = [jax.ShapeDtypeStruct((size, *each.shape), each.dtype) for each in results]
            return self._launch(batches, vmap_method, *arrays), [True] * len(results)

        def launch_each(*operands: Any) -> Any:
            return self._call_handler(results, "sequential", *operands)

        launch = jax.custom_batching.custom_vmap(launch_each)
        launch.def_vmap(launch_batch)
        return launch(*operands)

    def _call_handler(self, results: list[Any], vmap_method: str, *operands: Any) -> list[Any]:
        if jax.sharding.get_abstract_mesh().manual_axes:
            # Within shard_map, a result varies over each axis that an operand varies over.
            varying = sum(jax.numpy.zeros_like(operand, np.int8, ()) for operand in operands)
            results = [jax.typeof(jax.numpy.zeros_like(varying, each.dtype, each.shape)) for each in results]
        call = jax.ffi.ffi_call(TARGET, results, vmap_method=vmap_method, input_output_aliases=self._aliases)
        return list(call(*operands, call="".join(f"{word}\n" for word in self._words)))

    def _add_single(self, slot: Slot, path: str, value: Any) -> None:
        if value is None or value is BY_DEFAULT:
            self.set("null" if value is None else "default")
        elif isinstance(value, Result):
            value.index = self._add_output(slot, value)
        elif slot.kind != "tensor" and _is_static(value):
            self.set(*_words_of_number(value))
        elif isinstance(value, int | float | complex):
            raise TypeError(f"it takes an array, but was given {value!r}")
        elif (array := _array_of(value)).ndim == 0 and slot.kind != "tensor":
            self._numbers.append(len(self._operands))
            self._add_operand("traced", array)
        elif slot.kind == "number":
            raise TypeError(f"it takes a number, but was given an array of the shape {array.shape}")
        elif slot.is_written:
            warnings.warn(
                f"{self._kernel} may write '{path}', so it gets a copy. Name that in `outputs`, or if the kernel "
                f"only reads it, make it const or add the directive 'readonly {path}'",
                stacklevel=2,
            )
            self._add_result(array, array)
        else:
            self._add_operand("operand", array)

    def _add_output(self, slot: Slot, result: Result) -> int:
        if not result.is_fresh:
            array = _array_of(result.start)
            return self._add_result(array, array)
        if not (hasattr(result.start, "shape") and hasattr(result.start, "dtype")):
            raise TypeError(f"an output is described by a jax.ShapeDtypeStruct or an array, not by {result.start!r}")
        like = jax.ShapeDtypeStruct(result.start.shape, jax.dtypes.canonicalize_dtype(result.start.dtype))
        # Without the directive `output`, the kernel may add to it, or leave some of it as it is.
        return self._add_result(like, None if slot.is_output else jax.numpy.zeros(like.shape, like.dtype))

    def _add_operand(self, tag: str, array: Any) -> None:
        self.set(tag, len(self._operands), _dtype_of(array))
        self._operands.append(array)

    def _add_result(self, like: Any, start: Any) -> int:
        """XLA gives the result the memory of `start` if nothing else needs that, and otherwise a copy."""
        index = len(self._results)
        self.set("result", index, _dtype_of(like))
        self._results.append(jax.ShapeDtypeStruct(like.shape, like.dtype))
        if start is not None:
            self._aliases[len(self._operands)] = index
            self._operands.append(start)
        return index


def plain(value: Any, depth: int = 0) -> Any:
    """A copy whose structs are dicts, and whose lists are tuples."""
    group = None if isinstance(value, jax.ShapeDtypeStruct) else as_group(value)
    if group is None:
        return value
    if depth == 16:
        raise ArgumentError("lists and dicts nest at most 16 deep")
    if isinstance(group, dict):
        return {name: plain(field, depth + 1) for name, field in group.items()}
    return tuple(plain(item, depth + 1) for item in group)


def _is_static(value: Any) -> bool:
    is_scalar_of_numpy = isinstance(value, np.generic | np.ndarray) and value.ndim == 0
    return is_scalar_of_numpy or isinstance(value, int | float | complex | ctypes._SimpleCData)


def _array_of(value: Any) -> Any:
    if not isinstance(value, jax.Array | np.ndarray | np.generic) and not jax.export.is_symbolic_dim(value):
        raise TypeError(f"a {type(value).__name__} is no number, array of JAX or NumPy, dict, list or None")
    return value if isinstance(value, jax.Array) else jax.numpy.asarray(value)


def _dtype_of(array: Any) -> str:
    if not isinstance(array.dtype, np.dtype):
        raise TypeError(f"hone has no dtype for {array.dtype}; pass the array's data")
    return dtype_of_numpy(array.dtype)


def _words_of_number(value: Any) -> tuple[object, ...]:
    if isinstance(value, int) and not isinstance(value, bool):
        if not -(2**63) <= value < 2**64:
            raise TypeError("it does not fit 64 bits")
        return "integer", int(value), "opaque"
    number = np.asarray(value)
    dtype = _dtype_of(number)
    if dtype == "opaque":
        raise TypeError("give a struct by its fields, as a dict")
    if dtype.startswith(("i", "u")):
        return "integer", number.item(), dtype
    if dtype.startswith("c"):
        return "complex", *struct.unpack("<QQ", number.tobytes().ljust(16, b"\0")), dtype
    return "number", int.from_bytes(number.tobytes(), "little"), dtype
