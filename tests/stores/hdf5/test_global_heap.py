"""Strings and sequences that come and go, in heaps that we share with libhdf5."""

import h5py
import pytest

import numpy as np
from editor import DIRECT, NO_SYNC, UPDATE, texts
from hdf5_making import FORMATS, create, pick
from hdf5_types import add_handles, add_nested


def random_text(rng):
    return bytes([rng.integers(97, 123)]) * pick(rng, [0, 1, 8, 30, 30, 500, 4050, 4072, 9000])


@pytest.mark.parametrize("sizes", [(8, 8), (4, 4)])
def test_both_libraries_replace_strings_in_turn(tmp_path, editor, sizes):
    path, rng = tmp_path / "heap.h5", np.random.default_rng(sizes[0])
    model = texts(*(random_text(rng) for _ in range(60)))
    with create(path, FORMATS[0], sizes) as file:
        file.create_dataset("x", data=model, dtype=h5py.string_dtype(), chunks=(7,))
    for _ in range(12):
        editor.open(path, UPDATE, backend=DIRECT, flags=NO_SYNC)
        for step in range(12):
            start = int(rng.integers(57))
            part = slice(start, start + 3)
            model[part] = texts(*(random_text(rng) for _ in range(3)))
            editor.write("x", model[part], (part,))
            if step % 4 == 1:
                editor.commit()
            assert editor.read("x").tolist() == model.tolist()
        editor.close()
        with h5py.File(path, "r+") as file:
            assert file["x"][...].tolist() == model.tolist()
            for index in rng.integers(60, size=5):
                file["x"][index] = model[index] = random_text(rng)


def test_the_space_of_replaced_strings_is_used_again(tmp_path, editor):
    path = tmp_path / "reuse.h5"
    with create(path) as file:
        file.create_dataset("x", data=[b"kept"] * 200, dtype=h5py.string_dtype())
    editor.open(path, UPDATE, backend=DIRECT, flags=NO_SYNC)
    sizes = []
    for turn in range(100):
        editor.write("x", texts(*[f"{turn:0100}"] * 100), (slice(0, 200, 2),))
        editor.write("x", texts(f"{turn:05000}"), attr="note")
        editor.commit()
        sizes.append(path.stat().st_size)
    editor.close()
    assert sizes[-1] < 2 * sizes[10]
    with h5py.File(path) as file:
        assert file["x"][-2:].tolist() == [b"%0100d" % 99, b"kept"]


def test_removing_sequences_leaves_their_neighbours_in_the_heap(tmp_path, editor):
    path = tmp_path / "remove.h5"
    with create(path) as file:
        add_handles(file)
        add_nested(file, "large", 3, 150)
        file["last"] = "still here"
    editor.open(path, UPDATE, backend=DIRECT, flags=NO_SYNC)
    for name in ("large", "nested", "sequences_of_records", "regions"):
        editor.remove(name)
    editor.close()
    assert b"\7" * 150 not in path.read_bytes()
    with h5py.File(path) as file:
        assert file["last"][()] == b"still here"
        assert file["sequences"][2].tolist() == list(range(2100))
        assert file["mixed"][0]["names"].tolist() == [b"a", "µ".encode()]
        assert file["grid"].dims[0][0] == file["scale"]
