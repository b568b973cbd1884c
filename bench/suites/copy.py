"""`convert` of a compressed file, against copying its bytes and against h5repack."""

import os
import zlib
from pathlib import Path

import h5py

import numpy as np
from measure import Bench, Command

FILE_BYTES = 10**9
CHUNK = (256, 512)


def make_compressed(path: Path) -> None:
    """Ten tensors of 12-bit noise, deflated to about 200 KB for each chunk."""
    random = np.random.default_rng(1)
    chunks = [zlib.compress(random.integers(0, 4096, CHUNK, "u2").tobytes(), 1) for _ in range(16)]
    count = FILE_BYTES // 10 // len(chunks[0])
    with h5py.File(path, "w") as file:
        for number in range(10):
            shape = (count * CHUNK[0], CHUNK[1])
            tensor = file.create_dataset(
                f"frames{number}", shape, "u2", chunks=CHUNK, compression=1
            )
            for index in range(count):
                tensor.id.write_direct_chunk((index * CHUNK[0], 0), chunks[index % len(chunks)])


def run(bench: Bench) -> None:
    source = bench.input("copy-compressed.h5", make_compressed)
    target = bench.data / "copy-out.h5"

    def synced(program: str) -> Command:
        return ["sh", "-c", f'{program} "$0" "$1" && sync "$1"', source, target]

    def reset() -> None:
        target.unlink(missing_ok=True)
        os.sync()

    ours: Command = [bench.program("tenlode"), "convert", source, target]
    contestants = {"tenlode": ours, "cp": synced("cp"), "h5repack": synced("h5repack")}
    job = "convert 1 GB of deflated chunks, synced"
    seconds = bench.compare(job, contestants, 1 / 1.5, before=reset).seconds
    bench.judge(job, "no slower than h5repack", seconds["tenlode"] <= seconds["h5repack"])
    reset()
    bench.limit("  its peak memory", bench.peak_mib(ours), 64, "MiB")
    bench.sample([bench.program("tenlode"), "diff", source, target])
    reset()
    source.unlink()
