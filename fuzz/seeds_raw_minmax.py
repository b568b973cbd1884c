"""Writes a small raw min-max file of each variant into FOLDER."""

import importlib
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
files = importlib.import_module("minmax_files")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    keys = [files.input_(0), files.op(0), files.op(0, 1), files.op(3, subgraph=1, model=2)]
    runs = files.random_runs(1, 5, keys, presence=0.8)
    files.write_raw(folder / "plain", runs)
    files.write_raw(folder / "swapped", runs, order=">")
    files.write_raw(folder / "early", runs, early=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
