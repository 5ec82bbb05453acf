import itertools
import runpy

import hone
import pytest
from kernels import AXPY, ONE_THREAD, ROOT, finish, load, start

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(hone.cuda_device_count() == 0, reason="there is no GPU")
numbers = itertools.count()

SCALE = "__global__ void k(float* y, float a, int n) { int i = blockIdx.x * 4 + threadIdx.x; if (i < n) y[i] *= a; }"
STRUCT = """
struct Range { int low, high; };
template <class T> struct Params { T* y; const T *x, *bias; Range range; float scale = 2; int n; };
#pragma hone arg p.n = p.x.size
template <class T>
__global__ void k(Params<T> p) {
  for (int i = p.range.low; i < min(p.range.high, p.n); ++i) p.y[i] = p.x[i] * p.scale + (p.bias ? *p.bias : 0);
}"""


def fresh_name():
    return f"hone_test::op{next(numbers)}"


def op_of(text, **keywords):
    return load(text).torch_op(fresh_name(), **keywords)


def schema_of(op):
    return "(" + str(op._schema).split("(", 1)[1].removesuffix(" -> ()")


def compiled(function, **keywords):
    """Through all that decides the order and the copies of mutations. Only Inductor's code is left out."""
    return torch.compile(function, fullgraph=True, backend="aot_eager", **keywords)


@pytest.fixture(scope="module")
def axpy():
    return op_of(AXPY)


@pytest.mark.parametrize(
    ("source", "parameters", "schema"),
    [
        ("", "float* y, const float* x, int n", "Tensor(a0!)? y, Tensor? x, SymInt n"),
        ("", "void* y, void const* x, float* const z", "Tensor(a0!)? y, Tensor? x, Tensor(a1!)? z"),
        ("", "float y[], const float x[4], bool b, double d", "Tensor(a0!)? y, Tensor? x, bool b, float d"),
        ("template <class T, class I>", "T* y, T a, I n, auto m", "Tensor(a0!)? y, Scalar a, Scalar n, Scalar m"),
        ("using Out = float*; typedef const float* In;", "const Out y, In x", "Tensor(a0!)? y, Tensor? x"),
        ("template <class T> using P = T*;", "P<int> y, const P<int>* z", "Tensor(a0!)? y, Tensor?(a1!)[] z"),
        ("#pragma hone readonly x\n", "float* y, float* x", "Tensor(a0!)? y, Tensor? x"),
        ("#pragma hone arg n = 1\n#pragma hone scratch s[4]\n", "int n, float* s, float* y", "Tensor(a0!)? y"),
        ("", "float* y, const float* b = nullptr, int n = 3", "Tensor(a0!)? y, Tensor? b=None, SymInt? n=None"),
        ("", "float* y, const float* const* xs, dim3 d", "Tensor(a0!)? y, Tensor?[] xs, SymInt[] d"),
        ("template <class... T>", "float* y, const T*... xs", "Tensor(a0!)? y, Tensor?[] xs"),
        ("enum class E { a };", "float* in, E lambda, int in_", "Tensor(a0!)? in_, Scalar lambda_, SymInt in__"),
        ("struct P { const int* x; int* y; };", "const P* p", "Tensor? p_x, Tensor(a0!)? p_y"),
        ("#pragma hone param z, m\n#pragma hone require z.size > m\n", "int* y", "Tensor(a0!)? y, Tensor? z, Scalar m"),
        (
            "__constant__ float taps[2];\n#pragma hone param f\n#pragma hone global taps = f\n",
            "float* y",
            "Tensor(a0!)? y, Tensor? f",
        ),
        (
            "#pragma hone surface s\n#pragma hone texture t fetch\n",
            "cudaSurfaceObject_t s, cudaTextureObject_t t",
            "Tensor(a0!)? s, Tensor? t",
        ),
    ],
)
def test_the_schema_follows_from_the_declaration(source, parameters, schema):
    assert schema_of(op_of(f"{ONE_THREAD}{source} __global__ void k({parameters}) {{}}")) == f"({schema})"


def test_it_passes_opcheck(axpy, device):
    y, x = torch.ones(100, device=device), torch.arange(100.0, device=device)
    torch.library.opcheck(axpy, (y, x, 2.0, 100), {"negate": True})
    getattr(torch.ops.hone_test, axpy.name().split("::")[1])(y, x, 2, n=100, negate=True)
    assert torch.equal(y, 1 - 2 * x)


