"""openPMD series in HDF5, judged by h5py."""

import signal

import h5py
import pytest

import numpy as np
import openpmd_h5py
import openpmd_model as model
from harness import READERS, json_lines, run, tenlode
from openpmd_tools import drive, expected, pmd_dump

NAMES = ["series.h5", "out/deep/series_%06T.h5"]


def files_in(folder):
    return sorted(folder.rglob("*.h5"))


@pytest.fixture
def foreign(tmp_path):
    return openpmd_h5py.write(tmp_path / "foreign.h5", model.series())


@pytest.mark.crosswise
@pytest.mark.parametrize("name", NAMES)
def test_h5py_reads_what_the_writer_wrote_and_filled_in(tmp_path, name):
    drive("write", tmp_path / name)
    assert model.lines(openpmd_h5py.read(*files_in(tmp_path))) == expected()
    assert pmd_dump(tmp_path / name) == expected()


def test_layout_attributes_and_string_types_are_the_standards(tmp_path):
    drive("write", tmp_path / "a_%04T.h5", 7, 12345)
    assert [file.name for file in files_in(tmp_path)] == ["a_0007.h5", "a_12345.h5"]
    with h5py.File(tmp_path / "a_0007.h5") as file:
        assert file.attrs["basePath"] == b"/data/%T/"
        assert file.attrs["iterationEncoding"] == b"fileBased"
        assert file.attrs["iterationFormat"] == b"a_%04T"
        assert file["data/7/meshes/E"].attrs["axisLabels"].dtype.kind == "S"


@pytest.mark.parametrize("reader", READERS)
def test_dump_of_a_foreign_series(foreign, reader):
    assert pmd_dump(foreign, "--reader", reader) == expected()
    assert pmd_dump(foreign, "--reader", reader, "--iteration", 10) == expected(10)


def test_iterations_come_in_numeric_order_even_with_padded_names(tmp_path):
    content = model.series((9, 10, 100))
    name = openpmd_h5py.write(tmp_path / "a.h5", content, group_name="{:010}".format)
    assert pmd_dump(name) == expected(9, 10, 100)
    assert pmd_dump(name, "--iteration", 100) == expected(100)


def test_meshes_path_is_followed_and_kept(tmp_path):
    content = {
        index: {path.replace("meshes", "fields"): node for path, node in nodes.items()}
        for index, nodes in model.series().items()
    }
    content[None]["/"]["attributes"]["meshesPath"] = "fields/"
    name = openpmd_h5py.write(tmp_path / "a.h5", content)
    assert pmd_dump(name) == model.lines(content)
    assert run("driver_openpmd", "seek", name, 10).out == "10, phase 10, 10\n"
    tenlode("pmd", "convert", name, tmp_path / "b.h5")
    assert pmd_dump(tmp_path / "b.h5") == model.lines(content)
    drive("append", name, 300)
    with h5py.File(name) as file:
        assert list(file["data/300"]) == ["fields", "particles"]


@pytest.mark.parametrize("name", NAMES)
def test_seeking_and_going_on(tmp_path, name):
    drive("write", tmp_path / name)
    done = run("driver_openpmd", "seek", tmp_path / name, 200, "next", 0, "next", "next")
    visited = [line.split(",")[0] for line in done.out.splitlines()]
    assert visited == ["200", "end", "0", "10", "200"]
    missing = tenlode("pmd", "dump", tmp_path / name, "--iteration", 5, status=2)
    assert "no iteration 5" in missing.err
    assert missing.out == ""


@pytest.mark.parametrize("name", NAMES)
def test_appending_and_restarting(tmp_path, name):
    drive("write", tmp_path / name, 0, 10)
    drive("append", tmp_path / name, 200)
    assert pmd_dump(tmp_path / name) == expected()
    assert "has iteration 10 already" in drive("append", tmp_path / name, 10, status=2).err
    drive("restart", tmp_path / name, 10, 200, 300)
    assert model.lines(openpmd_h5py.read(*files_in(tmp_path))) == expected(0, 10, 200, 300)


def test_appending_keeps_the_padding_of_the_files(tmp_path):
    drive("write", tmp_path / "a_%05T.h5", 0)
    drive("append", tmp_path / "a_%T.h5", 10)
    assert [file.name for file in files_in(tmp_path)] == ["a_00000.h5", "a_00010.h5"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("ending", "status"), [("kill", -signal.SIGKILL), ("discard", 0)])
