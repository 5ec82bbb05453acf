"""Opens pages in a real browser: those of real tunings, and those of reports whose figures are chosen here."""

# ruff: noqa: RUF001 (the page has real dashes and multiplication signs)

import itertools
import json
import os
import pathlib
import re
import subprocess

import pytest

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>&amp;\"'`${alert(2)}\u2028 é"
# All that the page itself is made of.
TAGS = """html head meta link title style body main noscript script article section header footer div p span code pre a
    h1 h2 h3 h4 strong b small br ul li figure figcaption details summary button input table thead tbody tr th td
    svg line circle text"""


def trial(config, time_us, order, **more):
    status = "ok" if time_us else "wrong result"
    return {"config": config, "time_us": time_us, "order": order, "seconds": order / 2, "status": status, **more}


def report(label, trials, **more):
    ranking = sorted(trials, key=lambda trial: trial["time_us"] or float("inf"))
    winner = {"config": ranking[0]["config"], "time_us": ranking[0]["time_us"]} if ranking else {"config": {}}
    return {"kernel": "k", "label": label, "model": "GPU", "ranking": ranking, **winner, **more}


def draw(reports):
    path = pathlib.Path("page.html")
    path.write_bytes(subprocess.check_output(["draw-page"], input=json.dumps(reports).encode()))
    return path