def test_inductor_compiles_it_once_for_all_sizes(axpy, device):
    def model(x, weights):
        y = x.sin()
        axpy(y, weights * 3, 2.0, y.numel())
        axpy(x[1:], y[1:], 1.0, y.numel() - 1, negate=True)
        return y + 1

    fast = torch.compile(model, fullgraph=True, dynamic=True)
    for size, stance in (50, "default"), (70, "fail_on_recompile"):
        x, weights = torch.rand(size, device=device), torch.rand(size, device=device)
        y = x.sin() + 6 * weights
        after = torch.cat([x[:1], x[1:] - y[1:]])
        with torch.compiler.set_stance(stance):
            torch.testing.assert_close(fast(x, weights), y + 1)
        torch.testing.assert_close(x, after)


def test_numbers_keep_their_types_and_all_their_bits(device):
    op = op_of(
        ONE_THREAD + "template <class S> __global__ void k(long* y, S s, uint64_t u) { y[0] = s / 2 * 2; y[1] = u; }"
    )
    y = torch.zeros(2, dtype=torch.int64, device=device)
    for call in (op, compiled(lambda y, s, u: op(y, s, u))):
        call(y, 7, 5)
        assert y.tolist() == [6, 5]
        call(y, 7.0, 2**62)
        assert y.tolist() == [7, 2**62]
    op(y, 2**40 + 1, 2**64 - 1)
    assert y.tolist() == [2**40, -1]


def test_nulls_defaults_lists_and_packs(device):
    op = op_of(
        ONE_THREAD
        + """#pragma hone arg n = ys.size
        template <class... T>
        __global__ void k(float** ys, int n, const float* bias, int2 two, float scale = 3, const T*... xs) {
          for (int i = 0; i < n; ++i) *ys[i] = (0 + ... + *xs) * scale + (bias ? *bias : 0) + two.y;
        }"""
    )
    a, b, x = (torch.ones(1, device=device) for _ in range(3))
    torch.library.opcheck(op, ([a, b], None, [1, 20], None, [x, x]))
    compiled(lambda a, b, x: op([a, b], None, [1, 20], None, [x, x]))(a, b, x)
    assert (a.item(), b.item()) == (26, 26)
    op([a], x, (1, 20), 6, [x])
    assert (a.item(), b.item(), x.item()) == (27, 26, 1)


def test_a_struct_is_passed_by_its_fields(device):
    op = op_of(ONE_THREAD + STRUCT)
    assert schema_of(op) == (
        "(Tensor(a0!)? p_y, Tensor? p_x, Tensor? p_bias, SymInt p_range_low, SymInt p_range_high, float? p_scale=None)"
    )
    y, x = torch.zeros(3, device=device), torch.ones(3, device=device)
    compiled(lambda y, x: op(y, x, None, 1, 9))(y, x)
    assert y.tolist() == [0, 2, 2]
    op(y, x, x, 0, 1, p_scale=5)
    assert y.tolist() == [6, 2, 2]


def test_types_tell_what_the_source_does_not(device):
    kernel = load(
        ONE_THREAD
        + """struct Pair { const float* x; union { int i; float f; }; };
        __global__ void k(decltype((float*)0) y, Pair pair) { *y = *pair.x + pair.f; }"""
    )
    with pytest.raises(hone.ConfigError, match=r"writes no tensor.*types="):
        kernel.torch_op(fresh_name())
    for wrong, message in ({"z": int}, "names 'z'"), ({"y": str}, "'y' cannot be"):
        with pytest.raises(hone.ConfigError, match=message):
            kernel.torch_op(fresh_name(), types=wrong)
    op = kernel.torch_op(fresh_name(), types={"y": torch.Tensor, "pair": {"x": torch.Tensor, "f": float}})
    assert schema_of(op) == "(Tensor(a0!)? y, Tensor? pair_x, float pair_f)"
    y = torch.zeros(1, device=device)
    op(y, y + 1, 0.5)
    assert y.item() == 1.5


def test_a_mutation_that_the_schema_misses_is_an_error(device):
    text = "__global__ void k(float* y, float* x) { *x = *y = 5; }"
    op = load(ONE_THREAD + text, signature="void k(float* y, const float* x)").torch_op(fresh_name())
    y, x = torch.zeros(1, device=device), torch.zeros(1, device=device)
    with pytest.raises(hone.ArgumentError, match=r"'x'.*may be written"):
        op(y, x)
    assert x.item() == 0


