"""The C++ header against the C calls that it wraps."""

import dataclasses
from pathlib import Path

from measure import Bench, Command

# A difference of 5% needs more rounds than a ratio does.
ROUNDS = 41


def run(bench: Bench) -> None:
    program = bench.program("cxx_jobs")

    def made_by(job: str) -> Path:
        def make(path: Path) -> None:
            bench.sample([program, job, "c", path])

        return bench.input(f"cxx-{job}.h5", make)

    small, large, out = made_by("write"), made_by("make_large"), bench.data / "cxx-out.h5"
    jobs = {
        "write": ("writing 200,000 small tensors", out),
        "buffers": ("reading them into a buffer", small),
        "vectors": ("reading them as vectors", small),
        "walk": ("walking them", small),
        "large_tensor": ("reading 128 MiB as a tensor", large),
        "large_vector": ("reading 128 MiB as a vector", large),
    }
    patient = dataclasses.replace(bench, rounds=ROUNDS)
    for job, (title, file) in jobs.items():
        both: dict[str, Command] = {
            "tenlode": [program, job, "c++", file],
            "C program": [program, job, "c", file],
        }
        if len({bench.sample(command).output.split()[0] for command in both.values()}) != 1:
            raise ValueError(f"the two forms of {job} disagree")
        result = patient.compare(
            f"C++, {title}", both, None, "reported", lambda: out.unlink(missing_ok=True)
        )
        patient.limit_by(result, "C program", 1.05)
