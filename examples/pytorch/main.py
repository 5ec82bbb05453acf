"""A hone kernel as a custom op of PyTorch: under torch.compile, and in a CUDA graph if there is a GPU."""

import pathlib

import hone
import torch

softmax_kernel = hone.load(pathlib.Path(__file__).parents[1] / "softmax/softmax.cu", "softmax")


def run_softmax(x: torch.Tensor) -> torch.Tensor:
    y = x.new_empty(x.shape)
    softmax_kernel(y, x.contiguous())
    return y


# The compiler sees only the op's schema, and what its result is like. A kernel that writes one of the op's
# arguments must name it in mutates_args.
softmax = torch.library.custom_op("hone_example::softmax", run_softmax, mutates_args=())
softmax.register_fake(lambda x: x.new_empty(x.shape))


def model(x: torch.Tensor) -> torch.Tensor:
    return softmax(2 * x) + 1


def check(title: str, result: torch.Tensor, x: torch.Tensor) -> None:
    torch.testing.assert_close(result, torch.softmax(2 * x, -1) + 1)
    print(f"{title}: right")


def main() -> None:
    x = torch.randn(64, 1000, device="cuda" if hone.cuda_device_count() > 0 else "cpu")
    # The first call tunes, which a capture does not allow.
    check("torch.compile", torch.compile(model, fullgraph=True)(x), x)
    if not x.is_cuda:
        print("torch.cuda.graph: skipped, for want of a GPU")
        return

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = model(x)
    x.normal_()
    graph.replay()
    check("torch.cuda.graph", y, x)


if __name__ == "__main__":
    main()
