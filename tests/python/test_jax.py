import dataclasses
import gc
import os
import pickle
import runpy

import hone
import numpy as np
import pytest
from kernels import AXPY, ONE_THREAD, ROOT, finish, load, start

# Other tests share the GPU. The scripts below take the variable away again.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax = pytest.importorskip("jax")
jnp = jax.numpy

REVERSE = """
#pragma hone arg n = x.size
#pragma hone output y
template <class T>
__global__ void k(T* y, const T* x, int n) { for (int i = 0; i < n; ++i) y[i] = x[n - 1 - i]; }"""


@pytest.fixture(autouse=True)
def on_device(device):
    if device == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("this JAX has no plug-in for CUDA")
    with jax.default_device(jax.devices(device)[0]):
        yield


def run_script(script, device, folder, before=""):
    opening = f"""
        import os
        os.environ["JAX_PLATFORMS"] = "{device}"
        {before}
        import jax, jax.numpy as jnp
    """
    return finish(start(opening + script, folder)).splitlines()


def test_a_parameter_is_updated_in_place_and_the_callers_array_is_not(engine):
    axpy = hone.jax(load(AXPY, engine), "y")
    y, x = jnp.ones(1000), jnp.arange(1000.0)
    calls = [axpy, jax.jit(axpy), jax.jit(axpy, static_argnames=("a", "n"))]
    for call in calls:
        np.testing.assert_array_equal(call(y, x, 2.0, 1000), 1 + 2 * np.arange(1000))
    assert y.tolist() == [1] * 1000
    assert engine.stats().trials > 0

    # On the CPU, an array that has been read may keep a view of its memory, and then cannot be donated.
    y = jnp.ones(1000)
    address = y.unsafe_buffer_pointer()
    updated = jax.jit(lambda y, x: axpy(y, x, 2.0, n=x.size, negate=True), donate_argnums=0)(y, x)
    assert updated[3] == -5
    assert updated.unsafe_buffer_pointer() == address


@pytest.mark.parametrize(
    "outputs",
    [
        {"y": "x"},
        {"y": jax.ShapeDtypeStruct((2, 2), np.float64)},
        {"y": lambda x: x},
        jax.ShapeDtypeStruct((2, 2), np.float32),
        lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype),
        lambda x: {"y": x},
    ],
)
def test_an_output_is_described_in_many_ways(outputs):
    reverse = jax.jit(hone.jax(load(ONE_THREAD + REVERSE), outputs))
    assert reverse(jnp.arange(4.0).reshape(2, 2).T).tolist() == [[3, 1], [2, 0]]


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "uint8", "bool", "complex64"])
def test_dtypes_and_empty_arrays(dtype):
    reverse = jax.jit(hone.jax(load(ONE_THREAD + REVERSE), {"y": "x"}))
    x = np.array([0, 1, 2]).astype(jnp.dtype(dtype))
    assert reverse(x).tolist() == x[::-1].tolist()
    assert reverse(x[:0]).shape == (0,)


def test_an_output_starts_as_zeros_unless_the_kernel_writes_all_of_it():
    text = "__global__ void k(float* sum, int* first, const float* x) { sum[0] += x[0] + x[1]; first[1] = x[0]; }"
    outputs = {"sum": "x", "first": jax.ShapeDtypeStruct((3,), np.int32)}
    add = hone.jax(load(ONE_THREAD + text), outputs)

    def step(x, _):
        total, first = add(x)
        return total + 1, first

    x, firsts = jax.jit(lambda x: jax.lax.scan(step, x, length=3))(jnp.array([1.0, 2.0]))
    assert (x.tolist(), firsts.tolist()) == ([8, 1], [[0, 1, 0], [0, 4, 0], [0, 6, 0]])
    assert len(jax.make_jaxpr(hone.jax(load(ONE_THREAD + REVERSE), {"y": "x"}))(x).eqns) == 1


