"""Fails if modules include one another in a cycle. A module is a header with the sources that implement it."""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PARTS = ["frontend", "cache", "backends", "engine"]

INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
ANONYMOUS_NAMESPACE = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
# Formatted code starts a line only with what a namespace declares. A member function gives its class.
DECLARED = re.compile(r"^(?:class|struct) (\w+)[^;]*$|^(?:\w[^(\n]*? )??(\w+)(?:::~?\w+)?\(", re.MULTILINE)


def includes_of(file: Path) -> set[Path]:
    names = INCLUDE.findall(file.read_text(encoding="utf-8"))
    return {path for name in names for path in (ROOT / name, file.parent / name) if path.exists()}


def names_in(file: Path) -> set[str]:
    text = ANONYMOUS_NAMESPACE.sub("", file.read_text(encoding="utf-8"))
    return {class_name or function for class_name, function in DECLARED.findall(text)}


def modules_of(file: Path) -> set[Path]:
    """A source with no header of its own name belongs to each header that declares what it defines."""
    if file.with_suffix(".h").exists():
        return {file.with_suffix(".h")}
    headers = includes_of(file) | set(file.parent.glob("*.h"))
    return {header for header in headers if names_in(header) & names_in(file)}


def find_cycles() -> list[list[Path]]:
    graph: dict[Path, set[Path]] = {}
    for file in sorted(file for part in PARTS for file in (ROOT / part).rglob("*") if file.suffix in (".h", ".cpp")):
        modules = modules_of(file)
        for module in modules:
            graph.setdefault(module, set()).update(includes_of(file) - modules)
    cycles: list[list[Path]] = []
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return cycles
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            cycles.append(cycle)
            graph[cycle[0]].remove(cycle[1])


if __name__ == "__main__":
    found = find_cycles()
    for cycle in found:
        print("include cycle:", " -> ".join(str(module.relative_to(ROOT)) for module in cycle))
    sys.exit(1 if found else 0)
