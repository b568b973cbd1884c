"""put, rm and mv leave no reference dangling."""

import h5py
import pytest

import numpy as np
from harness import tenlode

pytestmark = pytest.mark.parametrize("writer", ["direct", "libhdf5"])


@pytest.fixture
def path(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["g/target"], file["depth"], file["plain"] = [1, 2], [5.0, 10.0], [0]
        file["g/salt"] = np.array([35, 36], "f4")
        file["g/salt"].dims[0].attach_scale(file["depth"])
        file["g/salt"].attrs["units"] = np.bytes_("psu")
        growing = file.create_dataset("growing", data=[1, 2], maxshape=(None,), chunks=(1 << 16,))
        growing.dims[0].attach_scale(file["depth"])
        row = np.dtype([("n", "i4"), ("to", h5py.ref_dtype, (2,))])
        table = file.create_dataset("table", (10**10,), row, chunks=(4,))
        table[10**9] = np.array((1, [file.ref, file["g/target"].ref]), row)
    return tmp_path / "a.h5"


def refused(path, command, *arguments):
    before = path.read_bytes()
    message = tenlode(command, path, *arguments, status=2).err
    assert path.read_bytes() == before
    return message


def test_what_is_referred_to_is_not_removed(path, writer):
    assert "/table refers to it" in refused(path, "rm", "g/target", "--writer", writer)
    assert "/table refers to /g/target" in refused(path, "rm", "//g/.", "--writer", writer)
    assert "it is a scale of /g" in refused(path, "rm", "depth", "--writer", writer)
    for name in "plain", "table", "g", "growing", "depth":
        tenlode("rm", path, name, "--writer", writer)
    with h5py.File(path) as file:
        assert not list(file)


def test_another_link_keeps_a_reference_good(path, writer):
    with h5py.File(path, "a") as file:
        file["same"], file["soft"] = file["g"], h5py.SoftLink("/same")
    tenlode("rm", path, "g", "--writer", writer)
    assert "refers to" in refused(path, "rm", "soft/target", "--writer", writer)
    tenlode("rm", path, "soft", "--writer", writer)
    with h5py.File(path) as file:
        assert file[file["table"][10**9]["to"][1]].name == "/same/target"
        assert len(file["depth"].attrs["REFERENCE_LIST"]) == 2


def test_a_tensor_that_goes_is_detached_from_its_scales(path, writer):
    tenlode("rm", path, "g/salt", "--writer", writer)
    with h5py.File(path) as file:
        assert [file[user].name for user, _ in file["depth"].attrs["REFERENCE_LIST"]] == [
            "/growing"
        ]
    tenlode("check", path)


def test_put_writes_into_a_tensor_that_must_stay(path, writer, tmp_path):
    np.save(tmp_path / "more.npy", np.arange(3_000_000))
    tenlode("put", path, "g/salt", "--value", "[1.5, 2]", "--writer", writer)
    tenlode("put", path, "g/target", "--value", "[8, 9]", "--writer", writer)
    tenlode("put", path, "growing", "--npy", tmp_path / "more.npy", "--writer", writer)
    with h5py.File(path) as file:
        salt = file["g/salt"]
        assert (salt[()].tolist(), salt.dtype, salt.attrs["units"]) == ([1.5, 2], "f4", b"psu")
        assert salt.dims[0][0].name == file["growing"].dims[0][0].name == "/depth"
        assert file[file["table"][10**9]["to"][1]][()].tolist() == [8, 9]
        assert np.array_equal(file["growing"], np.arange(3_000_000))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["g/salt", "--value", "[1, 2, 3]"], "it has scales, so its shape cannot change"),
        (["g/salt", "--value", '["a", "b"]'], "its dtype cannot change: it is float32 of shape (2"),
        (["depth", "--value", "[1, 2]", "--deflate", 1], "its storage cannot change"),
        (["g/target", "--value", "[1, 2]", "--as", "int8"], "/table refers to it, so its dtype"),
        (["g/target", "--value", "[1, 2.5]"], "2.5"),
    ],
)
def test_put_says_what_is_in_the_way(path, writer, arguments, words):
    assert words in refused(path, "put", *arguments, "--writer", writer)


def test_new_text_keeps_the_kind_of_string(path, writer):
    with h5py.File(path, "a") as file:
        file["name"], file.attrs["free"] = np.bytes_("ab"), "ab"
    for place in ["name"], ["g/salt", "--attr", "units"], ["/", "--attr", "free"]:
        tenlode("put", path, *place, "--text", "much longer", "--writer", writer)
    with h5py.File(path) as file:
        assert file["name"].dtype == file["g/salt"].attrs["units"].dtype == "S11"
        assert file.attrs["free"] == "much longer"


