"""Runtime specialization and tuning of CUDA C++ kernels, on NVIDIA GPUs and on the CPU.

axpy = hone.load("axpy.cu", "axpy")
axpy(y, x, 2.0, n)
"""

from ._config import Config
from ._engine import Engine, Source, load, op, stats, wait
from ._errors import ArgumentError, CompileError, ConfigError, DeviceError, Error, NotCachedError, SourceError
from ._jax import jax as jax
from ._kernel import Kernel
from ._native import cuda_device_count
from ._native import version as __version__
from ._reports import Plan, Progress, Stats, Trial
from ._run import Run
from ._tensor import Tensor
from ._variable import Variable

# Without `jax`, which `from hone import *` would put in the place of the module.
__all__ = [
    "ArgumentError",
    "CompileError",
    "Config",
    "ConfigError",
    "DeviceError",
    "Engine",
    "Error",
    "Kernel",
    "NotCachedError",
    "Plan",
    "Progress",
    "Run",
    "Source",
    "SourceError",
    "Stats",
    "Tensor",
    "Trial",
    "Variable",
    "__version__",
    "cuda_device_count",
    "load",
    "op",
    "stats",
    "wait",
]

# Pickles and tracebacks then name the public path, which will not change.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
