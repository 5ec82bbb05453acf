"""Arguments that the native module cannot read by itself."""

from __future__ import annotations

import ctypes
import dataclasses
import operator
import struct
import sys
import types
from collections.abc import Mapping
from typing import Any

from ._cuda_interface import view_of
from ._dtypes import DTYPES, dtype_of_ctypes, dtype_of_numpy, is_swapped, layout_of
from ._errors import ArgumentError
from ._tensor import Tensor, TensorFields, fields_of, row_major

# The forms of native/arguments.cpp.
_PLAIN, _CAPSULE, _VIEW, _NUMBER, _INTEGER, _STRUCTURE, _COMPLEX, _OMITTED = range(8)
# Its families of types.
_OTHER, _TORCH, _NUMPY, _CUPY, _NUMPY_SCALAR = range(5)
_DLPACK_GPUS = (2, 13)

# Stands for a parameter's default, where an argument follows.
BY_DEFAULT = object()

# A form, its value, and for an array on a GPU the stream in which its work is queued.
Adapted = tuple[int, Any, int | None]


def _is_of(kind: type, module: str, name: str) -> bool:
    """Imports nothing: an object's framework is loaded already."""
    return module in sys.modules and issubclass(kind, getattr(sys.modules[module], name, ()))


class TypedInt(int):
    """What the body of an op gets for an integer of NumPy or ctypes, so that a kernel gets its type too."""

    dtype: str

    def __new__(cls, value: int, dtype: str) -> TypedInt:
        integer = super().__new__(cls, value)
        integer.dtype = dtype
        return integer

    def __reduce__(self) -> tuple[type[TypedInt], tuple[int, str]]:
        return TypedInt, (int(self), self.dtype)


def wide_type_of(number: object) -> str | None:
    """The dtype of an integer of NumPy, PyTorch or ctypes, if an `int` of C++ is narrower."""
    if isinstance(number, ctypes._SimpleCData):
        name = dtype_of_ctypes(type(number))
    else:
        name = str(getattr(number, "dtype", "")).removeprefix("torch.") if getattr(number, "shape", ()) == () else ""
    name = {"uint32": "u32", "int64": "i64", "uint64": "u64"}.get(name or "", name)
    return name if name in ("u32", "i64", "u64") else None


def family_of(kind: type) -> tuple[int, str]:
    """How the native module may read objects of a type, and for a scalar its dtype.

    Raises TypeError for a type of PyTorch's tensors that is not plain memory.
    """
    if _is_of(kind, "torch", "Tensor"):
        from . import _torch

        _torch.check_type(kind)
        return _TORCH, ""
    if _is_of(kind, "cupy", "ndarray"):
        return _CUPY, ""
    # A subclass, such as a masked array, may mean something else by its memory.
    if _is_of(kind, "numpy", "ndarray") and kind is sys.modules["numpy"].ndarray:
        return _NUMPY, ""
    if _is_of(kind, "numpy", "number") and not _is_of(kind, "numpy", "complexfloating") and kind.__module__ == "numpy":
        name = sys.modules["numpy"].dtype(kind).name
        return (_NUMPY_SCALAR, DTYPES[name]) if name in DTYPES else (_OTHER, "")
    return _OTHER, ""


