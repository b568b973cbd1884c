"""Checks that includes run one way, as docs/architecture.md lays out."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STORE_INTERFACE = r"stores/\w+\.h"
HDF5_FACTS = r"stores/hdf5/format/(constants|checksum)\.h"
HDF5_SHARED = r"stores/hdf5/(pager|filters|format)/"

# What each folder may include besides the public headers and its own. The first match counts.
ALLOWED = {
    "include/": [],
    "src/base/": [],
    "src/stores/hdf5/pager/": ["base/", HDF5_FACTS],
    "src/stores/hdf5/filters/modules/": ["base/", STORE_INTERFACE, "stores/hdf5/filters/"],
    "src/stores/hdf5/filters/": ["base/", STORE_INTERFACE, HDF5_FACTS],
    "src/stores/hdf5/": ["base/", STORE_INTERFACE, HDF5_SHARED],
    "src/stores/libhdf5/": ["base/", STORE_INTERFACE, HDF5_SHARED],
    "src/stores/numpy/": ["base/", STORE_INTERFACE, "stores/zip/"],
    "src/stores/": ["base/", STORE_INTERFACE],
    "src/api/": ["base/", "stores/", "api/"],
    "src/conventions/": ["base/", "conventions/"],
    "cli/": ["base/", "conventions/"],
    "fortran/": [],
    "python/": [],
    "examples/": [],
}


def violations(source: Path) -> list[str]:
    name = source.relative_to(ROOT).as_posix()
    layer = next((folder for folder in ALLOWED if name.startswith(folder)), None)
    if layer is None:
        return []
    own_folder = re.escape(source.parent.relative_to(ROOT).as_posix().removeprefix("src/"))
    allowed = "|".join(["tenlode/", r"[\w.]+$", rf"{own_folder}/[\w.]+$", *ALLOWED[layer]])
    included = re.findall(r'^#\s*include "(.+)"', source.read_text(), re.MULTILINE)
    return [f"{name} may not include {each}" for each in included if not re.match(allowed, each)]


def main() -> int:
    folders = {layer.split("/")[0] for layer in ALLOWED}
    sources = sorted(source for folder in folders for source in (ROOT / folder).rglob("*.[ch]"))
    found = [line for source in sources for line in violations(source)]
    print("\n".join(found) or f"The includes of {len(sources)} files run one way.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
