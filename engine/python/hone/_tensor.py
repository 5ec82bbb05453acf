"""A view of memory, as the body of an op sees it."""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Callable
from typing import Any

from ._errors import ArgumentError

TensorFields = tuple[int, str, int, tuple[int, ...], tuple[int, ...], str, bool, object]


def row_major(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclasses.dataclass(frozen=True)
class Tensor:
    """It owns nothing, and has no values to read. Strides count elements."""

    address: int
    dtype: str
    item_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    device: str
    readonly: bool
    # The fields of its elements, if they are the caller's structs.
    _layout: object = dataclasses.field(default=None, compare=False, repr=False)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, key: Any) -> Tensor:
        """A part of it, by integers, slices and `...`, as in NumPy."""
        keys = key if isinstance(key, tuple) else (key,)
        if ... in keys:
            place = keys.index(...)
            keys = (*keys[:place], *[slice(None)] * (len(self.shape) - len(keys) + 1), *keys[place + 1 :])
        if len(keys) > len(self.shape):
            raise IndexError(f"{len(keys)} indices for a tensor of {len(self.shape)} dimensions")
        offset = 0
        shape, strides = [], []
        for index, extent, stride in zip(keys, self.shape, self.strides, strict=False):
            places = range(extent)[index]
            if isinstance(places, range):
                offset += places.start * stride if places else 0
                shape.append(len(places))
                strides.append(places.step * stride)
            else:
                offset += places * stride
        return dataclasses.replace(
            self,
            address=self.address + offset * self.item_size,
            shape=(*shape, *self.shape[len(keys) :]),
            strides=(*strides, *self.strides[len(keys) :]),
        )

    def reshape(self, *extents: Any) -> Tensor:
        """The same elements in another shape. The tensor must be row-major."""
        shape = tuple(extents[0]) if len(extents) == 1 and isinstance(extents[0], tuple | list) else extents
        if shape.count(-1) == 1 and math.prod(shape) < 0:
            shape = tuple(self.size // -math.prod(shape) if extent == -1 else extent for extent in shape)
        steps = zip(self.shape, self.strides, row_major(self.shape), strict=True)
        if math.prod(shape) != self.size or any(extent > 1 and own != packed for extent, own, packed in steps):
            raise ArgumentError(f"a tensor of shape {self.shape} and strides {self.strides} cannot be seen as {shape}")
        return dataclasses.replace(self, shape=shape, strides=row_major(shape))


fields_of: Callable[[Tensor], TensorFields] = operator.attrgetter(*(field.name for field in dataclasses.fields(Tensor)))
