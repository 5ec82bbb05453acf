"""Runs clang-tidy on sources: tidy.py BUILD_FOLDER JOBS PROGRAM FILE..., from the project's root.

The files of a unity group are checked as one, which is several times faster. Their texts are joined rather than
included, since some checks look only at the main file. A group that fails is halved until single files are left,
and only their findings count.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from unity import unity_groups

# These would only keep apart the files of different targets.
NO_MATTER = re.compile(r"-D\w+_EXPORTS|-Wno-subobject-linkage")


class Settings(NamedTuple):
    """What files must have in common to be checked together."""

    part: str
    config_folder: Path
    flags: tuple[str, ...]


def config_folder(file: Path) -> Path:
    return next(folder for folder in file.parents if (folder / ".clang-tidy").exists())


def sources_of(unit: Path) -> list[Path]:
    """The build has unity groups of its own, each a list of includes."""
    if unit.parent.name != "Unity":
        return [unit]
    return list(map(Path, re.findall(r'^#include "(.*)"', unit.read_text(), re.MULTILINE)))


def read_commands(build: Path, files: list[Path]) -> dict[Settings, dict[Path, list[str]]]:
    """The include options of each file, under each of the settings with which it is compiled."""
    wanted = {file.resolve(): file for file in files}
    commands: dict[Settings, dict[Path, list[str]]] = defaultdict(dict)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for file in filter(None, (wanted.get(source.resolve()) for source in sources_of(Path(entry["file"])))):
            words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
            words = words[1 : words.index("-o")]
            includes = [word for word in words if word.startswith(("-I", "-isystem"))]
            flags = tuple(word for word in words if word not in includes and not NO_MATTER.fullmatch(word))
            commands[Settings(file.parts[0], config_folder(file), flags)][file] = includes
    if not commands:
        sys.exit(f"{build}/compile_commands.json names none of the sources; remove that folder and try again")
    if others := set(files).difference(*commands.values()):
        print("Not checked, since this build does not compile them:", *sorted(others), flush=True)
    return commands


def movable_text(file: Path) -> str:
    """The file's text, with full paths to the headers that it finds beside itself."""

    def anchor(include: re.Match[str]) -> str:
        header = file.parent / include[1]
        return f'#include "{header.resolve()}"' if header.exists() else include[0]

    return re.sub(r'^#include "(.*?)"', anchor, file.read_text(), flags=re.MULTILINE)


def main(build: Path, jobs: int, program: str, files: list[Path], scratch: Path) -> int:
    commands = read_commands(build, files)
    # A joined file finds its checks as its sources do, in the folders above it.
    for folder in {folder for file in files for folder in file.parents if (folder / ".clang-tidy").exists()}:
        (scratch / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / ".clang-tidy", scratch / folder)

    def passes(settings: Settings, group: list[Path]) -> bool:
        includes = dict.fromkeys(option for file in group for option in commands[settings][file])
        with tempfile.NamedTemporaryFile("w", suffix=group[0].suffix, dir=scratch / settings.config_folder) as joined:
            joined.write("\n".join(map(movable_text, group)))
            joined.flush()
            unit = joined.name if len(group) > 1 else str(group[0])
            # doctest's macros use __COUNTER__, which version 22 calls an extension, and of which 19 says nothing.
            options = [*settings.flags, *includes, "-Wno-unknown-warning-option", "-Wno-c2y-extensions"]
            result = subprocess.run([program, "--quiet", unit, "--", *options], capture_output=True, text=True)
        if result.returncode == 0:
            return True
        if len(group) == 1:
            print(result.stdout + re.sub(r".* generated\.\n", "", result.stderr), end="", flush=True)
            return False
        half = len(group) // 2
        return all([passes(settings, group[:half]), passes(settings, group[half:])])

    units = [(settings, group) for settings in commands for group in unity_groups(commands[settings])]
    # The largest go first, so that no core is left alone with one at the end.
    units.sort(key=lambda unit: -sum(file.stat().st_size for file in unit[1]))
    with ThreadPoolExecutor(jobs) as pool:
        return 0 if all(list(pool.map(lambda unit: passes(*unit), units))) else 1


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3], list(map(Path, sys.argv[4:])), Path(temporary)))
