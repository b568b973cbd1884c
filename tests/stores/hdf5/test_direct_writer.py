"""libhdf5 reads what the direct writer wrote, and can go on changing it."""

import random

import h5py
import pytest

import numpy as np
from harness import dump, run, tenlode

pytestmark = pytest.mark.crosswise
V18 = ("v108", "v108")


def rewritten(tmp_path, fill):
    """A file that `fill` made with h5py, written again by the direct writer alone."""
    with h5py.File(tmp_path / "in.h5", "w", libver=V18) as file:
        fill(file)
    tenlode("convert", tmp_path / "in.h5", tmp_path / "out.h5", "--writer", "direct")
    return tmp_path / "out.h5"


# The borders of the compact form, of one symbol node, and of one, two and three B-tree levels.
@pytest.mark.parametrize("count", [1, 8, 9, 16, 17, 256, 257, 8192, 8193, 1_000_000])
def test_groups_of_any_size_can_be_searched_and_changed(tmp_path, count):
    path = tmp_path / "a.h5"
    run("driver_many_links", path, count)
    chosen = random.Random(count).sample(range(count), min(count, 300))
    removed, kept = chosen[::2], chosen[1::2]
    added = ["!first", "~last", *(f"{number}+" for number in chosen)]

    with h5py.File(path, "r+", libver=V18) as file:
        group = file["g"]
        for number in [*chosen, 0, count - 1]:
            assert group[str(number)][()] == number
        assert str(count) not in group
        for name in added:
            group[name] = -1
        for number in removed:
            del group[str(number)]

    with h5py.File(path) as file:
        group = file["g"]
        assert len(group) == count + len(added) - len(removed)
        assert all(group[name][()] == -1 for name in added)
        assert all(group[str(number)][()] == number for number in kept)
        assert not any(str(number) in group for number in removed)
    assert tenlode("get", path, "/g/~last", "--reader", "direct").out.strip() == "-1"
    path.unlink()


@pytest.mark.parametrize("count", [0, 1, 8, 9, 700])
def test_attributes_can_be_added_and_removed(tmp_path, count):
    def fill(file):
        file["g/t"] = np.int8(1)
        for name in ("/", "g", "g/t"):
            file[name].attrs.update({f"a{i}": f"µ{i}" for i in range(count)})

    path = rewritten(tmp_path, fill)
    large = np.arange(30000)
    with h5py.File(path, "r+", libver=V18) as file:
        for name in ("/", "g", "g/t"):
            attrs = file[name].attrs
            assert dict(attrs) == {f"a{i}": f"µ{i}" for i in range(count)}
            attrs["small"] = 1
            attrs["large"] = large
            attrs.pop("a0", None)
    for line in dump(path, "--reader", "direct").values():
        assert set(line["attributes"]) == {"small", "large", *(f"a{i}" for i in range(1, count))}
        assert line["attributes"]["large"]["values"] == large.tolist()


@pytest.mark.parametrize("shape", [(1,), (64,), (65,), (4200,), (70, 70), (9, 8, 7)])
def test_chunks_can_be_found_replaced_and_added(tmp_path, shape):
    want = np.arange(2 * np.prod(shape), dtype=">i4").reshape(*shape[:-1], -1)
    chunks = (*[1] * (len(shape) - 1), 2)

    def fill(file):
        maxshape = (None, *want.shape[1:])
        file.create_dataset("t", data=want, chunks=chunks, maxshape=maxshape, fletcher32=True)

    path = rewritten(tmp_path, fill)
    with h5py.File(path, "r+") as file:
        tensor = file["t"]
        assert tensor.fletcher32 and tensor.chunks == chunks and tensor.dtype == want.dtype
        assert np.array_equal(tensor, want)
        tensor.resize(len(want) + 3, axis=0)
        tensor[-4:] = 7
        want = np.concatenate([want[:-1], np.full((4, *want.shape[1:]), 7)])
    with h5py.File(path) as file:
        assert np.array_equal(file["t"], want)
    assert dump(path, "--reader", "direct")["/t"]["values"] == want.ravel().tolist()


def test_strings_of_every_length_can_be_replaced(tmp_path):
    sizes = [*range(40), *range(4030, 4100), 70000, *[5] * 9000]
    want = [bytes([97 + size % 26]) * size for size in sizes]

    def fill(file):
        file.create_dataset("s", data=want, dtype=h5py.string_dtype())
        for i in range(12):
            file[f"links/{i}"] = h5py.SoftLink("/s" + "/." * i)

    path = rewritten(tmp_path, fill)
    with h5py.File(path, "r+") as file:
        assert list(file["links/11"]) == want
        want[::3] = [b"changed"] * len(want[::3])
        file["s"][::3] = want[::3]
    with h5py.File(path) as file:
        assert list(file["s"]) == want


@pytest.mark.parametrize("dtype", ["<i4", "S3", "V5", "<f8"])
def test_the_smallest_headers_can_grow(tmp_path, dtype):
    def fill(file):
        file["described"] = file["used"] = np.dtype(dtype)

    path = rewritten(tmp_path, fill)
    with h5py.File(path, "r+") as file:
        file["described"].attrs["about"] = 7
        file.create_dataset("tensor", (2,), file["used"])
    with h5py.File(path) as file:
        assert file["described"].attrs["about"] == 7
        assert file["described"].dtype == file["used"].dtype == file["tensor"].dtype == dtype
    tenlode("check", path, "--reader", "direct")


@pytest.mark.parametrize("owner", ["group", "tensor"])
@pytest.mark.parametrize("change", ["add", "remove"])
def test_a_header_past_64_kib_can_be_emptied(tmp_path, owner, change):
    want = {f"a{i}": [i] * 2000 for i in range(12)}

    def fill(file):
        file.create_group("group").attrs.update(want)
        file.create_dataset("tensor", data=5).attrs.update(want)

    path = rewritten(tmp_path, fill)
    with h5py.File(path, "r+", libver=V18) as file:
        if change == "add":
            file[owner].attrs["more"] = want["more"] = [1]
        else:
            for name in list(want)[1:]:
                del file[owner].attrs[name], want[name]
    with h5py.File(path) as file:
        assert {name: list(values) for name, values in file[owner].attrs.items()} == want
        assert file["tensor"][()] == 5
    tenlode("check", path, "--reader", "direct")


def test_the_longest_opaque_tag_is_kept(tmp_path):
    datatype = h5py.h5t.create(h5py.h5t.OPAQUE, 2)
    datatype.set_tag(b"t" * 248)
    space = h5py.h5s.create_simple((1,))
    path = rewritten(tmp_path, lambda file: h5py.h5d.create(file.id, b"x", datatype, space))
    with h5py.File(path) as file:
        assert file["x"].id.get_type().get_tag() == b"t" * 248


def test_a_hard_link_stores_no_kind(tmp_path):
    path = rewritten(tmp_path, lambda file: file.create_group("name"))
    assert b"\x01\x10\x01\x04name" in path.read_bytes()
