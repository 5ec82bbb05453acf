"""Reads the pages of the docs."""

import pathlib
import re

ROOT = pathlib.Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks_of(text):
    """The language and the text of each fenced block."""
    return FENCE.findall(text)


def prose_of(text):
    return FENCE.sub("", text)
