"""A kernel as an operator of PyTorch."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
import torch._inductor.config

from ._errors import ConfigError
from ._interface import identity_of, interface_of
from ._torch_gradients import refuse_gradients
from ._torch_overlap import apart_from
from ._torch_schema import Schema, tensors_in

if TYPE_CHECKING:
    from ._kernel import Kernel


class _Binding(NamedTuple):
    kernel: Kernel
    schema: Schema
    in_place: bool


class _Operator:
    """It stays for the life of the process, since graphs refer to it by its name."""

    def __init__(self, name: re.Match[str], bound: _Binding) -> None:
        self.bound = bound
        kernel, schema, _ = bound
        namespace, own_name = name[0].split("::")
        self._library = torch.library.Library(namespace, "FRAGMENT")
        try:
            self._library.define(f"{own_name}{schema}", tags=(torch.Tag.pt2_compliant_tag,))
        except (RuntimeError, ValueError) as error:
            raise ConfigError(f"{kernel.name}: PyTorch refuses {name[0]}{schema}: {error}") from None
        packet = getattr(getattr(torch.ops, namespace), name["operator"])
        self.overload = getattr(packet, name["overload"] or "default")
        # Dynamo must not trace these two if it meets them between graphs.
        self._library.impl(own_name, torch.compiler.disable(self._launch), "CompositeExplicitAutograd")
        self._library.impl(own_name, torch.compiler.disable(self._differentiate), "Autograd", with_keyset=True)
        torch.library.register_fake(name[0], lambda *given, **keywords: None, lib=self._library)
        # PyTorch's caches on disk know an operator by its name alone, and would keep to its mutations after the
        # kernel has been edited. The values of this setting are part of their keys.
        torch._inductor.config.unsafe_marked_cacheable_functions[name[0]] = str(schema)

    def _launch(self, /, *given: Any, **keywords: Any) -> None:
        kernel, schema, in_place = self.bound
        options = {}
        for keyword, value in keywords.items():
            if value is None:
                continue
            if keyword in schema.options:
                options[schema.options[keyword][0]] = value
            else:
                modifier = getattr(kernel, schema.geometry[keyword][0])
                kernel = modifier(*value) if isinstance(value, list | tuple) else modifier(value)
        native = kernel._shaped(kernel._set(options) if options else kernel._native)
        arguments, written = list(given), schema.written_tensors(given)
        for position in schema.read:
            if position < len(given):
                arguments[position] = apart_from(written, given[position], in_place)
        # All else is read-only to the engine, so a mutation that the schema misses is an error.
        native.launch(schema.for_kernel(arguments), written)

    def _differentiate(self, keys: Any, /, *given: Any, **keywords: Any) -> None:
        tensors = tensors_in(given)
        # PyTorch's own test passes over a list that holds a None.
        is_recorded = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
        if is_recorded or torch.autograd.forward_ad._current_level >= 0:
            refuse_gradients(self.overload.name(), self.bound.schema.written_tensors(given), tensors)
        with torch._C._AutoDispatchBelowAutograd():
            self.overload.redispatch(keys & torch._C._after_autograd_keyset, *given, **keywords)


_operators: dict[str, _Operator] = {}
_lock = threading.Lock()


def register(kernel: Kernel, name: str, types: Mapping[str, Any], *, in_place: bool, replace: bool, pure: bool) -> Any:
    word = r"[A-Za-z_]\w*"
    parts = re.fullmatch(rf"{word}::(?P<operator>{word})(\.(?P<overload>{word}))?", str(name), re.ASCII)
    if parts is None:
        raise ConfigError(f"{kernel.name}: name its operator like 'namespace::name', not {name!r}")
    schema = Schema(kernel.name, interface_of(kernel, "PyTorch", pure), types)
    if not schema.written:
        raise ConfigError(
            f"{kernel.name} writes no tensor by its schema, {schema}, so PyTorch would drop its calls. If an "
            "argument is a tensor there, say so with types={name: torch.Tensor}"
        )
    bound = _Binding(kernel, schema, in_place)
    with _lock:
        known = _operators.get(name)
        if known is None:
            return _operators.setdefault(name, _Operator(parts, bound)).overload
        earlier, its_schema, _ = known.bound
        if str(its_schema) != str(schema):
            raise ConfigError(
                f"{kernel.name}: {name} has the schema {its_schema}, which cannot become {schema}; choose another name"
            )
        is_same = earlier is kernel or (
            identity_of(earlier) == identity_of(kernel) and earlier._geometry == kernel._geometry
        )
        if not is_same and not replace:
            raise ConfigError(
                f"{kernel.name}: {name} already launches another kernel; choose another name, or add replace=True"
            )
        known.bound = bound
        return known.overload
