"""The build for devices, which `make minimal` makes."""

import subprocess

import h5py

import numpy as np
from harness import BUILD, ROOT, json_lines, tenlode


def test_it_needs_no_large_library_and_is_small():
    library = BUILD / "libtenlode-stripped.so"
    needed = subprocess.check_output(["ldd", library], text=True)
    assert not any(name in needed for name in ("hdf5", "adios", "zip", "zstd", "jansson"))
    assert library.stat().st_size < 600_000


def test_it_reads_and_writes_hdf5_and_min_max_files(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset(
            "value/run_0/model_0/subg_0/op_3", data=np.float32([-1, 2]), compression="gzip"
        )
    tenlode("minmax", "merge", tmp_path / "in.h5", tmp_path / "in.h5", "-o", tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert list(file["value/run_1/model_0/subg_0/op_3"]) == [-1, 2]
    [line] = json_lines("minmax", "ranges", tmp_path / "out.h5", "--json")
    assert (line["runs"], line["min"], line["max"]) == (2, -1, 2)


def test_it_updates_files_of_any_writer(tmp_path):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w", libver="latest", track_order=True) as file:
        file.update({f"t{i}": i for i in range(20)})
    tenlode("put", path, "g/new", "--text", "added")
    tenlode("put", path, "t1", "--text", "replaced")
    tenlode("rm", path, "t2")
    tenlode("mv", path, "t3", "g/moved")
    with h5py.File(path) as file:
        assert list(file) == ["t0", "t1", *(f"t{i}" for i in range(4, 20)), "g"]
        assert [file[name][()] for name in ("g/new", "t1", "g/moved")] == [b"added", b"replaced", 3]


def test_a_program_on_the_library_records_and_updates(tmp_path):
    program, path, folder = tmp_path / "device", tmp_path / "a.h5", BUILD / "lib"
    flags = [f"-I{ROOT}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltenlode"]
    subprocess.run(["cc", ROOT / "tests/minimal/device.c", "-o", program, *flags], check=True)
    subprocess.run([program, path], check=True)
    with h5py.File(path) as file:
        assert list(file) == ["latest", "log"] and list(file["latest"]) == [-1, 2, -1]
        assert file["log/rows"].attrs["unit"] == "volt"


def test_it_says_what_it_was_built_without(tmp_path):
    tenlode("put", tmp_path / "a.h5", "x", "--text", "new")
    refusal = tenlode("ls", "--reader", "libhdf5", tmp_path / "a.h5", status=2)
    assert "needs libhdf5, and tenlode was built without it" in refusal.err
    assert "ADIOS2" in tenlode("convert", tmp_path / "a.h5", tmp_path / "a.bp", status=2).err