def test_an_input_that_the_kernel_may_write_is_copied():
    kernel = load(ONE_THREAD + "__global__ void k(float* y, float* x) { *y = *x; *x = 9; }")
    take = hone.jax(kernel, {"y": "x"})
    x = jnp.ones(1)
    with pytest.warns(UserWarning, match="'readonly x'"):
        assert (take(x).item(), jax.jit(lambda x: take(x) + x + take(x))(x).item(), x.item()) == (1, 3, 1)


def test_a_write_that_only_the_compiler_sees_is_an_error():
    text = "__global__ void k(float* y, float* x) { *x = *y = 5; }"
    kernel = load(ONE_THREAD + text, signature="void k(float* y, const float* x)")
    function, x = hone.jax(kernel, {"y": "x"}), jnp.ones(1)
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=r"'x'.*may be written"):
        function(x).block_until_ready()
    assert x.item() == 1


def test_one_array_may_be_both_updated_and_read():
    reverse = hone.jax(load(ONE_THREAD + REVERSE), "y")
    for function in (lambda x: reverse(x, x), lambda x: reverse(*[x + 0.0 * x] * 2)):
        assert jax.jit(function, donate_argnums=0)(jnp.arange(4.0)).tolist() == [3, 2, 1, 0]
    both = hone.jax(load(ONE_THREAD + "__global__ void k(int* a, int* b) { *a += 1; *b += 2; }"), ["a", "b"])
    assert [each.item() for each in jax.jit(lambda x: both(*[x * 2] * 2))(jnp.ones(1, int))] == [3, 4]


def test_numbers_keep_their_types_and_all_their_bits():
    kernel = load(
        ONE_THREAD
        + """template <class S>
        __global__ void k(unsigned* y, S s, uint64_t u, double d, bool b, float2 z) {
          y[0] = sizeof(S) * 100 + s / 2 * 2, y[1] = u >> 40, y[2] = (d - 1) * 0x1p40, y[3] = b, y[4] = z.y;
        }"""
    )
    function = hone.jax(kernel, jax.ShapeDtypeStruct((5,), np.uint32))
    rest = (2**64 - 1, 1 + 2**-40, True, 3j)
    assert jax.jit(lambda: function(7, *rest))().tolist() == [406, 2**24 - 1, 1, 1, 3]
    assert [function(s, *rest)[0] for s in (7.0, np.float32(7), np.int64(7), -7)] == [807, 407, 806, 394]
    assert jax.jit(function)(7, 5, 2.0**-40 + 1, False, 2j).tolist() == [406, 0, 0, 0, 2]


def test_a_traced_number_is_read_when_the_program_runs():
    axpy = hone.jax(load(AXPY), "y")

    @jax.jit
    def loop(y):
        return jax.lax.fori_loop(1, 4, lambda i, y: axpy(y, jnp.ones(4), y.max() + 1, i), y)

    assert loop(jnp.zeros(4)).tolist() == [7, 6, 4, 0]


def test_structs_lists_packs_nulls_and_defaults():
    @dataclasses.dataclass
    class Params:
        x: object
        bias: object = None

    kernel = load(
        ONE_THREAD
        + """struct Params { float* y; const float *x, *bias; float scale = 2; };
        template <class... T>
        __global__ void k(Params p, float** zs, int2 two, int more = 100, const T*... xs) {
          *p.y = *p.x * p.scale + (p.bias ? *p.bias : 0) + two.y + more + (0 + ... + *xs);
          *zs[1] += *zs[0];
        }"""
    )
    function, one = hone.jax(kernel, {"p.y": "p.x", "zs": "zs"}), jnp.ones(1)
    y, zs = jax.jit(lambda x: function(Params(x), [x, 2 * x], (0, 10)))(one)
    assert (y.item(), [z.item() for z in zs]) == (112, [1, 3])
    y, _ = function({"x": one, "bias": one[0], "scale": 3}, [one, one], (0, 10), 0, one, one)
    assert y.item() == 16


