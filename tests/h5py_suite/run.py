"""Runs h5py's own tests, from the installed h5py 3.16, against the package of a build.

Usage: run.py BUILD [PYTEST OPTION...]

tests.txt lists those that h5py itself passes with its low-level API out of reach. Each must pass,
or else be named in the table of docs/python.md, and then it must fail.
"""

import importlib.abc
import importlib.machinery
import math
import re
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import h5py
import pytest

HERE = Path(__file__).resolve().parent
PACKAGE = "subject"  # what the tests import in place of h5py
LOW_LEVEL = re.compile(r"_.*|h5[a-z]{0,2}|h5py_warnings|run_tests|.*register.*")
LEFT_OUT = ["__pycache__", "test_ros3.py", "test_completions.py"]  # a network; IPython
LEAST = 572


class OutOfReach:
    """Stands for a low-level name: harmless while tests are collected, an error within one."""

    is_running = False

    def _use(self, *_, **__):
        if OutOfReach.is_running:
            raise RuntimeError("the low-level API")
        return self

    __call__ = __getitem__ = __or__ = __and__ = _use

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return self._use()


class Facade(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Makes PACKAGE and its submodules of our names, and of what skip conditions ask h5py."""

    def __init__(self, module, folder):
        self.module, self.folder = module, folder
        self.given = {
            "version": h5py.version,
            "filters": h5py.filters,
            "get_config": h5py.get_config,
            "phil": threading.RLock(),
            "product": math.prod,
            "direct_vfd": False,
            "vds_support": True,
        }

    def find_spec(self, name, path=None, target=None):
        if name.split(".")[0] == PACKAGE and not name.startswith(f"{PACKAGE}.tests"):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, made):
        made.__path__ = [str(self.folder)]
        made.__getattr__ = self.look_up

    def look_up(self, name):
        if name.startswith("__") or name in ("tests", "setUpModule", "tearDownModule"):
            raise AttributeError(name)
        if name in self.given:
            return self.given[name]
        if LOW_LEVEL.fullmatch(name) or not hasattr(self.module, name):
            return OutOfReach()
        return getattr(self.module, name)


class Recorder:
    def __init__(self, wanted):
        self.wanted, self.passed, self.failed = wanted, set(), {}

    def pytest_collection_modifyitems(self, items):
        OutOfReach.is_running = True
        items[:] = [item for item in items if item.nodeid in self.wanted]

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self.passed.add(report.nodeid)
        elif not report.passed:
            self.failed[report.nodeid] = report.longreprtext


def run(module, wanted, options):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / PACKAGE
        tests = folder / "tests"
        ignored = shutil.ignore_patterns(*LEFT_OUT)
        shutil.copytree(Path(h5py.__file__).parent / "tests", tests, ignore=ignored)
        (folder / "__init__.py").touch()
        for source in folder.rglob("*.py"):
            source.write_text(re.sub(r"\bh5py\b", PACKAGE, source.read_text()))
        sys.meta_path.insert(0, Facade(module, folder))
        recorder = Recorder(wanted)
        settings = ["-p", "no:cacheprovider", "--continue-on-collection-errors", "-W", "default"]
        settings += ["-p", "no:terminal", f"--rootdir={tests}"]
        pytest.main([str(tests), *settings, *options], plugins=[recorder])
        return recorder


def explained(wanted):
    """The tests whose names, less their files, stand in backticks in the docs."""
    page = (HERE.parents[1] / "docs" / "python.md").read_text()
    names = set(re.findall(r"`((?:\w+::)?test_[\w\[\]-]+)`", page))
    return {test for test in wanted if test.partition("::")[2] in names}


def main():
    build, *options = sys.argv[1:]
    sys.path.insert(0, str(Path(build).resolve() / "python"))
    wanted = set((HERE / "tests.txt").read_text().splitlines())
    result = run(importlib.import_module("tenlode"), wanted, options)
    passed = result.passed - set(result.failed)
    failed = set(result.failed) if options else wanted - passed
    known = explained(wanted)
    for test in sorted(failed - known):
        print(f"==== {test}\n{result.failed.get(test, 'It was not collected.')}")
    for test in sorted(passed & known):
        print(f"==== {test} passes, but docs/python.md says that it fails")
    faults = len(failed - known) + len(passed & known) + (not options and len(passed) < LEAST)
    print(f"{len(passed)} of {len(wanted)} of h5py's tests pass; at least {LEAST} must.")
    print(f"{len(passed)} passed, {faults} failed")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
