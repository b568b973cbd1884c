"""A copy has data only where its source has."""

import h5py
import pytest

import adios2
import numpy as np
from bare_folders import BareWriter
from harness import tenlode


def write_blocks(name, shape, blocks):
    """Gives the mask of the elements that have data, which is 7."""
    mask = np.zeros(shape, bool)
    with adios2.Stream(str(name), "w") as stream:
        stream.begin_step()
        for start, extent in blocks:
            stream.write("/v", np.full(extent, 7.0), list(shape), list(start), list(extent))
            mask[tuple(slice(a, a + n) for a, n in zip(start, extent, strict=True))] = True
        stream.end_step()
    return mask


def mask_of(name, shape):
    mask = np.zeros(shape, bool)
    with adios2.FileReader(str(name)) as file:
        for block in file.all_blocks_info("/v")[0]:
            start, extent = (map(int, block[key].split(",")) for key in ("Start", "Count"))
            mask[tuple(slice(a, a + n) for a, n in zip(start, extent, strict=True))] = True
    return mask


@pytest.mark.parametrize(
    ("shape", "blocks"),
    [
        ((9,), [((2,), (3,))]),
        ((300, 301), [((30, 60), (90, 30)), ((240, 270), (60, 31))]),
        ((64, 64), [((0, 0), (8, 8)), ((4, 4), (8, 8))]),
        ((40, 40), [((row, column), (1, 1)) for row in range(20) for column in range(3, 20)]),
    ],
    ids=["small", "patches", "overlapping", "many"],
)
def test_blocks_come_back_from_every_store_that_has_gaps(tmp_path, shape, blocks):
    mask = write_blocks(tmp_path / "a.bp5", shape, blocks)
    assert not tenlode("convert", tmp_path / "a.bp5", tmp_path / "b.bp4").err
    words = f"{(~mask).sum()} of its {mask.size} elements have no data, and the copy"
    assert f"{words} reads as 0" in tenlode("cp", tmp_path / "b.bp4", "v", tmp_path / "c.h5").err
    assert not tenlode("convert", tmp_path / "c.h5", tmp_path / "d.bp5").err
    for name in ("b.bp4", "d.bp5"):
        assert np.array_equal(mask_of(tmp_path / name, shape), mask)
    assert f"{words} stores 0" in tenlode("convert", tmp_path / "d.bp5", tmp_path / "e.npz").err
    with h5py.File(tmp_path / "c.h5") as file, np.load(tmp_path / "e.npz") as archive:
        assert np.array_equal(file["v"], mask * 7)
        assert np.array_equal(archive["v"], mask * 7)


@pytest.mark.parametrize("options", [[], ["--chunks", "50,70", "--deflate", 1]])
def test_blocks_on_no_grid_get_chunks_of_a_useful_size(tmp_path, options):
    mask = write_blocks(tmp_path / "a.bp5", (1000, 1000), [((101, 203), (97, 89))])
    tenlode("convert", tmp_path / "a.bp5", tmp_path / "b.h5", *options)
    with h5py.File(tmp_path / "b.h5") as file:
        assert np.array_equal(file["v"], mask * 7)
        assert np.prod(file["v"].chunks) >= 128
        assert file["v"].id.get_storage_size() < 2 * 8 * mask.sum()


def test_long_blocks_on_no_grid_get_long_chunks(tmp_path):
    mask = write_blocks(tmp_path / "a.bp5", (600000,), [((1,), (200002,)), ((200003,), (199999,))])
    tenlode("convert", tmp_path / "a.bp5", tmp_path / "b.h5")
    with h5py.File(tmp_path / "b.h5") as file:
        assert np.array_equal(file["v"], mask * 7)
        assert file["v"].id.get_num_chunks() < 200
        assert file["v"].id.get_storage_size() < 1.1 * 8 * mask.sum()


def test_a_block_over_thousands_of_others_leaves_the_gaps_open(tmp_path):
    dots = [((2 * row, 2 * column), (1, 1)) for row in range(1, 71) for column in range(70)]
    mask = write_blocks(tmp_path / "a.bp5", (200, 200), [*dots, ((1, 0), (150, 150))])
    tenlode("convert", tmp_path / "a.bp5", tmp_path / "b.bp5")
    assert np.array_equal(mask_of(tmp_path / "b.bp5", mask.shape), mask)


@pytest.mark.parametrize("extension", ["bp4", "bp5"])
def test_many_scattered_blocks_keep_their_values_in_each_step(tmp_path, extension):
    random = np.random.default_rng(1)
    steps = np.zeros((2, 2, 40, 50, 60), "i4")
    with BareWriter(tmp_path / f"a.{extension}") as writer:
        for tensors in steps:
            with writer.step():
                for name, tensor in zip("uv", tensors, strict=True):
                    for cell in random.choice(8 * 10 * 12, 300, replace=False):
                        start = [5 * int(n) for n in np.unravel_index(cell, (8, 10, 12))]
                        block = random.integers(1, 1000, random.integers(1, 6, 3), "i4")
                        place = zip(start, block.shape, strict=True)
                        tensor[tuple(slice(a, a + n) for a, n in place)] = block
                        writer.put(name, block, list(tensor.shape), start)
    tenlode("convert", tmp_path / f"a.{extension}", tmp_path / "b.bp5")
    with adios2.FileReader(str(tmp_path / "b.bp5")) as file:
        for step, which in np.ndindex(2, 2):
            copy = np.full(steps.shape[2:], -1, "i4")
            variable = file.inquire_variable("uv"[which])
            variable.set_step_selection([step, 1])
            file.engine.get(variable, copy)
            assert np.array_equal(copy, np.where(steps[step, which], steps[step, which], -1))


def test_a_fill_value_that_adios2_lacks_is_kept_and_named(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("v", (2**40,), "i4", chunks=(4,), fillvalue=-1)[8:16] = 5
        file.create_dataset("unwritten", (2**20, 2**20), "f8")
    done = tenlode("convert", tmp_path / "a.h5", tmp_path / "b.bp5")
    assert "only tenlode gives the fill value" in done.err
    tenlode("convert", tmp_path / "b.bp5", tmp_path / "c.h5")
    with h5py.File(tmp_path / "c.h5") as file:
        assert file["v"][6:10].tolist() == [-1, -1, 5, 5]
        assert [tensor.id.get_storage_size() for tensor in file.values()] == [0, 32]
