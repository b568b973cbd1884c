"""Dry runs of the commands that build or test a checkout, which a test cannot start in earnest."""

import functools
import os
import re
import shlex
import subprocess
import sys

from harness import BUILD, ROOT

SETTING = re.compile(r"([A-Z][A-Z0-9_]*)=")


def succeed(*command):
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    environment.pop("PYTEST_ADDOPTS", None)
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@functools.cache
def assert_is_read(name):
    """Something other than the manual knows this variable or option of ours."""
    places = ["CMakeLists.txt", "Makefile", "cmake", "fortran", "src", "tests", "bench", "fuzz"]
    search = ["grep", "-rqwF", "--exclude-dir=docs", name, *places]
    assert subprocess.run(search, cwd=ROOT).returncode == 0, f"nothing reads {name}"


def make(words):
    makefile = (ROOT / "Makefile").read_text()
    for setting in filter(None, map(SETTING.match, words)):
        assert f"$({setting[1]})" in makefile, f"the Makefile has no {setting[1]}"
    succeed("make", "--dry-run", *words)


def pytest(words):
    if not all((ROOT / word).exists() for word in words):
        succeed(sys.executable, "-m", "pytest", "--collect-only", "-q", *words)


def ctest(words):
    words = [str(BUILD) if word == "build" else word for word in words]
    listing = subprocess.check_output(["ctest", *words, "--show-only"], cwd=ROOT, text=True)
    assert "Test " in listing and "Total Tests: 0" not in listing, "it selects no test"


def cmake(words):
    """The Makefile runs the same commands, so only the names can be wrong."""
    for word in words:
        if word.startswith("cmake/"):
            assert (ROOT / word).exists(), f"there is no {word}"


def ci(legs):
    script = (ROOT / ".ci" / "run").read_text()
    for leg in legs:
        assert f"\nleg_{leg}() " in script, f"there is no leg {leg}"


COMMANDS = {"make": make, "pytest": pytest, "ctest": ctest, "cmake": cmake, ".ci/run": ci}


def dry_run(line):
    """Says whether the line is a command for the checkout, and checks it if so."""
    start = re.match(r"(?:\w+=\S* +)*(?:\S*python3? -m |\.env/bin/)?(\S*)", line)
    program = start[1]
    if program in COMMANDS:
        COMMANDS[program](shlex.split(line[start.end() :], comments=True))
    elif program.startswith("build/"):
        assert (BUILD / program.removeprefix("build/")).exists(), f"{program} is not built"
    else:
        return False
    for name in re.findall(r"TENLODE_\w+(?==)", line):
        assert_is_read(name)
    return True


def dry_run_and_remove(block):
    """Checks the block's commands for the checkout, and returns the script that is left."""
    left = []
    for line in block.code.replace("\\\n", "").splitlines():
        try:
            commands = [dry_run(command) for command in line.split(" && ")]
            assert len(set(commands)) == 1, "only a part of it is for the checkout"
        except AssertionError as error:
            raise AssertionError(f"{block}: {line}\n{error}") from None
        left += [] if commands[0] else [line]
    return "\n".join(left)
