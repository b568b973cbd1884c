"""Runs the programs under test. TENLODE_BUILD names the build tree."""

import functools
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TENLODE_BUILD", ROOT / "build")).resolve()
# For a build for another processor, the words that run one of its programs.
EMULATOR = [word for path in BUILD.glob("emulator.txt") for word in path.read_text().split()]
READERS = ("direct", "libhdf5")


def program(name):
    return BUILD / "bin" / name


def run(name, *arguments, status=0, timeout=120, **options):
    """Runs a built program, checks its exit status (None: no crash) and returns the process."""
    command = [*EMULATOR, program(name), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, timeout=timeout, check=False, **options)
    done.out = done.stdout.decode(errors="surrogateescape")
    done.err = done.stderr.decode(errors="surrogateescape")
    assert done.returncode in ((0, 1, 2) if status is None else (status,)), (
        f"exit {done.returncode}: {done.err[-2000:]}"
    )
    return done


def tenlode(*arguments, **options):
    return run("tenlode", *arguments, **options)


def json_lines(*arguments, **options):
    return [json.loads(line) for line in tenlode(*arguments, **options).stdout.splitlines()]


def dump(file, *arguments, **options):
    """The lines of `tenlode dump`, by path."""
    return {line["path"]: line for line in json_lines("dump", file, *arguments, **options)}


@functools.cache
def loopback():
    """The program that isolates a command from the network. Streams never run without it."""
    script = ROOT / "tests" / "loopback.sh"
    if subprocess.run([script, "true"], capture_output=True).returncode and "CI" not in os.environ:
        pytest.skip("streams are tested only in a network namespace, which is not allowed here")
    return script
