"""Both readers agree with h5py. TENLODE_SEEDS sets the number of random files."""

import os

import h5py
import pytest

import numpy as np
from harness import READERS, dump, run, tenlode
from hdf5_cases import CASES, open_by_writer
from hdf5_judge import judge_dump, judge_slices
from hdf5_making import create, make_random_file, random_slice
from hdf5_structures import NEW, STRUCTURES


def name_of(function):
    return function.__name__


def has_dtype(dtype):
    return dtype.kind not in "OV" or h5py.check_string_dtype(dtype)


def random_slices(path, names, seed, each):
    rng = np.random.default_rng(seed)
    with h5py.File(path) as f:
        usable = [f[name] for name in names if f[name].size and has_dtype(f[name].dtype)]
        return [(t.name, random_slice(rng, t.shape)) for t in usable for _ in range(each)]


@pytest.mark.parametrize("case", [c for c in CASES if c is not open_by_writer], ids=name_of)
def test_cases_that_have_tripped_other_readers(tmp_path, case):
    case(tmp_path / "case.h5")
    for reader in READERS:
        counts = judge_dump(tmp_path / "case.h5", reader)
        assert counts["matched"] and not counts["unreadable by h5py"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENLODE_SEEDS", 12))))
def test_random_files(tmp_path, seed):
    path = tmp_path / "random.h5"
    tensors = make_random_file(path, seed)
    for reader in READERS:
        counts = judge_dump(path, reader)
        assert counts["matched"] > len(tensors) and not counts["unreadable by h5py"]
    tenlode("check", "--reader", "direct", path)
    judge_slices(path, random_slices(path, tensors, seed, each=4), READERS)


@pytest.mark.parametrize("structure", STRUCTURES, ids=name_of)
def test_rare_and_deep_structures(tmp_path, structure):
    path = tmp_path / "structure.h5"
    structure(path, 60)
    assert set(judge_dump(path, "direct")) == {"matched"}
    tenlode("check", "--reader", "direct", path)
    with h5py.File(path) as f:
        chunked = [n for n in f if f.get(n) and getattr(f[n], "chunks", None)]
    judge_slices(path, random_slices(path, chunked, 0, each=20), ["direct"])


@pytest.mark.parametrize("version", [h5py.h5f.LIBVER_EARLIEST, NEW])
def test_every_name_is_found_among_many_groups(tmp_path, version):
    path = tmp_path / "names.h5"
    names = [f"/{'g' * (1 + g % 60)}{g}/sub/{i}" for g in range(60) for i in range(1 + g % 20)]
    with create(path, version) as f:
        for number, name in enumerate(names):
            f[name] = number
    order = np.random.default_rng(0).permutation(2 * len(names)) % len(names)
    requests = "\n".join(f"{names[i]} 0" for i in order).encode()
    got = run("driver_slices", path, "direct", 1, input=requests).stdout
    assert np.frombuffer(got, "i8").tolist() == order.tolist()
    for missing in ("/g0/sub/00", "/g0/sub/0/below", "/g", "/z"):
        run(
            "driver_slices", path, "direct", 1, input=requests + f"\n{missing} 0".encode(), status=1
        )


@pytest.mark.parametrize("level", [None, 1])
def test_pages_of_an_extensible_array(tmp_path, level):
    path, places = tmp_path / "paged.h5", [0, 5, 131_100, 133_200, 140_000, 299_999, 3_000_000_000]
    with create(path, NEW) as f:
        tensor = f.create_dataset(
            "t", (4 * 10**9,), "<i8", chunks=(1,), maxshape=(None,), compression=level, fillvalue=-1
        )
        for place in places:
            tensor[place] = place
    around = [("/t", (slice(max(place - 1500, 0), place + 1500, 3),)) for place in places]
    judge_slices(path, around, ["direct"])
    boxes = run("driver_slices", path, "direct", 1, input=b"/t -1").stdout
    assert np.frombuffer(boxes, "u8").reshape(-1, 2).tolist() == [[place, 1] for place in places]


@pytest.mark.parametrize("threads", [1, 4])
def test_large_tensors_on_threads_and_row_by_row(tmp_path, threads):
    path, values = tmp_path / "large.h5", np.arange(1200 * 700, dtype="<f4").reshape(1200, 700)
    with create(path) as f:
        f.create_dataset("rows", data=values, chunks=(100, 700), compression=1, shuffle=True)
        f.create_dataset("tiles", data=values, chunks=(90, 90), compression="lzf", dtype=">f4")
        f.create_dataset("summed", data=values, chunks=(500, 300), fletcher32=True)
        f.create_dataset("plain", data=values, chunks=(100, 700))
        f.create_dataset("crumbs", data=values[:100], chunks=(1, 7))
        f["flat"] = values
        names = [tensor.name for tensor in f.values()]
    everything = [(name, np.s_[:, :]) for name in names]
    rows = [(name, np.s_[row : row + 1, :]) for row in range(86, 94) for name in names]
    judge_slices(path, everything + rows + random_slices(path, names, 1, 3), ["direct"], threads)
    tenlode("check", "--reader", "direct", "--threads", threads, path)


def test_many_strings_in_many_collections(tmp_path):
    path, words = tmp_path / "strings.h5", [str(i) * (i % 40) for i in range(9000)]
    with create(path) as f:
        tensor = f.create_dataset("t", data=words, dtype=h5py.string_dtype())
        for i in range(0, 9000, 50):
            tensor[i] = words[i] = "rewritten" * (i % 7)
    assert dump(path, "--reader", "direct")["/t"]["values"] == words
