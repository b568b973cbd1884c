"""The examples of each release, compiled against its own headers, run on today's libraries.

programs.tar.gz is `git archive COMMIT include examples fortran`.
"""

import subprocess
import tarfile

import pytest

from harness import BUILD, ROOT

ARCHIVES = sorted(ROOT.glob("tests/released/*/programs.tar.gz"))
# In the order in which they use each other.
MODULES = """tenlode_c.f90 constants.f90 request.f90 view.F90 handle.f90 load.f90 store.f90
inquiry.f90 file.F90 h5fortran.f90"""
# Each example, and what it printed on its own release.
PRINTS = {
    "calibration_set.c": """record 0 starts with 0
record 1 starts with 1
record 2 starts with 2""",
    "keras_weights.c": """dense/0: 2 axes, starts with 0.5""",
    "openpmd_series.c": """at 5e-15 s the first electron is at 1e-05 m""",
    "record_ranges.c": """model_0/subg_0/input_0: -25.3466 to 25.1485
model_0/subg_0/op_0: 0 to 25.1485""",
    "round_trip.c": """relu: 3 6""",
    "heat.f90": """5 snapshots; the last peaks at 5.63 kelvin above ambient
heat.h5: /settings/seed: no such object""",
    "openpmd_wave.f90": """wrote 5 iterations to wave.h5""",
}


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.parent.name)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-xf", request.param, "-C", folder], check=True)
    return folder


def build_and_run(release, example, folder):
    libraries = BUILD / "lib"
    flags = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-ltenlode", "-lm"]
    if "libasan" in subprocess.check_output(["ldd", libraries / "libtenlode.so"], text=True):
        flags.append("-fsanitize=address,undefined")
    source = release / "examples" / example
    if source.suffix == ".c":
        command = ["cc", f"-I{release}/include", source, *flags]
    else:
        modules = [release / "fortran" / name for name in MODULES.split()]
        declare = ["gfortran", "-fsyntax-only", "-ffree-line-length-none", *modules]
        subprocess.run(declare, cwd=folder, check=True)
        command = ["gfortran", source, "-ltenlode_fortran", *flags]
    subprocess.run([*command, "-o", "example"], cwd=folder, check=True)
    return subprocess.check_output(["./example"], cwd=folder, text=True)


@pytest.mark.parametrize("example", PRINTS)
def test_an_example_does_what_it_did(release, example, tmp_path):
    assert build_and_run(release, example, tmp_path).split() == PRINTS[example].split()


@pytest.mark.parametrize("archive", ARCHIVES)
def test_no_example_is_left_out(archive):
    with tarfile.open(archive) as members:
        names = [name.split("/") for name in members.getnames()]
    examples = {name[1] for name in names if len(name) == 2 and name[0] == "examples"}
    assert examples - {"CMakeLists.txt", "mpi"} == set(PRINTS)
