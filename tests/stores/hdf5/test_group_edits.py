"""Links and attributes in every form, with our edits and libhdf5's in turn.

TENLODE_GROUP_SEEDS sets the number of seeds for each kind of file.
"""

import os
import random

import h5py
import pytest
from h5py import h5f, h5p

import numpy as np
from editor import DIRECT, NO_SYNC, UPDATE, refused
from group_model import EXTERNAL, HARD, ORDERED, SOFT, Model, create
from harness import run
from hdf5_making import call

V18 = h5f.LIBVER_V18
PHASES = [("H5Pset_link_phase_change", 20, 10), ("H5Pset_attr_phase_change", 2, 0)]
MAKERS = {
    "ours": lambda path: run("driver_groups", path, "new", input=b""),
    "ours_ordered": lambda path: run("driver_groups", path, "ordered", input=b""),
    "earliest": create,
    "earliest_narrow": lambda path: create(path, sizes=(4, 4)),
    "earliest_ordered": lambda path: create(path, order=ORDERED),
    "earliest_small_nodes": lambda path: create(path, settings=[("H5Pset_sym_k", 2, 1)]),
    "v18_ordered": lambda path: create(path, V18, ORDERED),
    "v18_phases": lambda path: create(path, V18, settings=PHASES),
    "v18": lambda path: create(path, V18),
    "v18_narrow_ordered": lambda path: create(path, V18, ORDERED, (4, 4)),
    "latest_ordered_without_index": lambda path: create(
        path, h5f.LIBVER_LATEST, h5p.CRT_ORDER_TRACKED
    ),
}
SEEDS = range(int(os.environ.get("TENLODE_GROUP_SEEDS", 1)))


def start(tmp_path, kind):
    MAKERS[kind](tmp_path / "a.h5")
    return Model(tmp_path / "a.h5", "ordered" in kind)


def length(rng):
    return rng.choices([0, 40, 300, 3000, 6000], [300, 60, 10, 2, 1])[0]


def fresh_name(rng):
    stem = rng.choice(["t", "é", "layer_with_a_long_common_start_" * rng.choice([1, 3])])
    return f"{stem}{rng.randrange(10**7)}" + "x" * rng.randint(0, length(rng))


def pick(rng, present, count, fresh_share):
    present = [name for name in present if name != "!"]
    old = rng.sample(present, min(len(present), round(count * (1 - fresh_share))))
    names = old + [fresh_name(rng) for _ in range(count - len(old))]
    return list(dict.fromkeys(rng.sample(names, len(names))))


def batches(rng, names):
    size = rng.choice([1, 1, 7, 100, len(names) or 1])
    return [names[at : at + size] for at in range(0, len(names), size)]


