"""Threads, signals, other processes, and other JITs in the same one."""

import signal
import threading

import numpy as np
import pytest
from kernels import AXPY, ONE_THREAD, finish, load, start


def test_python_runs_while_a_kernel_does():
    # Neither side can end unless the other runs meanwhile.
    flags = np.zeros(2, np.int32)
    meet = load(ONE_THREAD + "__global__ void k(volatile int* flags) { flags[0] = 1; while (!flags[1]) {} }")
    thread = threading.Thread(target=meet, args=(flags,))
    thread.start()
    while not flags[0]:
        assert thread.is_alive()
    flags[1] = 1
    thread.join()


def test_threads_that_meet_at_a_miss_tune_once(engine):
    axpy, arrays = load(AXPY, engine), [np.zeros(100, np.float32) for _ in range(4)]
    threads = [threading.Thread(target=axpy, args=(y, np.ones(100, np.float32), 2.0, 100)) for y in arrays]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all((y == 2).all() for y in arrays)
    assert engine.stats().trials == 2


ENDLESS = {
    "trial": "if (V == 2) while (!*(volatile int*)y) {}",
    "compile": "if constexpr (V == 2) static_assert(Branch<V - 2, 60>::value);",
}


@pytest.mark.parametrize("endless", ENDLESS)
def test_ctrl_c_stops_a_tuning_and_leaves_all_usable(endless, tmp_path):
    # The announcement comes from another thread, so the tuning has released the GIL too.
    process = start(
        f'''
        import threading
        text = """
            template <long long I, int N> struct Branch {{
              static constexpr bool value = Branch<2 * I, N - 1>::value & Branch<2 * I + 1, N - 1>::value;
            }};
            template <long long I> struct Branch<I, 0> {{ static constexpr bool value = true; }};
            #pragma hone tune V = 1, 2
            template <int V> __global__ void k(int* y) {{ {ENDLESS[endless]} *y = 1; }}"""
        engine = hone.Engine(timeout=1000, tune_seconds=1000)
        kernel, y = load(ONE_THREAD + text, engine), np.zeros(1, np.int32)
        kernel.with_mode("off").prepare(y)
        threading.Timer(1, print, ["tuning"]).start()
        try:
            kernel(y)
        except KeyboardInterrupt:
            print("stopped with", y[0])
        kernel.with_mode("off")(y)
        print("then", y[0])
        ''',
        tmp_path,
    )
    assert process.stdout.readline() == "tuning\n"
    process.send_signal(signal.SIGINT)
    assert finish(process) == "stopped with 0\nthen 1\n"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(method, tmp_path):
    script = f"""
        import multiprocessing
        axpy = load(AXPY)

        def work(job):
            config, n = job
            y = np.ones(n, np.float32)
            axpy(y, np.ones(n, np.float32), 2.0, n)
            axpy.with_config(config)(y, np.ones(n, np.float32), 2.0, n)
            return int(y.sum())

        if __name__ == "__main__":
            config = hone.Config(BLOCK=32)
            work((config, 5000))
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(pool.map(work, [(config, n) for n in (5000, 10, 10, 300)]))
        """
    assert finish(start(script, tmp_path)) == "[25000, 50, 50, 1500]\n"


def test_python_may_end_during_a_background_tuning_of_its_op(tmp_path):
    script = """
        engine = hone.Engine(tune="background", on_progress=lambda progress: None)
        axpy, y = load(AXPY, engine), np.ones(8, np.float32)

        @engine.op("tune BLOCK = " + ", ".join(str(32 * i) for i in range(1, 33)))
        def double(run, y):
            run.launch(axpy.grid(1), y, y, 1.0, 8)

        double(y)
        print(y[0])
        """
    assert finish(start(script, tmp_path)) == "2.0\n"


def test_python_may_end_while_a_daemon_thread_launches(tmp_path):
    script = """
        import threading
        axpy, y, has_begun = load(AXPY), np.ones(8, np.float32), threading.Event()

        def work():
            while True:
                axpy(y, y, 0.0, 8)
                has_begun.set()

        threading.Thread(target=work, daemon=True).start()
        print(has_begun.wait())
        """
    assert finish(start(script, tmp_path)) == "True\n"


OTHER_JITS = """
    import numba, triton, triton.language as tl
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    @triton.jit
    def store(y, VALUE: tl.constexpr):
        tl.store(y, VALUE)

    def use_others(value):
        assert numba.njit(lambda x: x + value)(1) == value + 1
        source = ASTSource(store, {"y": "*i32", "VALUE": "constexpr"}, {"VALUE": value})
        assert "st.global" in triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
    """


@pytest.mark.parametrize("hone_first", [True, False])
def test_beside_triton_and_numba(hone_first, tmp_path, monkeypatch):
    pytest.importorskip("numba")
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    use_hone = """
    y = np.ones(1000, np.{0})
    load(AXPY)(y, y, 2.0, 1000)
    print(y.sum())
    """
    script = (use_hone.format("float32") if hone_first else "") + OTHER_JITS
    script += "\n    use_others(1)\n" + use_hone.format("float64") + "\n    use_others(2)\n"
    assert finish(start(script, tmp_path)) == "3000.0\n" * (1 + hone_first)