def rows(page, selector):
    return page.eval_on_selector_all(
        f"{selector} tbody tr:not([hidden])", "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def dots(page, selector):
    """The title and the place on the screen of each, from left to right."""
    found = page.eval_on_selector_all(
        f"{selector} circle", "dots => dots.map(dot => [dot.getBBox().x, dot.cy.baseVal.value, dot.textContent])"
    )
    return [(title, y) for _, y, title in sorted(found)]


def check_is_sound(page):
    assert set(page.eval_on_selector_all("*", "all => all.map(one => one.localName)")) <= set(TAGS.split())
    assert page.locator("script").count() == 2
    assert not re.search(r"NaN|undefined|\[object|\bnull\b|\bfalse\b|Infinity|∞", page.inner_html("main"))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


SEARCH = [
    trial({"A": 2, "b": [16, 1]}, 40.0, 1, default=True),
    trial({"A": 2, "b": [8, 1]}, 80.0, 2),
    trial({"A": 10, "b": [4, 1]}, None, 3, detail="y[0] differs"),
    trial({"A": 10, "b": [16, 1]}, 10.0, 4),
    trial({"A": 10, "b": [8, 1]}, 20.0, 5),
]


def test_a_real_tuning_is_drawn_and_its_text_stays_text(visit):
    name = os.fsdecode(b"<img src=x onerror=alert(1)>\xff.cu")
    pathlib.Path(name).write_bytes(
        b"""
        #pragma hone tune MODE = 0, 1, 2
        #pragma hone tune STYLE = "</script><b>bold</b>"
        #pragma hone grid STYLE == "" ? 2 : 1
        #pragma hone block 1
        template <int MODE> __global__ void k(int* y) {
          static_assert(MODE != 2, "</script><script>alert(3)</script>"); // \xff\xc0
          *y = 7;
        }"""
    )
    command = ["hone", "run", name, "k", "y=i32[1]", "--device", "cpu", "--json", "--report", "page.html"]
    printed = json.loads(subprocess.check_output(command))
    path = pathlib.Path("page.html")
    path.read_bytes().decode()
    page = visit(path)
    check_is_sound(page)
    assert "y=i32[1]" in page.inner_text("h1")
    modes = [timed["config"]["MODE"] for timed in printed["ranking"][:2]]
    assert [row[4].removesuffix(" default") for row in rows(page, ".ranking")] == [f"MODE={mode}" for mode in modes]
    assert page.text_content(".chosen") == f'MODE={modes[0]} STYLE="</script><b>bold</b>"'
    assert [len(dots(page, chart)) for chart in [".times", ".progress", ".tunables"]] == [2, 2, 2]
    assert "</script><script>alert(3)</script>" in page.inner_text(".rejected")
    assert "<img src=x onerror=alert(1)>" in page.inner_text(".rejected")
    assert "of a copy's" in page.inner_text(".tiles")


def test_the_charts_show_the_figures(visit):
    page = visit(draw([report("n=1", SEARCH, exhaustive=True)]))
    check_is_sound(page)
    titles, heights = zip(*dots(page, ".times"), strict=True)
    assert [title.split(": ")[1] for title in titles] == ["10.0 µs", "20.0 µs", "40.0 µs", "80.0 µs"]
    steps = [low - high for low, high in itertools.pairwise(heights)]
    assert steps[0] > 10 and steps == pytest.approx([steps[0]] * 3, abs=0.05)
    assert page.locator(".times text", has_text="20 µs").get_attribute("y") == f"{heights[1] + 4:g}"

    assert [title.split(": ")[1] for title, _ in dots(page, ".progress")] == [
        "40.0 µs",
        "80.0 µs",
        "10.0 µs",
        "20.0 µs",
    ]
    levels = page.eval_on_selector_all(".progress line.best", "lines => lines.map(line => line.y1.baseVal.value)")
    assert set(levels) == {heights[0], heights[2]}
    assert "trial 4 of 5, after 2.00 of 2.50 s. Every config was tried." in page.inner_text(".progress")

    assert [row[4] for row in rows(page, ".ranking")] == ["winner", "b[0]=8", "A=2 default", "A=2 b[0]=8"]
    assert page.text_content(".ranking p").endswith("which has A=10 b[0]=16")
    assert page.locator(".tunables h4").all_text_contents() == ["A up to 4.00×", "b[0] up to 2.00×"]
    assert page.locator(".tunables .axis title").all_text_contents() == ["2", "10", "4", "8", "16"]
    assert "y[0] differs" in page.inner_text(".rejected")


def test_an_axis_leaves_out_the_namespace_that_its_values_share(visit):
    trials = [trial({"CORES": f"hone::Cores::{name}"}, 10.0 * i, i) for i, name in enumerate(["mma", "wgmma"], 1)]
    page = visit(draw([report("n=1", trials)]))
    labels = page.eval_on_selector_all(".tunables .axis title", "all => all.map(one => one.parentNode.textContent)")
    assert [re.sub('".*"', "", label) for label in labels] == ["mma", "wgmma"]


def test_a_gpus_resources_are_shown(visit):
    used = {"threads": 256, "static_shared": 1024, "dynamic_shared": 2048, "registers": 64, "local": 96}
    used |= {"spill_stores": 100, "spill_loads": 200, "occupancy": 0.5, "limited_by": ["registers"]}
    used |= {"blocks_per_processor": 4, "waves": 1.5}
    moved = {"bytes_read": 3000, "bytes_written": 1000, "gb_per_s": 2.0, "copy_gb_per_s": 8.0}
    trials = [trial({"A": 2**64 - 1}, 2.0, 1, resources=used, gb_per_s=2.0)]
    page = visit(draw([report("", trials, resources=used, bandwidth=moved)]))
    check_is_sound(page)
    assert rows(page, ".ranking") == [
        ["1", "2.00 µs", "1.00×", "", f"A={2**64 - 1}", "2.00", "64", "300 B", "3 KiB", "50%", "registers", "1.50", "1"]
    ]
    for part in ["25% of a copy's 8.00 GB/s", "3 kB read, 1 kB written", "limited by registers", "spills 100 B"]:
        assert part in page.inner_text(".tiles")


@pytest.mark.parametrize(
    ("reports", "words"),
    [
        ([], "No launches"),
        ([report("", [], time_us=float("nan"))], "nothing to tune"),
        ([{"kernel": "k", "label": "", "error": "it broke"}], "it broke"),
        ([report("", [{**SEARCH[0], "order": None, "seconds": None}])], "does not have the order"),
        ([report("a", []), report("b", [])], "Launches of k"),
    ],
)
def test_a_page_says_what_it_lacks(visit, reports, words):
    page = visit(draw(reports))
    check_is_sound(page)
    assert words in page.inner_text("main")


def test_the_winner_by_shape_has_the_cost_of_the_others(visit):
    one, two, three = ({"A": value} for value in [1, 2, 3])
    reports = [
        report("n=1", [trial(one, 1.0, 1), trial(two, 4.0, 2), trial(three, None, 3)]),
        report("n=2", [trial(one, 3.0, 1), trial(two, 2.0, 2)]),
        report("n=3", [trial(one, 10.0, 1), trial(two, 5.0, 2), trial(three, 6.0, 3)]),
        report("n=4", [trial(three, 7.0, 1)]),
    ]
    page = visit(draw(reports))
    check_is_sound(page)
    assert rows(page, ".costs") == [
        ["n=1", "B", "1.00 µs", "4.00×", "wins", "×"],
        ["n=2", "A", "2.00 µs", "wins", "1.50×", "–"],
        ["n=3", "A", "5.00 µs", "wins", "2.00×", "1.20×"],
        ["n=4", "C", "7.00 µs", "–", "–", "wins"],
    ]
    assert rows(page, ".winners") == [
        ["A", "2", "2", "3 of 4", "1.59×", "4.00×"],
        ["B", "1", "1", "3 of 4", "1.44×", "2.00×"],
        ["C", "3", "1", "2 of 4", "1.10×", "1.20×"],
    ]
    assert page.locator(".map").count() == 0
    page.click("a:has-text('n=3')")
    page.wait_for_selector("#detail h2:has-text('n=3')")
    assert len(dots(page, ".times")) == 3
    page.go_back()
    page.wait_for_selector("#detail h2:has-text('n=1')")


def test_a_sweep_over_two_dimensions_is_a_grid(visit):
    def launch(rows, columns):
        label = f"half=x.size / 2 n={rows * columns} x=f32[{rows},{columns}] y=f32[{rows},{columns}]"
        return report(label, [trial({"A": 1 + (columns > 100), "B": 0}, rows * columns / 10, 1)])

    page = visit(draw([launch(*shape) for shape in [(10, 128), (10, 16), (2, 512), (2, 16), (2, 128)]]))
    check_is_sound(page)
    assert page.locator(".map thead th").all_text_contents() == ["x.shape[1]", "x.shape[0]", "16", "128", "512"]
    assert rows(page, ".map") == [["2", "B3.20 µs", "A25.6 µs", "A102 µs"], ["10", "B16.0 µs", "A128 µs", ""]]
    assert page.locator(".shapes .assignments").all_text_contents() == ["B=0", "half=x.size / 2"]
    page.click(".map a:has-text('25.6')")
    page.wait_for_selector("#detail h2:has-text('x=f32[2,128]')")


def test_a_real_sweep_is_drawn_with_its_failures(visit):
    pathlib.Path("k.cu").write_text(
        """
        #pragma hone tune STEP = 1, 2
        #pragma hone grid 1
        #pragma hone block 1
        #pragma hone require x.size != 4 * 64
        template <int STEP> __global__ void k(float* x) { *x = 7; }"""
    )
    command = ["hone", "tune", "k.cu", "k", "x=f32[{1,4},{8,64}]", "--device", "cpu", "--report", "page.html"]
    assert subprocess.run(command, capture_output=True).returncode == 1
    page = visit(pathlib.Path("page.html"))
    check_is_sound(page)
    assert [row[0] for row in rows(page, ".costs")] == ["x=f32[1,8]", "x=f32[1,64]", "x=f32[4,8]"]
    assert page.locator(".map a").count() == 3
    [[_, label, error]] = rows(page, ".failures")
    assert label == "x=f32[4,64]" and "require" in error


def test_every_text_of_a_report_stays_text(visit):
    trials = [
        trial({MARKUP: value}, time, 1, detail=MARKUP) for value, time in [(MARKUP, 1.0), ("b", 2.0), ("c", None)]
    ]
    texts = dict.fromkeys(["kernel", "model", "device", "line"], MARKUP)
    failure = {"kernel": MARKUP, "label": MARKUP, "error": MARKUP}
    page = visit(draw([report(MARKUP, trials, facts=[MARKUP], notes=[MARKUP], **texts), failure]), width=360)
    check_is_sound(page)
    assert rows(page, ".failures") == [[MARKUP] * 3]
    for selector in ["#detail h2 code", ".notes li", ".tunables h4 code", ".rejected pre"]:
        assert page.text_content(selector) == MARKUP


def many_launches():
    for kernel, model, size in itertools.product(["norm", "gemm", "scan"], ["GPU", "CPU"], range(50)):
        points = enumerate(itertools.product(range(10), range(4)), 1)
        trials = [trial({"A": a, "B": b}, 1.0 + abs(a - size % 10) + b, order) for order, (a, b) in points]
        yield report(f"x=f32[{size},4096] y=f32[{size},4096]", trials, kernel=kernel, model=model)


def test_hundreds_of_launches_can_be_searched(visit):
    page = visit(draw(list(many_launches())))
    check_is_sound(page)
    assert page.inner_text("h1") == "300 launches of 3 kernels"
    assert page.locator(".shapes").count() == 6
    page.fill("input", "GEMM cpu f32[42,")
    assert page.locator("[data-launch]:visible").count() == 1
    page.click("button:visible:has-text('Show all 10 winners')")
    assert page.locator("[data-launch]:visible .cost").count() == 1 + 10
    page.click("[data-launch]:visible a")
    page.wait_for_selector("#detail h2:has-text('gemm x=f32[42,4096]')")
    page.click("button:has-text('Show all 40 configs')")
    assert len(rows(page, ".ranking")) == 40


def luminance(color):
    channels = [int(number) / 255 for number in re.findall(r"\d+", color)[:3]]
    return sum(weight * channel**2.2 for weight, channel in zip([0.2126, 0.7152, 0.0722], channels, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_can_be_read_on_a_phone(visit, scheme):
    page = visit(draw([report("x=f32[1]" * 20, SEARCH), report("n=2", SEARCH[:2])]), width=320, color_scheme=scheme)
    check_is_sound(page)
    ground = luminance(page.eval_on_selector(".card", "card => getComputedStyle(card).backgroundColor"))
    assert (ground < 0.1) == (scheme == "dark")
    colors = page.eval_on_selector_all(
        "main :is(p, a, td, span, text)", "all => all.map(x => getComputedStyle(x).color)"
    )
    for color in set(colors):
        low, high = sorted([ground, luminance(color)])
        assert (high + 0.05) / (low + 0.05) >= 4.5, color
