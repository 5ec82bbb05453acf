"""A kernel as a function of JAX: it takes the inputs, and returns the outputs."""

from __future__ import annotations

import functools
import inspect
import keyword
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import jax

from . import _native
from ._arrays import BY_DEFAULT
from ._errors import ArgumentError, ConfigError
from ._interface import Identity, Slot, identity_of, interface_of
from ._jax_call import TARGET, VMAP_METHODS, Call, Result, plain

if TYPE_CHECKING:
    from ._kernel import Kernel

# Part of each kernel's name, so that an exported program never meets a handler that reads its text in another way.
_FORMAT = 1
_GEOMETRY = ("grid", "block", "shared")

# The kernels stay, with their callbacks: an executable may outlive every function that was traced for it.
_names: dict[Identity, tuple[str, Kernel]] = {}
_lock = threading.Lock()


def _register(kernel: Kernel) -> str:
    """The name by which XLA's programs call the kernel. Another process gives an equal kernel the same one."""
    identity = identity_of(kernel)
    with _lock:
        if not _names:
            jax.ffi.register_ffi_target(TARGET, _native.xla_handler(False), platform="cpu")
            jax.ffi.register_ffi_target(TARGET, _native.xla_handler(True), platform="CUDA")
        if identity not in _names:
            # Equal kernels of two engines have variables and settings of their own.
            twins = sum(other.digest == identity.digest for other in _names)
            name = f"{kernel.name}-{_FORMAT}-{identity.digest}-{twins}"
            _native.add_xla_kernel(name, kernel._native)
            _names[identity] = name, kernel
        return _names[identity][0]


