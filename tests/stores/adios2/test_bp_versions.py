"""Which formats and versions are read, cut, or refused by name."""

import os
import shutil
from pathlib import Path

import pytest

import numpy as np
from bare_folders import BareWriter, contents, mark_unfinished, patch
from harness import tenlode
from steps_driver import CREATE, REPLACE, UPDATE, expected, refused

# Each was written by that release of ADIOS2, which was killed after three steps of these values.
OLDER = sorted(Path(__file__).with_name("older").glob("*.bp?"))


def step(n):
    return {"/x": np.arange(4.0) + n, "/@unit": "m"}


@pytest.fixture
def written(folder):
    with BareWriter(folder) as writer:
        writer.attribute("unit", "m")
        for n in range(3):
            with writer.step():
                writer.put("x", step(n)["/x"])
    return folder


def add_step(driver, folder, n, parameters=None):
    driver.open(folder, UPDATE, parameters=parameters).put({"/x": step(n)["/x"]})
    driver.call("close")
    steps = list(driver.open(folder).steps())
    driver.call("close")
    return steps


@pytest.mark.parametrize("older", OLDER, ids=lambda folder: folder.name)
def test_folders_of_older_releases_are_resumed_and_cut(start, tmp_path, older):
    folder = shutil.copytree(older, tmp_path / older.name)
    os.truncate(folder / "md.idx", (folder / "md.idx").stat().st_size - 5)
    driver = start()
    assert add_step(driver, folder, 7) == [expected(step(n)) for n in (0, 1, 7)]
    assert add_step(driver, folder, 8, "AppendAfterSteps=1") == [expected(step(n)) for n in (0, 8)]


@pytest.mark.parametrize(("version", "name"), [(b"27", "2.7"), (b"2=", "2.13"), (b"30", "3.0")])
def test_a_folder_of_an_untested_release_is_never_shortened(start, written, version, name):
    patch(written / "md.idx", 32, version)
    driver = start()
    assert add_step(driver, written, 3) == [expected(step(n)) for n in range(4)]
    mark_unfinished(written)
    with (written / "md.0").open("ab") as metadata:
        metadata.write(b"torn")
    before = contents(written)
    for parameters in None, "AppendAfterSteps=1":
        with refused(f"unsupported.*ADIOS2 {name} wrote it"):
            driver.open(written, UPDATE, parameters=parameters)
    assert contents(written) == before
    tenlode("convert", written, written.with_stem("copy"), "--ignore-writer")


@pytest.mark.parametrize("folder", ["bp5"], indirect=True)
@pytest.mark.parametrize(
    ("offset", "data", "words"),
    [
        (37, b"\6", "unsupported.*BP6"),
        (38, b"\3", "unsupported.*BP5.3"),
        (40, b"y", "unsupported.*column-major"),
        (64, b"?", "corrupt.*md.idx is damaged"),
    ],
)
def test_an_index_that_is_not_understood_is_left_alone(start, written, offset, data, words):
    mark_unfinished(written)
    patch(written / "md.idx", offset, data)
    before = contents(written)
    with refused(words):
        start().open(written, UPDATE)
    assert contents(written) == before


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('{"attributes": {}}', "JSON"),
        ('\ufeff\r\n{\r\n\t"data": {}}', "JSON"),
        ("[platform_byte_widths]\nBOOL = 1\n", "TOML"),
        ("# note\r\n\r\n[[data.E]]\r\n", "TOML"),
        ("title = 1\n", "TOML"),
    ],
)
def test_text_formats_are_named(tmp_path, text, name):
    (tmp_path / "series").write_bytes(text.encode())
    assert f"but {name}, which" in tenlode("ls", tmp_path / "series", status=2).err


def test_bp3_is_named(tmp_path):
    with BareWriter(tmp_path / "old.bp3") as writer, writer.step():
        writer.put("x", [1, 2])
    (file,) = (each for each in tmp_path.iterdir() if each.is_file())
    assert "but BP3, which" in tenlode("ls", file.rename(tmp_path / "old.bp"), status=2).err


def test_nothing_is_written_under_the_extension_of_another_format(start, tmp_path):
    driver = start()
    for name in "a.json", "a.TOML", "a.ssc", "a.bp3", "a.bp3/", "a.pmd":
        for mode in CREATE, REPLACE:
            with refused("unsupported.*does not write"):
                driver.open(f"{tmp_path}/{name}", mode)
    assert list(tmp_path.iterdir()) == []


def test_reading_leaves_no_report_in_tmp(start, written):
    driver = start()
    litter = f"*_{driver.process.pid:x}_profiling.json"
    before = set(Path("/tmp").glob(litter))
    for _ in range(2):
        driver.open(written).call("close")
        os.truncate(written / "md.idx", (written / "md.idx").stat().st_size - 5)
    assert set(Path("/tmp").glob(litter)) <= before
