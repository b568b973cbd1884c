"""openPMD series in every file format, judged by openPMD-api and the standard's validator."""

import signal
import subprocess
import sys
import time

import pytest

import numpy as np
import openpmd_h5py
import openpmd_model as model
from bare_variables import write_bare
from harness import json_lines, program, run, tenlode
from openpmd_tools import drive, expected, peer, pmd_dump

NATIVE = [("h5", "group"), ("h5", "file")] + [
    (extension, encoding)
    for extension in ("bp4", "bp5")
    for encoding in ("group", "file", "variable")
]
ADIOS = [(*kind, layout) for kind in NATIVE[2:] for layout in ("native", "variables")]
# Each pair of a format, an encoding and a layout, in one file.
ONE_FILE = [
    ("bp4", "group", "native"),
    ("bp4", "variable", "variables"),
    ("bp5", "group", "variables"),
    ("bp5", "variable", "native"),
]


def name_for(folder, extension, encoding):
    return folder / f"series{'_%06T' if encoding == 'file' else ''}.{extension}"


@pytest.mark.parametrize(("extension", "encoding"), NATIVE)
def test_openpmd_api_reads_what_we_write(tmp_path, extension, encoding):
    name = name_for(tmp_path, extension, encoding)
    drive("write", name, encoding=encoding)
    for access in ("read_only", "read_linear"):
        model.assert_holds(peer("read", name, access), expected())


@pytest.mark.parametrize(("extension", "encoding"), NATIVE)
def test_we_read_what_openpmd_api_writes(tmp_path, extension, encoding):
    name = name_for(tmp_path, extension, encoding)
    peer("write", name, encoding)
    model.assert_holds(pmd_dump(name), expected())


@pytest.mark.parametrize("encoding", ["group", "file"])
def test_the_validator_finds_no_error(tmp_path, encoding):
    drive("write", name_for(tmp_path, "h5", encoding))
    drive("write", tmp_path / "source.bp4", layout="variables")
    tenlode("pmd", "convert", tmp_path / "source.bp4", name_for(tmp_path / "copy", "h5", encoding))
    files = list(tmp_path.rglob("*.h5"))
    assert len(files) == (2 if encoding == "group" else 6)
    script = "from openpmd_validator.check_h5 import check_file; import sys\n"
    script += "sys.exit(int(sum(check_file(name)[0] for name in sys.argv[1:])))"
    done = subprocess.run([sys.executable, "-c", script, *files], capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("extension", "encoding", "layout"), ADIOS)
def test_every_layout_holds_the_same(tmp_path, extension, encoding, layout):
    source = openpmd_h5py.write(tmp_path / "source.h5", model.series())
    name = name_for(tmp_path, extension, encoding)
    tenlode("pmd", "convert", source, name, "--encoding", encoding, "--layout", layout)
    assert pmd_dump(name) == expected()
    kind = {"iteration": None, "encoding": encoding, "format": extension, "layout": layout}
    assert json_lines("pmd", "ls", name, "--json")[0] == kind
    done = run("driver_openpmd", "seek", name, 200, "next", 0, "next", 10, 0)
    assert done.out.splitlines() == [
        "end" if index is None else f"{index}, phase {index}, {index}"
        for index in (200, None, 0, 10, 10, 0)
    ]
    tenlode("pmd", "convert", name, tmp_path / "back.h5")
    assert model.lines(openpmd_h5py.read(tmp_path / "back.h5")) == expected()


@pytest.mark.parametrize(("extension", "encoding", "layout"), ONE_FILE)
def test_a_killed_writer_leaves_its_iterations_and_can_be_continued(
    tmp_path, extension, encoding, layout
):
    name = name_for(tmp_path, extension, encoding)
    drive("write", name, 0, 10, "kill", encoding=encoding, layout=layout, status=-signal.SIGKILL)
    done = tenlode("pmd", "dump", name, status=1, timeout=20)
    assert model.parse(done.out) == expected(0, 10)
    assert name.name in done.err
    assert pmd_dump(name, "--iteration", 10) == expected(10)
    assert "has iteration 10 already" in drive("append", name, 10, status=2).err
    drive("append", name, 200)
    assert pmd_dump(name) == expected()


@pytest.mark.parametrize(("extension", "encoding", "layout"), ONE_FILE)
def test_a_discarded_iteration_does_not_show(tmp_path, extension, encoding, layout):
    name = name_for(tmp_path, extension, encoding)
    drive("write", name, 0, 10, "discard", encoding=encoding, layout=layout)
    assert pmd_dump(name, "--ignore-writer") == expected(0, 10)


@pytest.mark.parametrize(("extension", "encoding"), [("bp4", "group"), ("bp5", "variable")])
def test_openpmd_api_reads_a_series_that_we_appended_to(tmp_path, extension, encoding):
    name = name_for(tmp_path, extension, encoding)
    drive("write", name, 0, 10, encoding=encoding)
    drive("append", name, 200)
    model.assert_holds(peer("read", name, "read_linear"), expected())


@pytest.mark.parametrize(("extension", "encoding", "layout"), ONE_FILE)
def test_restart_drops_the_later_steps(tmp_path, extension, encoding, layout):
    name = name_for(tmp_path, extension, encoding)
    drive("write", name, encoding=encoding, layout=layout)
    drive("restart", name, 10, 20)
    assert pmd_dump(name) == expected(0, 10, 20)


def test_restart_does_not_drop_an_earlier_iteration(tmp_path):
    drive("write", tmp_path / "b.bp5", 200, 0)
    assert "0 would be dropped too" in drive("restart", tmp_path / "b.bp5", 10, status=2).err


