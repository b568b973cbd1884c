"""Orders at odds with the storage: time at ten times the size, and memory against its budget."""

import importlib
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy.typing as npt

import numpy as np
from measure import Bench, Command

MOST_GROWTH = 13
ROWS = 10_000
WIDTH = 256
SMALL_BUDGET_MIB = 8
DEFAULT_BLOCKS_MIB = 64


def rows(count: int) -> npt.NDArray[np.int32]:
    return np.arange(count * WIDTH, dtype=np.int32).reshape(count, WIDTH)


def write_columns(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=rows(count), chunks=(count, 1), compression=1, shuffle=True)


def write_bands(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=rows(count), chunks=(512, WIDTH), compression=1, shuffle=True)


def write_fortran_order(path: Path, count: int) -> None:
    np.save(path, np.asfortranarray(rows(count)))


def write_fortran_member(path: Path, count: int) -> None:
    np.savez(path, x=np.asfortranarray(rows(count)))


def write_row_major(path: Path, count: int) -> None:
    np.save(path, rows(count))


def write_deflated(path: Path, count: int) -> None:
    np.savez_compressed(path, x=rows(count) % 1000)


def write_records(path: Path, fields: int) -> None:
    numbers = np.arange(5000 * fields, dtype=np.int32)
    with h5py.File(path, "w") as file:
        records = numbers.view([(f"f{index}", np.int32) for index in range(fields)])
        file.create_dataset("x", data=records, compression=1)


def write_bp(path: Path, steps: int, blocks: int, is_local: bool = False) -> None:
    # By name, since a type checker takes the folder bench/adios2 for it.
    adios2 = importlib.import_module("adios2")

    adios = adios2.Adios()
    io = adios.declare_io("growth")
    io.set_engine(path.suffix[1:].upper())
    with adios2.Stream(io, str(path), "w") as stream:
        for step, _ in enumerate(stream.steps(steps)):
            for block in range(blocks):
                shape, start = ([], []) if is_local else ([8 * blocks], [8 * block])
                stream.write("x", np.full(8, step, np.int32), shape, start, [8])


WRITERS: dict[str, Callable[[Path, int], None]] = {
    "columns.h5": write_columns,
    "bands.h5": write_bands,
    "fortran.npy": write_fortran_order,
    "fortran.npz": write_fortran_member,
    "plain.npy": write_row_major,
    "deflated.npz": write_deflated,
    "records.h5": write_records,
    "records-again.h5": write_records,
    "steps.bp4": lambda path, count: write_bp(path, count, 1),
    "steps.bp5": lambda path, count: write_bp(path, count, 1),
    "blocks.bp4": lambda path, count: write_bp(path, 1, count),
    "local.bp5": lambda path, count: write_bp(path, 1, count, is_local=True),
}

# The usual size, and the command: a program, with the names of WRITERS for inputs of that size.
GROWTH = {
    "diff, column chunks": (ROWS, "tenlode diff bands.h5 columns.h5"),
    "get, column chunks": (ROWS, "tenlode get columns.h5 x -o OUT.npy --force --no-sync"),
    "stats, column chunks": (ROWS, "tenlode stats columns.h5"),
    "diff, Fortran order": (ROWS, "tenlode diff fortran.npy plain.npy"),
    "convert, Fortran order": (ROWS, "tenlode convert fortran.npy OUT.h5 --force --no-sync"),
    "diff, fields": (20, "tenlode diff records.h5 records-again.h5"),
    "dump, fields": (20, "tenlode dump records.h5"),
    "deflated .npz, rows backwards": (ROWS, "ours_orders deflated.npz rows 0"),
    "BP4, steps backwards": (500, "ours_orders steps.bp4 steps 0"),
    "BP5, steps backwards": (500, "ours_orders steps.bp5 steps 0"),
    "check, blocks of BP4": (500, "tenlode check blocks.bp4"),
    "check, a local array of BP5": (500, "tenlode check local.bp5"),
}

# At ten times ROWS: the command, and the MiB of its budgets and results.
RESULT_MIB = 10 * ROWS * WIDTH * 4 / (1 << 20)
MEMORY = {
    "blocks out of column chunks": (
        f"ours_orders columns.h5 blocks {SMALL_BUDGET_MIB}",
        2 * SMALL_BUDGET_MIB,
    ),
    "rows backwards": (f"ours_orders bands.h5 rows {SMALL_BUDGET_MIB}", SMALL_BUDGET_MIB),
    "rows of a deflated .npz backwards": (
        f"ours_orders deflated.npz rows {SMALL_BUDGET_MIB}",
        SMALL_BUDGET_MIB,
    ),
    "rows of Fortran order backwards": (
        f"ours_orders fortran.npz rows {SMALL_BUDGET_MIB}",
        SMALL_BUDGET_MIB,
    ),
    "one read of column chunks": (
        f"ours_orders columns.h5 whole {SMALL_BUDGET_MIB}",
        SMALL_BUDGET_MIB + RESULT_MIB,
    ),
    **{
        job: (GROWTH[job][1], DEFAULT_BLOCKS_MIB)
        for job in ("diff, column chunks", "get, column chunks", "diff, Fortran order")
    },
}


def command_of(bench: Bench, line: str, size: int, scratch: Path) -> Command:
    def argument(word: str) -> str | Path:
        if word in WRITERS:
            return bench.input(f"growth-{size}-{word}", lambda path: WRITERS[word](path, size))
        return scratch / word if word.startswith("OUT") else word

    program, *words = line.split()
    return [bench.program(program), *map(argument, words)]


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.data) as folder:
        scratch = Path(folder)
        for job, (size, line) in GROWTH.items():
            if ".bp" in line and not bench.program("bare_adios2").exists():
                print(f"{job}: left out, as this build has no ADIOS2")
                continue
            commands = [command_of(bench, line, each, scratch) for each in (size, 10 * size)]
            usual, large = (min(bench.sample(each).cpu for _ in range(3)) for each in commands)
            print(f"{job}: {usual * 1000:.1f} ms of CPU time, then {large * 1000:.1f} ms")
            bench.limit(f"{job}, at ten times the size", large / usual, MOST_GROWTH, "times")

        print(f"Memory for {RESULT_MIB:.0f} MiB of values, above that of listing a small file")
        for job, (line, most) in MEMORY.items():
            name = next(word for word in line.split() if word in WRITERS)
            idle = bench.peak_mib(command_of(bench, f"tenlode ls {name}", ROWS, scratch))
            peak = bench.peak_mib(command_of(bench, line, 10 * ROWS, scratch))
            bench.limit(f"{job}, memory", peak - idle, most, "MiB")
