"""Updates of files, most of which h5py made."""

import contextlib
import os
import re
import subprocess
import sys

import h5py
import pytest

import editor as api
import hdf5_making as making
import numpy as np
from editor import Editor, comparable, contents, refused, texts
from harness import READERS, tenlode

VALUES = np.arange(20_000, dtype="i4")


@pytest.fixture
def path(tmp_path):
    with h5py.File(tmp_path / "file.h5", "w", libver="earliest") as f:
        f["x"] = VALUES
        f["x"].attrs["a"] = "old"
    return tmp_path / "file.h5"


def test_locks_agree_with_libhdf5s(editor, path):
    editor.open(path, api.UPDATE)
    for mode in ("r", "a"):
        with pytest.raises(OSError, match="lock"):
            h5py.File(path, mode)
    with Editor() as second, refused("busy"):
        second.open(path, api.UPDATE)
    editor.close()
    for mode in ("r", "a"):
        with h5py.File(path, mode), refused("busy"):
            editor.open(path, api.UPDATE)


def test_a_file_that_another_writer_left_marked_is_refused(editor, tmp_path):
    path = tmp_path / "marked.h5"
    script = "f = h5py.File(sys.argv[1], 'w', libver='latest'); f['x'] = 5; f.flush(); os._exit(0)"
    subprocess.run([sys.executable, "-c", f"import h5py, os, sys; {script}", path], check=True)
    for mode, flags in ((api.READ, 0), (api.UPDATE, 0), (api.UPDATE, api.IGNORE_WRITER)):
        with refused("busy: .*h5clear"):
            editor.open(path, mode, backend=api.LIBHDF5, flags=flags)
    editor.open(path, api.READ, backend=api.LIBHDF5, flags=api.IGNORE_WRITER)
    assert editor.read("x") == 5


def test_without_permission(path):
    before = path.read_bytes()
    # Without this capability, even root has no more rights than a file's mode gives.
    humbled = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    with Editor(*(humbled if os.geteuid() == 0 else [])) as editor:
        path.chmod(0o444)
        with refused("Permission denied"):
            editor.open(path, api.UPDATE)
        path.chmod(0o644)
        path.parent.chmod(0o555)
        with refused("Permission denied"):
            editor.open(path.with_name("new.h5"), api.CREATE, backend=api.LIBHDF5)
        editor.open(path, api.UPDATE, update_memory=8192)
        editor.write("x", -VALUES, flags=api.IN_PLACE)  # spills into TMPDIR instead
        assert (editor.read("x") == -VALUES).all()
        editor.discard()
    path.parent.chmod(0o755)
    assert path.read_bytes() == before


def test_no_change_and_a_discard_leave_every_byte(editor, path):
    before = path.read_bytes(), path.stat().st_mtime_ns
    editor.open(path, api.UPDATE)
    editor.read("x")
    editor.close()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    editor.open(path, api.UPDATE, update_memory=8192)
    editor.write("x", -VALUES, flags=api.IN_PLACE)
    editor.write("y", VALUES)
    assert (editor.read("x") == -VALUES).all()
    editor.discard()
    assert path.read_bytes() == before[0] and os.listdir(path.parent) == [path.name]


def test_an_object_of_the_oldest_format_takes_a_large_attribute(editor, path):
    editor.open(path, api.UPDATE, backend=api.DIRECT)
    editor.write("x", VALUES, attr="large")
    editor.close()
    with h5py.File(path) as f:
        assert f["x"].attrs["a"] == "old" and (f["x"].attrs["large"] == VALUES).all()


def test_what_the_engine_cannot_edit_is_handed_over_with_all_that_came_before(editor, path):
    with h5py.File(path, "a") as f:
        unknown = {"compression": 60_000, "allow_unknown_filter": True}
        f.create_dataset("odd", (8,), "i4", chunks=(8,), **unknown)
    before = path.read_bytes()
    for backend in (api.DIRECT, api.AUTO):
        editor.open(path, api.UPDATE, backend=backend)
        editor.write("g/new", VALUES)
        with refused("unsupported: .*60000"):
            editor.write("odd", [1], np.s_[0:1,])
        counted = editor.hand_overs()
        assert (counted["count"], "60000" in counted["reason"]) == (backend == api.AUTO,) * 2
        assert (editor.read("g/new") == VALUES).all()
        editor.discard()
        assert path.read_bytes() == before