def test_a_stopped_writer_leaves_its_complete_iterations(tmp_path, name, ending, status):
    drive("write", tmp_path / name, 0, 10, ending, status=status)
    assert model.lines(openpmd_h5py.read(*files_in(tmp_path))) == expected(0, 10)
    assert pmd_dump(tmp_path / name) == expected(0, 10)
    drive("append", tmp_path / name, 200)
    assert pmd_dump(tmp_path / name) == expected()


@pytest.mark.crosswise
def test_convert_between_the_encodings(foreign, tmp_path):
    tenlode("pmd", "convert", foreign, tmp_path / "files/a_%T.h5", "--encoding", "file")
    assert model.lines(openpmd_h5py.read(*files_in(tmp_path / "files"))) == expected()
    tenlode("pmd", "convert", tmp_path / "files/a_%T.h5", tmp_path / "one.h5", "--deflate", 4)
    assert model.lines(openpmd_h5py.read(tmp_path / "one.h5")) == expected()
    with h5py.File(tmp_path / "one.h5") as file:
        assert file.attrs["iterationEncoding"] == b"groupBased"
        assert file["data/0/meshes/rho"].compression == "gzip"


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("a.h5", ["--encoding", "file"], "needs %T"),
        ("a_%T.h5", ["--encoding", "group"], "file-based"),
        ("a.h5", ["--encoding", "variable"], "only ADIOS2"),
        ("a.npz", [], "HDF5 or ADIOS2"),
        ("a.json", [], "name a series .h5"),
        ("a_%T/b.h5", [], "not in a folder"),
        ("a_%T_%T.h5", [], "more than once"),
        ("a_%6T.h5", [], "%06T"),
        ("foreign.h5", ["--force"], "onto itself"),
        ("a.h5", ["--step", 1], "--iteration"),
    ],
)
def test_convert_refuses(foreign, tmp_path, target, options, words):
    assert words in tenlode("pmd", "convert", foreign, tmp_path / target, *options, status=2).err
    assert list(tmp_path.iterdir()) == [foreign]


@pytest.mark.parametrize(
    ("source", "target"),
    [("a_%T.h5", "a_10.h5"), ("a_%T.h5", "a_%02T.h5"), ("a_10.h5", "a_%T.h5")],
)
def test_convert_does_not_replace_a_file_of_its_input(tmp_path, source, target):
    drive("write", tmp_path / "a_%T.h5")
    done = tenlode("pmd", "convert", tmp_path / source, tmp_path / target, "--force", status=2)
    assert "one of its files" in done.err
    assert pmd_dump(tmp_path / "a_%T.h5") == expected()


def test_a_series_without_iterations_cannot_become_file_based(tmp_path):
    empty = openpmd_h5py.write(tmp_path / "empty.h5", model.series([]))
    assert "no iteration" in tenlode("pmd", "convert", empty, tmp_path / "a_%T.h5", status=2).err
    tenlode("pmd", "convert", empty, tmp_path / "a.h5")


def test_convert_replaces_only_with_force_and_names_older_files(foreign, tmp_path):
    target = tmp_path / "out/a_%T.h5"
    drive("write", target, 10, 30)
    assert "--force" in tenlode("pmd", "convert", foreign, target, status=2).err
    assert "1 older file" in tenlode("pmd", "convert", foreign, target, "--force", status=1).err
    assert pmd_dump(target) == expected(0, 10, 30, 200)