def test_references_and_scales_follow_a_move(path, writer):
    tenlode("mv", path, "g", "a/b/c", "--writer", writer)
    tenlode("mv", path, "depth", "z", "--writer", writer)
    assert "already exists" in refused(path, "mv", "z", "plain", "--writer", writer)
    assert "below itself" in refused(path, "mv", "a", "a/b/d", "--writer", writer)
    assert "plain" in refused(path, "mv", "plane", "x", "--writer", writer)
    with h5py.File(path) as file:
        assert file[file["table"][10**9]["to"][1]].name == "/a/b/c/target"
        assert file["a/b/c/salt"].dims[0][0].name == "/z"


@pytest.mark.parametrize(
    ("source", "target"),
    [("/", "/"), ("g", "g"), ("g/salt", "g/salt"), ("g", "g/salt"), ("g", "same/salt"), ("h", "/")],
)
def test_cp_does_not_replace_what_it_copies(path, writer, source, target):
    with h5py.File(path, "a") as file:
        file["same"], file["h/h/x"] = file["g"], [1]
    message = refused(path, "cp", source, path, target, "--force", "--writer", writer)
    assert "is both copied and replaced" in message


def test_cp_replaces_together_all_that_it_brings_and_no_more(path, writer, tmp_path):
    target = tmp_path / "b.h5"
    target.write_bytes(path.read_bytes())
    tenlode("put", target, "plain", "--value", "[7]")
    tenlode("put", target, "depth", "--value", "[0, 0]")
    tenlode("cp", path, "/", target, "--force", "--exclude", "plain", "--writer", writer)
    with h5py.File(target) as file:
        assert file["plain"][:].tolist() == [7]
        assert file["g/salt"].dims[0][0][:].tolist() == [5, 10]
        assert file[file["table"][10**9]["to"][1]].name == "/g/target"


def test_many_tensors_on_one_scale(tmp_path, writer):
    def users():
        with h5py.File(path) as file:
            return sorted(
                (file[user].name, axis) for user, axis in file["x"].attrs["REFERENCE_LIST"]
            )

    def on_both_axes(*groups):
        return sorted((f"/{g}/{i}", axis) for g in groups for i in range(1, 20) for axis in (0, 1))

    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = [1, 2]
        for index in range(20):
            for axis in file.create_dataset(f"g/{index}", (2, 2), "i1").dims:
                axis.attach_scale(file["x"])
    path = tmp_path / "b.h5"
    tenlode("convert", tmp_path / "a.h5", path, "--exclude", "0", "--writer", writer)
    assert users() == on_both_axes("g")
    tenlode("cp", path, "g", path, "h", "--writer", writer)
    assert users() == on_both_axes("g", "h")
    tenlode("rm", path, "g", "--writer", writer)
    assert users() == on_both_axes("h")


def test_put_writes_records_into_a_tensor_with_scales(path, writer, tmp_path):
    with h5py.File(path, "a") as file:
        file["rows"] = np.zeros(2, [("a", "i2"), ("b", "f8")])
        file["rows"].dims[0].attach_scale(file["depth"])
    np.save(tmp_path / "good.npy", np.array([(0.5, 1), (1.5, 2)], [("b", "f4"), ("a", "i8")]))
    np.save(tmp_path / "wide.npy", np.ones(2, [("a", "i2"), ("b", "f8"), ("c", "i1")]))
    assert "'c'" in refused(path, "put", "rows", "--npy", tmp_path / "wide.npy", "--writer", writer)
    tenlode("put", path, "rows", "--npy", tmp_path / "good.npy", "--writer", writer)
    with h5py.File(path) as file:
        assert file["rows"][:].tolist() == [(1, 0.5), (2, 1.5)]
        assert file["rows"].dims[0][0].name == "/depth"


def test_a_scale_forgets_whatever_goes_of_its_stale_list(path, writer):
    """A tensor that h5py deletes stays in the list, and another object may get its address."""
    with h5py.File(path, "a") as file:
        users = file["depth"].attrs["REFERENCE_LIST"]
        stale = [(file.create_group("other").ref, 0), (file["plain"].ref, 3)]
        file["depth"].attrs["REFERENCE_LIST"] = np.array([*users, *stale], users.dtype)
    for name in "other", "plain":
        tenlode("rm", path, name, "--writer", writer)
    with h5py.File(path) as file:
        users = file["depth"].attrs["REFERENCE_LIST"]
        assert [file[user].name for user, _ in users] == ["/g/salt", "/growing"]
