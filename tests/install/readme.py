"""Runs the README's snippets in an empty folder: readme.py README python, or readme.py README all BUILD_FOLDER.

A block that begins with a comment holding a file's name is that file. Shell blocks that install or build hone
are left out: packages.sh does as they do.
"""

import os
import pathlib
import re
import subprocess
import sys
import tempfile

readme, wanted = pathlib.Path(sys.argv[1]), sys.argv[2]
blocks = re.findall(r"^```(\w+)\n(.*?)^```", readme.read_text(), re.MULTILINE | re.DOTALL)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["HONE_CACHE_DIR"] = f"{folder}/cache"
    if wanted == "all":
        subprocess.run(["cmake", "--install", sys.argv[3], "--prefix", "prefix"], check=True)
        os.environ["PATH"] = f"{folder}/prefix/bin:{os.environ['PATH']}"
        os.environ["CMAKE_PREFIX_PATH"] = f"{folder}/prefix"
    ran = []
    for language, text in blocks:
        if name := re.match(r"(?://|#) ([\w.]+\.\w+)\n", text):
            pathlib.Path(name[1]).write_text(text)
        elif language == "python":
            ran.append(subprocess.run([sys.executable, "-c", text], check=True))
        elif wanted == "all" and not re.search(r"^(\./dev|pip|sudo) ", text, re.MULTILINE):
            ran.append(subprocess.run(["bash", "-euc", text], check=True))
    if len(ran) < (3 if wanted == "all" else 1):
        sys.exit(f"only {len(ran)} snippets were found")
