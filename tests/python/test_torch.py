import ctypes

import hone
import pytest
from hone import _arrays
from kernels import AXPY, GATHER, ONE_THREAD, finish, load, start

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(hone.cuda_device_count() == 0, reason="there is no GPU")
NAMES = {"bool": torch.bool, "i64": torch.int64, "bf16": torch.bfloat16, "f8e4m3fn": torch.float8_e4m3fn}
NAMES |= {"f16": torch.float16, "f8e5m2": torch.float8_e5m2, "f8e5m2fnuz": torch.float8_e5m2fnuz}


@pytest.mark.parametrize("name", NAMES)
def test_tensors_go_without_a_copy_and_with_their_strides(name, device):
    gather = load(GATHER)
    x = torch.arange(48.0, device=device).to(NAMES[name]).reshape(6, 8)
    for view in (x, x.T, x[1:, 1::3], x[2].expand(3, 8)):
        y = torch.zeros(view.shape, device=device).to(x.dtype)
        gather(y, view)
        assert torch.equal(y.float(), view.float())
    assert gather.prepare(y, x).types["x"] == name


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


def test_tensors_that_are_not_plain_memory_are_refused(device):
    y = torch.ones(8, device=device)
    negated = torch.ones(8, dtype=torch.complex64, device=device).conj().imag
    for x in (negated, y.to_sparse(), y.to("meta"), y.to(torch.complex64)):
        with pytest.raises(hone.ArgumentError, match="argument 'x'"):
            load(AXPY)(y, x, 2.0, 8)
    load(AXPY)(y[:0], torch.empty(0, device=device), 2.0, 0)
    assert y.tolist() == [1] * 8


def test_lazy_and_fake_tensors_are_refused(device):
    from torch._subclasses import FakeTensorMode
    from torch.testing._internal.two_tensor import TwoTensor

    y = torch.ones(8, device=device)
    causes = {"FakeTensor": FakeTensorMode().from_tensor(y), "TwoTensor": TwoTensor(y, y), "meta": y.to("meta")}
    for cause, x in (causes | {"zeros": torch._efficientzerotensor(8, device=device)}).items():
        with pytest.raises(hone.ArgumentError, match=f"'x'.*{cause}"):
            load(AXPY)(y, x, 2.0, 8)
    original = torch.ones(8, device=device)
    shared = original._lazy_clone()
    load(AXPY)(shared, y, 2.0, 8)
    assert (shared.tolist(), original.tolist()) == ([3] * 8, [1] * 8)


@pytest.mark.parametrize("bytes_left", [0, 4, 4 * 5007])
def test_a_tensor_needs_all_its_storage(bytes_left, device):
    axpy, y, base = load(AXPY), torch.ones(8, device=device), torch.ones(10_000, device=device)
    x = base[5000:5008]
    base.untyped_storage().resize_(4 * 5008)
    axpy(y, x, 2.0, 8)
    base.untyped_storage().resize_(bytes_left)
    with pytest.raises(hone.ArgumentError, match=f"'x'.*freed or shrunk: it has {bytes_left} bytes"):
        axpy(y, x, 2.0, 8)
    assert y.tolist() == [3] * 8


def test_autograd_notices_a_write_and_only_a_write(device):
    text = "using In = const float*; __global__ void k(float* y, In x, float* w) { *y = *x * *w; }"
    kernel = load(ONE_THREAD + text, directives="readonly w")
    forward = hone.op()(lambda run, y, x, w: run.launch(kernel, y[:1], x, w))
    clear = hone.op()(lambda run, y, x, w: run.zero(y))
    for launch in (kernel, forward, clear):
        weight, (y, x, w) = (
            torch.ones(1, device=device, requires_grad=True),
            [torch.ones(1, device=device) for _ in "yxw"],
        )
        on_output, on_inputs = weight * y, weight * x + weight * w
        launch.prepare(y, x, w)
        launch.measure(y, x, w)
        on_output.backward(retain_graph=True)
        launch(y, x, w)
        on_inputs.backward()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            on_output.backward()
    with torch.inference_mode():
        y = torch.zeros(1, device=device)
        kernel(y, x, w)
    kernel(y, x, w)
    assert y.item() == 1


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def make_fx(*arguments, **keywords):
    from torch.fx.experimental.proxy_tensor import make_fx

    return make_fx(*arguments, **keywords)