def test_a_refused_append_or_resize_keeps_the_other_changes(editor, tmp_path):
    path = tmp_path / "narrow.h5"
    with making.create(path, sizes=(4, 4)) as f:
        unknown = {"compression": 60_000, "allow_unknown_filter": True}
        f.create_dataset("odd", (8,), "i4", maxshape=(99,), **unknown)
    for backend in (api.DIRECT, api.AUTO):
        editor.open(path, api.UPDATE, backend=backend)
        editor.write(f"kept{backend}", [1], flags=api.GROWABLE)
        with refused("limit: .*4-byte lengths"):
            editor.resize(f"kept{backend}", shape=[2**33])
        with refused("unsupported: .*60000"):
            editor.write("odd", [1], flags=api.APPEND)
        editor.close()
        with h5py.File(path) as f:
            assert f["odd"].shape == (8,) and list(f[f"kept{backend}"]) == [1]


def test_a_table_of_shared_messages_keeps_its_counts(editor, tmp_path):
    path = tmp_path / "shares.h5"
    with making.create(path, h5py.h5f.LIBVER_V18, shares=True) as f:
        f["type"] = np.dtype("i2")
        for name in "abc":
            f.create_dataset(name, data=VALUES, maxshape=(None,))
            f[name].attrs.create("one_for_all", [7], dtype=f["type"])
    with refused("unsupported: .*table of shared messages"):
        editor.open(path, api.UPDATE, backend=api.DIRECT)
    editor.open(path, api.UPDATE)
    editor.resize("a", shape=[5])
    editor.remove("b")
    editor.remove("c")
    editor.write("new", VALUES)
    editor.close()
    with h5py.File(path, "a") as f:
        f["a"].resize((3,))
        assert f["a"].attrs["one_for_all"] == 7 and f["type"].dtype == "i2"
        assert list(f["a"]) == [0, 1, 2]


@pytest.mark.parametrize("magic", [b"OHDR", b"BTLF", b"FHDB", b"FRHP"])
def test_damage_fails_an_update_in_the_readers_words_and_nothing_changes(editor, tmp_path, magic):
    path = tmp_path / "damaged.h5"
    with h5py.File(path, "w", libver="latest") as f:
        f.update({f"g/t{i}": i for i in range(12)})
    content = bytearray(path.read_bytes())
    content[content.rindex(magic) + 20] ^= 1
    path.write_bytes(content)
    editor.open(path, api.READ, backend=api.DIRECT)
    with refused("corrupt") as reading:
        editor.read("g/t11")
    editor.close()
    cause = str(reading.value).partition("/g/t11: ")[2]
    for change in [
        lambda: editor.write("g/t11", 1),
        lambda: editor.write("g/t11", 1, attr="a"),
        lambda: editor.remove("g/t11"),
        lambda: editor.remove("g"),
    ]:
        editor.open(path, api.UPDATE)
        with refused("corrupt: .*" + re.escape(cause)):
            change()
        with contextlib.suppress(api.Refused):
            editor.close()
        assert cause and path.read_bytes() == content


def test_a_link_that_was_not_counted_fails_a_removal(editor, path):
    with h5py.File(path, "a", libver="earliest") as f:
        f["g/inner/again"] = f.create_group("g")
        address = h5py.h5o.get_info(f["g"].id).addr
    content = bytearray(path.read_bytes())
    assert content[address : address + 8 : 4] == b"\1\2"
    content[address + 4] = 1
    path.write_bytes(content)
    editor.open(path, api.UPDATE)
    with refused("corrupt"):
        editor.remove("g")
    with refused("corrupt"):
        editor.close()
    assert path.read_bytes() == content


