"""The schema of a kernel's PyTorch operator, and the way from the operator's arguments back to the kernel's."""

from __future__ import annotations

import dataclasses
import keyword
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from ._arrays import BY_DEFAULT
from ._errors import ConfigError
from ._interface import Interface, Slot

# Takes the operator's arguments, and gives one of the kernel's.
_Reader = Callable[[Sequence[Any]], Any]

_DTYPES = {bool: "bool", int: "i64", float: "f64", complex: "c128"}
_GEOMETRY = {"grid": "SymInt[1]", "block": "SymInt[1]", "shared": "SymInt"}
# Besides Python's keywords: those of the parser of schemas, and names that PyTorch passes beside the arguments.
_RESERVED = frozenset({"self", "Ellipsis", "NoneType", "op", "mode", "func", "_all_bases", "_mutable_op"})


def _number_type(dtype: str) -> str:
    if dtype == "bool":
        return "bool"
    if dtype.startswith(("f", "bf")):
        return "float"
    # A Scalar keeps an int apart from a float, as a template needs, and holds integers from 2^63 up.
    return "SymInt" if dtype.startswith(("i", "u")) and dtype != "u64" else "Scalar"


def _option_type(default: object) -> str | None:
    if isinstance(default, list):
        return "int[]" if all(type(item) is int for item in default) else None
    return "str" if isinstance(default, str) else "Scalar"


def _holds_tensors(slot: Slot) -> bool:
    return any(member.kind == "tensor" or _holds_tensors(member) for member in slot.members)


@dataclasses.dataclass(frozen=True)
class _Argument:
    type: str
    name: str
    has_default: bool


class Schema:
    """Each field of a struct is an argument. `str` gives the text, without the operator's name."""

    def __init__(self, kernel: str, interface: Interface, types: Mapping[str, Any]) -> None:
        self._kernel = kernel
        self._types = dict(types)
        self._names: set[str] = set()
        self._arguments: list[_Argument] = []
        # The positions of the arguments whose tensors may be written, and of those whose tensors are only read.
        self.written: list[int] = []
        self.read: list[int] = []
        self._readers = [(self._add(slot, slot.name), slot.is_pack) for slot in interface.parameters]
        if self._types:
            raise ConfigError(f"{kernel}: `types` names '{next(iter(self._types))}', which is no parameter or field")

        # By the operator's names for them, the kernel's names and their types.
        options = {name: kind for name, default in interface.options.items() if (kind := _option_type(default))}
        self.options = {self._unique(name): (name, kind) for name, kind in options.items()}
        # Most kernels lack only `shared`, and need none.
        geometry = interface.open_geometry if interface.open_geometry != ("shared",) else ()
        self.geometry = {self._unique(name): (name, _GEOMETRY[name]) for name in geometry}

    def __str__(self) -> str:
        required = max((i + 1 for i, each in enumerate(self._arguments) if not each.has_default), default=0)
        parts = [f"{each.type} {each.name}{'=None' * (i >= required)}" for i, each in enumerate(self._arguments)]
        keywords = [f"{kind}? {name}=None" for name, (_, kind) in (self.options | self.geometry).items()]
        return f"({', '.join(parts + ['*'] * bool(keywords) + keywords)}) -> ()"

    def for_kernel(self, given: Sequence[Any]) -> tuple[Any, ...]:
        # PyTorch leaves out the last arguments if they equal their defaults.
        given = (*given, *[None] * (len(self._arguments) - len(given)))
        arguments: list[Any] = []
        for read, is_pack in self._readers:
            arguments += read(given) if is_pack else (read(given),)
        return tuple(arguments)

    def written_tensors(self, given: Sequence[Any]) -> list[Any]:
        return tensors_in([given[position] for position in self.written if position < len(given)])

    def _unique(self, path: str) -> str:
        name = re.sub(r"\W", "_", path, flags=re.ASCII)
        while name in self._names or name in _RESERVED or keyword.iskeyword(name):
            name += "_"
        self._names.add(name)
        return name

    def _retyped(self, slot: Slot, path: str, kind: Any) -> Slot:
        if kind is torch.Tensor:
            return dataclasses.replace(slot, kind="tensor", members=())
        if isinstance(kind, Mapping):
            fields = (self._retyped(slot.field(name), f"{path}.{name}", kind[name]) for name in kind)
            return dataclasses.replace(slot, kind="fields", members=tuple(fields))
        if typing.get_origin(kind) is list:
            item = slot.item() if slot.kind == "list" else Slot(is_written=slot.is_written or slot.kind == "tensor")
            return dataclasses.replace(slot, kind="list", members=(self._retyped(item, path, *typing.get_args(kind)),))
        if isinstance(kind, type) and kind in _DTYPES:
            return dataclasses.replace(slot, kind="number", dtype=_DTYPES[kind], members=())
        raise ConfigError(
            f"{self._kernel}: the type of '{path}' cannot be {kind!r}; give torch.Tensor, int, float, bool, complex, "
            "a list such as list[int], or a dict with the types of its fields"
        )

    def _add(self, slot: Slot, path: str) -> _Reader:
        if path in self._types:
            slot = self._retyped(slot, path, self._types.pop(path))
        if slot.kind == "fields" or (slot.kind == "tensor" and _holds_tensors(slot)):
            return self._add_fields(slot, path)
        single = slot.item() if slot.kind == "list" else slot
        if single.kind in ("list", "fields") or (slot.is_pack and slot.kind != "list"):
            raise ConfigError(
                f"{self._kernel}: a PyTorch schema has no type for '{path}', which is a list of lists or of structs, "
                "or a pack that is no list. Wrap the kernel in a hone.op that takes the parts"
            )

        position = len(self._arguments)
        if single.kind != "tensor":
            kind = _number_type(single.dtype)
        elif single.is_written:
            kind = f"Tensor(a{len(self.written)}!)?"
            self.written.append(position)
        else:
            kind = "Tensor?"
            self.read.append(position)
        kind += "[]" * (slot.kind == "list")
        kind += "?" * (slot.has_default and not kind.endswith("?"))
        self._arguments.append(_Argument(kind, self._unique(path), slot.has_default))
        if slot.has_default:
            return lambda given: BY_DEFAULT if given[position] is None else given[position]
        return lambda given: given[position]

    def _add_fields(self, slot: Slot, path: str) -> _Reader:
        first = len(self._arguments)
        # If a whole struct has a default, so has each of its fields.
        members = [dataclasses.replace(each, has_default=each.has_default or slot.has_default) for each in slot.members]
        readers = {member.name: self._add(member, f"{path}.{member.name}") for member in members}
        last = len(self._arguments)
        pointers = {member.name for member in slot.members if member.kind == "tensor" and not member.has_default}

        def read(given: Sequence[Any]) -> Any:
            if slot.has_default and all(value is None for value in given[first:last]):
                return BY_DEFAULT
            fields = {name: read_field(given) for name, read_field in readers.items()}
            nulls = dict.fromkeys(pointers & {name for name in fields if fields[name] is BY_DEFAULT})
            return {name: value for name, value in (fields | nulls).items() if value is not BY_DEFAULT}

        return read


def tensors_in(arguments: Sequence[Any]) -> list[Any]:
    """Also those in lists."""
    tensors = []
    for argument in arguments:
        if isinstance(argument, torch.Tensor):
            tensors.append(argument)
        elif isinstance(argument, list | tuple):
            tensors += tensors_in(argument)
    return tensors
