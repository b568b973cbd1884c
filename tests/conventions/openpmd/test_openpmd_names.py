"""The ways to name a series: .pmd files and %E."""

import pytest

import openpmd_h5py
import openpmd_model as model
from harness import tenlode
from openpmd_tools import expected, pmd_dump


@pytest.fixture
def folder(tmp_path):
    for index in (0, 10):
        openpmd_h5py.write(tmp_path / f"run {index:03}.h5", model.series([index]))
    return tmp_path


@pytest.mark.parametrize(
    "text", ["run %03T.h5\n", "run %T.%E", "\ufeff\r\n\trun %T.h5 \r\n\r\n", "{}/run %T.h5\r"]
)
def test_a_pmd_file_leads_to_the_series_from_its_own_folder(folder, text):
    (folder / "view.PMD").write_bytes(text.format(folder).encode())
    assert pmd_dump(folder / "view.PMD") == expected(0, 10)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b" \n", "is empty"),
        (b"a.h5\nb.h5\n", "several lines"),
        ("run %T.h5".encode("utf-16"), "UTF-16"),
        (b"a" * 5000, "too long"),
        (b"gone_%T.h5", "gone_%T.h5: no file matches"),
        (b"view.pmd", "view.pmd"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pmd_file_that_leads_nowhere(folder, content, words):
    (folder / "view.pmd").write_bytes(content)
    assert words in tenlode("pmd", "ls", folder / "view.pmd", status=2).err


def test_the_extension_is_that_of_the_files(folder):
    assert pmd_dump(folder / "run %T.%E") == expected(0, 10)
    assert pmd_dump(folder / "run 010.%E") == expected(10)
    assert "no file matches" in tenlode("pmd", "ls", folder / "other.%E", status=2).err
    (folder / "run 0.bp").mkdir()
    assert "both .h5 and .bp" in tenlode("pmd", "ls", folder / "run %T.%E", status=2).err


@pytest.mark.parametrize("name", ["o.%E", "o.pmd", "o.json", "o_%T.toml", "o.bp3", "o.ssc"])
def test_no_hdf5_is_written_under_another_name(folder, name):
    tenlode("pmd", "convert", folder / "run %T.h5", folder / name, status=2)
    assert not list(folder.glob("o*"))


@pytest.mark.parametrize("source", ["view.pmd", "run %T.%E"])
def test_convert_does_not_replace_what_its_input_leads_to(folder, source):
    (folder / "view.pmd").write_text("run %T.h5")
    done = tenlode("pmd", "convert", folder / source, folder / "run %03T.h5", "--force", status=2)
    assert "onto itself" in done.err
