"""Long runs of like tensors, and of names in any order, take short cuts to the same file."""

import h5py
import pytest

import editor as api
import numpy as np
from editor import comparable, contents, refused

RUN = 25
# Each differs from the one before it in one respect.
KINDS = [
    ("i4", (), {}),
    ("u4", (), {}),
    ("u4", (1,), {}),
    ("u4", (3,), {}),
    ("u4", (3,), {"byte_order": api.BIG}),
    ("u4", (3,), {"byte_order": api.BIG, "order": api.ORDER_ATTRS}),
    ("u4", (3,), {}),
    ("u4", (3,), {"layout": api.CONTIGUOUS}),
    ("u4", (3,), {}),
    ("u4", (64,), {}),
    ("u4", (65,), {}),
    ("u4", (13, 5), {}),
    ("u4", (5, 13), {}),
]


def make_empty(path, width):
    creation, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    creation.set_sizes(width, width)
    access.set_libver_bounds(h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST)
    h5py.h5f.create(bytes(path), fcpl=creation, fapl=access).close()


@pytest.mark.parametrize("width", [8, 4])
def test_each_tensor_of_a_run_has_its_own_values_and_settings(editor, tmp_path, width):
    path, rng, wanted = tmp_path / "file.h5", np.random.default_rng(0), {}
    make_empty(path, width)
    editor.open(path, api.UPDATE, backend=api.DIRECT)
    for kind, (dtype, shape, options) in enumerate(KINDS):
        for i in range(RUN):
            values = rng.integers(1 << 30, size=shape).astype(dtype)
            editor.write(f"k{kind}/g{i // 10}/t{i}", values, **options)
            wanted[f"k{kind}/g{i // 10}/t{i}"] = values, options
    editor.close()
    with h5py.File(path) as f:
        for name, (values, options) in wanted.items():
            creation = f[name].id.get_create_plist()
            is_compact = values.nbytes <= 256 and "layout" not in options
            assert comparable(f[name][...]) == comparable(values)
            assert (f[name].dtype.byteorder == ">") == ("byte_order" in options)
            assert bool(creation.get_attr_creation_order()) == ("order" in options)
            assert (creation.get_layout() == h5py.h5d.COMPACT) == is_compact


def test_a_run_refuses_what_a_lone_write_does_and_takes_later_changes(editor, tmp_path):
    path, wanted = tmp_path / "file.h5", {"/": "group"}
    editor.open(path, api.CREATE, backend=api.DIRECT)
    for i in range(RUN):
        editor.write(f"t{i}", np.int32(i), flags=api.NEW)
        wanted[f"/t{i}"] = comparable(np.int32(i))
    for name, words in [
        ("t3", "/t3: already exists"),
        ("/", "root group"),
        ("t3/x", "not a group"),
    ]:
        with refused(words):
            editor.write(name, np.int32(0), flags=api.NEW)
    editor.write(f"t{RUN - 1}", np.int8(1), attr="late")
    editor.remove(f"t{RUN - 2}")
    assert editor.read(f"t{RUN - 3}") == RUN - 3
    editor.close()
    del wanted[f"/t{RUN - 2}"]
    assert contents(path) == wanted | {f"/t{RUN - 1}@late": comparable(np.int8(1))}


@pytest.mark.parametrize("order", ["rising", "falling", "random"])
def test_names_are_found_in_whatever_order_they_came(editor, tmp_path, order):
    path, rng, wanted = tmp_path / "file.h5", np.random.default_rng(1), {}
    numbers = {"rising": range(150), "falling": range(150)[::-1], "random": rng.permutation(150)}
    editor.open(path, api.CREATE, backend=api.DIRECT)
    editor.make_group("g")
    for step, number in enumerate(numbers[order]):
        for name in f"/t{number}", f"/g/t{number}":
            if step % 7 == 0:
                editor.link(name, target="/nowhere")
            if step % 14 == 0:
                editor.remove(name)
            editor.write(name, np.int32(step))
            wanted[name] = comparable(np.int32(step))
        if step % 40 == 39:
            for name in rng.choice(list(wanted), 10, replace=False).tolist():
                assert comparable(editor.read(name)) == wanted.pop(name)
                editor.remove(name)
                with refused("no such object"):
                    editor.read(name)
    editor.close()
    assert contents(path) == {"/": "group", "/g": "group"} | wanted


@pytest.mark.parametrize("is_attr", [False, True])
def test_a_tensor_keeps_its_type_while_many_others_are_removed(editor, tmp_path, is_attr):
    path, values = tmp_path / "file.h5", np.arange(3, dtype=">i2")
    with h5py.File(path, "w") as f:
        f["kept"] = values
        for i in range(12):
            records = np.zeros(1, [(f"{i}-{n}", "u1") for n in range(900)])
            if is_attr:
                f.create_group(f"r{i}").attrs["a"] = records
            else:
                f[f"r{i}"] = records
    editor.open(path, api.UPDATE, backend=api.DIRECT)
    for i in range(12):
        with refused("already exists"):
            editor.write(f"r{i}", values, flags=api.NEW)
        assert comparable(editor.read("kept")) == comparable(values)
    for i in range(12):
        editor.remove(f"r{i}")
        assert comparable(editor.read("kept")) == comparable(values)
    editor.close()
