"""Builds and runs the program of docs/c.md, and checks the page's names against the headers."""

import pathlib
import re
import subprocess

from pages import ROOT, blocks_of

PAGE = (ROOT / "docs/c.md").read_text()
HEADERS = "".join(header.read_text() for header in ROOT.glob("engine/include/hone/c/*.h"))


def test_the_first_program_runs():
    for _, text in blocks_of((ROOT / "README.md").read_text() + PAGE):
        if name := re.match(r"// (\w+\.cu?)\n", text):
            pathlib.Path(name[1]).write_text(text)
    commands = next(text for language, text in blocks_of(PAGE) if language == "sh")
    assert subprocess.check_output(["bash", "-euc", commands], text=True) == "12 24 36 48\n"


def test_the_page_has_each_function_and_no_name_that_the_headers_lack():
    named = set(re.findall(r"\bhone_\w+", PAGE))
    assert named - set(re.findall(r"\w+", HEADERS)) == set()
    assert set(re.findall(r"^HONE_C_API [^(]*?(\w+)\(", HEADERS, re.MULTILINE)) - named == set()
