"""What a kernel has written has no gradient. Going forward is harmless, and going backward through it is an error."""

from __future__ import annotations

from typing import Any

import torch


def _refusal(operator: str) -> RuntimeError:
    return RuntimeError(
        f"{operator} launches a kernel, which has no derivative. Call it in the forward of a torch.autograd.Function "
        "that has a backward, or detach its inputs"
    )


def _fail(gradient: torch.Tensor, operator: str) -> torch.Tensor:
    raise _refusal(operator)


# An operator, because torch.compile traces a backward pass whether or not it will run.
_no_gradient = torch.library.custom_op("hone::no_gradient", _fail, mutates_args=())
_no_gradient.register_fake(lambda gradient, operator: gradient.new_empty((), dtype=torch.float32))


class _DependOn(torch.autograd.Function):  # type: ignore[misc]
    """Gives the values of `written`, which to autograd then depend on all `sources`."""

    @staticmethod
    def forward(context: Any, operator: str, written: Any, *sources: Any) -> Any:
        context.operator = operator
        context.sources = [(source.shape, source.dtype, source.device) for source in sources]
        return written.detach()

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        failure = _no_gradient(gradient, context.operator)
        return None, None, *(failure.to(device, dtype).expand(shape) for shape, dtype, device in context.sources)

    @staticmethod
    def jvp(context: Any, *tangents: Any) -> Any:
        raise _refusal(context.operator)


def refuse_gradients(operator: str, written: list[Any], tensors: list[Any]) -> None:
    """Call it before the launch, so that nothing is written if PyTorch forbids that, as for a leaf."""
    sources = [tensor for tensor in tensors if tensor.is_floating_point() or tensor.is_complex()]
    for tensor in written:
        if tensor.is_floating_point() or tensor.is_complex():
            # A copy onto the same memory moves nothing.
            tensor.copy_(_DependOn.apply(operator, tensor.detach(), *sources))
