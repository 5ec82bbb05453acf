"""Shows that scripts/tidy.py finds a fault in a file that it checks together with others, and invents none."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = shutil.which("clang-tidy-22") or shutil.which("clang-tidy-19")
if not PROGRAM:
    print("skipped: there is no clang-tidy; ./dev setup installs it")
    sys.exit(77)


def tidy(compiled=True, **texts):
    """The exit status, the findings and the number of clang-tidy's runs, for files of these names and texts."""
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        shutil.copy(ROOT / ".clang-tidy", root)
        (root / "engine").mkdir()
        (root / "engine/base.h").write_text("#pragma once\nnamespace base {\nint f();\n}\n")
        files = [f"engine/{name}.cpp" for name in texts]
        for file, text in zip(files, texts.values(), strict=True):
            (root / file).write_text(f'#include "base.h"\n{text}\n')
        commands = [{"file": str(root / file), "command": f"c++ -Wall -Werror -o x.o -c {file}"} for file in files]
        (root / "compile_commands.json").write_text(json.dumps(commands if compiled else []))
        counted = root / "counted"
        counted.write_text(f'#!/bin/sh\necho >>"{root}/runs"\nexec "{PROGRAM}" "$@"\n')
        counted.chmod(0o755)
        (root / "runs").touch()
        command = [sys.executable, "-B", ROOT / "scripts/tidy.py", root, "1", counted, *files]
        result = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True)
        return result.returncode, result.stdout, len((root / "runs").read_text())


first, last = "int first() { return base::f(); }", "using base::f;\nint last() { return f(); }"
assert tidy(first=first, middle="int middle() { return 1; }", last=last) == (0, "", 1)

FAULTS = {
    "modernize-use-nullptr": "int* middle() { return 0; }",
    # These two look only at the main file.
    "misc-unused-using-decls": "using base::f;",
    "clang-diagnostic-unused-const-variable": "const int unused = 1;",
}
for check, fault in FAULTS.items():
    status, findings, _ = tidy(first=first, middle=fault, last=last)
    assert status == 1 and "engine/middle.cpp:2:" in findings and check in findings, (check, findings)

private = "namespace {\nint helper() { return 1; }\n}  // namespace\n"
assert tidy(a=private + "int a() { return helper(); }", b=private + "int b() { return helper(); }") == (0, "", 2)
# Nothing foresees this clash, so the files are tried together and then apart.
clash = "inline int clash() { return 1; }"
assert tidy(a=clash, b=clash) == (0, "", 3)
assert tidy(compiled=False, first=first) == (1, "", 0)
