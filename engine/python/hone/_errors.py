"""The errors of <hone/error.h>."""


class Error(Exception):
    """The base of all that hone raises."""


class SourceError(Error):
    """A kernel's file cannot be read, or its declaration or a directive is wrong."""


class CompileError(Error):
    """The compiler refused the kernel. The message holds its diagnostics."""


class ArgumentError(Error):
    """An argument does not suit its parameter. Nothing was launched."""


class ConfigError(Error):
    """A config, option or setting is wrong, or no config suits the launch."""


class DeviceError(Error):
    """A device, its driver or its compiler is missing or failed."""


class NotCachedError(Error):
    """The mode "cached-only" forbids the compile or tuning that a launch needs."""
