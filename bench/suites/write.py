"""Writing large tensors, into a new file and as an update; and the memory of `convert`."""

import os
from pathlib import Path

import h5py

import numpy as np
from measure import Bench, Command

ROWS, COLUMNS = 8192, 4096


def make_values(path: Path) -> None:
    """128 MiB of float32: a smooth field with a little noise, at full precision."""
    field = np.outer(np.sin(np.arange(ROWS) / 300), np.cos(np.arange(COLUMNS) / 200)).astype("f4")
    noise = np.random.default_rng(1).standard_normal(field.shape, np.float32)
    (field + noise / 100).tofile(path)


def compare_writers(bench: Bench, job: str, values: Path, level: int, target: float) -> None:
    names = ("tenlode", "libhdf5", "tenlode, as an update")
    outputs = {name: bench.data / f"written-{i}.h5" for i, name in enumerate(names)}
    programs = ("ours_write_tensor", "libhdf5_write_tensor", "ours_write_tensor")
    commands: dict[str, Command] = {
        name: [bench.program(program), values, outputs[name], str(level)]
        for name, program in zip(names, programs, strict=True)
    }

    def reset() -> None:
        for output in outputs.values():
            output.unlink(missing_ok=True)
        h5py.File(outputs[names[2]], "w").close()
        folder = os.open(bench.data, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)

    bench.compare(job, commands, target, "reported", reset)
    reset()
    for name in names:
        bench.sample(commands[name])
        with h5py.File(outputs[name]) as file:
            if file["x"][...].tobytes() != values.read_bytes():
                raise ValueError(f"{name} wrote other values")
    if level:
        ours, peer, _ = (output.stat().st_size for output in outputs.values())
        bench.limit("  its size against libhdf5's", 100 * ours / peer, 103, "%")
    for output in outputs.values():
        output.unlink()


def measure_convert(bench: Bench, values: Path) -> None:
    source, target = bench.data / "convert-in.h5", bench.data / "convert-out.h5"
    block = np.fromfile(values, "f4").reshape(ROWS, COLUMNS)
    with h5py.File(source, "w") as file:
        tensor = file.create_dataset("x", (16 * ROWS, COLUMNS), "f4")
        for start in range(0, len(tensor), ROWS):
            tensor[start : start + ROWS] = block
    for options in ([], ["--writer", "libhdf5", "--deflate", "1"]):
        peak = bench.peak_mib([bench.program("tenlode"), "convert", *options, source, target])
        bench.limit(" ".join(["convert", *options, "of 2 GiB, peak memory"]), peak, 128, "MiB")
        target.unlink()
    source.unlink()


def run(bench: Bench) -> None:
    values = bench.input("write-values.raw", make_values)
    compare_writers(bench, "write 128 MiB with shuffle and deflate 4, synced", values, 4, 2.3)
    compare_writers(bench, "write 128 MiB plain, synced", values, 0, 1 / 1.1)
    measure_convert(bench, values)
