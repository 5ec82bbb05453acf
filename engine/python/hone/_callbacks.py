"""Functions that the engine calls back."""

from __future__ import annotations

import hashlib
import inspect
import types
import weakref
from collections.abc import Callable
from typing import Any

from ._errors import ConfigError


def loosely(what: str, function: Callable[..., Any], when_gone: Any = None) -> Callable[..., Any]:
    """Holds a method without its object, which may own the engine: no collector sees through that.

    The caller keeps `function` itself.
    """
    if not callable(function):
        raise ConfigError(f"{what} must be a function, not {function!r}")
    if not inspect.ismethod(function):
        return function
    method = weakref.WeakMethod(function)
    return lambda *arguments: (method() or when_gone or (lambda *_: None))(*arguments)


def _describe(value: object) -> str:
    if isinstance(value, types.CodeType):
        return repr((value.co_code, value.co_names, [_describe(constant) for constant in value.co_consts]))
    # The order of a set differs from process to process.
    return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)


def fingerprint(function: Callable[..., Any]) -> str:
    """Changes with the function's own code, though not with what that calls or reads."""
    code = getattr(function, "__code__", type(function).__qualname__)
    return hashlib.sha256(_describe(code).encode()).hexdigest()[:16]
