"""A loaded kernel, or an op."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, NoReturn

from . import _native
from ._arrays import BY_DEFAULT, to_numpy, wide_type_of
from ._callbacks import loosely
from ._config import Config, to_json
from ._errors import ArgumentError, ConfigError
from ._fingerprint import fingerprint
from ._pickling import Recipe, Step, rebuild
from ._reports import Plan, trial_of
from ._variable import Variable

Mode = Literal["on", "background", "off", "cached-only"]

_MAX_REMEMBERED = 256


def _handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or not 0 <= handle < 2**64:
        raise ArgumentError(f"{stream!r} is neither a device, such as 'cuda:0', nor a CUDA stream or its handle")
    return handle


class Context:
    """What a kernel holds besides its native handle. Copies that differ only in their geometry share it."""

    __slots__ = ("by_options", "kept", "parameters", "recipe", "stream")

    def __init__(self, kept: tuple[object, ...], recipe: Recipe, stream: object = None) -> None:
        # Callbacks, which the native side refers to only weakly, so that cycles can be collected.
        self.kept = kept
        self.recipe = recipe
        self.stream = stream
        self.parameters: tuple[str, ...] | None = None
        self.by_options: dict[object, _native.Kernel] = {}


class Kernel(_native.Launcher):
    """Made by `load` or `op`. Each modifier returns a changed copy; all share what was compiled and tuned.

    A call launches, first compiling and tuning if this specialization is new. On a GPU it is asynchronous. A keyword
    of a call names an option, or one of the kernel's parameters.

    `kernel[grid, block]` and `kernel[grid, block, shared]` are short for the modifiers of those names.
    """

    __slots__ = ("__weakref__",)

    def prepare(self, /, *arguments: Any, **keywords: Any) -> Plan:
        """Compiles and tunes as a call would, and launches nothing."""
        native, arguments = self._bind(arguments, keywords)
        config, types, device, grid, block, cluster, shared, trials, facts, gain = self._shaped(native).prepare(
            arguments
        )
        ranking = tuple(map(trial_of, trials))
        return Plan(Config.from_json(config), types, device, grid, block, cluster, shared, ranking, tuple(facts), gain)

    def measure(self, /, *arguments: Any, **keywords: Any) -> float:
        """The median microseconds of a launch on private copies of the arrays."""
        native, arguments = self._bind(arguments, keywords)
        return self._shaped(native).measure(arguments)

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of those that the caller passes, in order."""
        context = self._context
        if context.parameters is None:
            context.parameters = tuple(self._native.parameters())
        return context.parameters

    def on(self, where: Any) -> Kernel:
        """Launches in a stream: a framework's, or its handle. For a kernel without arrays, on a device."""
        if isinstance(where, str) or type(where).__name__ == "device":
            return self._derive(self._native.on_device(str(where)), ("on", (str(where),), {}))
        context = self._context
        return self._with(self._native.on_stream(_handle_of(where)), Context(context.kept, context.recipe, where))

    def variable(self, name: str) -> Variable:
        """A `__device__`, `__constant__` or `__managed__` variable of the source, which all its kernels share."""
        return Variable(self._native, name, self._context)

    def with_options(self, /, **options: Any) -> Kernel:
        return self._derive(self._set(options), ("with_options", (), options))

    def with_config(self, config: Mapping[str, Any]) -> Kernel:
        """Pins a config, so that nothing is tuned. Tunables that it leaves out take their first value."""
        if not isinstance(config, Mapping):
            raise ConfigError(f"{self.name}: a config is a hone.Config or a dict, not {config!r}")
        pinned = Config(config)
        return self._derive(self._native.with_config(pinned.to_json()), ("with_config", (pinned,), {}))

    def with_mode(self, mode: Mode) -> Kernel:
        """Takes the place of the engine's setting `tune`."""
        return self._derive(self._native.with_mode(str(mode)), ("with_mode", (mode,), {}))

    def reference(self, kernel: Kernel) -> Kernel:
        """In tuning, configs must agree with `kernel` rather than with the default config."""
        if not isinstance(kernel, Kernel):
            raise ConfigError(f"{self.name}: a reference is another kernel; to check with a function, use .verify()")
        native = self._native.reference(kernel._shaped(kernel._native))
        return self._derive(native, ("reference", (kernel,), {}), *kernel._context.kept)

    def verify(self, verifier: Callable[[dict[str, Any]], Any], name: str = "") -> Kernel:
        """In tuning, `verifier` judges each config by NumPy copies of what it left in the arrays.

        Records know it by `name`, or without one by its code and all that it closes over. Where that cannot be
        read, it judges a record's configs anew before they serve.
        """

        def gone(_: object) -> NoReturn:
            raise ConfigError("the verifier's object has been collected; keep the kernel that .verify() returns")

        held = loosely("a verifier", verifier, gone)

        def judge(tensors: dict[str, Any]) -> bool:
            verdict = held({parameter: to_numpy(fields) for parameter, fields in tensors.items()})
            if verdict is None:
                raise ConfigError("a verifier returned None; it must return whether the results are right")
            return bool(verdict)

        native = self._native.verify(judge, name or fingerprint(verifier))
        return self._derive(native, ("verify", (verifier, name), {}), verifier)

    def torch_op(
        self,
        name: str,
        *,
        types: Mapping[str, Any] | None = None,
        in_place: bool = False,
        replace: bool = False,
        pure: bool = False,
    ) -> Any:
        """Registers the PyTorch operator "namespace::name", and returns it. It is called as the kernel is.

        Its schema and its mutations follow from the signature and the directives. `types` tells what those cannot,
        as in `{"table": torch.Tensor}`. `in_place` is your word that an output may be the same tensor as an input,
        which is otherwise copied first. `replace` lets the name pass from another kernel of the same schema to this
        one. `pure` is your word that the kernel's writes to the source's variables do not matter.
        """
        from ._torch_op import register

        return register(self, name, types or {}, in_place=in_place, replace=replace, pure=pure)

    def __repr__(self) -> str:
        return f"<hone.Kernel {self.name}({', '.join(self.parameters)})>"

    def __deepcopy__(self, memo: object) -> Kernel:
        return self

    def __copy__(self) -> Kernel:
        return self

    def __reduce__(self) -> tuple[Callable[..., Kernel], tuple[object, ...]]:
        if self._context.stream is not None:
            raise TypeError(f"{self!r} has a stream, which no other process has; pickle it without .on(stream)")
        origin, steps = self._context.recipe
        shaping: tuple[Step, ...] = tuple((name, numbers, {}) for name, numbers in self._geometry.items())
        return rebuild, (origin, steps + shaping, self._native.source_digest())

    def _derive(self, native: _native.Kernel, step: Step, *callbacks: object) -> Kernel:
        context = self._context
        return self._with(native, Context(context.kept + callbacks, context.recipe.then(step), context.stream))

    def _option_text(self, name: str, value: Any) -> str:
        dtype = wide_type_of(value)
        return to_json(f"{self.name}: the option '{name}'", {dtype: value} if dtype else value)

    def _set(self, options: dict[str, Any]) -> _native.Kernel:
        # By repr, since 1, 1.0 and True differ to a compiler, and a list has no hash.
        is_plain = all(type(value) in (bool, int, float, str) for value in options.values())
        key = repr(options) if is_plain else None
        remembered = self._context.by_options
        native = remembered.get(key)
        if native is None:
            native = self._native
            for name, value in options.items():
                if name == "stream" and not isinstance(value, int | str):
                    raise ConfigError(f"{self.name}: a stream is no option; choose one with .on(stream)")
                text = self._option_text(name, value)
                try:
                    native = native.with_option(name, text)
                except ConfigError as error:
                    if "there is no option" not in str(error):
                        raise
                    raise ConfigError(f"{error} (its parameters are {', '.join(self.parameters)})") from None
            if key is not None:
                # All go, so that options which come into use late are remembered too.
                if len(remembered) >= _MAX_REMEMBERED:
                    remembered.clear()
                remembered[key] = native
        return native

    def _bind(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[_native.Kernel, tuple[Any, ...]]:
        """The handle for the options among the keywords, which lacks the geometry, and all arguments by position."""
        parameters = self.parameters
        if keywords.keys().isdisjoint(parameters):
            return self._set(keywords), arguments
        keywords = dict(keywords)
        for name in parameters[: len(arguments)]:
            if name in keywords:
                raise ArgumentError(f"{self.name} was given '{name}' twice")
        for name in parameters[len(arguments) :]:
            if name in keywords:
                arguments += (keywords.pop(name),)
            elif name in self._native.optional_parameters():
                arguments += (BY_DEFAULT,)
            elif not name.endswith("..."):
                raise ArgumentError(f"{self.name} takes ({', '.join(parameters)}), but was not given '{name}'")
        return self._set(keywords), arguments
