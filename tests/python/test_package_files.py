"""Commits, objects that outlive their names, batches, pickling, live readers and other formats."""

import io
import pickle
import re
import subprocess
import sys

import h5py
import pytest

import numpy as np
import tenlode
from harness import ROOT
from package_support import python


def names_on_disk(path):
    """By the bytes, as another process would find them."""
    with h5py.File(io.BytesIO(path.read_bytes())) as f:
        return list(f)


def test_only_flush_and_close_reach_the_file(path):
    with tenlode.File(path, "w") as f:
        f["a"] = 1
        assert not path.exists() and tenlode.is_hdf5(path)
        f.flush()
        f["b"] = 2
        assert names_on_disk(path) == ["a"]
    f = tenlode.File(path, "a")
    f["c"] = 3
    f.discard()
    assert names_on_disk(path) == ["a", "b"]


def test_a_with_block_keeps_what_was_written_before_an_exception(path):
    with pytest.raises(ZeroDivisionError), tenlode.File(path, "w") as f:
        f["a"] = 1
        f["b"] = 1 / 0
    assert names_on_disk(path) == ["a"]


@pytest.mark.parametrize(("ending", "status", "kept"), [
    ("", 0, ["a", "b"]),
    ("del f; import os; os._exit(0)", 0, ["a", "b"]),
    ("raise SystemExit(3)", 3, ["a", "b"]),
    ("import os; os.kill(os.getpid(), 9)", -9, ["a"]),
])  # fmt: skip
def test_a_file_that_is_left_open(path, ending, status, kept):
    start = "import sys, tenlode; f = tenlode.File(sys.argv[1], 'w'); f['a'] = 1; f.flush()"
    python(f"{start}; f['b'] = 2; {ending}", path, status=status)
    assert names_on_disk(path) == kept


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_transaction_keeps_all_or_nothing(path, in_memory):
    with tenlode.File(io.BytesIO() if in_memory else path, "w") as f:
        rows = f.create_dataset("rows", data=[1, 2], maxshape=(None,))
        moved, removed = f.create_dataset("m", data=3), f.create_dataset("r", data=4)
        with pytest.raises(KeyboardInterrupt), f.transaction():
            rows.resize((9,))
            rows[0] = rows.attrs["a"] = 5
            f.move("m", "g/n")
            del f["r"]
            made = f.create_dataset("new", data=6)
            assert (moved.name, bool(removed)) == ("/g/n", False)
            with pytest.raises(RuntimeError, match="only at its end"):
                f.flush()
            raise KeyboardInterrupt
        assert (list(f), rows[()].tolist(), list(rows.attrs)) == (["m", "r", "rows"], [1, 2], [])
        assert (moved.name, moved[()], removed[()], bool(made)) == ("/m", 3, 4, False)
        with f.transaction():
            f["kept"] = 7
        assert in_memory or "kept" in names_on_disk(path)


def test_what_a_transaction_made_never_becomes_another_object(file):
    old = file.create_dataset("a", data=1)
    with pytest.raises(ZeroDivisionError), file.transaction():
        del file["a"]
        made = [file.create_dataset(name, data=2) for name in "ab"]
        raise ZeroDivisionError
    file["b"] = 3
    assert old[()] == 1 and not any(made)


def test_a_transaction_is_refused_before_it_seals_a_numpy_file(tmp_path):
    with tenlode.File(tmp_path / "a.npz", "w") as f:
        with pytest.raises(io.UnsupportedOperation, match="only HDF5"), f.transaction():
            pass
        f["a"] = 1
    assert np.load(tmp_path / "a.npz")["a"] == 1


@pytest.mark.parametrize("mode", ["a", "r+"])
def test_an_empty_file_is_written_as_a_new_one(path, mode):
    path.touch()
    with tenlode.File(path, mode, sync=False) as f:
        f["a"] = 1
    assert names_on_disk(path) == ["a"]
    with pytest.raises(IsADirectoryError):
        tenlode.File(path.parent, mode)


def test_closing_within_a_transaction_commits_none_of_it(path):
    f = tenlode.File(path, "w")
    with pytest.raises(ValueError, match="closed"), f.transaction():
        f["a"] = 1
        tenlode.File(path, "r+").close()
        f.close()
    assert names_on_disk(path) == []