def test_a_grid_is_a_modifier_or_a_keyword():
    kernel = load("__global__ void k(int* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x + 1; }")
    y = jnp.zeros(5, int)
    assert hone.jax(kernel[2, 2], "y")(y).tolist() == [1, 1, 2, 2, 0]
    assert jax.jit(lambda y: hone.jax(kernel, "y")(y, grid=y.size - 1, block=(1, 1)))(y).tolist() == [1, 2, 3, 4, 0]


def test_vmap_and_gradients():
    axpy = hone.jax(load(AXPY), "y")
    x, a = jnp.arange(6.0).reshape(2, 3), jnp.array([1.0, 2.0, 3.0])
    mapped = jax.vmap(lambda x, a: axpy(jnp.ones(2), x, a, 2), in_axes=(1, 0), out_axes=1)
    np.testing.assert_array_equal(jax.jit(mapped)(x, a), 1 + a * x)

    def triple(x):
        return axpy(x, x, 2.0, x.size)

    with pytest.raises(ValueError, match="cannot be differentiated"):
        jax.grad(lambda x: triple(x).sum())(a)
    known = jax.custom_vjp(triple)
    known.defvjp(lambda x: (triple(x), None), lambda _, gradient: (triple(gradient),))
    assert jax.jit(jax.grad(lambda x: known(x).sum()))(a).tolist() == [3, 3, 3]


@pytest.mark.parametrize(("method", "weights"), [("broadcast_all", 6), ("expand_dims", 3)])
def test_one_launch_takes_a_whole_batch_unless_a_number_varies_over_it(method, weights):
    kernel = load(
        ONE_THREAD
        + """#pragma hone arg n = y.size
        #pragma hone arg m = w.size
        __global__ void k(float* y, int* seen, const float* x, const float* w, float a, int n, int m) {
          for (int i = 0; i < n; ++i) y[i] += a * x[i] * w[i % m];
          seen[0] = n, seen[1] = m;
        }"""
    )
    scale = hone.jax(kernel, {"y": "x", "seen": jax.ShapeDtypeStruct((2,), np.int32)}, vmap_method=method)
    x, w, a = jnp.arange(6.0).reshape(2, 3), jnp.array([1.0, 2.0, 3.0]), jnp.array([2.0, 5.0])
    y, seen = jax.jit(jax.vmap(scale, (0, None, None)))(x, w, 2.0)
    assert (y.tolist(), seen[0].tolist()) == ((2 * x * w).tolist(), [6, weights])
    y, seen = jax.jit(jax.vmap(scale, (0, None, 0)))(x, w, a)
    assert (y.tolist(), seen.tolist()) == ((a[:, None] * x * w).tolist(), [[3, 3]] * 2)
    y, seen = jax.vmap(jax.vmap(lambda x: scale(x, w, 2.0)))(jnp.stack([x, -x]))
    assert (y[1].tolist(), seen[0, 0, 0]) == ((-2 * x * w).tolist(), 12)


def test_an_op_is_tuned_within_the_call(engine):
    axpy = load(AXPY, engine)

    @engine.op("tune BLOCK = 64, 128", "output y", "readonly x")
    def times(run, y, x, a: float):
        run.zero(y)
        run.launch(axpy, y, x, a, y.size)

    assert jax.jit(hone.jax(times, {"y": "x"}))(jnp.ones(300), 3.0).tolist() == [3] * 300
    assert engine.stats().trials > 0


def test_an_executable_outlives_its_kernel_and_two_engines_keep_their_own_variables(tmp_path):
    def compile_with(value):
        text = ONE_THREAD + "__constant__ float value; __global__ void k(float* y) { *y += value; }"
        kernel = load(text, hone.Engine(cache_dir=tmp_path))
        kernel.variable("value").write(value)
        return jax.jit(hone.jax(kernel, "y")).lower(jnp.ones(1)).compile()

    executables = [compile_with(1.0), compile_with(2.0)]
    jax.clear_caches()
    gc.collect()
    assert [run(jnp.ones(1)).item() for run in executables] == [2, 3]


def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples/jax/softmax.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == ["jit: right", "vmap: right", "grad: right"]


