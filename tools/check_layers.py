"""Checks that the C sources depend on one another one way only, as docs/architecture.md lays out.

A folder may include only the layers below it, and front ends only public headers. No files may
form a circle, where a file is a .c with its .h, and it depends on what it includes or calls. Calls
are read from the objects of a build, so those behind a shared header count too.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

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
    "src/stores/adios2/": ["base/", STORE_INTERFACE, "stores/adios2/"],
    "src/stores/": ["base/", STORE_INTERFACE],
    "src/api/": ["base/", "stores/", "api/"],
    "src/conventions/": ["base/", "conventions/"],
    "cli/": [],
    "fortran/": [],
    "python/": [],
    "examples/": [],
}
SUFFIXES = {".c", ".h", ".cpp", ".hpp"}

# From a file to those that it depends on, each with one reason.
Graph = dict[str, dict[str, str]]


def file_of(name: str) -> str:
    """A .c and its .h are one file."""
    return name if name.endswith(".hpp") else name.rsplit(".", 1)[0]


def read_includes(root: Path) -> dict[str, list[str]]:
    """The includes of each source. Those in angle brackets count if they are the project's."""
    found = {}
    for folder in sorted({layer.split("/")[0] for layer in ALLOWED}):
        for source in sorted((root / folder).rglob("*")):
            if source.suffix in SUFFIXES:
                lines = re.findall(r'^\s*#\s*include\s*(["<])(.+?)[">]', source.read_text(), re.M)
                found[source.relative_to(root).as_posix()] = [
                    name for mark, name in lines if mark == '"' or (root / "src" / name).is_file()
                ]
    return found


def forbidden_includes(name: str, included: list[str]) -> list[str]:
    layer = next((folder for folder in ALLOWED if name.startswith(folder)), None)
    if layer is None:
        return [f"{name} is in no layer"]
    own_folder = re.escape(name.rsplit("/", 1)[0].removeprefix("src/"))
    allowed = "|".join(["tenlode/", r"[\w.]+$", rf"{own_folder}/[\w.]+$", *ALLOWED[layer]])
    return [
        f"{name} may not include {each}"
        for each in included
        if "../" in each or not re.match(allowed, each)
    ]


def add_includes(graph: Graph, includes: dict[str, list[str]]) -> None:
    for name, included in includes.items():
        folders = [name.rsplit("/", 1)[0], "src", "include", name.split("/")[0]]
        for each in included:
            places = (f"{folder}/{each}" for folder in folders)
            if header := next((place for place in places if place in includes), None):
                graph[file_of(name)].setdefault(file_of(header), "includes")


def built_objects(root: Path, build: Path, sources: set[str]) -> dict[str, str]:
    """From the path of each object to the name of its source."""
    names = {str(root / name): name for name in sources if not name.startswith("examples/")}
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"] in names:
            words = shlex.split(entry["command"][entry["command"].rindex(" -o ") :])
            path = Path(entry["directory"], words[1])
            if path.exists():
                objects[str(path)] = names[entry["file"]]
    if not objects:
        sys.exit(f"{build} holds no objects of these sources: build them first")
    return objects


def add_calls(graph: Graph, objects: dict[str, str]) -> None:
    homes, uses = defaultdict(set), []
    listing = subprocess.check_output(["nm", "-APg", *objects], text=True)
    for path, symbol, kind in re.findall(r"^(.+): (\S+) (\w)", listing, re.M):
        if kind == "U":
            uses.append((objects[path], symbol))
        elif kind in "TDBRi":
            homes[symbol].add(objects[path])
    for name, symbol in uses:
        # Two programs may each have a function of one name; a front end's serves only itself.
        for home in homes[symbol]:
            if home.split("/")[0] == name.split("/")[0]:
                graph[file_of(name)].setdefault(file_of(home), f"uses {symbol} of")


def shortest_circle(graph: Graph, start: str) -> list[str]:
    ways, seen = [[start]], {start}
    for way in ways:
        for following in graph.get(way[-1], {}):
            if following == start and len(way) > 1:
                return way
            if following not in seen:
                seen.add(following)
                ways.append([*way, following])
    return []


def circles(graph: Graph) -> Iterator[str]:
    """The shortest circle through each file that is in one."""
    ways = sorted((shortest_circle(graph, start) for start in sorted(graph)), key=len)
    shown: set[str] = set()
    for way in ways:
        if not shown.issuperset(way):
            shown.update(way)
            steps = zip(way, [*way[1:], way[0]], strict=True)
            yield f"circle: {way[0]} " + ", which ".join(f"{graph[a][b]} {b}" for a, b in steps)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--build", type=Path, help="a build of the sources, to check calls too")
    args = parser.parse_args()
    root = args.root.resolve()

    includes = read_includes(root)
    graph: Graph = defaultdict(dict)
    add_includes(graph, includes)
    if args.build:
        add_calls(graph, built_objects(root, args.build, set(includes)))
    found = [line for name in includes for line in forbidden_includes(name, includes[name])]
    found += circles(graph)
    checked = "includes and calls" if args.build else "includes"
    print("\n".join(found) or f"The {checked} of {len(includes)} files run one way.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