def test_a_file_that_is_being_written_opens_again(file, path):
    file["a"] = 1
    with tenlode.File(path) as reader, tenlode.File(path, "a") as writer:
        writer["b"] = 2
        assert list(reader) == list(file) == ["a", "b"] and reader["a"] == file["a"]
        with pytest.raises(io.UnsupportedOperation):
            reader["c"] = 3
        with pytest.raises(OSError, match="while it is open"):
            tenlode.File(path, "w")
        with pytest.raises(FileExistsError):
            tenlode.File(path, "x")
    file["c"] = 3


def test_an_object_follows_its_moves_and_never_becomes_another(file):
    x = file.create_dataset("g/x", data=[1, 2])
    reference = x.ref
    file["soft"] = tenlode.SoftLink("/g")
    file.move("soft/x", "g/y")
    file.move("g", "h")
    file["g/x"] = [9]
    assert (x.name, x[1], file[reference].name) == ("/h/y", 2, "/h/y")
    file["other"] = x
    del file["h/y"]
    assert (x.name, x[1]) == ("/other", 2)
    del file["other"]
    file["other"] = [7, 8]
    with pytest.raises(KeyError, match="has been removed"):
        x[1]


def test_the_record_of_removals_does_not_grow_with_them(file):
    x = file.create_dataset("x", data=1)
    file.move("x", "y")
    for _ in range(5000):
        file["t"] = np.zeros(1)
        del file["t"]
    assert x.name == "/y" and len(file._handle.history._moves["/t"]) < 1000


def test_many_datasets_are_read_in_one_call(file):
    rows = np.arange(9000, dtype="i2").reshape(3000, 3)
    for i, row in enumerate(rows):
        file[f"g/{i}"] = row
    file["text"], file["scalar"] = "a", 1.5
    order = np.random.default_rng(0).integers(0, 3000, 2500)
    names = [str(i) for i in order]
    assert np.array_equal(file["g"].read_many(names), rows[order])
    stack = file["g"].read_stacked(iter(names), "f4")
    assert stack.dtype == "f4" and np.array_equal(stack, rows[order])
    assert file["g"].read_stacked(names[::-1], out=stack) is stack
    assert np.array_equal(stack[::-1], rows[order])
    assert file.read_many(["text", "scalar"]) == [b"a", 1.5]
    with pytest.raises(KeyError, match="/g/x"):
        file.read_many(["g/0", "g/x"])
    with pytest.raises(ValueError, match="has the shape"):
        file.read_stacked(["g/0", "scalar"])
    with pytest.raises(tenlode.CastError):
        file.read_stacked(["g/0", "g/99"], "i1")
    with pytest.raises(TypeError):
        file.read_stacked(["g/0"], out=stack)


def test_a_reader_pickles_as_one_file(path, monkeypatch):
    with tenlode.File(path, "w") as f:
        f["g/x"] = [1, 2]
        with pytest.raises(TypeError, match="pickled"):
            pickle.dumps(f["g/x"])
    monkeypatch.chdir(path.parent)
    with tenlode.File(path.name, cast="round") as f:
        pickled = pickle.dumps([f, f["g"], f["g/x"]])
    monkeypatch.chdir("/")
    f, g, x = pickle.loads(pickled)
    assert (type(f), g.name, x[()].tolist(), x._handle) == (tenlode.File, "/g", [1, 2], f._handle)


WRITER = """
import sys
sys.path.insert(0, sys.argv[2])
import tenlode
with tenlode.File(sys.argv[1], "w", sync=False) as f:
    x = f.create_dataset("x", (0,), "i4", maxshape=(None,))
    for line in sys.stdin:
        x.resize((len(x) + 1,))
        x[-1] = f[f"new{int(line)}"] = int(line)
        f.flush()
        print(flush=True)
"""


def test_a_reader_follows_a_writer_commit_by_commit(path):
    command = [sys.executable, "-c", WRITER, path, tenlode.__path__[0] + "/.."]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:

        def commit(number):
            writer.stdin.write(b"%d\n" % number)
            writer.stdin.flush()
            assert writer.stdout.readline()

        commit(1)
        with pytest.raises(BlockingIOError):
            tenlode.File(path)
        f = tenlode.File(path, swmr=True)
        x = f["x"]
        assert x[()].tolist() == [1] and not f.refresh(timeout=0.01)
        commit(2)
        x.refresh()
        assert x[()].tolist() == [1, 2] and "new2" in f
        commit(3)
        assert f.refresh(timeout=None) and x.shape == (3,)
    f.refresh()
    assert not f.refresh(timeout=None)


