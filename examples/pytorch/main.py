"""A hone kernel as an operator of PyTorch: under torch.compile, torch.export, and in a CUDA graph if there is a GPU."""

import pathlib

import hone
import torch

# Its schema follows from the kernel's signature: it writes y, and reads x.
softmax = hone.load(pathlib.Path(__file__).parents[1] / "softmax/softmax.cu", "softmax").torch_op("example::softmax")


class Model(torch.nn.Module):  # type: ignore[misc]
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = torch.empty_like(x)
        softmax(y, 2 * x)
        return y + 1


def check(title: str, result: torch.Tensor, x: torch.Tensor) -> None:
    torch.testing.assert_close(result, torch.softmax(2 * x, -1) + 1)
    print(f"{title}: right")


def main() -> None:
    model, x = Model(), torch.randn(64, 1000, device="cuda" if hone.cuda_device_count() > 0 else "cpu")
    # The first call tunes, which a capture does not allow.
    check("torch.compile", torch.compile(model, fullgraph=True)(x), x)
    check("torch.export", torch.export.export(model, (x,)).module()(x), x)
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
