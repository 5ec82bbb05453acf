"""What a framework must know of a kernel before any call: what it takes, what it writes, and which it is."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
import uuid
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ._config import to_json
from ._errors import ConfigError
from ._fingerprint import fingerprint
from ._pickling import OpOrigin

if TYPE_CHECKING:
    from ._kernel import Kernel


@dataclasses.dataclass(frozen=True)
class Slot:
    """As in <hone/interface.h>: a parameter, a field, or any item of a list."""

    name: str = ""
    kind: Literal["unknown", "tensor", "number", "list", "fields"] = "unknown"
    dtype: str = "opaque"
    is_written: bool = True
    is_output: bool = False
    has_default: bool = False
    is_pack: bool = False
    members: tuple[Slot, ...] = ()

    def field(self, name: str) -> Slot:
        return next((member for member in self.members if member.name == name), Slot(name))

    def item(self) -> Slot:
        if self.kind == "list":
            return self.members[0]
        # A list for a pointer holds its structs or its numbers.
        return Slot(members=self.members) if self.kind == "tensor" else Slot()


class Interface(NamedTuple):
    parameters: tuple[Slot, ...]
    # With their defaults.
    options: dict[str, Any]
    # Those of "grid", "block" and "shared" that neither a directive nor a modifier gives.
    open_geometry: tuple[str, ...]


def _slot_of(fields: tuple[Any, ...]) -> Slot:
    return dataclasses.replace(Slot(*fields[:-1]), members=tuple(map(_slot_of, fields[-1])))


def interface_of(kernel: Kernel, framework: str, pure: bool) -> Interface:
    """Raises ConfigError for a kernel that the framework's compiler could not treat rightly."""
    if kernel._context.stream is not None:
        raise ConfigError(f"{kernel.name}: {framework} chooses the stream; give it the kernel without .on(stream)")
    parameters, options, geometry, variables = kernel._native.interface()
    if variables and not pure:
        raise ConfigError(
            f"{kernel.name} may write the variable '{variables[0]}'. {framework} knows only of a call's arrays, and "
            "may drop, repeat or reorder calls. Pass the variable as an array, or if that does no harm, add pure=True"
        )
    return Interface(
        tuple(map(_slot_of, parameters)),
        {name: json.loads(default) for name, default in options.items()},
        tuple(name for name in geometry if name not in kernel._geometry),
    )


class Identity(NamedTuple):
    """Of a kernel with all its modifiers but its geometry."""

    # Equal in any process for kernels that compute the same, wherever their files lie.
    digest: str
    # What else tells kernels apart in this process. It has meaning for as long as the kernel lives.
    local: tuple[object, ...]


def identity_of(kernel: Kernel) -> Identity:
    origin, steps = kernel._context.recipe
    meaning: list[object] = [kernel.name, kernel._native.source_digest()]
    if isinstance(origin, OpOrigin):
        assert isinstance(origin.make, functools.partial)
        meaning += [origin.make.args[1:], fingerprint(origin.function) or uuid.uuid4()]
        local: list[object] = [id(origin.make.args[0]), id(origin.function)]
    else:
        assert isinstance(origin, functools.partial)
        engine, source, name = origin.args
        # The source's digest covers what these two lead to.
        meaning += [name, {key: value for key, value in origin.keywords.items() if key not in ("includes", "link")}]
        local = [id(engine), repr((source, origin.keywords))]
    for step, arguments, keywords in sorted(steps, key=lambda each: each[0]):
        if step in ("reference", "verify"):
            local.append(id(arguments[0]))
        else:
            given = (arguments, sorted(keywords.items()))
            meaning += [step, given, to_json(step, given)]
    return Identity(hashlib.sha256(repr(meaning).encode()).hexdigest()[:32], tuple(local))
