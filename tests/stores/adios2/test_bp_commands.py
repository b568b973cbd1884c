"""The command line on BP folders and streams."""

import json
import os
import re
import subprocess

import h5py
import pytest

import numpy as np
from harness import dump, program, tenlode
from steps_driver import CREATE, every_kind, expected


@pytest.fixture
def three_steps(start, folder, layout):
    driver = start().open(folder, CREATE, layout)
    for n in range(3):
        driver.put(every_kind(n))
        driver.call("end")
    driver.call("close")
    return folder


def test_ls_get_and_dump_show_a_step_without_its_markers(three_steps):
    listing = tenlode("ls", three_steps, "-r", "-a").out
    assert "matrix" in listing and "__" not in listing
    assert tenlode("get", three_steps, "/a", "--attr", "text", "--step", 2).out == "ééx\n"
    part = tenlode("get", three_steps, "/a/b/matrix", "--slice", ":,::2", "--json", "--step", 1)
    assert json.loads(part.out) == {"dtype": "uint8", "shape": [2, 2], "values": [1, 3, 4, 6]}
    flags = dump(three_steps, "--step", 0)["/a"]["attributes"]["flags"]
    assert flags == {"dtype": "bool", "shape": [3], "values": [True, False, False]}


def test_convert_keeps_all_steps_across_engines_and_layouts(start, three_steps, layout):
    other = "native" if layout == "variables" else "variables"
    copy = three_steps.with_name("copy.bp5" if three_steps.suffix == ".bp4" else "copy.bp4")
    tenlode("convert", three_steps, copy, "--layout", other)
    tenlode("diff", three_steps, copy)
    assert list(start().open(copy).steps()) == [expected(every_kind(n)) for n in range(3)]


def test_hdf5_survives_the_way_there_and_back(folder, layout):
    source, back = folder.with_name("source.h5"), folder.with_name("back.h5")
    with h5py.File(source, "w") as file:
        file["big_endian"] = np.array([[1, -2], [3, 4]], ">i2")
        file["complex"] = np.array([1 + 2j], ">c8")
        file["scalar"] = 2.5
        file["fixed"] = np.array([[b"ab", b""], [b"cde", b"f"]])
        file["text"] = "naïve"
        file["flags"] = [True, False]
        file["nothing"] = np.zeros(0)
        file.create_dataset("g/h/blocks", data=np.arange(3e5).reshape(3, -1), chunks=(1, 9999))
        file.create_dataset("arrays", (2,), np.dtype("(3,)i4"))[1] = [1, 2, 3]
        file.create_group("empty")
        file["scalar"].attrs.update(one=[1], cube=np.ones((2, 1, 2), ">f4"), fixed=np.bytes_("xy"))
        file["g"].attrs.update(words=["a", "bc"], yes=True)
    tenlode("convert", source, folder, "--layout", layout)
    tenlode("convert", folder, back)
    tenlode("diff", source, folder)
    tenlode("diff", source, back)
    with h5py.File(back) as file:
        assert file["big_endian"][()].tolist() == [[1, -2], [3, 4]]
        assert file["fixed"][()].tolist() == [[b"ab", b""], [b"cde", b"f"]]
        assert file["scalar"].attrs["one"].shape == (1,)
        assert isinstance(file["empty"], h5py.Group)


def test_convert_names_what_adios2_cannot_hold(tmp_path):
    source, folder = tmp_path / "source.h5", tmp_path / "out.bp"
    with h5py.File(source, "w") as file:
        file["kept"] = 1
        file["records"] = np.zeros(2, "i4,f4")
        file["null"] = h5py.Empty("f4")
        file["link"] = h5py.SoftLink("/kept")
    tenlode("convert", source, folder, status=2)
    assert list(tmp_path.iterdir()) == [source]
    done = tenlode("convert", source, folder, "--skip-unsupported", status=1)
    assert done.err.count("left out") == 3
    assert list(dump(folder)) == ["/", "/kept"]


def test_check_and_convert_tell_of_a_cut_and_keep_the_rest(start, three_steps):
    assert json.loads(tenlode("check", three_steps, "--json").out)["steps"] == 3
    os.truncate(three_steps / "data.0", (three_steps / "data.0").stat().st_size - 20)
    assert "2 steps are complete" in tenlode("check", three_steps, status=1).err
    saved = three_steps.with_name("saved.bp")
    assert "cut short" in tenlode("convert", three_steps, saved, status=1).err
    assert start().open(saved).count() == 2


@pytest.mark.parametrize("damaged", [0, 2, 3, 4])
def test_check_decodes_every_block_near_or_far(start, tmp_path, damaged):
    folder = tmp_path / "x.bp5"
    driver = start().open(folder, CREATE)
    driver.define("/x", "int64", (100, 4000), codec="bzip2")
    for row in 0, 1, 2, 50, 99:
        driver.write("/x", np.full((1, 4000), row), at=[(row, 1), (0, 4000)])
    driver.call("close")
    tenlode("check", folder)
    data = bytearray((folder / "data.0").read_bytes())
    streams = [match.start() for match in re.finditer(b"BZh", data)]
    assert len(streams) == 5
    data[streams[damaged] + 10] ^= 0xFF  # its checksum
    (folder / "data.0").write_bytes(data)
    done = subprocess.run([program("tenlode"), "check", folder], capture_output=True, timeout=60)
    assert done.returncode == 1
    assert b"/x" in done.stdout + done.stderr


def test_check_outlives_overwritten_metadata(start, folder):
    driver = start().open(folder, CREATE)
    driver.put(every_kind(0))
    driver.call("close")
    with open(folder / "md.0", "r+b") as file:
        file.seek(200 if folder.suffix == ".bp4" else 72)
        file.write(b"\x7f" * 2000)
    done = subprocess.run(
        [program("tenlode"), "check", folder, "--timeout", "5"], capture_output=True, timeout=60
    )
    assert done.returncode in (1, 2)
    assert f"tenlode: {folder}".encode() in done.stderr


def test_convert_sends_and_receives_a_stream(start, isolated, three_steps, layout):
    stream, copy = three_steps.with_name("run.sst"), three_steps.with_name("copy.bp")
    convert = [*isolated, program("tenlode"), "convert"]
    with subprocess.Popen([*convert, three_steps, stream, "--layout", layout]) as sender:
        try:
            subprocess.run([*convert, stream, copy], check=True, timeout=60)
            assert sender.wait(30) == 0
        finally:
            sender.kill()
    assert list(start().open(copy).steps()) == [expected(every_kind(n)) for n in range(3)]
