"""Calibration sets from arrays of samples, and the filters that ONE lacks."""

import h5py
import pytest

import numpy as np
from cli_support import make
from harness import json_lines, tenlode
from test_calib import as_lists, read_set

IMAGES = np.random.default_rng(0).random((12, 3, 5)).astype("f4")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(*arguments, **options):
    return tenlode("calib", "create", *arguments, "-o", "set.h5", "--no-sync", **options)


@pytest.mark.parametrize("source", ["x.npy", "fortran.npy", "x.npz", "a:b.h5", "a:b.h5:g/x:0"])
def test_each_sample_is_a_record(source):
    np.save("x.npy", IMAGES), np.save("fortran.npy", np.asfortranarray(IMAGES).astype(">f4"))
    np.savez_compressed("x.npz", images=IMAGES)
    make("a:b.h5", {"g/x:0": IMAGES}, chunks=(5, 2, 2), compression="gzip")
    done = create(source)
    assert (done.out, done.err) == ("wrote 12 records\n", "")
    assert as_lists(read_set()) == as_lists([[x] for x in IMAGES])
    create(source, "--batch-axis", "--force")
    assert as_lists(read_set()) == as_lists([[x[None]] for x in IMAGES])


def test_several_inputs_casts_and_appending():
    np.savez("d.npz", x=IMAGES.astype("f8"), ids=np.arange(12))
    sources = "d.npz:x", "d.npz:ids"
    create(*sources, "--as", "float32,keep")
    assert "is float64 (3, 5), but float32" in create(*sources, "--append").err
    want = [[x, np.array(i)] for dtype in ("f4", "f8") for i, x in enumerate(IMAGES.astype(dtype))]
    assert as_lists(read_set()) == as_lists(want)
    with h5py.File("set.h5") as file:
        assert file["value/3"].attrs["desc"] == "d.npz:/x[3],d.npz:/ids[3]"
    create("d.npz:x", "-i", "rawdata", "--as", "float32", "--force")
    assert [inputs[0].tobytes() for inputs in read_set()] == [x.tobytes() for x in IMAGES]


def test_samples_larger_than_a_block():
    samples = np.arange(2 * 1_300_001, dtype="i4").reshape(2, -1)
    np.save("x.npy", samples)
    create("x.npy")
    assert np.array_equal([inputs[0] for inputs in read_set()], samples)


def test_listed_files_take_the_batch_axis_too(tmp_path):
    np.save("x.npy", IMAGES[0])
    (tmp_path / "list.txt").write_text("x.npy\nx.npy\n")
    assert create("-l", "list.txt", "--batch-axis").err == ""
    assert as_lists(read_set()) == as_lists([[IMAGES[:1]]] * 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("d.h5", "several arrays, such as /big and /empty"),
        ("d.h5:xx", "did you mean"),
        ("lost.h5:x", "lost.h5"),
        ("d.h5:x d.h5:big", "/big: has 2 samples, but d.h5:/x has 12"),
        ("d.h5:scalar", "is a scalar"),
        ("d.h5:empty", "is empty"),
        ("d.h5:text", "not an array of numbers"),
        ("d.h5:big --as int8", "(300) does not fit int8"),
        ("d.h5:x --as string", "only to numbers"),
        ("d.h5:vast", "a sample has more than"),
        ("d.h5:x -l list.txt", "not both"),
        ("-l d.h5", "give it as an array"),
        ("", "is missing"),
    ],
)
def test_what_is_refused_leaves_no_set(tmp_path, arguments, message):
    make(
        "d.h5", {"x": IMAGES, "big": [1, 300], "scalar": 1, "empty": np.ones((4, 0)), "text": ["a"]}
    )
    with h5py.File("d.h5", "r+") as file:
        file.create_dataset("vast", (2, 1 << 40), "f4", chunks=(1, 9))
    assert message in create(*arguments.split(), status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["d.h5"]


def test_a_deflated_set_gets_one_warning_and_is_refused():
    np.save("x.npy", IMAGES.astype("f8"))
    assert create("x.npy", "--deflate", 4).err.count("deflate, which ONE cannot read") == 1
    lines = json_lines("calib", "check", "set.h5", "--json", status=1)
    assert [(line["fault"], line["count"]) for line in lines] == [("refused", 12)] * 2
    assert "float64" in lines[0]["cause"] and "deflate" in lines[1]["cause"]
    assert create("x.npy", "--as", "float32", "--fletcher32", "--force").err == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"compression": "lzf"}, "with lzf,"),
        ({"compression": 40000, "allow_unknown_filter": True}, "with filter 40000,"),
        ({"shuffle": True, "fletcher32": True}, None),
        ({"scaleoffset": 0}, None),
    ],
)
def test_check_knows_which_filters_one_has(options, cause):
    make("set.h5", {"value/0/0": np.ones((1, 500), "i4")}, **options)
    lines = json_lines("calib", "check", "set.h5", "--json", status=int(bool(cause)))
    refused = [line["cause"] for line in lines if line["fault"] == "refused"]
    assert [cause in text for text in refused] == ([True] if cause else [])


# The options of the file, then those with which it is opened again for a chunked record.
FORMATS = {
    "oldest": ({}, {}, False),
    "1.8": ({"libver": ("v108", "latest"), "track_order": True}, {}, False),
    "superblock": ({"libver": "latest"}, {}, True),
    "chunk index": ({}, {"libver": "latest"}, True),
    "pages": ({"fs_strategy": "page"}, {}, True),
    "free space": ({"fs_strategy": "fsm", "fs_persist": True}, {}, True),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_formats_after_hdf5_1_8_are_refused_and_a_copy_is_not(kind):
    """The verdicts are those of h5dump 1.8.18."""
    first, second, is_new = FORMATS[kind]
    with h5py.File("set.h5", "w", **first) as file:
        file["value/0/0"] = IMAGES[0]
    with h5py.File("set.h5", "a", **second) as file:
        file.create_dataset("value/1/0", data=IMAGES[1], chunks=True)
    for reader in ("direct", "libhdf5"):
        done = tenlode("calib", "check", "set.h5", "--reader", reader, status=int(is_new))
        assert done.out.count("HDF5 1.10 or later") == is_new
    tenlode("convert", "set.h5", "copy.h5", "--no-sync")
    tenlode("calib", "check", "copy.h5")

    np.save("x.npy", IMAGES)
    is_file_new = is_new and not second
    assert create("x.npy", "--append").err.count("HDF5 1.10 or later") == is_file_new
