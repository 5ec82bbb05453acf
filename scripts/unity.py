"""Sorts C++ sources into unity groups, each of which can be compiled as one translation unit.

Most of a unit's time goes into its headers and their templates, and a group pays for those once. A name that is
private to one file would reach the others in its group, so no file joins a group in which it could meet one.
Names are found by their place, which clang-format fixes: what a namespace declares begins a line.

For CMake, `unity.py FILE...` prints a list with the number of each file's group.
"""

import re
import sys
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Larger groups would leave one core with the last of them.
MAX_LINES = 4000

NOT_CODE = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<![0-9])'(?:\\.|[^'\\\n])+'|//[^\n]*|/\*.*?\*/|^#include[^\n]*""",
    re.DOTALL | re.MULTILINE,
)
UNNAMED_NAMESPACE = re.compile(r"^namespace \{\n(.*?)^\}  $", re.DOTALL | re.MULTILINE)
PRIVATE_ANYWHERE = re.compile(r"^(?:static |constexpr |struct \w+ |class \w+ |int main\b).*", re.MULTILINE)
DECLARED = re.compile(r"(?:struct|class|union|enum)(?: class)? (?:alignas\(\w+\) )?(\w+)|.*?[ *&](\w+)(?:[({;[]| =)")
USING = re.compile(r"^using (?:(\w+) = [^;]*|[\w:]+::(\w+));", re.MULTILINE)
UNQUALIFIED = re.compile(r"(?<![\w.])(?<!::)(?<!->)[A-Za-z_]\w*")


def declared_names(lines: Iterable[str]) -> set[str]:
    declarations = (DECLARED.match(line) for line in lines if re.match(r"(?!using |[A-Z_]+\()[\w[]", line))
    return {found[1] or found[2] for found in declarations if found}


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_text()
        code = NOT_CODE.sub("", text)
        self.lines = text.count("\n")
        names = re.findall(r'^#include "(.*?)"', text, re.MULTILINE)
        candidates = (folder / name for name in names for folder in (path.parent, ROOT, ROOT / "tests"))
        self.includes = [header.resolve() for header in candidates if header.exists()]
        self.mentions = set(UNQUALIFIED.findall(code))
        self.declares = declared_names(code.splitlines()) | {alias for alias, _ in USING.findall(code)}
        # Each private name has a meaning. Two files agree on one only by the same `using`.
        lines = "".join(UNNAMED_NAMESPACE.findall(code)).splitlines() + PRIVATE_ANYWHERE.findall(code)
        self.private = dict.fromkeys(declared_names(lines), str(path))
        self.private |= {found[1] or found[2]: found[0] for found in USING.finditer(code)}
        # Macros and pragmas reach into later headers. Another file's use would hide that a `using` is unused.
        self.stands_alone = bool(re.search(r"^# *(define|undef|pragma GCC (?!unroll))", code, re.MULTILINE)) or any(
            name and name not in self.mentions for _, name in USING.findall(code)
        )

    @cached_property
    def headers(self) -> set["Source"]:
        """The project's headers that it includes, directly or not."""
        paths = list(self.includes)
        for path in paths:
            paths += [further for further in read(path).includes if further not in paths]
        return set(map(read, paths))


@cache
def read(path: Path) -> Source:
    return Source(path)


def can_follow(group: list[Source], source: Source) -> bool:
    if group[0].stands_alone or source.stands_alone or sum(file.lines for file in [*group, source]) > MAX_LINES:
        return False
    earlier_headers = {header for file in group for header in file.headers}
    if any(header.declares & source.private.keys() for header in earlier_headers - source.headers):
        return False
    mentions = source.mentions.union(source.private, *(header.mentions for header in source.headers - earlier_headers))
    return all(
        name not in mentions or source.private.get(name) == meaning
        for file in group
        for name, meaning in file.private.items()
    )


def unity_groups(paths: Iterable[Path]) -> list[list[Path]]:
    """A group keeps the order of `paths`, so only its earlier files can reach its later ones."""
    groups: list[list[Source]] = []
    for source in map(read, paths):
        for group in groups:
            if can_follow(group, source):
                group.append(source)
                break
        else:
            groups.append([source])
    return [[source.path for source in group] for group in groups]


if __name__ == "__main__":
    files = [Path(argument) for argument in sys.argv[1:]]
    numbers = {path: number for number, group in enumerate(unity_groups(files)) for path in group}
    print(*(numbers[path] for path in files), sep=";", end="")