def test_it_pickles():
    reverse = pickle.loads(pickle.dumps(hone.jax(load(ONE_THREAD + REVERSE), {"y": "x"})))
    assert reverse(jnp.arange(2)).tolist() == [1, 0]


def test_mistakes_are_reported_while_tracing():
    kernel, x = load(AXPY), jnp.ones(4)
    for outputs, message in [
        ("z", "names 'z'"),
        ("x", "cannot write 'x'"),
        ("n", "cannot write 'n'"),
        ([], "`outputs` is"),
        ([x, x], "has 2 without names"),
    ]:
        with pytest.raises(hone.ConfigError, match=message):
            hone.jax(kernel, outputs)
    with pytest.raises(hone.ConfigError, match="sequential"):
        hone.jax(kernel, "y", vmap_method="parallel")
    with pytest.raises(hone.ConfigError, match="stream"):
        hone.jax(kernel.on(0), "y")
    with pytest.raises(hone.ConfigError, match=r"'calls'.*pure=True"):
        hone.jax(load(ONE_THREAD + "__device__ int calls; __global__ void k(int* y) { *y = ++calls; }"), "y")
    axpy = hone.jax(kernel, "y")
    for arguments, keywords, message in [
        ((x, x, 2.0), {}, "was not given 'n'"),
        ((x, x, 2.0, 4, 4), {}, "was given 5 arguments"),
        ((x, x, 2.0, 4), {"n": 4}, "'n' twice"),
        ((x, "x", 2.0, 4), {}, "'x': a str is no number"),
        ((x, x, x, 4), {}, "'a': it takes a number"),
        ((x, x, 2.0, 2**64), {}, "'n': it does not fit"),
        ((x, x.astype(jnp.int4), 2.0, 4), {}, "no dtype for int4"),
        ((x, jax.random.key(0), 2.0, 4), {}, "no dtype for key"),
        ((x, {"a\nb": x}, 2.0, 4), {}, "no name of a field"),
        ((None, x, 2.0, 4), {}, "none of its outputs"),
        ((x, x, 2.0, 4), {"negated": True}, "no option"),
    ]:
        with pytest.raises(hone.Error, match=message):
            axpy(*arguments, **keywords)
    with pytest.raises(hone.ArgumentError, match="static_argnames"):
        jax.jit(axpy)(x, x, 2.0, 4, negate=True)


def test_the_engines_errors_arrive_with_their_messages():
    axpy, x = jax.jit(hone.jax(load(AXPY), "y")), jnp.ones(4)
    broken = jax.jit(hone.jax(load(ONE_THREAD + "__global__ void k(float* y) { *y = missing; }"), "y"))
    for call, message in (lambda: axpy(x, x.astype(int), 2.0, 4), "'x'.*i32"), (lambda: broken(x), "missing"):
        with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=message):
            call().block_until_ready()
    assert axpy(x, x, 2.0, 4).tolist() == [3] * 4


def test_another_process_runs_the_same_kernel_or_none(device, tmp_path):
    pytest.importorskip("flatbuffers")
    text = ONE_THREAD + "#pragma hone arg n = y.size\n__global__ void k(float* y, int m, int n) { y[n - 1] = N + m; }"
    function = hone.jax(load(text, defines={"N": 10}), "y")
    any_size = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    unchecked = [jax.export.DisabledSafetyCheck.custom_call("hone_launch")]
    program = jax.export.export(jax.jit(lambda y: function(y, y.size)), platforms=[device], disabled_checks=unchecked)
    (tmp_path / "program").write_bytes(program(any_size).serialize())
    script = f"""
        program = jax.export.deserialize(bytearray(open("{tmp_path}/program", "rb").read()))
        for value in 20, 10:
            hone.jax(load({text!r}, defines={{"N": value}}), "y")
            try:
                print(program.call(jnp.zeros(2)).tolist())
            except (jax.errors.JaxRuntimeError, ValueError) as error:
                print("Call hone.jax first" in str(error))
    """
    assert run_script(script, device, tmp_path) == ["True", "[0.0, 12.0]"]