def test_modifiers_are_kept_and_a_missing_grid_is_a_keyword(device):
    y = torch.ones(10, device=device)
    pinned = load(AXPY).with_options(negate=True).with_config({"BLOCK": 32}).grid(1).torch_op(fresh_name())
    wide = torch.ones(64, device=device)
    pinned(wide, wide.clone(), 3.0, 64)
    assert wide.tolist() == [-2] * 32 + [1] * 32
    load(SCALE)[2, 4].torch_op(fresh_name())(y, 2.0, 10)
    assert y.tolist() == [2] * 8 + [1] * 2

    scale = op_of(SCALE)
    compiled(lambda y: scale(y, 3.0, len(y), grid=[(len(y) + 3) // 4], block=[4]), dynamic=True)(y)
    scale(y, 2.0, 10, grid=(1, 1), block=[4])
    assert y.tolist() == [12] * 4 + [6] * 4 + [3] * 2
    with pytest.raises(hone.Error, match="grid"):
        scale(y, 2.0, 10)


def test_an_op_becomes_an_operator(engine, device):
    axpy = load(AXPY, engine)

    @engine.op("tune BLOCK = 64, 128", "readonly x", "option times = 1")
    def assign(run, y, x, a: float):
        run.zero(y)
        for _ in range(run["times"]):
            run.launch(axpy, y, x, a, y.size)

    op = assign.torch_op(fresh_name())
    assert schema_of(op) == "(Tensor(a0!)? y, Tensor? x, float a, *, Scalar? times=None)"
    y, x = torch.ones(8, device=device), torch.ones(8, device=device)
    compiled(lambda y, x: op(y, x, 3.0, times=2))(y, x)
    assert y.tolist() == [6] * 8
    lying = engine.op("readonly x")(lambda run, y, x: run.zero(x)).torch_op(fresh_name())
    with pytest.raises(hone.Error, match="read-only"):
        lying(y, x)
    assert x.tolist() == [1] * 8


def test_arguments_may_be_one_tensor_or_views_of_one(axpy, device):
    def model(x):
        axpy(x, x, 1.0, 8)
        axpy(x[:4], x[4:], 1.0, 4)
        return x + 0

    for function in (model, compiled(model)):
        x = torch.arange(8.0, device=device)
        assert function(x).tolist() == x.tolist() == [8, 12, 16, 20, 8, 10, 12, 14]


SHIFT = (
    ONE_THREAD
    + """#pragma hone arg step = x.stride[0]
    #pragma hone arg y_step = y.stride[0]
    __global__ void k(float* y, long* address, const float* x, long step, long y_step) {
      for (int i = 1; i < 4; ++i) y[i * y_step] = x[(i - 1) * step];
      *address = long(x);
    }"""
)


def test_an_input_keeps_its_values_though_an_output_overlaps_it(device):
    copying, in_place = op_of(SHIFT), op_of(SHIFT, in_place=True)
    address = torch.zeros(1, dtype=torch.int64, device=device)
    for op, y_part, x_part, expected, is_copied in [
        (copying, slice(0, 4), slice(0, 4), [0, 0, 1, 2], True),
        (copying, slice(2, 6), slice(0, 8, 2), [2, 0, 2, 4], True),
        (copying, slice(0, 4), slice(4, 8), [0, 4, 5, 6], False),
        (copying, slice(0, 8, 2), slice(1, 8, 2), [0, 1, 3, 5], False),
        (in_place, slice(0, 4), slice(0, 4), [0, 0, 0, 0], False),
        (in_place, slice(1, 5), slice(0, 4), [1, 0, 1, 2], True),
    ]:
        memory = torch.arange(8.0, device=device)
        op(memory[y_part], address, memory[x_part])
        assert memory[y_part].tolist() == expected
        assert (address.item() != memory[x_part].data_ptr()) == is_copied


def test_inductor_cannot_make_a_kernel_read_its_own_writes(device):
    shift = op_of(SHIFT)

    def model(matrix, vector, address):
        x = matrix @ vector
        y = x.clone()
        shift(y, address, x)
        return y

    given = torch.eye(4), torch.arange(4.0), torch.zeros(1, dtype=torch.int64)
    assert torch.compile(model, fullgraph=True)(*(each.to(device) for each in given)).tolist() == [0, 0, 1, 2]


def test_a_name_passes_to_another_kernel_only_on_request(device):
    name, y = fresh_name() + ".overload", torch.zeros(1, device=device)
    one, two = (f"{ONE_THREAD}__global__ void k(float* y) {{ *y = {value}; }}" for value in (1, 2))
    op = load(one).torch_op(name)
    assert load(one).torch_op(name) is op
    with pytest.raises(hone.ConfigError, match="replace=True"):
        load(two).torch_op(name)
    with pytest.raises(hone.ConfigError, match="has the schema"):
        load(AXPY).torch_op(name, replace=True)
    op(y)
    assert y.item() == 1
    load(two).torch_op(name, replace=True)
    op(y)
    assert y.item() == 2


def test_what_cannot_be_an_operator_is_refused():
    for name in ("plain", "a::b::c", "a::b(Tensor x) -> ()", None):
        with pytest.raises(hone.ConfigError, match="namespace::name"):
            load(AXPY).torch_op(name)
    with pytest.raises(hone.ConfigError, match=r"PyTorch refuses aten::add\.Tensor"):
        load(AXPY).torch_op("aten::add.Tensor")
    with pytest.raises(hone.ConfigError, match="stream"):
        load(AXPY).on(0).torch_op(fresh_name())
    with pytest.raises(hone.ConfigError, match=r"no type for 'p\.m'"):
        op_of(ONE_THREAD + "struct P { int m[2][2]; }; __global__ void k(int* y, P p) {}")
    counting = ONE_THREAD + "__device__ int calls; __global__ void k(int* y) { *y = ++calls; }"
    with pytest.raises(hone.ConfigError, match=r"'calls'.*pure=True"):
        op_of(counting)
    assert schema_of(op_of(counting, pure=True)) == "(Tensor(a0!)? y)"


@pytest.mark.parametrize("wrap", [lambda function: function, compiled], ids=["eager", "compiled"])
def test_going_backward_through_it_is_an_error(wrap, axpy, device):
    def model(weights):
        y = torch.zeros_like(weights)
        axpy(y[:2], weights[:2], 2.0, 2)
        return (y + weights).sum()

    weights = torch.ones(4, device=device, requires_grad=True)
    loss = wrap(model)(weights)
    assert loss.item() == 8
    with pytest.raises(RuntimeError, match="has no derivative"):
        loss.backward()
    assert weights.grad is None


def test_autograd_is_never_silently_wrong(axpy, device):
    weights, ones = torch.ones(4, device=device, requires_grad=True), torch.ones(4, device=device)
    with pytest.raises(RuntimeError, match="leaf"):
        axpy(weights, ones, 2.0, 4)
    assert weights.tolist() == [1] * 4
    y = weights * 2
    axpy(y, ones, 2.0, 4)
    with pytest.raises(RuntimeError, match="has no derivative"):
        y.sum().backward()
    second = op_of(ONE_THREAD + "__global__ void k(float* y, const float* const* xs) { *y = *xs[1]; }")
    y = ones.clone()
    second(y, [None, weights])
    with pytest.raises(RuntimeError, match="has no derivative"):
        (y + weights).sum().backward()
    saved = ones.clone()
    product = weights * saved
    axpy(saved, ones, 2.0, 4)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.sum().backward()
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="has no derivative"):
        axpy(ones.clone(), forward_ad.make_dual(ones, ones), 2.0, 4)

    def total(x):
        y = torch.zeros_like(x)
        axpy(y, x, 2.0, 4)
        return (x + y).sum()

    with pytest.raises(RuntimeError):
        torch.func.grad(total)(ones)


def test_a_function_with_a_backward_gives_it_a_gradient(axpy, device):
    def tripled(x):
        y = torch.zeros_like(x)
        axpy(y, x.contiguous(), 3.0, x.numel())
        return y

    class Triple(torch.autograd.Function):
        forward = staticmethod(lambda context, x: tripled(x))
        backward = staticmethod(lambda context, gradient: tripled(gradient))

    x = torch.ones(4, device=device, requires_grad=True)
    compiled(lambda x: Triple.apply(x).sum())(x).backward()
    assert x.grad.tolist() == [3] * 4


def test_an_exported_program_runs_in_another_process(device, tmp_path):
    op = load(AXPY).torch_op("hone_test::exported")

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.bias = torch.nn.Parameter(torch.ones((), device=device))

        def forward(self, x):
            y = x + self.bias
            op(y, x, 3.0, x.shape[0], negate=True)
            return y

    x, shapes = torch.ones(8, device=device), ({0: torch.export.Dim("n")},)
    program = torch.export.export(Model(), (x,), dynamic_shapes=shapes)
    assert program.run_decompositions().module()(x).tolist() == [-1] * 8
    torch.export.save(program, tmp_path / "model.pt2")
    script = f"""
        import torch
        load(AXPY).torch_op("hone_test::exported")
        print(torch.export.load("{tmp_path}/model.pt2").module()(torch.arange(3.0, device="{device}")).tolist())
    """
    assert finish(start(script, tmp_path)).strip() == "[1.0, -1.0, -3.0]"


def test_pytorchs_cache_on_disk_follows_a_change_of_the_mutations(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    # Otherwise Inductor compiles a program for each of the CPU's instruction sets, to try it.
    monkeypatch.setenv("TORCHINDUCTOR_VEC_ISA_OK", "0")
    # Where there is a GPU, the import below starts CUDA, which a forked child cannot use.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = """
        import multiprocessing
        import torch._inductor.compile_fx

        def run(parameters, body):
            op = load(f"{ONE_THREAD}__global__ void k({parameters}) {{ {body}; }}").torch_op("hone_test::edited")
            y, x = torch.zeros(1), torch.ones(1)
            torch.compile(lambda y, x: op(y, x), fullgraph=True)(y, x)
            print(y.item(), x.item(), y._version > 0, x._version > 0)

        for edit in ("float* y, const float* x", "*y = *x"), ("const float* y, float* x", "*x = *y"):
            process = multiprocessing.get_context("fork").Process(target=run, args=edit)
            process.start()
            process.join()
            assert process.exitcode == 0
    """
    assert finish(start(script, tmp_path)).splitlines() == ["1.0 1.0 True False", "0.0 0.0 False True"]


def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples/pytorch/main.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "torch.compile: right" in printed
    assert "torch.export: right" in printed
    assert ("torch.cuda.graph: right" in printed) == (hone.cuda_device_count() > 0)


@needs_gpu
def test_it_runs_in_the_current_stream(axpy):
    y, x = torch.zeros(1000, device="cuda"), torch.zeros(1000, device="cuda")
    axpy(y, x, 2.0, 1000)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # In any other stream, the kernel would run before the fill.
        torch.cuda._sleep(100_000_000)
        x.fill_(1)
        axpy(y, x, 2.0, 1000)
        assert y.tolist() == [2] * 1000


@needs_gpu
@pytest.mark.parametrize("is_prepared", [False, True])
def test_a_graph_captures_it_even_at_its_first_call(is_prepared, tmp_path):
    messages = []
    engine = hone.Engine(cache_dir=tmp_path, on_log=lambda level, message: messages.append(message))
    kernel = load(AXPY, engine)
    op, graph = kernel.torch_op(fresh_name()), torch.cuda.CUDAGraph()
    y, x = torch.zeros(1000, device="cuda"), torch.ones(1000, device="cuda")
    if is_prepared:
        kernel.prepare(y, x, 2.0, 1000)
    with torch.cuda.graph(graph):
        op(y, x, 2.0, 1000)
    graph.replay()
    x.fill_(5)
    graph.replay()
    assert y.tolist() == [12] * 1000
    assert any("captur" in message for message in messages) != is_prepared


@needs_gpu
def test_reduce_overhead_tunes_it_and_then_replays_it(engine):
    axpy, calls = load(AXPY, engine), []

    @engine.op("tune BLOCK = 64, 128", "readonly x")
    def add_twice(run, y, x):
        calls.append(None)
        twice = run.scratch(x.shape, x.dtype)
        run.zero(twice)
        run.launch(axpy, twice, x, 2.0, x.size)
        run.launch(axpy, y, twice, 1.0, y.size)

    op = add_twice.torch_op(fresh_name())

    @torch.compile(fullgraph=True, mode="reduce-overhead")
    def model(x):
        y = x.cos()
        op(y, x)
        return y * 2

    for step in range(6):
        if step == 3:
            calls.clear()
        x = torch.rand(1000, device="cuda")
        torch.testing.assert_close(model(x), 2 * (x.cos() + 2 * x))
    assert engine.stats().trials > 0
    assert not calls
