"""Writes small HDF5 files that have every structure between them. Usage: seeds_hdf5.py FOLDER"""

import importlib
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "python"))
LARGEST_SEED = 24 << 10


def main(folder: Path) -> None:
    cases, making, structures = (
        importlib.import_module(f"hdf5_{name}") for name in ("cases", "making", "structures")
    )
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases.CASES:
        case(folder / f"{case.__name__}.h5")
    for structure in structures.STRUCTURES:
        structure(folder / f"{structure.__name__}.h5", 1)
    for seed in range(60):
        making.make_random_file(folder / f"random{seed}.h5", seed, 2, 30, 4)
    for path in folder.glob("*.h5"):
        if path.stat().st_size > LARGEST_SEED:
            path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
