"""The slow paths of native/torch.cpp. PyTorch has been imported by the time that this is."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

torch: Any = sys.modules["torch"]

_WRAP_IT = "call the operator that the kernel's .torch_op() makes, or wrap the launch in torch.library.custom_op"

# Newer releases are doing away with TorchScript.
_is_jit_tracing: Callable[[], bool] = getattr(torch._C, "_is_tracing", bool)


def signs_of_tracing() -> tuple[Callable[[], object], ...]:
    """Cheap tests, of which at least one holds under each tracer."""
    return torch._C._len_torch_dispatch_stack, torch._C._len_torch_function_stack, _is_jit_tracing


def _tracer() -> str | None:
    if _is_jit_tracing():
        return "torch.jit.trace"
    keys = torch._C._TorchDispatchModeKey
    if any(torch._C._get_dispatch_mode(key) is not None for key in (keys.PROXY, keys.FAKE, keys.FUNCTIONAL)):
        return "make_fx, torch.export or a fake mode"
    is_before_dispatch = torch._C._dispatch_tls_is_dispatch_key_included(torch._C.DispatchKey.PreDispatch)
    if is_before_dispatch and torch._ops._get_dispatch_mode_pre_dispatch(keys.PROXY) is not None:
        return "make_fx or torch.export"
    return None


def refuse_tracing() -> None:
    """Other modes, such as a default device or a count of operations, lose nothing by a launch."""
    if tracer := _tracer():
        raise TypeError(f"PyTorch is tracing ({tracer}), and would not record the launch; {_WRAP_IT}")


def check_type(kind: type) -> None:
    """A subclass that dispatches by itself may keep its values anywhere, or nowhere."""
    if getattr(kind, "__torch_dispatch__", None) is getattr(torch.Tensor, "__torch_dispatch__", None):
        return
    refuse_tracing()
    raise TypeError(f"a {kind.__name__} has no memory that a kernel can use; pass a plain tensor, or {_WRAP_IT}")


def explain_failure(tensor: Any) -> None:
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor) or torch._is_functional_tensor(tensor):
        raise TypeError(f"it belongs to a transform of torch.func, which would not see the launch; {_WRAP_IT}")
    if tensor.is_meta:
        raise TypeError("it is a meta tensor, which has no memory")
    if tensor.layout != torch.strided or tensor.is_nested:
        raise TypeError("its layout is not torch.strided; pass a dense tensor")
    if tensor._is_zerotensor():
        raise TypeError("it is a lazy tensor of zeros, which has no memory; pass its .clone()")
    last = tensor.storage_offset() + sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    needed, held = (last + 1) * tensor.element_size(), tensor.untyped_storage().nbytes()
    if tensor.numel() > 0 and held < needed:
        raise TypeError(f"its storage has been freed or shrunk: it has {held} bytes, and the tensor needs {needed}")


def version_raiser() -> Callable[[tuple[Any]], object]:
    """Gives a function of a tuple of one tensor."""
    if torch.__version__ >= "2.5":
        raise_versions: Callable[[tuple[Any]], object] = torch._C._increment_version
        return raise_versions
    return lambda tensors: tensors[0].is_inference() or torch._C._increment_version(tensors[0])