def current_stream(kernel: str, device: int) -> int:
    """For a launch on a GPU that no array gives a stream. Its structs may point into any framework's memory."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    streams = set()
    if torch is not None and torch.cuda.is_initialized():
        streams.add(torch.cuda.current_stream(device).cuda_stream)
    if cupy is not None:
        streams.add(cupy.cuda.get_current_stream(device).ptr)
    # Both are the default stream.
    streams -= {0, 1}
    if len(streams) > 1:
        raise ArgumentError(f"{kernel}: PyTorch and CuPy have different current streams; choose one with .on(stream)")
    return next(iter(streams), 0)


def _capsule(array: Any, **stream: int) -> Any:
    try:
        return array.__dlpack__(max_version=(1, 1), **stream)
    except TypeError:
        return array.__dlpack__(**stream)


def _view(array: Any, address: int, device: str, readonly: bool) -> TensorFields:
    dtype, size = dtype_of_numpy(array.dtype), array.itemsize
    if any(extent > 1 and stride % size for extent, stride in zip(array.shape, array.strides, strict=True)):
        raise TypeError(f"its strides, {array.strides}, are no multiples of its {size}-byte elements; copy it")
    layout = layout_of(array.dtype) if dtype == "opaque" else None
    return (
        address,
        dtype,
        size,
        array.shape,
        tuple(stride // size for stride in array.strides),
        device,
        readonly,
        layout,
    )


def _from_numpy(array: Any) -> Adapted:
    if _is_of(type(array), "numpy.ma", "MaskedArray"):
        raise TypeError("a kernel would not see its mask; pass its .data or .filled()")
    try:
        return _CAPSULE, _capsule(array), None
    except (BufferError, TypeError):
        # NumPy exports neither ml_dtypes' floats nor records, nor before 2.1 a read-only array.
        return _VIEW, _view(array, array.ctypes.data, "cpu", not array.flags.writeable), None


def _from_cupy(array: Any) -> Adapted:
    stream = sys.modules["cupy"].cuda.get_current_stream(array.device.id).ptr
    # Not by DLPack: CuPy 14 exports a negative stride as a huge positive one.
    return _VIEW, _view(array, array.data.ptr, f"cuda:{array.device.id}", False), stream


def _from_dlpack(array: Any, stream: int) -> Adapted:
    if array.__dlpack_device__()[0] not in _DLPACK_GPUS:
        return _CAPSULE, _capsule(array), None
    # Its own stream is unknown, so it is asked to make the launch's wait. DLPack calls the default stream 1.
    return _CAPSULE, _capsule(array, stream=stream or 1), stream


def _from_torch(tensor: Any) -> Adapted:
    """Before PyTorch 2.10."""
    torch = sys.modules["torch"]
    stream = torch.cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else None
    return _CAPSULE, torch.utils.dlpack.to_dlpack(tensor.detach()), stream


def _from_struct(data: bytes, kind: Any) -> Adapted:
    if "torch" in sys.modules:
        from . import _torch

        # It may hold the addresses of tensors.
        _torch.refuse_tracing()
    return _STRUCTURE, (data, layout_of(kind)), None


def _from_scalar(scalar: Any) -> Adapted:
    dtype = dtype_of_numpy(scalar.dtype)
    if dtype == "opaque":
        return _from_struct(scalar.tobytes(), scalar.dtype)
    if dtype == "bool":
        return _PLAIN, scalar.item(), None
    if dtype.startswith("c"):
        return _COMPLEX, (dtype, float(scalar.real), float(scalar.imag)), None
    if "f" not in dtype:
        return _INTEGER, (dtype, scalar.item()), None
    return _NUMBER, (dtype, int.from_bytes(scalar.tobytes(), "little")), None


def _from_ctypes_number(number: Any, dtype: str) -> Adapted:
    if dtype == "f32":
        return _NUMBER, (dtype, int.from_bytes(struct.pack("<f", number.value), "little")), None
    return (_PLAIN, number.value, None) if dtype in ("bool", "f64") else (_INTEGER, (dtype, number.value), None)


def _from_ctypes_array(array: Any) -> Adapted:
    shape: tuple[int, ...] = ()
    kind: Any = type(array)
    while hasattr(kind, "_length_"):
        shape, kind = (*shape, kind._length_), kind._type_
    is_struct = issubclass(kind, ctypes.Structure | ctypes.Union)
    dtype = "opaque" if is_struct else dtype_of_ctypes(kind)
    if dtype is None:
        raise TypeError(f"hone has no dtype for {kind.__name__}; make it an array of numbers or structs")
    if not is_struct and is_swapped(kind):
        raise TypeError("its bytes are swapped; give its elements the machine's byte order")
    layout = layout_of(kind) if is_struct else None
    return _VIEW, (ctypes.addressof(array), dtype, ctypes.sizeof(kind), shape, (), "cpu", False, layout), None


def as_group(value: Any) -> dict[str, Any] | tuple[Any, ...] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    return tuple(value) if isinstance(value, tuple | list) else None


def adapt(value: Any, stream: int) -> Adapted:
    """`stream` is the launch's, as far as that is known."""
    kind = type(value)
    if isinstance(value, int):
        return (
            (_INTEGER, (value.dtype, int(value)), None) if isinstance(value, TypedInt) else (_PLAIN, int(value), None)
        )
    if _is_of(kind, "numpy", "ndarray"):
        return _from_numpy(value)
    if isinstance(value, Tensor):
        return _VIEW, fields_of(value), None
    if _is_of(kind, "cupy", "ndarray"):
        return _from_cupy(value)
    if _is_of(kind, "numpy", "generic"):
        return _from_scalar(value)
    if _is_of(kind, "torch", "Tensor"):
        return _from_torch(value)
    if hasattr(kind, "__dlpack__"):
        return _from_dlpack(value, stream)
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return (_VIEW, *view_of(interface))
    if isinstance(value, ctypes.Structure | ctypes.Union):
        return _from_struct(bytes(value), kind)
    if isinstance(value, ctypes.Array):
        return _from_ctypes_array(value)
    if isinstance(value, ctypes._SimpleCData) and (dtype := dtype_of_ctypes(kind)):
        return _from_ctypes_number(value, dtype)
    if isinstance(value, float):
        return _PLAIN, float(value), None
    if hasattr(kind, "__index__"):
        return _PLAIN, operator.index(value), None
    if isinstance(value, complex):
        return _COMPLEX, ("c128", value.real, value.imag), None
    if value is BY_DEFAULT:
        return _OMITTED, None, None
    if (group := as_group(value)) is not None:
        return _PLAIN, group, None
    raise TypeError(
        f"a {kind.__name__} is no number, array with __dlpack__ or __cuda_array_interface__, "
        "ctypes.Structure, dict, list or None"
    )


def to_numpy(fields: TensorFields) -> Any:
    """A copy of host memory. Without ml_dtypes, bf16 and fp8 come as raw bytes, as structs always do."""
    import numpy

    tensor = Tensor(*fields)
    strides = tuple(stride * tensor.item_size for stride in tensor.strides or row_major(tensor.shape))
    interface = {"version": 3, "typestr": f"|V{tensor.item_size}", "shape": tensor.shape, "strides": strides}
    memory = types.SimpleNamespace(__array_interface__=interface | {"data": (tensor.address, True)})
    raw = numpy.array(memory) if tensor.size else numpy.empty(tensor.shape, f"V{tensor.item_size}")
    if tensor.dtype == "opaque":
        return raw
    name = next(name for name, dtype in DTYPES.items() if dtype == tensor.dtype)
    if hasattr(numpy, name) or name == "bool":
        return raw.view(name)
    try:
        import ml_dtypes
    except ImportError:
        return raw
    return raw.view(getattr(ml_dtypes, name))
