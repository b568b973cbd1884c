"""Starts the `tenlode` command of a wheel, from outside the package, which would load NumPy."""

import os
import signal
import sys


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "tenlode", "bin", "tenlode")
    os.execv(program, ["tenlode", *sys.argv[1:]])
