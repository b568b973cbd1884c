"""Virtual tensors and external storage, judged by h5py. TENLODE_SEEDS sets the number of files."""

import math
import os
import resource

import h5py
import pytest
from h5py import h5d, h5p, h5s, h5t

import numpy as np
from harness import READERS, dump, json_lines, run, tenlode
from hdf5_judge import judge_slices
from hdf5_making import create_tensor, pick, random_slice

UNLIMITED = h5s.UNLIMITED
each_reader = pytest.mark.parametrize("reader", READERS)


def get(path, name, *options, **settings):
    return json_lines("get", path, name, "--json", *options, **settings)[0]


def space_of(shape, *slabs, maximum=None):
    """Each slab has (start, stride, count, block) for each axis. Without any, all is selected."""
    space = h5s.create_simple(shape, maximum) if shape else h5s.create(h5s.SCALAR)
    for number, slab in enumerate(slabs):
        start, stride, count, block = zip(*slab, strict=True)
        space.select_hyperslab(
            start, count, stride, block, h5s.SELECT_OR if number else h5s.SELECT_SET
        )
    return space


def add_virtual(file, name, shape, mappings, dtype="i4", maximum=None):
    """Each mapping is (target, file, path, source)."""
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_layout(h5d.VIRTUAL)
    if np.dtype(dtype).kind in "if":
        creation.set_fill_value(np.array(-1, dtype))
    for target, source_file, path, source in mappings:
        creation.set_virtual(target, source_file.encode(), path.encode(), source)
    datatype = h5t.py_create(np.dtype(dtype), logical=True)
    h5d.create(file.id, name.encode(), datatype, space_of(shape, maximum=maximum), creation)


def random_span(rng, count):
    block = pick(rng, [size for size in range(1, count + 1) if count % size == 0])
    return int(rng.integers(4)), block + pick(rng, [0, 0, 1, 2]), count // block, block


def random_region(rng, counts):
    """A shape, and slabs in it that have as many elements as `counts`."""
    slab = [random_span(rng, count) for count in counts]
    shape = [start + stride * count + 1 for start, stride, count, _ in slab]
    if rng.random() < 0.7 or counts[-1] == 1:
        return tuple(shape), [slab]
    part = int(rng.integers(1, counts[-1]))
    other = [(start + 1, *rest) for start, *rest in slab[:-1]]
    slabs = [[*slab[:-1], (0, 1, 1, part)], [*other, (part + 2, 1, 1, counts[-1] - part)]]
    return (*shape[:-1], counts[-1] + 2), slabs


