import gc
import weakref

import hone
import numpy as np
import pytest
from kernels import AXPY, load


def test_an_op_is_tuned_checked_and_run_as_one(engine):
    axpy = load(AXPY, engine)

    @engine.op("tune WAY = 0, 1, 2", "tune BLOCK = 32", "option negate = false", "readonly x")
    def add_rows(run, y, x, a: float, rows: int):
        total = run.scratch(y.shape, y.dtype) if run["WAY"] else y
        if run["WAY"]:
            run.zero(total)
        for row in range(rows - (run["WAY"] == 2)):
            run.launch(axpy, total, x[row], a, y.size, negate=run["negate"])
        if run["WAY"]:
            run.launch(axpy, y, total, 1, n=y.size)

    y, x = np.ones(50, np.float32), np.arange(150, dtype=np.float32).reshape(3, 50)
    add_rows(y, x, 2, 3, negate=True)
    assert (y == 1 - 2 * x.sum(0)).all()
    statuses = {trial.config["WAY"]: trial.status for trial in add_rows.prepare(y, x, 2, 3, negate=True).trials}
    assert statuses == {0: "ok", 1: "ok", 2: "wrong result"}
    assert repr(add_rows) == "<hone.Kernel add_rows(y, x, a, rows)>"


def test_a_part_of_a_tensor_is_where_numpy_has_it():
    array = np.zeros((4, 5, 6), np.int16)
    tensor = hone.Tensor(array.ctypes.data, "i16", 2, array.shape, (30, 6, 1), "cpu", False)
    for key in (1, np.s_[-1, 1:], np.s_[::-2, 3, 1::2], np.s_[:, :, -1], np.s_[1, ..., 2:]):
        part, expected = tensor[key], array[key]
        assert (part.address, part.shape) == (expected.ctypes.data, expected.shape)
        assert tuple(2 * stride for stride in part.strides) == expected.strides
    assert tensor[2].reshape(3, 10) == tensor[2].reshape((-1, 10))
    assert tensor[2].reshape(3, 10).strides == (10, 1)
    with pytest.raises(hone.ArgumentError):
        tensor[:, 1].reshape(24)
    with pytest.raises(IndexError):
        tensor[4]


def test_faults_of_a_body_reach_the_caller(engine):
    y, runs = np.ones(8, np.float32), []
    with pytest.raises(ZeroDivisionError):
        engine.op("tune WAY = 1, 0")(lambda run, y: 1 / run["WAY"] and run.zero(y))(y)
    with pytest.raises(hone.ArgumentError, match=r"'n'.* takes a tensor"):
        engine.op()(lambda run, n: None)(1)
    with pytest.raises(hone.ArgumentError, match="'float32' is no dtype"):
        engine.op()(lambda run, y: run.scratch(8, "float32"))(y)
    with pytest.raises(hone.SourceError, match="no defaults"):
        engine.op()(lambda run, y=None: None)
    warm = load(AXPY, engine)
    warm(y, y, 0.0, 8)
    with pytest.raises(hone.ConfigError, match="calls k directly"):
        engine.op()(lambda run, y: warm(y, y, 2.0, 8))(y)
    engine.op()(lambda run, y: runs.append(run))(y)
    with pytest.raises(hone.ConfigError, match="has returned"):
        runs[0].scratch(8, "f32")
    assert (y == 1).all()


def test_an_object_whose_methods_are_callbacks_is_collected():
    class Layer:
        def __init__(self):
            self.engine = hone.Engine(on_log=self.notice, on_progress=self.notice)
            self.clear = self.engine.op("tune A = 1, 2")(self.body).verify(self.notice)
            self.notices = 0

        def notice(self, *_):
            self.notices += 1
            return True

        def body(self, run, y):
            run.zero(y)

    layer, y = Layer(), np.ones(8)
    layer.clear(y)
    assert layer.notices > 2
    watch = weakref.ref(layer)
    del layer
    gc.collect()
    assert watch() is None and not y.any()