def test_convert_fills_in_and_carries_what_the_standard_does_not_know(tmp_path):
    source = tmp_path / "bare.h5"
    large = np.arange(3 << 20, dtype=np.float64).reshape(3, -1)
    with h5py.File(source, "w") as file:
        file.attrs.update(openPMD="1.0.0", basePath="/data/%T/", meshesPath="meshes/")
        file["data/4/meshes/large"] = large
        file["data/4/meshes/alias"] = h5py.SoftLink("/data/4/meshes/large")
        file["data/4/meshes/lost"] = h5py.SoftLink("/nowhere")
        file["data/4/notes/words"] = ["a", "bc"]
        file["data/4"].attrs.update(time=np.float32(2), label="é", nothing=h5py.Empty("f4"))
        file["extra/table"] = [1, 2, 3]
    done = tenlode("pmd", "convert", source, tmp_path / "full.h5", status=1)
    assert "leads nowhere" in done.err
    assert "attribute nothing" in done.err
    with h5py.File(tmp_path / "full.h5") as file:
        assert "particlesPath" not in file.attrs
        assert file.attrs["openPMD"] == b"1.0.0"
        assert file["data/4"].attrs["time"].dtype == np.float32
        assert file["data/4"].attrs["label"] == "é".encode()
        assert np.array_equal(file["data/4/meshes/alias"], large)
        assert list(file["data/4/meshes/large"].attrs["gridSpacing"]) == [1, 1]
        assert list(file["data/4/notes/words"]) == [b"a", b"bc"]
        assert list(file["extra/table"]) == [1, 2, 3]


def test_convert_names_what_belongs_to_no_iteration(foreign, tmp_path):
    with h5py.File(foreign, "r+") as file:
        file["data/notes/x"] = file["data/77"] = [1, 2]
        file["data"].attrs["total"] = 3
    for target in ("one.h5", "out/a_%T.h5"):
        lines = tenlode("pmd", "convert", foreign, tmp_path / target, status=1).err.splitlines()
        assert sorted(line.split(": /data: ")[1] for line in lines) == [
            f"{name} belongs to no iteration" for name in ("77", "attribute total", "notes")
        ]
        assert pmd_dump(tmp_path / target) == expected()


@pytest.mark.parametrize("meshes_path", ["", "./"])
def test_meshes_that_lie_in_the_iteration_itself(tmp_path, meshes_path):
    source = tmp_path / "flat.h5"
    with h5py.File(source, "w") as file:
        file.attrs.update(openPMD="1.0.0", meshesPath=meshes_path, particlesPath="particles/")
        iteration = file.create_group("data/0000000040")
        iteration.attrs["time"] = 2.0
        iteration["Ex"] = iteration["B/z"] = iteration["particles/e/position/x"] = [1.0, 2]
        iteration["B"].attrs["unitDimension"] = [0.0, 1, -2, -1, 0, 0, 0]
        iteration.create_group("rho").attrs.update(value=4.0, shape=[2])
    row = json_lines("pmd", "ls", source, "--json")[1]
    assert (row["iteration"], row["meshes"], row["particles"]) == (40, ["B", "Ex", "rho"], ["e"])
    assert "meshes/B/z float64 (2) 1 kg s^-2 A^-1" in " ".join(
        tenlode("pmd", "ls", source).out.split()
    )
    values = {line["path"]: line.get("values") for line in json_lines("pmd", "dump", source)}
    assert values["rho"] == [4, 4]
    tenlode("pmd", "convert", source, tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert file.attrs["meshesPath"] == b"meshes/"
        assert list(file["data/40"]) == ["meshes", "particles"]
        assert list(file["data/40/meshes"]) == ["B", "Ex", "rho"]
        assert list(file["data/40/meshes/Ex"]) == [1, 2]
        assert list(file["data/40/meshes/rho"].attrs["gridSpacing"]) == [1]
    assert "meshesPath is empty" in drive("append", source, 50, status=2).err


def test_ls(foreign):
    text = tenlode("pmd", "ls", foreign).out
    assert "group-based" in text
    assert "1e+09 m kg s^-3 A^-1" in text
    assert "particles/e/particlePatches/extent/x" in text
    assert " ".join(text.splitlines()[-1].split()) == "200 50 0.25 1 s E level rho e"
    first, *rows = json_lines("pmd", "ls", foreign, "--json")
    assert first == {"iteration": None, "encoding": "group", "format": "hdf5", "layout": None}
    assert [(row["iteration"], row["time"]) for row in rows] == [(0, 0), (10, 2.5), (200, 50)]
    assert rows[0]["meshes"] == ["E", "level", "rho"]


@pytest.mark.parametrize("broken", model.ITERATIONS)
def test_a_cut_file_costs_only_its_own_iteration(tmp_path, broken):
    name = tmp_path / "a_%T.h5"
    drive("write", name)
    victim = tmp_path / f"a_{broken}.h5"
    victim.write_bytes(victim.read_bytes()[:300])
    whole = expected(*(index for index in model.ITERATIONS if index != broken))
    done = tenlode("pmd", "dump", name, status=1)
    assert model.parse(done.out) == whole
    assert victim.name in done.err
    tenlode("pmd", "convert", name, tmp_path / "rescued.h5", status=1)
    assert pmd_dump(tmp_path / "rescued.h5") == whole


def test_convert_leaves_out_all_of_an_iteration_with_damaged_values(foreign, tmp_path):
    with h5py.File(foreign, "r+") as file:
        values = file.create_dataset("data/10/meshes/z", data=np.arange(99.0), fletcher32=True)
        offset = values.id.get_chunk_info(0).byte_offset
    with open(foreign, "r+b") as file:
        file.seek(offset)
        file.write(b"damage")
    for target in ("one.h5", "out/a_%T.h5"):
        done = tenlode("pmd", "convert", foreign, tmp_path / target, status=1)
        assert "iteration 10 is left out" in done.err
        assert pmd_dump(tmp_path / target) == expected(0, 200)


def test_an_unfinished_iteration_is_named(foreign):
    with h5py.File(foreign, "r+") as file:
        file.create_group("data/50/meshes")
    done = tenlode("pmd", "dump", foreign, status=1)
    assert model.parse(done.out) == expected()
    assert "/data/50: the iteration is unfinished" in done.err


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"openPMD": "3.0.0"}, "only versions 1.x and 2.x"),
        ({"iterationEncoding": "other"}, "iterationEncoding"),
        ({"basePath": "/data%T"}, "basePath"),
        ({"meshesPath": "../"}, "leads out"),
    ],
)
def test_a_header_that_cannot_be_followed(tmp_path, own, words):
    name = openpmd_h5py.write(tmp_path / "a.h5", model.series([0]), **own)
    assert words in tenlode("pmd", "ls", name, status=2).err