@pytest.mark.parametrize("extension", ["bp4", "bp5"])
@pytest.mark.parametrize("part", ["data.0", "md.0", "md.idx"])
def test_a_cut_folder_gives_its_complete_iterations(tmp_path, extension, part):
    name = tmp_path / f"a.{extension}"
    drive("write", name)
    (name / part).write_bytes((name / part).read_bytes()[:-20])
    done = tenlode("pmd", "dump", name, status=1, timeout=20)
    assert model.parse(done.out) == expected(0, 10)
    assert name.name in done.err


def test_a_file_that_is_being_written_is_listed_or_followed(tmp_path):
    name = tmp_path / "a.bp5"
    command = [program("driver_openpmd"), "write", name, "auto", "native", "0", "wait", "10"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        done = tenlode("pmd", "dump", name, status=1)
        assert model.parse(done.out) == expected(0)
        assert "still being written" in done.err
        command = [program("tenlode"), "pmd", "dump", name, "--timeout", "60"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
            first = follower.stdout.readline()
            time.sleep(0.1)
            writer.stdin.close()
            assert model.parse(first + follower.stdout.read()) == expected(0, 10)
    assert (writer.returncode, follower.returncode) == (0, 0)


def changing_series():
    """A mesh that comes and goes, one that turns constant, and a species that empties."""
    content = model.series()
    del content[10]["meshes/level"]
    content[10]["meshes/rho"].update(data=np.full((2, 3), 4.0), constant=True)
    for path, node in content[10].items():
        if "data" in node and path.startswith("particles") and "Patches" not in path:
            node.update(data=node["data"][:0], constant=True)
    return content


@pytest.mark.parametrize(("extension", "encoding", "layout"), ONE_FILE)
def test_records_that_change_from_step_to_step(tmp_path, extension, encoding, layout):
    source = openpmd_h5py.write(tmp_path / "source.h5", changing_series())
    name = name_for(tmp_path, extension, encoding)
    tenlode("pmd", "convert", source, name, "--encoding", encoding, "--layout", layout)
    assert pmd_dump(name) == model.lines(changing_series())
    if (extension, layout) == ("bp5", "native"):
        model.assert_holds(peer("read", name, "read_linear"), model.lines(changing_series()))


def test_convert_names_the_attributes_that_steps_cannot_hold(tmp_path):
    content = model.series()
    content[0][""]["attributes"].update(once=1.0, matrix=np.eye(2))
    content[10][""]["attributes"]["phase"] = 3
    source = openpmd_h5py.write(tmp_path / "source.h5", content)
    done = tenlode("pmd", "convert", source, tmp_path / "a.bp5", status=1)
    assert "more than one axis" in done.err
    assert "cannot change a type" in done.err
    assert pmd_dump(tmp_path / "a.bp5", "--iteration", 200) == expected(200)


def test_a_picongpu_style_file_from_bare_adios2(tmp_path):
    field = np.arange(56**3, dtype=np.float32).reshape(56, 56, 56)
    step = {
        "/openPMD": "1.1.0",
        "/basePath": "/data/%T/",
        "/meshesPath": "fields/",
        "/iterationEncoding": "groupBased",
        "/data/0/time": np.float64(0.5),
        "/data/0/fields/E/axisLabels": np.frombuffer(b"z\0y\0x\0", np.int8).reshape(3, 2),
        "/data/0/fields/E/x/unitSI": np.float64(2),
        "/data/0/fields/E/x/__data__": field,
    }
    write_bare(tmp_path / "pic.bp", [step])
    lines = {line["path"]: line for line in pmd_dump(tmp_path / "pic.bp")}
    assert list(lines) == ["/", "", "fields/E", "fields/E/x"]
    assert lines["fields/E"]["attributes"] == {"axisLabels": model.as_json(["z", "y", "x"])}
    assert model.as_json(field).items() <= lines["fields/E/x"].items()
    assert json_lines("pmd", "ls", tmp_path / "pic.bp", "--json")[1]["meshes"] == ["E"]

    tenlode("pmd", "convert", tmp_path / "pic.bp", tmp_path / "rescued.bp5")
    rescued = {line["path"]: line for line in peer("read", tmp_path / "rescued.bp5", "read_linear")}
    assert rescued["meshes/E/x"]["values"] == lines["fields/E/x"]["values"]


def test_steps_without_a_snapshot_are_numbered_and_a_repeated_one_is_named(tmp_path):
    root = {"/openPMD": "1.1.0", "/basePath": "/data", "/iterationEncoding": "variableBased"}
    step = {"/data/time": np.float64(1), "/data/x/__data__": np.arange(2.0)}
    write_bare(tmp_path / "plain.bp", [{**root, **step}, step])
    rows = json_lines("pmd", "ls", tmp_path / "plain.bp", "--json")
    assert [row["iteration"] for row in rows] == [None, 0, 1]

    steps = [{**root, **step, "/data/snapshot": np.uint64(index)} for index in (5, 7, 5, 9)]
    write_bare(tmp_path / "again.bp", steps)
    done = tenlode("pmd", "ls", tmp_path / "again.bp", "--json", status=1)
    assert [row["iteration"] for row in model.parse(done.out)] == [None, 5, 7, 9]
    assert "step 2 holds iteration 5 again" in done.err


@pytest.mark.parametrize("name", ["a_1.bp", "a_%T.bp"])
def test_an_iteration_that_is_spread_over_steps_is_joined(tmp_path, name):
    values = np.arange(2.0)
    steps = [{"/data/1/meshes/a/__data__": values}, {"/data/1/meshes/b/__data__": values}]
    write_bare(tmp_path / "a_1.bp", steps)
    for arguments in ([], ["--iteration", 1]):
        found = {line["path"]: line.get("values") for line in pmd_dump(tmp_path / name, *arguments)}
        assert found["meshes/a"] == found["meshes/b"] == [0, 1]
