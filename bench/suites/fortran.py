"""The module h5fortran against the Fortran API of the system's libhdf5."""

from pathlib import Path

from measure import Bench, Command

SMALL_COUNT = 100_000
LARGE_MIB = 256


def run(bench: Bench) -> None:
    ours, peer = bench.program("ours_fortran"), bench.program("libhdf5_fortran")
    if not (ours.exists() and peer.exists()):
        bench.judge("Fortran", "gfortran and the system's HDF5 Fortran library are there", False)
        return
    output = bench.data / "fortran-output.h5"

    def remove_output() -> None:
        output.unlink(missing_ok=True)

    def written_by_peer(name: str, job: str, count: int) -> Path:
        def make(path: Path) -> None:
            bench.sample([peer, job, path, count])

        return bench.input(name, make)

    def compare(title: str, job: str, file: Path, count: int, target: float | None = None) -> None:
        contestants: dict[str, Command] = {
            "tenlode": [ours, job, file, count],
            "libhdf5 Fortran": [peer, job, file, count],
        }
        bench.compare(f"Fortran: {title}", contestants, target, "reported", remove_output)

    small = written_by_peer("fortran-small.h5", "write-small", SMALL_COUNT)
    large = written_by_peer("fortran-large.h5", "write-large", LARGE_MIB)
    compare("read 100,000 small datasets by name", "read-small", small, SMALL_COUNT, target=10)
    compare("the same, in scattered order", "read-scattered", small, SMALL_COUNT)
    compare("write 100,000 small datasets", "write-small", output, SMALL_COUNT)
    compare(f"read {LARGE_MIB} MiB", "read-large", large, LARGE_MIB)
    compare(f"write {LARGE_MIB} MiB, no sync", "write-large", output, LARGE_MIB)
    compare("1,000 calls of h5write, no sync", "write-each-unsynced", output, 1000, target=2)

    for verb, file in (("read", large), ("write", output)):
        remove_output()
        extra = bench.peak_mib([ours, f"{verb}-large", file, LARGE_MIB]) - LARGE_MIB
        bench.limit(
            f"Fortran: memory beyond the array, to {verb} {LARGE_MIB} MiB", extra, 32, "MiB"
        )

    def seconds_per_call(job: str, count: int) -> float:
        remove_output()
        return bench.sample([ours, job, output, count]).cpu / count

    growth = seconds_per_call("write-each-unsynced", 10_000)
    growth /= seconds_per_call("write-each-unsynced", 1000)
    bench.limit(
        "Fortran: CPU time of one h5write among 10,000, to one among 1,000", growth, 1.5, "x"
    )
    remove_output()
    seconds = bench.sample([ours, "write-each", output, 200]).seconds("reported")
    print(f"Fortran: one h5write with its syncs: {seconds / 200 * 1000:.2f} ms")
    remove_output()