def test_removal_gives_back_all_that_an_object_took(editor, tmp_path):
    path, sizes = tmp_path / "file.h5", []
    editor.open(path, api.CREATE, backend=api.DIRECT, flags=api.NO_SYNC)
    for _ in range(12):
        editor.write("g/chunked", VALUES, chunk=[100], deflate=1)
        editor.commit_type("g/type", like="g/chunked")
        editor.write("g/flat", VALUES, type_path="g/type")
        editor.link("g/again", hard="g/flat")
        editor.write("g/texts", texts(*["text" * 500] * 20))
        editor.write("g/flat", VALUES, attr="large", type_path="g/type")
        for i in range(20):
            editor.write(f"g/inner/t{i}", i)
            editor.write("g", texts("note" * 200), attr=f"a{i}")
        editor.write("last", 0)
        editor.commit()
        editor.remove("g")
        editor.commit()
        sizes.append(path.stat().st_size)
    assert max(sizes[6:]) <= max(sizes[:6]) + 4096


def test_more_objects_than_the_engine_holds_take_changes_in_turn(editor, tmp_path):
    path, names = tmp_path / "file.h5", [f"/g{i % 20}/t{i}" for i in range(40)]
    editor.open(path, api.CREATE, backend=api.DIRECT)
    for turn in range(12):
        for name in names:
            editor.write(name, [turn], flags=api.APPEND)
            editor.write(name, turn, attr=f"a{turn}")
            editor.write(name.rpartition("/")[0], turn, attr=f"a{turn}")
    editor.close()
    with h5py.File(path) as f:
        for name in names:
            assert list(f[name]) == list(range(12))
            assert f[name].attrs == f[name].parent.attrs == {f"a{i}": i for i in range(12)}


def test_space_that_is_used_again_reads_as_zeros(editor, path):
    with h5py.File(path, "a") as f:
        f.create_dataset("unwritten", VALUES.shape, "i4")
        f["last"] = VALUES
    editor.open(path, api.UPDATE)
    editor.remove("x")
    editor.write("unwritten", [5], np.s_[9000:9001,])
    editor.remove("last")
    editor.define("defined", "i4", VALUES.shape)
    editor.write("defined", [5], np.s_[9000:9001,])
    editor.close()
    with h5py.File(path) as f:
        assert (f["unwritten"][...] == f["defined"][...]).all()
        assert np.flatnonzero(f["defined"]).tolist() == [9000]


def test_updates_in_a_loop_do_not_bloat_the_file(editor, path):
    costs = []
    for i in range(100):
        editor.fault(kind="once", at=1 << 60)
        editor.open(path, api.UPDATE)
        editor.write("replaced", VALUES[: 10_000 + 10 * i] + i)
        editor.write("log", np.float64([i, i]), flags=api.APPEND)
        editor.write("/", i, attr="round")
        editor.close()
        costs.append(editor.calls)
    assert path.stat().st_size < 3 * VALUES.nbytes and max(costs[50:]) <= max(costs[:50])
    with h5py.File(path) as f:
        assert f["log"].shape == (200,) and f.attrs["round"] == f["replaced"][0] == 99