def random_counts(rng, like):
    """Mostly the same but for axes of one index, and else regrouped."""
    counts = [count for count in like if count > 1] or [1]
    if rng.random() < 0.4:
        total = math.prod(counts)
        first = pick(rng, [size for size in range(1, total + 1) if total % size == 0])
        counts = [first, total // first]
    if rng.random() < 0.4:
        counts.insert(rng.integers(len(counts) + 1), 1)
    return counts


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENLODE_SEEDS", 4))))
def test_random_mappings(tmp_path, seed):
    rng, path, slices = np.random.default_rng(seed), tmp_path / "main.h5", []
    with h5py.File(path, "w") as f, h5py.File(tmp_path / "other.h5", "w") as other:
        for number in range(25):
            rank = int(rng.integers(1, 4))
            counts = [rng.integers(1, 9, rank).tolist() for _ in range(rng.integers(1, 4))]
            regions = [random_region(rng, each) for each in counts]
            shape = tuple(np.max([own for own, _ in regions], axis=0).tolist())
            mappings = []
            for each, (_, slabs) in zip(counts, regions, strict=True):
                own_shape, own_slabs = random_region(rng, random_counts(rng, each))
                home, name = pick(rng, [f, other]), f"source{number}_{len(mappings)}"
                values = rng.integers(30000, size=own_shape).astype(
                    pick(rng, ["i4", "i4", "<i2", "u8"])
                )
                home.create_dataset(name, data=values, **pick(rng, [{}, {"compression": 1}]))
                file = "." if home is f else "other.h5"
                mappings.append(
                    (space_of(shape, *slabs), file, name, space_of(own_shape, *own_slabs))
                )
            # Where mappings overlap, libhdf5 may take the count of their elements for cover.
            if len(mappings) > 1:
                mappings.insert(0, (space_of(shape), ".", f"ground{number}", space_of(shape)))
                f[f"ground{number}"] = np.full(shape, -2, "i4")
            add_virtual(f, f"v{number}", shape, mappings, pick(rng, ["i4", "i4", ">f8"]))
            slices.append((f"/v{number}", tuple(slice(0, size, 1) for size in shape)))
            slices += [(f"/v{number}", random_slice(rng, shape)) for _ in range(6)]
    judge_slices(path, slices, READERS)
    tenlode("check", "--reader", "direct", path)


def test_many_tiles_cover_each_other_in_the_order_of_their_mappings(tmp_path):
    """NumPy judges, as libhdf5 2.2 takes this many mappings in another order."""
    rng, path, wanted = np.random.default_rng(0), tmp_path / "a.h5", np.full((40, 30), -1)
    tiles, mappings = np.arange(900, dtype="i4").reshape(100, 3, 3), []
    for number, tile in enumerate(tiles):
        row, column = (int(rng.integers(size - 2)) for size in wanted.shape)
        wanted[row : row + 3, column : column + 3] = tile
        target = space_of(wanted.shape, [(row, 1, 1, 3), (column, 1, 1, 3)])
        source = space_of(tiles.shape, [(number, 1, 1, 1), (0, 1, 1, 3), (0, 1, 1, 3)])
        mappings.append((target, ".", "tiles", source))
    with h5py.File(path, "w") as file:
        file["tiles"] = tiles
        add_virtual(file, "v", wanted.shape, mappings)
    for _ in range(30):
        part = random_slice(rng, wanted.shape)
        text = ",".join(f"{each.start}:{each.stop}:{each.step}" for each in part)
        assert get(path, "v", "--slice", text)["values"] == wanted[part].ravel().tolist(), text


@each_reader
@pytest.mark.parametrize("libver", ["v110", "latest"])
def test_unlimited_mappings_follow_their_sources(tmp_path, reader, libver):
    """Two writers take turns with blocks of three columns, and a series of files adds rows."""
    path, open_end = tmp_path / "main.h5", (2, UNLIMITED)
    source = space_of((2, 0), [(0, 1, 1, 2), (0, 1, 1, UNLIMITED)], maximum=open_end)
    turns = [
        (
            space_of((2, 0), [(0, 1, 1, 2), (3 * n, 6, UNLIMITED, 3)], maximum=open_end),
            "sources.h5",
            f"/writer{n}",
            source,
        )
        for n in range(2)
    ]
    rows = space_of((0, 3), [(1, 2, UNLIMITED, 1), (0, 1, 1, 3)], maximum=(UNLIMITED, 3))
    with h5py.File(path, "w", libver=(libver, "latest")) as f:
        add_virtual(f, "turns", (2, 0), turns, maximum=open_end)
        series = [(rows, "100%%-%b.h5", "row%b", space_of((3,)))]
        add_virtual(f, "series", (0, 3), series, maximum=(UNLIMITED, 3))
    for number, lengths in enumerate([(0, 0), (2, 0), (7, 4), (7, 11)]):
        with h5py.File(tmp_path / "sources.h5", "w") as f:
            for n, length in enumerate(lengths):
                values = np.arange(2 * length, dtype="i4").reshape(2, length) + 100 * n
                f.create_dataset(f"writer{n}", data=values, maxshape=(2, None))
        with h5py.File(path) as f:
            for name, line in dump(path, "--reader", reader).items():
                if name != "/":
                    want = f[name][...]
                    assert (line["shape"], line["values"]) == (
                        list(want.shape),
                        want.ravel().tolist(),
                    )
            assert f["series"].shape == (2 * number, 3)
        with h5py.File(tmp_path / f"100%-{number}.h5", "w") as f:
            f[f"row{number}"] = np.arange(3) + number


@each_reader
def test_strings_sequences_records_and_scalars(tmp_path, reader):
    record = np.dtype([("n", "<i2"), ("s", "S3")])
    ragged = np.array([np.arange(n, dtype="i4") for n in (2, 0, 3)], h5py.vlen_dtype("i4"))
    kinds = {
        "texts": (np.array(["a", "", "µm"], h5py.string_dtype()), h5py.string_dtype()),
        "ragged": (ragged, ragged.dtype),
        "records": (
            np.array([(1, b"a"), (2, b"bc"), (3, b"")], record),
            [("s", "S5"), ("n", ">i8")],
        ),
    }
    with h5py.File(tmp_path / "main.h5", "w") as f, h5py.File(tmp_path / "want.h5", "w") as want:
        with h5py.File(tmp_path / "sources.h5", "w") as sources:
            sources["scalar"] = want["scalar"] = np.int32(5)
            for name, (values, _) in kinds.items():
                sources[name] = values
        add_virtual(f, "scalar", (), [(space_of(()), "sources.h5", "scalar", space_of(()))])
        for name, (values, dtype) in kinds.items():
            mappings = [
                (space_of((7,), [(n, 2, 3, 1)]), "sources.h5", name, space_of((3,)))
                for n in range(2)
            ]
            add_virtual(f, name, (7,), mappings, dtype)
            want.create_dataset(name, (7,), dtype)
            for index in range(6):
                want[name][index] = (
                    values[index // 2] if name != "records" else tuple(values[index // 2])[::-1]
                )
    assert dump(tmp_path / "main.h5", "--reader", reader) == dump(tmp_path / "want.h5")
    tenlode("check", tmp_path / "main.h5", "--reader", reader)


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))


