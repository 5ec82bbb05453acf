"""Arguments that the native module cannot read by itself: all but plain numbers and DLPack's C exchange."""

from __future__ import annotations

import ctypes
import operator
import sys
import types
from typing import Any

from ._tensor import Tensor, TensorFields, fields_of, row_major

# The forms of native/arguments.cpp.
_PLAIN, _CAPSULE, _VIEW, _NUMBER, _STRUCTURE = range(5)
_DLPACK_GPUS = (2, 13)

_DTYPES = {
    "bool": "bool",
    "bfloat16": "bf16",
    **{f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"float8_{form}": f"f8{form}" for form in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")},
}

# A form, its value, and for an array on a GPU the stream in which its work is queued.
Adapted = tuple[int, Any, int | None]


def _is_of(kind: type, module: str, name: str) -> bool:
    """Imports nothing: an object's framework is loaded already."""
    return module in sys.modules and issubclass(kind, getattr(sys.modules[module], name, ()))


def is_torch(kind: type) -> bool:
    return _is_of(kind, "torch", "Tensor")


def _capsule(array: Any, **stream: int) -> Any:
    try:
        return array.__dlpack__(max_version=(1, 1), **stream)
    except TypeError:
        return array.__dlpack__(**stream)


def _dtype_of(dtype: Any) -> str:
    if not dtype.isnative:
        raise TypeError(f"its bytes are swapped; convert it with .astype('{dtype.name}')")
    if dtype.fields is not None and not dtype.hasobject:
        return "opaque"
    if dtype.name not in _DTYPES:
        raise TypeError(f"hone has no dtype for {dtype.name}; convert it, or view it as another")
    return _DTYPES[dtype.name]


def _view(array: Any, address: int, device: str, readonly: bool) -> TensorFields:
    dtype, size = _dtype_of(array.dtype), array.itemsize
    if any(extent > 1 and stride % size for extent, stride in zip(array.shape, array.strides, strict=True)):
        raise TypeError(f"its strides, {array.strides}, are no multiples of its {size}-byte elements; copy it")
    return address, dtype, size, array.shape, tuple(stride // size for stride in array.strides), device, readonly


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
    # CuPy 14 exports a negative stride as a huge positive one.
    if array.dtype.kind in "biuf" and array.dtype.itemsize > 1 and min(array.strides, default=0) >= 0:
        return _CAPSULE, _capsule(array, stream=-1), stream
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


def _from_scalar(scalar: Any) -> Adapted:
    dtype = _dtype_of(scalar.dtype)
    if dtype == "opaque":
        return _STRUCTURE, scalar.tobytes(), None
    if "f" not in dtype:
        return _PLAIN, scalar.item(), None
    return _NUMBER, (dtype, int.from_bytes(scalar.tobytes(), "little")), None


def adapt(value: Any, stream: int) -> Adapted:
    """`stream` is the launch's, as far as that is known."""
    kind = type(value)
    if _is_of(kind, "numpy", "ndarray"):
        return _from_numpy(value)
    if isinstance(value, Tensor):
        return _VIEW, fields_of(value), None
    if _is_of(kind, "cupy", "ndarray"):
        return _from_cupy(value)
    if _is_of(kind, "numpy", "generic"):
        return _from_scalar(value)
    if is_torch(kind):
        return _from_torch(value)
    if hasattr(kind, "__dlpack__"):
        return _from_dlpack(value, stream)
    if isinstance(value, ctypes.Structure | ctypes.Union):
        return _STRUCTURE, bytes(value), None
    if isinstance(value, float):
        return _PLAIN, float(value), None
    if hasattr(kind, "__index__"):
        return _PLAIN, operator.index(value), None
    raise TypeError(f"a {kind.__name__} is no number, array with __dlpack__, ctypes.Structure or None")


def to_numpy(fields: TensorFields) -> Any:
    """A copy of host memory. Without ml_dtypes, bf16 and fp8 come as raw bytes."""
    import numpy

    tensor = Tensor(*fields)
    strides = tuple(stride * tensor.item_size for stride in tensor.strides or row_major(tensor.shape))
    interface = {"version": 3, "typestr": f"|V{tensor.item_size}", "shape": tensor.shape, "strides": strides}
    memory = types.SimpleNamespace(__array_interface__=interface | {"data": (tensor.address, True)})
    raw = numpy.array(memory) if tensor.size else numpy.empty(tensor.shape, f"V{tensor.item_size}")
    name = next(name for name, dtype in _DTYPES.items() if dtype == tensor.dtype)
    if hasattr(numpy, name) or name == "bool":
        return raw.view(name)
    try:
        import ml_dtypes
    except ImportError:
        return raw
    return raw.view(getattr(ml_dtypes, name))
