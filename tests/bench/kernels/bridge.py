"""hone's example kernels on PyTorch's tensors, through bridge.cpp."""

import ctypes
import json
import pathlib
import sys
import time

import torch

EXAMPLES = pathlib.Path(__file__).resolve().parents[3] / "examples"
DTYPES = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16", torch.float8_e4m3fn: "f8e4m3fn"}

library = ctypes.CDLL(sys.argv[1])
library.bridge_bind.restype = library.bridge_launch.restype = ctypes.c_char_p


def unwrap(text):
    answer = json.loads(text)
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer


def describe(argument):
    if not torch.is_tensor(argument):
        return argument
    assert argument.is_contiguous()
    return {"address": argument.data_ptr(), "dtype": DTYPES[argument.dtype], "shape": list(argument.shape)}


class Call:
    """A kernel, tuned for its arguments unless a config is pinned. Calling it launches."""

    def __init__(self, name, *arguments, pinned=None, directives=(), **options):
        self.name, self.arguments, self.options = name, arguments, options
        order = {"file": str(EXAMPLES / name / f"{name}.cu"), "name": name, "directives": directives}
        order |= {"options": options, "arguments": [describe(argument) for argument in arguments]}
        torch.cuda.synchronize()
        start = time.perf_counter()
        answer = unwrap(library.bridge_bind(json.dumps(order | ({"pinned": pinned} if pinned else {})).encode()))
        self.seconds = time.perf_counter() - start
        self.number, self.config, self.trials = answer["number"], answer["config"], answer["trials"]

    def __call__(self):
        unwrap(library.bridge_launch(self.number))

    def pin(self, config, directives=()):
        return Call(self.name, *self.arguments, pinned=config, directives=directives, **self.options)

    def default(self):
        return self.pin(next(trial["config"] for trial in self.trials if trial["is_default"]))