@pytest.mark.parametrize(
    "options",
    [
        {"libver": "latest", "track_order": True},
        {"fs_strategy": "fsm", "fs_persist": True},
        {"fs_strategy": "page", "fs_persist": True},
        {"userblock_size": 8192},
    ],
    ids=str,
)
def test_commits_in_files_of_other_settings(editor, tmp_path, options):
    path = tmp_path / "file.h5"
    with h5py.File(path, "w", **options) as f:
        for name in "abcdef":
            f[name] = VALUES
        f.create_dataset("grown", data=VALUES, chunks=(999,), maxshape=(None,), compression=1)
        f.attrs.update({f"a{i}": i for i in range(20)})
        del f["b"], f["d"]
    want = contents(path)
    editor.open(path, api.UPDATE)
    for name in "ghi":
        editor.write(name, -VALUES)
        editor.write("/", texts(name), attr="a3")
        editor.write("grown", VALUES, flags=api.APPEND)
        editor.commit()
        want |= {f"/{name}": comparable(-VALUES), "/@a3": comparable(texts(name))}
    editor.remove("g")
    editor.discard()
    with h5py.File(path, "a") as f:
        f["later"] = VALUES + 1
    want |= {"/later": comparable(VALUES + 1), "/grown": comparable(np.tile(VALUES, 4))}
    assert contents(path) == want


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_slices_of_tensors_with_other_types_and_filters(editor, tmp_path, libver):
    path, values = tmp_path / "file.h5", np.arange(1000)
    storage = {
        "lzf": {"compression": "lzf", "chunks": (100,)},
        "single": {"compression": 3, "chunks": (1000,)},
        "level 0": {"compression": "gzip", "compression_opts": 0, "chunks": (100,)},
        "scaled": {"scaleoffset": 0, "chunks": (100,)},
        "enum": {"dtype": h5py.enum_dtype({"one": 1}, ">i4"), "chunks": (100,)},
    }
    with h5py.File(path, "w", libver=libver) as f:
        for name, options in storage.items():
            f.create_dataset(name, data=values, **options)
        f["pairs"] = np.zeros(2, [("real", "f4"), ("imag", "f4")])
        f["flags"] = [False, False]
        f.create_dataset("lossy", data=values / 7, scaleoffset=1)
    editor.open(path, api.UPDATE)
    for name in storage:
        editor.write(name, values + 1, flags=api.IN_PLACE)
        editor.write(name, -values[50:950], np.s_[50:950,])
    editor.write("pairs", [1 + 2j], np.s_[1:2,])
    editor.write("flags", [True], np.s_[1:2,])
    with refused("scale-offset"):
        editor.write("lossy", [0.123], np.s_[0:1,])
    editor.close()
    with h5py.File(path) as f:
        for name in storage:
            assert (f[name][...] == np.where(abs(values - 499.5) < 450, -values, values + 1)).all()
        assert f["pairs"][1].tolist() == (1, 2) and f["flags"][...].tolist() == [False, True]


def test_a_chunk_that_skipped_its_filter_is_rewritten_at_the_same_size(editor, path):
    with h5py.File(path, "a") as f:
        tensor = f.create_dataset("t", (8,), "i4", chunks=(8,), shuffle=True)
        tensor.id.write_direct_chunk((0,), VALUES[:8].tobytes(), filter_mask=1)
    editor.open(path, api.UPDATE)
    editor.write("t", VALUES[8:16], flags=api.IN_PLACE)
    editor.close()
    assert contents(path)["/t"] == comparable(VALUES[8:16])


def test_a_write_never_reaches_another_file(editor, path):
    main, raw = path.with_name("main.h5"), path.with_name("raw.bin")
    layout = h5py.VirtualLayout(VALUES.shape, "i4")
    layout[:] = h5py.VirtualSource(path.name, "x", VALUES.shape)
    with h5py.File(main, "w") as f:
        f["link"] = h5py.ExternalLink(path.name, "/")
        f["soft"] = h5py.SoftLink("/link/x")
        f.create_virtual_dataset("virtual", layout)
        f.create_dataset("stored", data=VALUES, external=[(str(raw), 0, VALUES.nbytes)])
    before = path.read_bytes(), raw.read_bytes()
    editor.open(main, api.UPDATE)
    for call in [
        lambda: editor.write("link/new", 1),
        lambda: editor.write("link/x", [1], np.s_[0:1,]),
        lambda: editor.write("soft", 1, attr="a"),
        lambda: editor.remove("link/x"),
        lambda: editor.remove("soft", attr="a"),
        lambda: editor.make_group("link/group"),
        lambda: editor.write("virtual", [1], np.s_[0:1,]),
        lambda: editor.write("stored", [1], np.s_[0:1,]),
    ]:
        with refused("unsupported: .*external"):
            call()
    for name in ("virtual", "stored"):
        assert (editor.read(name) == VALUES).all()
        editor.write(name, 1, attr="a")
        editor.commit()
        editor.remove(name)
    editor.remove("link")
    editor.close()
    assert (path.read_bytes(), raw.read_bytes()) == before
    for reader in READERS:
        tenlode("ls", "--reader", reader, main)
