"""Min-max files: ranges, which is the main job; writing; and the recorder's min and max."""

import math
import os
import sys
from pathlib import Path

import h5py

import numpy as np
from measure import Bench, Command

RUNS, OPS = 500, 200
H5PY = Path(__file__).parents[1] / "peers" / "h5py_minmax.py"


def make_pairs(runs: int) -> np.ndarray:
    """Minima and maxima that vary from run to run, around a size of each op's own."""
    random = np.random.default_rng(1)
    sizes = random.lognormal(1, 1, (OPS, 1)) * [-1, 1]
    return (sizes * random.lognormal(0, 0.2, (runs, OPS, 2))).astype("f4")


def write_hdf5(path: Path, runs: int = RUNS) -> None:
    """What `group[name] = pair` stores, by h5py's low-level calls, which take a third as long."""
    space, everything = h5py.h5s.create_simple((2,)), h5py.h5s.ALL
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_obj_track_times(False)
    with h5py.File(path, "w") as file:
        for run, pairs in enumerate(make_pairs(runs)):
            group = file.create_group(f"value/run_{run}/model_0/subg_0").id
            for op, pair in enumerate(pairs):
                entry = h5py.h5d.create(group, b"op_%d" % op, h5py.h5t.IEEE_F32BE, space, creation)
                entry.write(everything, everything, pair, h5py.h5t.NATIVE_FLOAT)


def write_named(path: Path) -> None:
    write_hdf5(path)
    with h5py.File(path, "a") as file:
        names = {f"op_{op}": f"net/block_{op}/Relu;net/block_{op}/BiasAdd" for op in range(OPS)}
        file.create_group("name/model_0/subg_0").attrs.update(names)


def write_raw(path: Path, runs: int = RUNS) -> None:
    entries = np.zeros((runs, OPS, 5), "u4")
    entries[:, :, 2] = np.arange(OPS)
    entries[:, :, 3:] = make_pairs(runs).view("u4")
    body = np.hstack([np.tile(np.array([OPS, 0], "u4"), (runs, 1)), entries.reshape(runs, -1)])
    path.write_bytes(np.array([0x4F4D4D44, 1, runs], "u4").tobytes() + body.tobytes())


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def ranges(bench: Bench, file: Path) -> Command:
    return [bench.program("tenlode"), "minmax", "ranges", file]


def check_against_libhdf5(bench: Bench, file: Path) -> None:
    """Both do the same job. They round differently."""
    ours = bench.sample(ranges(bench, file)).output.splitlines()[1:]
    theirs = bench.sample([bench.program("libhdf5_minmax_ranges"), file]).output.splitlines()
    for line, other in zip(ours, theirs, strict=True):
        for a, b in zip(line.split()[-2:], other.split()[-2:], strict=True):
            if not math.isclose(float(a), float(b), rel_tol=1e-5):
                raise ValueError(f"{file}: tenlode gives {line!r}, but libhdf5 {other!r}")


def measure_ranges(bench: Bench) -> None:
    file = bench.input("minmax-100k.h5", write_hdf5)
    check_against_libhdf5(bench, file)
    ours = ranges(bench, file)
    libhdf5: Command = [bench.program("libhdf5_minmax_ranges"), file]
    plain: Command = [bench.program("plain_read"), file]
    job = "minmax ranges, 100,000 tensors"
    contestants: dict[str, Command] = {
        "tenlode": ours,
        "libhdf5": libhdf5,
        "h5py": [sys.executable, H5PY, "ranges", file],
        "tenlode, 1 thread": [*ours, "--threads", 1],
        "plain read": plain,
    }
    bench.limit_by(bench.compare(job, contestants, target=100), "plain read", 2.5)
    contestants = {"tenlode": ours, "libhdf5": libhdf5, "plain read": plain}
    cold = bench.compare(f"{job}, cold cache", contestants, before=lambda: evict(file))
    bench.limit_by(cold, "plain read", 2)

    named = ranges(bench, bench.input("minmax-100k-named.h5", write_named))
    cost = bench.compare(f"{job}, with names", {"without": ours, "with": named}, clock="cpu").ratio
    bench.limit(f"{job}, with names", cost, 1.1, "times that without")

    large = bench.input("minmax-1m.h5", lambda path: write_hdf5(path, 10 * RUNS))
    job = "minmax ranges, a million tensors"
    growth = bench.compare(job, {"100,000": ours, "1,000,000": ranges(bench, large)}).ratio
    bench.limit(f"{job}, time per tensor", growth / 10, 1.2, "times that at 100,000")
    results = 12 * 10 * RUNS * OPS / 2**20
    bench.limit(
        f"{job}, memory less results", bench.peak_mib(ranges(bench, large)) - results, 32, "MiB"
    )


def measure_merge(bench: Bench) -> None:
    raw = bench.input("minmax-100k.bin", write_raw)
    large = bench.input("minmax-1m.bin", lambda path: write_raw(path, 10 * RUNS))
    out, copy = bench.data / "minmax-out.h5", bench.data / "minmax-merged.h5"
    merge: Command = [bench.program("tenlode"), "minmax", "merge", "--force", "-o"]

    def remove_output() -> None:
        out.unlink(missing_ok=True)

    bench.sample([*merge, copy, raw])
    check_against_libhdf5(bench, copy)
    job = "minmax merge, 100,000 tensors"
    contestants: dict[str, Command] = {
        "tenlode": [*merge, out, raw],
        "libhdf5": [bench.program("libhdf5_minmax_merge"), raw, out],
        "HighFive": [bench.program("highfive_minmax_merge"), raw, out],
        "h5py": [sys.executable, H5PY, "merge", raw, out],
        "plain write": [bench.program("plain_write"), out, copy.stat().st_size],
    }
    if not bench.program("highfive_minmax_merge").exists():
        del contestants["HighFive"]
    bench.compare(job, contestants, target=40, clock="cpu", before=remove_output)
    bench.limit(f"{job}, size", copy.stat().st_size / 1e6, 15, "MB")

    job = "minmax merge, a million tensors"
    contestants = {"100,000": [*merge, out, raw], "1,000,000": [*merge, out, large]}
    growth = bench.compare(job, contestants, clock="cpu", before=remove_output).ratio
    bench.limit(f"{job}, time per tensor", growth / 10, 1.2, "times that at 100,000")
    memory = bench.peak_mib([*merge, out, large]) * 2**20 / (10 * RUNS * OPS)
    bench.limit(f"{job}, memory", memory, 100, "bytes per tensor")
    remove_output()
    copy.unlink()


def measure_scan(bench: Bench) -> None:
    scan = bench.program("ours_minmax_scan")
    contestants: dict[str, Command] = {"tenlode": [scan, "minmax"], "memchr": [scan, "memchr"]}
    bench.compare("min and max of 256 MiB", contestants, target=0.8, clock="reported")


def run(bench: Bench) -> None:
    measure_ranges(bench)
    measure_merge(bench)
    measure_scan(bench)