@each_reader
def test_more_sources_than_descriptors(tmp_path, reader):
    count, path = 100, tmp_path / "main.h5"
    for n in range(count):
        with h5py.File(tmp_path / f"{n}.h5", "w") as f:
            f["x"] = [n]
        (tmp_path / f"{n}.bin").write_bytes(b"-" + np.int32([n, n]).tobytes()[:6])
    with h5py.File(path, "w") as f:
        mappings = [
            (space_of((count,), [(n, 1, 1, 1)]), f"{n}.h5", "x", space_of((1,)))
            for n in range(count)
        ]
        add_virtual(f, "virtual", (count,), mappings)
        creation = h5p.create(h5p.DATASET_CREATE)
        for n in range(count):
            creation.set_external(f"{n}.bin".encode(), 1, 6)
        create_tensor(f, "external", "<i4", (count * 6 // 4,), creation)
    lines = dump(path, "--reader", reader, preexec_fn=few_descriptors)
    assert lines["/virtual"]["values"] == list(range(count))
    joined = np.frombuffer(
        b"".join((tmp_path / f"{n}.bin").read_bytes()[1:] for n in range(count)), "<i4"
    )
    assert lines["/external"]["values"] == joined.tolist()
    assert (
        get(path, "external", "--reader", reader, "--slice", "5::7")["values"]
        == joined[5::7].tolist()
    )


def test_a_missing_source_fails_only_the_reads_that_need_it(tmp_path):
    path = tmp_path / "main.h5"
    with h5py.File(path, "w") as f:
        f["x"] = [1, 2]
        halves = [space_of((5,), [(start, 1, 1, 2)]) for start in (0, 3)]
        add_virtual(
            f,
            "v",
            (5,),
            [(halves[0], ".", "x", space_of((2,))), (halves[1], "gone.h5", "x", space_of((2,)))],
        )
    assert get(path, "v", "--slice", ":3")["values"] == [1, 2, -1]
    assert "/v: virtual source gone.h5:x: cannot open" in tenlode("get", path, "v", status=2).err
    assert "gone.h5" in tenlode("check", path, status=1).err


def test_a_nested_source_may_lie_anywhere_below_the_outermost_file(tmp_path):
    (tmp_path / "sub").mkdir()
    with h5py.File(tmp_path / "leaf.h5", "w") as f:
        f["v"] = [4, 5]
    for name, source in ("sub/middle.h5", "../leaf.h5"), ("main.h5", "sub/middle.h5"):
        with h5py.File(tmp_path / name, "w") as f:
            add_virtual(f, "v", (2,), [(space_of((2,)), source, "v", space_of((2,)))])
    assert get(tmp_path / "main.h5", "v")["values"] == [4, 5]
    assert "outside" in tenlode("get", tmp_path / "sub/middle.h5", "v", status=2).err


@each_reader
def test_a_cycle_through_two_files(tmp_path, reader):
    for name, source in ("a.h5", "b.h5"), ("b.h5", "a.h5"):
        with h5py.File(tmp_path / name, "w") as f:
            add_virtual(f, "v", (2,), [(space_of((2,)), source, "v", space_of((2,)))])
    assert "cycle" in tenlode("get", tmp_path / "a.h5", "v", "--reader", reader, status=2).err


def test_nested_overlaps_end_in_time(tmp_path):
    with h5py.File(tmp_path / "main.h5", "w") as f:
        f["0"] = np.int32([1])
        for n in range(14):
            add_virtual(f, str(n + 1), (1,), [(space_of((1,)), ".", str(n), space_of((1,)))] * 9)
    assert get(tmp_path / "main.h5", "3")["values"] == [1]
    assert "overlap too often" in tenlode("get", tmp_path / "main.h5", "14", status=2).err


def test_mapped_boxes_never_overlap(tmp_path):
    shape = (10**7, 10**7)
    slabs = [
        [(0, 2, 3, 1), (5, 1, 1, 1)],
        [(1, 2, 3, 1), (5, 1, 1, 1)],
        [(2, 1, 1, 1), (10**6, 1, 1, 3)],
    ]
    with h5py.File(tmp_path / "main.h5", "w") as f:
        f["x"] = [1, 2, 3]
        add_virtual(
            f, "v", shape, [(space_of(shape, slab), ".", "x", space_of((3,))) for slab in slabs]
        )
    boxes = run("driver_slices", tmp_path / "main.h5", "direct", 1, input=b"/v -1").stdout
    assert np.frombuffer(boxes, "u8").tolist() == [0, 6, 5, 1, 2, 1, 10**6, 3]


@pytest.mark.parametrize("reader", ["direct", "libhdf5"])
def test_other_files_are_found_beside_a_symbolic_link_and_then_beside_its_file(tmp_path, reader):
    real, links = tmp_path / "run1", tmp_path / "links"
    real.mkdir(), links.mkdir()
    for place, value in (real / "data.h5", 1), (tmp_path / "outside.h5", 2):
        with h5py.File(place, "w") as file:
            file["x"] = [value]
    (real / "raw.bin").write_bytes(b"\x01")
    with h5py.File(real / "master.h5", "w") as file:
        file["linked"] = h5py.ExternalLink("data.h5", "/x")
        file["absolute"] = h5py.ExternalLink(str(real / "data.h5"), "/x")
        file["outside"] = h5py.ExternalLink("../outside.h5", "/x")
        file.create_dataset("raw", (1,), "u1", external=[("raw.bin", 0, 1)])
        layout = h5py.VirtualLayout((1,), "i8")
        layout[:] = h5py.VirtualSource("data.h5", "x", (1,))
        file.create_virtual_dataset("virtual", layout)
    (links / "latest.h5").symlink_to("../run1/master.h5")

    def get(path, **options):
        return tenlode("get", links / "latest.h5", path, "--json", "--reader", reader, **options)

    for path in "linked", "absolute", "raw", "virtual":
        assert '"values":[1]' in get(path).out.replace(" ", "")
    assert "outside" in get("outside", status=2).err
    (tmp_path / "outside.h5").rename(links / "data.h5")
    with h5py.File(links / "latest.h5") as file:
        assert f'"values":[{file["linked"][0]}]' in get("linked").out.replace(" ", "")