def test_the_same_file_reads_and_writes_npz(tmp_path):
    records = np.array([(1, 2.5)], [("a", "i2"), ("b", ">f4")])
    arrays = {"x": np.arange(12).reshape(3, 4), "g/y": records, "t": np.array([5], "M8[D]")}
    with tenlode.File(tmp_path / "ours.npz", "w") as f:
        f.update(arrays)
    np.savez_compressed(tmp_path / "theirs.npz", **arrays)
    with np.load(tmp_path / "ours.npz") as ours, tenlode.File(tmp_path / "theirs.npz") as theirs:
        for name, array in arrays.items():
            assert ours[name].dtype == theirs[name].dtype == array.dtype
            assert np.array_equal(ours[name], array) and np.array_equal(theirs[name], array)
        assert theirs["x"][[2, 0], 1].tolist() == [9, 1] and list(theirs.steps()) == [0]


def test_one_process_uses_h5py_and_our_libhdf5_on_one_file(path):
    with h5py.File(path, "w") as theirs:
        theirs["x"] = [1, 2]
        with pytest.raises(BlockingIOError):
            tenlode.File(path)
    with h5py.File(path.with_name("other.h5"), "w") as other:
        with tenlode.File(path, "a", backend="libhdf5") as ours:
            other["x"] = ours["x"]
            ours["y"] = other["x"]
        other["z"] = 3
    with h5py.File(path) as theirs, tenlode.File(path, backend="libhdf5") as ours:
        assert theirs["y"][()].tolist() == ours["y"][()].tolist() == [1, 2]


def test_links_out_of_the_folder_and_missing_sources_need_asking_for(tmp_path):
    (tmp_path / "in").mkdir()
    with tenlode.File(tmp_path / "far.h5", "w") as f:
        f["g/x"] = 1
    with tenlode.File(tmp_path / "in/a.h5", "w") as f:
        f["link"] = tenlode.ExternalLink("../far.h5", "g")
        with f.build_virtual_dataset("v", (2,), "i4", fillvalue=7) as layout:
            layout[:] = tenlode.VirtualSource("missing.h5", "x", (2,))
        with pytest.raises(PermissionError, match="allow_outside"):
            f["link"]
        with pytest.raises(PermissionError):
            f.get("link", elink_mode="r+")
        with pytest.raises(KeyError, match="missing.h5"):
            f["v"][()]
    with tenlode.File(tmp_path / "in/a.h5", allow_outside=True, fill_missing=True) as f:
        x = f["link/x"]
        assert (x[()], x.name, x.parent.name) == (1, "/g/x", "/g") and "far" in x.file.filename
        assert f["v"][()].tolist() == [7, 7]


def test_the_repr_shows_the_start_of_the_tree(file):
    file["g/x"], file["g/\x1b"] = np.zeros((2, 3), "f4"), tenlode.SoftLink("/q")
    file["g/up"] = file["g"]
    for i in range(20):
        file[f"h/{i:02}"] = i
    assert repr(file["h"]).splitlines()[-2:] == ["  07  int64 ()", "  ... and 12 more"]
    lines = repr(file).splitlines()
    assert lines[:4] == ['<HDF5 file "a.h5" (mode r+)>', "  g/", "    \\x1b -> /q", "    up/"]
    assert len(lines) < 30


def test_the_low_level_api_is_refused_by_name(file):
    for ask in (lambda: tenlode.h5t, lambda: file.id.get_vfd_handle, lambda: tenlode.get_config):
        with pytest.raises(AttributeError, match="low-level API"):
            ask()
    with pytest.raises(ImportError, match="low-level API"):
        from tenlode.h5f import open  # noqa: F401


def test_an_id_gives_the_size_in_the_file_as_keras_needs(file, path):
    x = file.create_dataset("x", data=np.arange(9000), compression="gzip")
    file.flush()
    size = x.id.get_storage_size()
    file.close()
    with h5py.File(path) as f:
        assert size == f["x"].id.get_storage_size() and not x.id.valid


def test_the_constants_are_those_of_the_headers():
    text = "".join(path.read_text() for path in (ROOT / "include" / "tenlode").glob("*.h"))
    found = re.findall(r"TENLODE_(\w+) = (\d+)(?:\s*<< (\d+))?", text)
    values = {name: int(number) << int(shift or 0) for name, number, shift in found}
    ours = {name: value for name, value in vars(tenlode._constants).items() if name.isupper()}
    del ours["UNLIMITED"]
    assert ours == {name: values[name] for name in ours}
