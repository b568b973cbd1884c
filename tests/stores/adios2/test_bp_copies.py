"""What a copy from one BP folder to another keeps, as ADIOS2's own programs see it."""

import pytest

import adios2
import numpy as np
from bare_folders import BareWriter, names_and_types, patch, stored_mask
from harness import tenlode
from steps_driver import CREATE, expected


def copied(folder):
    copy = folder.with_stem("copy")
    tenlode("convert", folder, copy)
    tenlode("diff", folder, copy)
    return copy


def test_names_and_types_stay_exact(folder):
    with BareWriter(folder) as writer:
        for n in range(2):
            with writer.step():
                for name in "U", "/V", "grid//T", "./dot", "a", *["a/b"] * n:
                    writer.put(name, [1.0, n])
                writer.put("large", np.full(20000, n))
                writer.put("step", n)
                for name in "vtk.xml", "U/unit", "/V/unit", "U::other", "/top":
                    writer.attribute(name, "text")
                writer.attribute("letters", np.array([65, 66], "int8"))
                writer.attribute("U/z", np.array([1 + 2j, 3j], "complex64"))
    assert names_and_types(folder)[1]["letters"] == "char"
    assert names_and_types(copied(folder)) == names_and_types(folder)


def test_names_that_spell_one_path_both_show_and_are_copied(start, folder):
    with BareWriter(folder) as writer, writer.step():
        writer.put("U", [1, 1])
        writer.put("/U", [2.0, 2.0])
        writer.attribute("n", "bare")
        writer.attribute("/n", "slash")
    both = {"/U": [1, 1], "/U~2": [2.0, 2.0], "/@n": "slash", "/@n~2": "bare"}
    assert start().open(folder).content() == expected(both)
    assert names_and_types(copied(folder)) == names_and_types(folder)


def test_what_a_program_writes_is_named_by_its_path(start, folder):
    driver = start().open(folder, CREATE)
    driver.write("U", np.ones((2, 2), "int8"))
    driver.write("U", "m", "unit")
    driver.write("rankTable", np.ones((2, 2), "int8"))
    driver.call("close")
    assert names_and_types(folder) == (
        {"/U": "int8_t", "/rankTable": "char"},
        {"/U/unit": "string"},
    )
    assert names_and_types(copied(folder)) == names_and_types(folder)


@pytest.mark.parametrize("side", [12, 120])
def test_blocks_that_overlap_are_copied_once_and_gaps_stay(folder, side):
    random = np.random.default_rng(side)
    values = random.random((side, side, 3))
    with BareWriter(folder) as writer, writer.step():
        for _ in range(20):
            start = [*random.integers(side * 2 // 3, size=2).tolist(), 0]
            box = tuple(slice(at, at + int(random.integers(2, side // 3))) for at in start)
            writer.put("x", values[box].copy(), list(values.shape), start)
    source = stored_mask(folder, "x")
    assert source.min() == 0 and source.max() > 1
    assert np.array_equal(stored_mask(copied(folder), "x"), source > 0)


def test_the_blocks_of_a_column_major_folder_are_found(start, tmp_path):
    folder = tmp_path / "fortran.bp5"
    with BareWriter(folder) as writer, writer.step():
        writer.put("x", np.ones((2, 3)), [4, 9], [1, 5])
    patch(folder / "md.idx", 40, b"y")
    wanted = np.zeros((9, 4))
    wanted[5:8, 1:3] = 1
    assert np.array_equal(start().open(folder).read("/x"), wanted)
    assert np.array_equal(stored_mask(copied(folder), "x"), wanted)


def test_a_local_array_keeps_its_blocks(folder):
    def blocks(folder, step):
        with adios2.FileReader(str(folder)) as judge:
            assert judge.inquire_variable("cells").shape() == []
            return [block["Count"] for block in judge.engine.blocks_info("cells", step)]

    with BareWriter(folder) as writer:
        for rows in (1, 4, 2), (5000, 3):
            with writer.step():
                for count in rows:
                    writer.put("cells", np.arange(2 * count).reshape(-1, 2) + count, [])
                writer.put("none", np.zeros((0, 3)), [])
    copy = copied(folder)
    assert [blocks(copy, step) for step in (0, 1)] == [["1,2", "4,2", "2,2"], ["5000,2", "3,2"]]