def jit_trace(function, x):
    if not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch has no torch.jit.trace")
    return torch.jit.trace(function, x)


TRACERS = {
    "make_fx": lambda function, x: make_fx(function)(x),
    "make_fx before dispatch": lambda function, x: make_fx(function, pre_dispatch=True)(x),
    "make_fx on fakes": lambda function, x: make_fx(function, tracing_mode="fake")(x),
    "jit.trace": jit_trace,
    "export": lambda function, x: torch.export.export(Model(function), (x,), strict=False).module(),
    "functionalize": lambda function, x: torch.func.functionalize(function),
    "vmap": lambda function, x: lambda x: torch.vmap(function)(x[None])[0],
}


def twice(x: torch.Tensor) -> torch.Tensor:
    y = torch.zeros_like(x)
    load(AXPY)(y, x, 2.0, 8)
    return y


@pytest.fixture(scope="module")
def twice_op():
    op = torch.library.custom_op("hone_test::twice", twice, mutates_args=())
    op.register_fake(torch.empty_like)
    return op


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", TRACERS)
def test_a_tracer_refuses_a_launch_and_records_a_custom_op(tracer, twice_op, device):
    zeros, ones = torch.zeros(8, device=device), torch.ones(8, device=device)
    with pytest.raises(hone.ArgumentError, match="custom_op"):
        TRACERS[tracer](twice, zeros)(ones)
    assert TRACERS[tracer](lambda x: twice_op(x), zeros)(ones).tolist() == [2] * 8


def test_a_gradient_transform_is_refused_and_harmless_modes_are_not():
    from torch.utils.flop_counter import FlopCounterMode

    with pytest.raises(hone.ArgumentError, match="custom_op"):
        torch.func.grad(lambda x: twice(x).sum())(torch.ones(8))
    with torch.device("cpu"), FlopCounterMode(display=False):
        assert twice(torch.ones(8)).tolist() == [2] * 8


def test_storage_and_versions_are_also_known_without_the_shortcuts_into_libtorch(tmp_path):
    script = """
        import torch

        class Elsewhere(torch.Tensor):
            _cdata = 0

        y, x = torch.ones(8).as_subclass(Elsewhere), torch.ones(8)
        load(AXPY)(y, x, 2.0, 8)
        x.untyped_storage().resize_(16)
        try:
            load(AXPY)(y, x, 2.0, 8)
        except hone.ArgumentError as error:
            print(y._version, x._version, "shrunk" in str(error))
    """
    assert finish(start(script, tmp_path)).split() == ["1", "0", "True"]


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
def test_a_launch_whose_pointers_are_in_a_struct_is_in_the_current_stream():
    class Pair(ctypes.Structure):
        _fields_ = (("y", ctypes.c_void_p), ("x", ctypes.c_void_p))

    copy = load("struct Pair { float *y, *x; };\n" + ONE_THREAD + "__global__ void k(Pair p) { *p.y = *p.x; }")
    y, x = torch.zeros(1, device="cuda"), torch.zeros(1, device="cuda")
    pair = Pair(y.data_ptr(), x.data_ptr())
    with pytest.raises(hone.ArgumentError, match=r"pointer into a GPU.*\.on\(device\)"):
        copy(pair)
    copy.on("cuda")(pair)
    x.fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        x.fill_(1)
        copy.on("cuda")(pair)
    torch.cuda.synchronize()
    assert y.item() == 1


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


def test_tensors_in_structs_and_lists_get_new_versions_if_they_may_be_written(device):
    kernel = load(
        ONE_THREAD
        + """struct Params { float* y; const float* x; };
        __global__ void k(Params p, float** more, int n) { *p.y = *more[0] = *p.x * n; }"""
    )
    y, x, z = (torch.ones(1, device=device) for _ in range(3))
    kernel({"y": y, "x": x}, [z], torch.tensor(3))
    assert (y.item(), z.item()) == (3, 3)
    assert [tensor._version > 0 for tensor in (y, x, z)] == [True, False, True]


def test_complex_tensors_go_unless_they_are_lazily_conjugated(device):
    kernel = load(ONE_THREAD + "__global__ void k(float2* z) { z->y += z->x; }")
    z = torch.tensor([1 + 2j], device=device)
    kernel(z)
    assert z.item() == 1 + 3j
    with pytest.raises(hone.ArgumentError, match=r"'z'.*conj"):
        kernel(z.conj())
