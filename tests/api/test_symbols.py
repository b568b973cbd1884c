"""The libraries export what include/symbols.txt lists, so that a change of ABI shows in review."""

import subprocess

from harness import BUILD, ROOT

LISTED = (ROOT / "include" / "symbols.txt").read_text().split()


def exported(*arguments):
    lines = subprocess.check_output(["nm", "--defined-only", *arguments], text=True).splitlines()
    return sorted(line.split()[2] for line in lines if line.split()[1:2] in (["T"], ["D"], ["B"]))


def test_the_shared_library_exports_the_listed_symbols():
    found = exported("--dynamic", BUILD / "lib" / "libtenlode.so")
    assert [name for name in found if not name.startswith("_")] == LISTED


def test_the_static_library_has_no_other_global_symbol():
    found = exported(BUILD / "lib" / "libtenlode.a")
    assert [name for name in found if not name.startswith("_")] == LISTED
