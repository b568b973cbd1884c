"""The build for devices, which `make minimal` makes."""

import subprocess

import h5py

import numpy as np
from harness import BUILD, dump, json_lines, run, tenlode


def test_it_needs_no_large_library_and_is_small():
    library = BUILD / "libtenlode-stripped.so"
    needed = subprocess.check_output(["readelf", "--dynamic", library], text=True)
    assert "libdeflate" in needed
    assert not any(name in needed for name in ("hdf5", "adios", "zip", "zstd", "jansson"))
    assert library.stat().st_size < 760_000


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
    path = tmp_path / "a.h5"
    run("device", path)
    with h5py.File(path) as file:
        assert list(file) == ["latest", "log"] and list(file["latest"]) == [-1, 2, -1]
        assert file["log/rows"].attrs["unit"] == "volt"


def test_it_says_what_it_was_built_without(tmp_path):
    tenlode("put", tmp_path / "a.h5", "x", "--text", "new")
    refusal = tenlode("ls", "--reader", "libhdf5", tmp_path / "a.h5", status=2)
    assert "needs libhdf5, and tenlode was built without it" in refusal.err
    assert "ADIOS2" in tenlode("convert", tmp_path / "a.h5", tmp_path / "a.bp", status=2).err


def test_every_kind_of_number_reads_as_on_the_host(tmp_path):
    values = {
        f"{order}{kind}": np.array([np.iinfo(kind).min, np.iinfo(kind).max], order + kind)
        for kind in ("i1", "u1", "i2", "u4", "i8", "u8")
        for order in "<>"
    }
    values |= {kind: np.array([-0.5, 1024], kind) for kind in ("<f2", ">f4", ">f8", "longdouble")}
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name, each in values.items():
            file.create_dataset(name, data=each, compression="gzip", shuffle=True, fletcher32=True)
    lines = dump(tmp_path / "a.h5")
    for name, each in values.items():
        assert lines[f"/{name}"]["values"] == each.tolist()


def test_addresses_and_indices_may_pass_32_bits(tmp_path):
    path, far = tmp_path / "sparse.h5", 5 << 30
    with h5py.File(path, "w") as file:
        file.create_dataset("wide", (far + 1,), "u1", fill_time="never")[far] = 7
        file["after"] = [1, 2]
    tenlode("put", path, "added", "--text", "far")
    [line] = json_lines("get", path, "wide", "--slice", f"{far - 1}:", "--json")
    assert line["values"] == [0, 7]
    with h5py.File(path) as file:
        assert file["added"][()] == b"far" and list(file["after"]) == [1, 2]