def _apply(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """It gets only the keywords that it takes."""
    taken = inspect.signature(function).parameters if keywords else {}
    takes_all = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    return function(*arguments, **{name: value for name, value in keywords.items() if takes_all or name in taken})


class Function:
    def __init__(self, kernel: Kernel, outputs: Any, vmap_method: str, pure: bool) -> None:
        if vmap_method not in VMAP_METHODS:
            raise ConfigError(f"{kernel.name}: `vmap_method` is one of {', '.join(VMAP_METHODS)}; not {vmap_method!r}")
        self.__name__ = kernel.name
        self._kernel = kernel
        self._vmap_method = vmap_method
        self._interface = interface_of(kernel, "JAX", pure)
        self._slots = {slot.name: slot for slot in self._interface.parameters}
        self._outputs = outputs
        if not callable(outputs):
            self._outputs = self._by_path(outputs)
            self._declare(self._inputs(self._outputs))
        self._name = _register(kernel)

    def __repr__(self) -> str:
        return f"<hone.jax of {self._kernel!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._kernel, self._outputs, self._vmap_method, True)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        rules = self._outputs
        if callable(rules):
            rules = self._by_path(_apply(rules, arguments, keywords))
        call = Call(self.__name__, self._name)
        values, settings = self._bind(self._inputs(rules), arguments, keywords)
        self._add_settings(call, settings)

        # All rules see the caller's own arrays.
        starts = {}
        for path, rule in rules.items():
            given = _apply(rule, arguments, keywords) if callable(rule) else rule
            starts[path] = self._value_at(values, given) if isinstance(given, str) else plain(given)
        outputs = []
        for path, start in starts.items():
            is_in_place = _is_named(rules[path], path)
            outputs.append(jax.tree.map(functools.partial(Result, is_fresh=not is_in_place), start))
            *owners, name = path.split(".")
            owner = self._value_at(values, ".".join(owners)) if owners else values
            if not isinstance(owner, dict) or (name in owner and not is_in_place):
                raise ArgumentError(f"{self.__name__}: '{path}' is an output; give its struct's other fields as a dict")
            owner[name] = outputs[-1]
        if not jax.tree.leaves(outputs):
            raise ArgumentError(f"{self.__name__}: none of its outputs is an array")

        for slot in self._interface.parameters:
            value = values[slot.name]
            if not slot.is_pack:
                call.add(slot, slot.name, value)
                continue
            for i, item in enumerate(value if isinstance(value, tuple) else (value,)):
                call.add(slot.item(), f"{slot.name}[{i}]", item)
        arrays = call.bind(self._vmap_method)
        return jax.tree.map(lambda result: arrays[result.index], outputs[0] if len(outputs) == 1 else tuple(outputs))

    def _by_path(self, outputs: Any) -> dict[str, Any]:
        """The rule for each output. One that is updated in place has its own path for a rule."""
        listed = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
        if isinstance(outputs, Mapping):
            rules = dict(outputs)
        elif all(isinstance(each, str) for each in listed):
            rules = {path: path for path in listed}
        elif all(hasattr(each, "shape") and hasattr(each, "dtype") for each in listed):
            rules = dict(zip(self._unnamed_outputs(len(listed)), listed, strict=True))
        else:
            rules = {}
        if not rules:
            raise ConfigError(
                f"{self.__name__}: `outputs` is the names of parameters that it updates, or shapes, or a dict of "
                f"shapes by the names of parameters, or a function that gives one of those; not {outputs!r}"
            )
        for path, rule in rules.items():
            slot = self._slot_at(path)
            if slot.kind == "number" or not (slot.item() if slot.kind == "list" else slot).is_written:
                raise ConfigError(f"{self.__name__} cannot write '{path}', so that is no output")
            if isinstance(rule, str):
                self._slot_at(rule)
        return rules

    def _unnamed_outputs(self, count: int) -> list[str]:
        written = [slot for slot in self._interface.parameters if slot.kind == "tensor" and slot.is_written]
        for slots in ([slot for slot in written if slot.is_output], written):
            if len(slots) == count:
                return [slot.name for slot in slots]
        raise ConfigError(
            f"{self.__name__} may write ({', '.join(slot.name for slot in written)}), and `outputs` has {count} "
            "without names; give a dict by the names of parameters"
        )

    def _slot_at(self, path: Any) -> Slot:
        name, *fields = str(path).split(".")
        if name not in self._slots:
            raise ConfigError(f"{self.__name__} takes ({', '.join(self._slots)}), but `outputs` names {path!r}")
        return functools.reduce(Slot.field, fields, self._slots[name])

    def _value_at(self, values: dict[str, Any], path: str) -> Any:
        value: Any = values
        for name in path.split("."):
            if not isinstance(value, dict) or value.get(name, BY_DEFAULT) is BY_DEFAULT:
                raise ArgumentError(f"{self.__name__}: `outputs` needs '{path}', which was not given")
            value = value[name]
        return value

    def _inputs(self, rules: dict[str, Any]) -> list[Slot]:
        return [slot for name, slot in self._slots.items() if name not in rules or _is_named(rules[name], name)]

    def _declare(self, inputs: list[Slot]) -> None:
        """Lets `jax.jit` find the positions of `static_argnames`."""
        if any(slot.is_pack or keyword.iskeyword(slot.name) or not slot.name.isidentifier() for slot in inputs):
            return
        kind = inspect.Parameter
        parameters = [kind(slot.name, kind.POSITIONAL_OR_KEYWORD, default=...) for slot in inputs]
        self.__signature__ = inspect.Signature([*parameters, kind("hone_keywords", kind.VAR_KEYWORD)])

    def _bind(
        self, inputs: list[Slot], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The inputs by their names, and the other keywords."""
        takes = f"{self.__name__} takes ({', '.join(slot.name + '...' * slot.is_pack for slot in inputs)})"
        rest, settings, values = list(arguments), dict(keywords), {}
        value: Any
        for i, slot in enumerate(inputs):
            if slot.is_pack:
                count = max(len(rest) - sum(later.name not in settings for later in inputs[i + 1 :]), 0)
                value, rest = rest[:count], rest[count:]
            elif rest and slot.name in settings:
                raise ArgumentError(f"{self.__name__} was given '{slot.name}' twice")
            elif rest or slot.name in settings:
                value = rest.pop(0) if rest else settings.pop(slot.name)
            elif slot.has_default:
                value = BY_DEFAULT
            else:
                raise ArgumentError(f"{takes}, but was not given '{slot.name}'")
            values[slot.name] = plain(value)
        if rest:
            raise ArgumentError(f"{takes}, but was given {len(arguments)} arguments")
        return values, settings

    def _add_settings(self, call: Call, settings: dict[str, Any]) -> None:
        kernel = self._kernel
        for name, value in settings.items():
            if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value)):
                raise ArgumentError(f"{self.__name__}: '{name}' cannot be traced; name it in static_argnames")
            if name in _GEOMETRY and name not in self._interface.options:
                kernel = getattr(kernel, name)(*(value if isinstance(value, list | tuple) else [value]))
            else:
                # This raises for an option that the kernel lacks.
                kernel._set({name: value})
                call.set("option", name, kernel._option_text(name, value))
        for name, numbers in kernel._geometry.items():
            call.set(name, *numbers)


def _is_named(rule: Any, path: str) -> bool:
    return isinstance(rule, str) and rule == path
