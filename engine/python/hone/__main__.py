"""The `hone` command."""

import os
import pathlib
import signal
import sys


def main() -> None:
    program = pathlib.Path(__file__).parent / "bin" / "hone"
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(program, ["hone", *sys.argv[1:]])


if __name__ == "__main__":
    main()
