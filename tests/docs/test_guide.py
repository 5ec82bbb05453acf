"""Follows docs/guide.md in an empty folder, and compares what its commands print with what the page shows.

A block that begins with a comment holding a file's name is that file. In a `console` block, `$ ` begins a command,
and a line of `…` stands for output that the page leaves out.
"""

import itertools
import os
import pathlib
import re
import shlex
import subprocess
import sys

from pages import ROOT, blocks_of

PROGRAM = ROOT / "examples/guide/normalize.cu"
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)

# What differs between runs or machines. The rows of a ranking and of `ls` become `row …`, and are then sorted.
VARYING = [
    (r"^ +\d+ +[\d.]+ +[\d.]+x +[\d.]+ +(\d+) +(Config.*)", r"row \1 \2"),
    (r"^[0-9a-f]{12} +(\w+) +(\w+) +(\S+) .* \d{4}-\d\d-\d\d \d\d:\d\d +(.*)", r"row \1 \2 \3 \4"),
    (r"\b[0-9a-f]{32}\b", "KEY"),
    (r"^(  (?:tuned|cached) +)Config.*", r"\1CONFIG"),
    (r"[\d.]+ (s|us|times as fast|KiB|GB/s)\b", r"NUMBER \1"),
    (r"\d+% of a copy", "SHARE of a copy"),
    (r"^size +\d+$", "size NUMBER"),
    (r"^device +.*, \d+ processors?$", "device CPU"),
    (r"^Compiler: .*libnvrtc.*", "Compiler: NVRTC"),
    (r"^compiler +clang .*", "compiler clang"),
    # The last digits of a float depend on the processor's instructions.
    (r"(\d\.\d{4})\d+( where the reference has -?\d\.\d{4})\d+", r"\1\2"),
]
# Where the value of the winning config appears, after its prefix.
WINNER = r'^(  config  Config\(BLOCK=|  launch  grid .*, block \[|row record .*"BLOCK":)'


class Transcript:
    """Takes the outputs of one session in order, and gives each without what may vary."""

    def __init__(self):
        self.winner = None

    def steady(self, output):
        if first := re.search(r"^ +1 .* Config\(BLOCK=(\d+)\)", output, re.MULTILINE):
            self.winner = first[1]
        for pattern, replacement in VARYING:
            output = re.sub(pattern, replacement, output, flags=re.MULTILINE)
        if self.winner:
            output = re.sub(rf"{WINNER}{self.winner}\b", r"\1WINNER", output, flags=re.MULTILINE)
            output = output.replace(f"  uses    {4 * int(self.winner)} bytes", "  uses    WINNER's bytes")
        runs = itertools.groupby(output.splitlines(keepends=True), key=lambda line: line.startswith("row "))
        return "".join("".join(sorted(lines) if are_rows else lines) for are_rows, lines in runs)


def run(command, environment):
    if command.startswith("export "):
        environment.update(word.split("=", 1) for word in shlex.split(command)[1:])
        return ""
    script = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}\n{command}'
    done = subprocess.run(
        ["bash", "-c", script], env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert done.returncode == (1 if done.stdout.startswith("hone: error:") else 0), f"{command}\n{done.stdout}"
    return done.stdout


def test_the_commands_print_what_the_page_shows():
    pathlib.Path(PROGRAM.name).write_text(PROGRAM.read_text())
    environment, page, session = dict(os.environ), Transcript(), Transcript()
    commands = []
    for language, text in blocks_of((ROOT / "docs/guide.md").read_text()):
        if name := re.match(r"(?://|#) (\w+\.\w+)\n", text):
            pathlib.Path(name[1]).write_text(text)
        elif language != "console":
            assert text == PROGRAM.read_text()
        else:
            before, *parts = COMMAND.split(text)
            assert not before
            for command, shown in zip(parts[::2], parts[1::2], strict=True):
                commands.append(command)
                expected, actual = page.steady(shown), session.steady(run(command, environment))
                pattern = r"(?:.*\n)+".join(map(re.escape, expected.split("…\n")))
                assert re.fullmatch(pattern, actual), f"$ {command}\nThe page has\n{expected}\nbut it printed\n{actual}"
    assert "normalize" in pathlib.Path("report.html").read_text()
    assert session.winner and any("cached-only" in command for command in commands)


def test_the_program_knows_nothing_of_hone():
    assert "hone" not in PROGRAM.read_text()
