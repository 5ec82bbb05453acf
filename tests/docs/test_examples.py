"""Runs each kernel that a reference page shows, and checks that each directive has an example."""

import re

import hone
import numpy as np
import pytest
from pages import ROOT, blocks_of

EXAMPLES = {
    name[1]: text
    for page in sorted(ROOT.glob("docs/*.md"))
    for language, text in blocks_of(page.read_text())
    if language == "cpp" and "#pragma hone" in text and (name := re.search(r"__global__ void (\w+)", text))
}
X = np.arange(32, dtype=np.float32) - 8
LONG = np.arange(128, dtype=np.float32)
ROWS = LONG.reshape(4, 32)
TAPS = np.array([1, 2, 3], np.float32)

# By kernel: its first argument, its other arguments, and what it must leave in the first.
RESULTS = {
    "add": (X, [2.0], X + 2),
    "assign": (X, [LONG[:32]], LONG[:32]),
    "brighten": (ROWS[:1], [], 2 * ROWS[:1]),
    "clear_rows": (ROWS, [3], ROWS * [[0], [0], [0], [1]]),
    "compact": (X, [LONG[::-4], -4], LONG[::-4]),
    "convolve": (X, [LONG, TAPS], np.correlate(LONG, TAPS)[:32]),
    "decrement": (X, [32], X - 1),
    "differences": (X, [LONG[:33] ** 2, 32], 2 * LONG[:32] + 1),
    "divide_by_size": (X, [], X / 32),
    "double_rows": (ROWS, [32], 2 * ROWS),
    "fill": (X, [7.0], np.full(32, 7)),
    "halve": (X[:30], [], X[:30] / 2),
    "increment": (X, [], X + 1),
    "keep_positive": (0 * X, [np.sign(X)], np.arange(32) < 23),
    "mirror": (X, [LONG[:32]], LONG[31::-1]),
    "negate": (LONG, [128], -LONG),
    "number": (np.zeros(600, np.int32), [3, 200], np.arange(600)),
    "pick": (X, [LONG, 3], LONG[:96:3]),
    "power": (X, [3], X**3),
    # Each thread reads a corner between two texels of the first row, which wraps around.
    "resample": (X, [np.tile(LONG[:64], (64, 1))], (LONG[:32] + np.roll(LONG[:64], 1)[:32]) / 2),
    "reverse": (X, [], X[::-1]),
    "rotate": (X, [], np.roll(X, -1)),
    "scale_part": (X, [{"x": LONG, "range": {"low": 0, "high": 32}}], 2 * LONG[:32]),
    "square": (X, [], X**2),
    "subtract_first": (X, [32], X + 8),
    "sum_columns": (X, [ROWS], ROWS.sum(0)),
    "sum_fours": (X, [LONG], LONG.reshape(32, 4).sum(1)),
    "swap_pair": (X[:2], [], X[1::-1]),
    "transpose": (np.zeros((32, 4), np.float32), [ROWS], ROWS.T),
    "triple": (X[:31], [31], 3 * X[:31]),
}


def load(name, engine=None):
    kernel = (engine or hone.Engine()).load(hone.Source(f"{name}.cu", EXAMPLES[name]), name)
    has_grid = re.search(r"#pragma hone (grid|tiles) ", EXAMPLES[name])
    return kernel if has_grid else kernel.grid(1).block(32)


def test_each_directive_has_an_example_under_its_heading():
    with pytest.raises(hone.SourceError, match="there are") as refusal:
        hone.Engine().load(hone.Source("k.cu", "#pragma hone unknown\n__global__ void k() {}"), "k")
    directives = str(refusal.value).split("there are ")[1].split(", ")
    shown = []
    for section in (ROOT / "docs/directives.md").read_text().split("\n### ")[1:]:
        examples = "".join(text for _, text in blocks_of(section) if text in EXAMPLES.values())
        names = re.findall(r"`(\w+)`", section.partition("\n")[0])
        shown += [name for name in names if re.search(rf"^#pragma hone {name}\b", examples, re.MULTILINE)]
    assert sorted(shown) == sorted(directives)


def test_each_example_is_run():
    assert EXAMPLES.keys() == {*RESULTS, "small_sine", "prefetch"}


@pytest.mark.parametrize("name", RESULTS)
def test_result(name):
    first, others, expected = RESULTS[name]
    # A tuning of the eight configs of `transpose` would only take time.
    kernel = load(name, hone.Engine(tune="off" if name == "transpose" else "on"))
    y = first.copy()
    assert all(trial.status == "ok" for trial in kernel.prepare(y, *others).trials)
    kernel(y, *others)
    np.testing.assert_array_equal(y, expected)


def test_option_is_set_by_a_keyword():
    y = X.copy()
    load("add")(y, 2.0, RELU=True)
    np.testing.assert_array_equal(y, np.maximum(X + 2, 0))


def test_extent_refuses_a_short_tensor():
    with pytest.raises(hone.ArgumentError, match="33"):
        load("differences")(X.copy(), X, 32)


def test_key_shares_a_record_among_numbers_of_rows():
    engine = hone.Engine()
    kernel = load("double_rows", engine)
    for rows in (4, 64):
        kernel(np.ones((rows, 32), np.float32), 32)
        assert engine.stats().trials == 2


def test_tolerance_admits_the_approximation():
    plan = load("small_sine").prepare(np.sin(X) / 2)
    assert [trial.status for trial in plan.trials] == ["ok", "ok"]


def test_tensor_map_loads_and_is_ruled_out_on_the_cpu():
    with pytest.raises(hone.Error, match=r"compute capability 9\.0"):
        load("prefetch")(np.zeros((64, 32), np.float32), 0, 0)