def random_edits(rng, model, kinds, largest_attr):
    """One turn, which adds, replaces or removes few or many."""
    edits = []
    for present in model.links, model.attrs:
        count = rng.choice([1, 3, 9, 60, 400, 1500 if present is model.links else 500])
        if rng.random() < 0.35:
            count = rng.choice([count, len(present) * 9 // 10, len(present)])
            names = pick(rng, present, min(count, len(present)) + 1, 0)
            edits += (
                [("remove", batch) for batch in batches(rng, names)]
                if present is model.links
                else [("unset", name) for name in names]
            )
            continue
        names = pick(rng, present, count, rng.choice([1, 1, 0.5, 0]))
        if rng.random() < 0.2:
            names.sort()
        if present is model.links:
            target = lambda: "/" + "y" * rng.randint(1, 1 + length(rng))  # noqa: E731
            links = {n: (k, target() if k else "-") for n in names for k in [rng.choice(kinds)]}
            edits += [("put", {n: links[n] for n in batch}) for batch in batches(rng, names)]
        else:
            sizes = lambda: largest_attr if rng.random() < 0.01 else length(rng)  # noqa: E731
            edits += [("set", n, rng.randint(1, 1 + sizes()), rng.randrange(256)) for n in names]
    for _ in range(rng.choice([0, 3, 30])):
        edits.insert(rng.randrange(len(edits)), ("commit",))
    return edits


@pytest.mark.crosswise
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", MAKERS)
def test_our_edits_alternate_with_those_of_libhdf5(tmp_path, kind, seed):
    rng, model = random.Random(f"{kind} {seed}"), start(tmp_path, kind)
    for turn in range(10):
        kinds = [HARD, HARD, SOFT] + [EXTERNAL] * (turn > 7)
        if rng.random() < 0.6:
            model.by_us(random_edits(rng, model, kinds, 150_000 if turn > 4 else 50_000))
            model.check()
        else:
            model.by_libhdf5(random_edits(rng, model, kinds, 50_000))
    empty = [("remove", list(model.links)[1:]), *(("unset", name) for name in model.attrs)]
    (model.by_us if seed % 2 else model.by_libhdf5)(empty)
    model.by_us([("put", {"last": (SOFT, "/")}), ("set", "last", 1, 1)])
    model.check()


FORMS = ["ours", "ours_ordered", "earliest", "v18"]


def put(*names, kind=HARD):
    return "put", dict.fromkeys(names, (kind, "/to" if kind else "-"))


def test_names_with_one_hash_are_told_apart(tmp_path):
    pairs = [
        ("n36468", "n85629"),
        ("n23426", "n159205"),
        ("n104308", "n159644"),
        ("n119652", "n184564"),
    ]
    names = [name for pair in pairs for name in pair]
    edits = [put(*names[::-2], *"abcdefghi"), *(("set", name, 1, 1) for name in "abcdefghi")]
    edits += [step for name in names for step in (put(name, kind=SOFT), ("set", name, 2, 2))]
    for first, second in ("by_us", "by_libhdf5"), ("by_libhdf5", "by_us"):
        (tmp_path / first).mkdir()
        model = start(tmp_path / first, "ours_ordered")
        getattr(model, first)(edits)
        getattr(model, second)([("remove", names[1:6:2]), *(("unset", n) for n in names[:6:2])])
        model.check()
    model = start(tmp_path, "ours_ordered")
    model.by_us([put(*reversed(names), *"abcdefghi")])
    model.check()


@pytest.mark.parametrize("kind", FORMS)
def test_a_commit_changes_little_of_a_large_group(tmp_path, kind):
    model = start(tmp_path, kind)
    model.by_us([put(*(f"t{i}" for i in range(20_000)))])
    model.by_us([("set", f"a{i}", 4, 1) for i in range(3000)])
    for edit in put("t5x"), ("remove", ["t77"]), ("set", "a5x", 9, 2), ("unset", "a77"):
        before = np.fromfile(model.path, "u1")
        model.by_us([edit])
        after = np.fromfile(model.path, "u1")
        common = min(len(before), len(after))
        changed = np.count_nonzero(before[:common] != after[:common])
        assert changed + abs(len(after) - len(before)) < 12_000, edit


@pytest.mark.parametrize("kind", FORMS)
def test_space_is_used_again(tmp_path, kind):
    model, edits = start(tmp_path, kind), []
    for i in range(4000):
        name, old = (f"{'n' * 100}{number}" for number in (i, i - 30))
        edits += [put(name), ("remove", [old]), ("set", f"a{i % 20}", 1 + i * 37 % 5000, 1)]
        edits += [("commit",)] * (i % 100 == 0)
    model.by_us(edits)
    model.check()
    assert model.path.stat().st_size < 600_000  # of 10 MB that came and went


def test_the_order_of_attributes_outlasts_its_counter(tmp_path):
    model = start(tmp_path, "ours_ordered")
    cycles = [("set", "passing", 1, 1), ("unset", "passing")] * 65_600
    model.by_us([("set", "z", 1, 1), ("set", "y", 1, 2), *cycles, ("set", "x", 1, 3)])
    model.by_libhdf5([("set", "w", 1, 4)])
    model.check()
    assert list(model.attrs) == ["z", "y", "x", "w"]


def test_a_name_stays_utf8_when_its_group_outgrows_the_header(tmp_path):
    model = start(tmp_path, "ours")
    model.by_us([("put", {"é": (SOFT, "t")})])
    model.by_us([("put", {f"n{i}": (SOFT, "t") for i in range(20)})])
    model.check()
    with h5py.File(model.path) as file:
        assert file.id.links.get_info("é".encode()).cset == h5py.h5t.CSET_UTF8


def test_what_the_format_cannot_hold_is_refused(tmp_path):
    model = start(tmp_path, "ours_ordered")
    before = model.path.read_bytes()
    for edits, cause in [
        ([("set", f"a{i}", 1, 1) for i in range(65_536)], "holds 65535 of them"),
        ([("set", "n" * 65_535, 1, 1)], "the name of an attribute takes 65536 bytes"),
        ([("put", {"far": (SOFT, "t" * 65_536)})], "the target of a link has 65536 bytes"),
    ]:
        assert cause in model.by_us(edits, status=1)
        assert model.path.read_bytes()[: len(before)] == before


def test_many_attributes_leave_a_header_that_pyfive_reads(tmp_path):
    """It refuses phase-change values, and takes every attribute info message to be the longest."""
    model = start(tmp_path, "ours")
    model.by_us([("set", f"a{i}", 1, 1) for i in range(100)])
    data = model.path.read_bytes()
    root = int.from_bytes(data[36:44], "little")
    assert data[root : root + 4] == b"OHDR"
    assert not data[root + 5] & 0x10
    assert data.count(b"\x15\x1c\x00\x04\x00\x00") == 1  # the info message, of 28 bytes
    with h5py.File(model.path) as file:
        assert len(file.attrs) == 100 and b"FRHP" in data


@pytest.mark.parametrize(
    "magic", ["TREE", "SNOD", "HEAP", "FRHP", "FHIB", "FHDB", "FSHD", "FSSE", "BTHD", "BTLF"]
)
def test_an_update_that_meets_damage_changes_nothing(tmp_path, editor, magic):
    model = start(tmp_path, "earliest" if magic in ("TREE", "SNOD", "HEAP") else "v18")
    model.by_libhdf5([put(*(f"t{i}" for i in range(200)))])
    damaged = model.path.read_bytes().replace(magic.encode(), b"????")
    model.path.write_bytes(damaged)
    with refused("wrong signature"):
        editor.open(model.path, UPDATE, backend=DIRECT, flags=NO_SYNC)
        editor.write("/new", np.int32(1))
        editor.remove("/t7")
        editor.commit()
    editor.discard()
    assert model.path.read_bytes() == damaged


def test_a_heap_with_filters_is_left_to_libhdf5(tmp_path, editor):
    model = start(tmp_path, "v18")
    creation = h5p.create(h5p.GROUP_CREATE)
    call("H5Pset_deflate", creation, 6)
    with h5py.File(model.path, "r+", libver="v108") as file:
        group = h5py.Group(h5py.h5g.create(file.id, b"packed", gcpl=creation))
        group.update({f"t{i}": h5py.SoftLink("/") for i in range(20)})
    before = model.path.read_bytes()
    editor.open(model.path, UPDATE, backend=DIRECT, flags=NO_SYNC)
    with refused("fractal heap with filters"):
        editor.write("/packed/new", np.int32(1))
    editor.close()
    assert model.path.read_bytes() == before


@pytest.mark.parametrize("spared", [None, "t2500"])
def test_links_are_removed_in_the_order_of_their_making(tmp_path, editor, spared):
    """What libhdf5 has removed is still in its heap, right where the next link is expected."""
    path, names = tmp_path / "file.h5", [f"t{i}" for i in range(3000)]
    gone = set(names[1000::7])
    with h5py.File(path, "w", libver=("v110", "v110")) as f:
        for name in names:
            f[name] = h5py.SoftLink(f"/{name}{name}") if name.endswith("99") else 1
        for name in gone:
            del f[name]
    editor.open(path, UPDATE, backend=DIRECT, flags=NO_SYNC)
    for name in names:
        if name in gone:
            with refused("no such object"):
                editor.remove(name)
        elif name != spared:
            editor.remove(name)
    editor.close()
    with h5py.File(path, "a") as f:
        f["new"] = 2
        assert set(f) == {"new", spared} - {None}