def test_the_persistent_cache_serves_only_the_same_kernel(device, tmp_path):
    script = f"""
        jax.config.update("jax_compilation_cache_dir", "{tmp_path}/jax")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        hits = []
        jax.monitoring.register_event_listener(lambda event, **_: hits.append(event.endswith("cache_hits")))
        for value in %s:
            kernel = load(ONE_THREAD + "__global__ void k(float* y) {{ *y = N; }}", defines={{"N": value}})
            print(jax.jit(hone.jax(kernel, "y"))(np.zeros(1, "f")).item(), sum(hits))
    """
    assert run_script(script % [1], device, tmp_path) == ["1.0 0"]
    assert run_script(script % [2, 1], device, tmp_path) == ["2.0 0", "1.0 1"]


def test_a_warm_call_needs_no_gil(device, tmp_path):
    script = """
        import ctypes
        axpy = hone.jax(load(AXPY), "y")
        loop = jax.jit(lambda y, x: jax.lax.fori_loop(0, 2000, lambda i, y: axpy(y, x, 1.0, y.size), y))
        y, x = jnp.zeros(20_000), jnp.ones(20_000)
        loop(y, x).block_until_ready()
        result = loop(y, x)
        # A function of PyDLL keeps the GIL, and so does this loop, which no other thread may interrupt.
        import sys
        sys.setswitchinterval(1000)
        for _ in range(20_000):
            ctypes.PyDLL(None).usleep(1000)
            if result.is_ready():
                print(result[0])
                break
    """
    assert run_script(script, device, tmp_path) == ["2000.0"]


def test_several_devices(device, tmp_path):
    if device == "cuda" and hone.cuda_device_count() < 2:
        pytest.skip("there is only one GPU")
    script = f"""
        from jax.sharding import NamedSharding, PartitionSpec as P
        reverse = hone.jax(load(ONE_THREAD + {REVERSE!r}), {{"y": "x"}})
        mesh = jax.sharding.Mesh(jax.devices()[:2], "i")
        x = jax.device_put(jnp.arange(4), NamedSharding(mesh, P("i")))
        print(jax.jit(reverse)(x).tolist())
        for reduce, spec in (lambda y: y, P("i")), (lambda y: jax.lax.psum(y, "i"), P()):
            parts = jax.shard_map(lambda x: reduce(reverse(x)), mesh=mesh, in_specs=P("i"), out_specs=spec)
            print(jax.jit(parts)(x).tolist())
        jax.jit(jax.shard_map(lambda x: print(jax.typeof(reverse(x)) == jax.typeof(x)), mesh=mesh, in_specs=P("i"),
                              out_specs=None))(x)
        y = reverse(jax.device_put(jnp.arange(2), jax.devices()[1]))
        print(y.tolist(), y.device == jax.devices()[1])
    """
    printed = run_script(script, device, tmp_path, 'os.environ["JAX_NUM_CPU_DEVICES"] = "2"')
    assert printed == ["[3, 2, 1, 0]", "[1, 0, 3, 2]", "[4, 2]", "True", "[1, 0] True"]


def test_tuning_goes_on_beside_xlas_memory_and_its_command_buffers(device, tmp_path):
    if device == "cpu":
        pytest.skip("only a GPU has those")
    script = """
        axpy = hone.jax(load(AXPY), "y")

        @jax.jit
        def model(x):
            for _ in range(4):
                x = axpy(x @ jnp.eye(1024) + 1, x, 1.0, x.size)
            return x

        results = [model(jnp.full((4096, 1024), start, float)).max().item() for start in (0, 1, 2)]
        print(results, hone.stats().trials > 0)
    """
    before = (
        'del os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"]; os.environ["XLA_FLAGS"] = "--xla_gpu_graph_min_graph_size=1"'
    )
    assert run_script(script, device, tmp_path, before) == ["[15.0, 31.0, 47.0] True"]
