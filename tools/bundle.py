"""Frees an installation from the environment that it was built in.

Usage: bundle.py ENVIRONMENT FOLDER INSTALLED_FILE...

The libraries that the installed files take from ENVIRONMENT are copied into FOLDER. The copies and
their symbols get names of their own: a process has one library of each name and one definition of
each symbol, so ours would otherwise be mixed with the host program's OpenSSL, libstdc++ or libhdf5.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PREFIX = "tenlode_private_"
# A process must have only one of each. libdeflate is also linked by users of the static library.
SHARED_WITH_HOST = re.compile(r"lib(deflate|gcc_s|gfortran|quadmath|mpi\w*)\.so")


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def is_loadable(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF" and not path.is_symlink()


def libraries_of(files: list[Path], environment: Path) -> dict[str, Path]:
    """All that the files load, by name. Of two with one name, the environment's is the newer."""
    found = re.findall(r"^\t(\S+) => (/.*) \(0x", output_of("ldd", *files), re.MULTILINE)
    pairs = [(name, Path(path).resolve()) for name, path in found]
    return dict(sorted(pairs, key=lambda pair: pair[1].is_relative_to(environment)))


def symbols_of(libraries: list[Path]) -> set[str]:
    lines = (
        line.split()
        for library in libraries
        for line in output_of("nm", "-DP", "--defined-only", library).splitlines()
    )
    return {name.partition("@")[0] for name, kind, *_ in lines if kind != "A"}


def bundle(environment: Path, folder: Path, installed: list[Path]) -> None:
    ours = [path for path in installed if is_loadable(path)]
    loaded = libraries_of(ours, environment)
    own_files = {path.resolve() for path in ours}
    taken = {
        name: path
        for name, path in loaded.items()
        if path.is_relative_to(environment) and path not in own_files
    }
    renamed = {name: PREFIX + name for name in taken if not SHARED_WITH_HOST.match(name)}
    private_symbols = symbols_of([taken[name] for name in renamed])
    private_symbols -= symbols_of([path for name, path in loaded.items() if name not in renamed])

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    copies = [Path(shutil.copy(taken[name], folder / renamed.get(name, name))) for name in taken]

    patchelf = environment / "bin" / "patchelf"
    replacements = [word for pair in renamed.items() for word in ("--replace-needed", *pair)]
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{symbol} {PREFIX}{symbol}\n" for symbol in private_symbols)
        table.flush()
        for path in ours + copies:
            places = (os.path.relpath(each, path.parent) for each in (folder, folder.parents[1]))
            search = ":".join(f"$ORIGIN/{place}" for place in places)
            name = ["--set-soname", path.name] if path in copies else []
            output_of(patchelf, "--rename-dynamic-symbols", table.name, path)
            output_of(patchelf, *replacements, *name, path)
            output_of(patchelf, "--set-rpath", search, path)


if __name__ == "__main__":
    bundle(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), [Path(each) for each in sys.argv[3:]])
