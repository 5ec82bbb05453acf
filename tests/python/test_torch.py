import runpy

import hone
import pytest
from hone import _arrays
from kernels import AXPY, GATHER, ROOT, load

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(hone.cuda_device_count() == 0, reason="there is no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
NAMES = {"bool": torch.bool, "i64": torch.int64, "bf16": torch.bfloat16, "f8e4m3fn": torch.float8_e4m3fn}
NAMES |= {"f16": torch.float16, "f8e5m2": torch.float8_e5m2, "f8e5m2fnuz": torch.float8_e5m2fnuz}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", NAMES)
def test_tensors_go_without_a_copy_and_with_their_strides(name, device):
    gather = load(GATHER)
    x = torch.arange(48.0, device=device).to(NAMES[name]).reshape(6, 8)
    for view in (x, x.T, x[1:, 1::3], x[2].expand(3, 8)):
        y = torch.zeros(view.shape, device=device).to(x.dtype)
        gather(y, view)
        assert torch.equal(y.float(), view.float())
    assert gather.prepare(y, x).types["x"] == name


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_come_by_the_c_exchange_where_there_is_one(device, monkeypatch):
    class Old(torch.Tensor):
        __dlpack_c_exchange_api__ = None

    axpy, y = load(AXPY), torch.ones(8, device=device)
    weights = torch.nn.Parameter(torch.ones(8, device=device))
    axpy(y.as_subclass(Old), weights.as_subclass(Old), 2.0, 8)
    if hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        monkeypatch.delattr(_arrays, "_from_torch")
    axpy(y, weights, 4.0, 8)
    assert y.tolist() == [7] * 8


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_that_are_not_plain_memory_are_refused(device):
    y = torch.ones(8, device=device)
    negated = torch.ones(8, dtype=torch.complex64, device=device).conj().imag
    for x in (negated, y.to_sparse(), y.to("meta"), y.to(torch.complex64)):
        with pytest.raises(hone.ArgumentError, match="argument 'x'"):
            load(AXPY)(y, x, 2.0, 8)
    load(AXPY)(y[:0], torch.empty(0, device=device), 2.0, 0)
    assert y.tolist() == [1] * 8


def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples/pytorch/main.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "torch.compile: right" in printed
    assert ("torch.cuda.graph: right" in printed) == (hone.cuda_device_count() > 0)


@needs_gpu
@pytest.mark.parametrize("chosen", [False, True])
def test_a_launch_is_in_the_current_stream_or_the_chosen_one(chosen):
    axpy, stream = load(AXPY), torch.cuda.Stream()
    y, x = torch.zeros(100, device="cuda"), torch.zeros(100, device="cuda")
    axpy.prepare(y, x, 2.0, 100)
    x.fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        # In any other stream, the launch would see x as it was.
        torch.cuda._sleep(10**8)
        x.fill_(1)
        if not chosen:
            axpy(y, x, 2.0, 100)
    if chosen:
        axpy.on(stream)(y, x, 2.0, 100)
    torch.cuda.synchronize()
    assert y.tolist() == [2] * 100


@needs_gpu
def test_an_op_with_scratch_is_captured():
    axpy = load(AXPY)

    @hone.op("tune BLOCK = 64, 128")
    def triple(run, y):
        twice = run.scratch(y.shape, y.dtype)
        run.zero(twice)
        run.launch(axpy, twice, y, 2.0, y.size)
        run.launch(axpy, y, twice, 1.0, y.size)

    y, graph = torch.ones(100, device="cuda"), torch.cuda.CUDAGraph()
    triple.prepare(y)
    with torch.cuda.graph(graph):
        triple(y)
    graph.replay()
    graph.replay()
    assert y.tolist() == [9] * 100