def test_what_is_no_series(tmp_path):
    with h5py.File(tmp_path / "plain.h5", "w") as file:
        file["x"] = 1
    assert "not an openPMD series" in tenlode("pmd", "ls", tmp_path / "plain.h5", status=2).err
    assert "no file matches" in tenlode("pmd", "ls", tmp_path / "no/a_%T.h5", status=2).err
    for name in (tmp_path, tmp_path / "a_*.h5"):
        assert "named with %T" in tenlode("pmd", "ls", name, status=2).err
    for name in ("a_1.h5", "a_01.h5"):
        openpmd_h5py.write(tmp_path / name, model.series([1]))
    assert "two files hold iteration 1" in tenlode("pmd", "ls", tmp_path / "a_%T.h5", status=2).err
    assert pmd_dump(tmp_path / "a_%02T.h5") == expected(1)


def test_a_constant_with_a_bad_shape_is_an_error_on_its_line(foreign):
    with h5py.File(foreign, "r+") as file:
        file["data/0/meshes/level"].attrs["shape"] = np.full(3, 2**40, np.uint64)
        file["data/0/meshes/E/y"].attrs["value"] = [1, 2]
        file.create_group("data/0/meshes/bare").attrs["value"] = 1
    errors = {
        line["path"]: line.get("error") for line in pmd_dump(foreign, "--iteration", 0, status=1)
    }
    assert "too large" in errors["meshes/level"]
    assert "one value, not 2" in errors["meshes/E/y"]
    assert "no shape" in errors["meshes/bare"]


def test_convert_names_what_changes_its_form(foreign, tmp_path):
    with h5py.File(foreign, "r+") as file:
        file["data/10/soil"] = np.array([7], h5py.enum_dtype({"wet": 7}, "i2"))
        file["data/10"].attrs["kind"] = file["data/10/soil"][:].astype(file["data/10/soil"].dtype)
        (tmp_path / "raw.bin").write_bytes(b"\5")
        file.create_dataset("beside", (1,), "u1", external=[("raw.bin", 0, 1)])
    messages = tenlode("pmd", "convert", foreign, tmp_path / "b.h5").err
    assert "the copy of attribute kind has plain integers" in messages
    assert "/beside: its values lie in external files" in messages
    with h5py.File(tmp_path / "b.h5") as file:
        assert (file["data/10/soil"][0], file["beside"][0]) == (7, 5)
        assert h5py.check_enum_dtype(file["data/10/soil"].dtype) == {"wet": 7}
