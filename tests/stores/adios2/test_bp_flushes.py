"""Steps that their writer stored in pieces: BP5 with FlattenSteps, and BP4 with flushes."""

import os

import pytest

import numpy as np
from bare_folders import BareWriter, contents, mark_unfinished
from harness import tenlode
from steps_driver import END, IGNORE_WRITER, READY, UPDATE, expected, refused

FLAT = {
    "/rows": [[1.0, 1.0], [2.0, 2.0], [3.0, 3.0]],
    "/grows": [0, 1, 2],
    "/late": [7, 8],
    "/late_scalar": 5,
    "/@first": "a",
    "/late@unit": "m",
}


@pytest.fixture
def flat(tmp_path):
    with BareWriter(tmp_path / "flat.bp5", FlattenSteps="on") as writer:
        with writer.step():
            writer.attribute("first", "a")
            writer.put("grows", [0], [1])
        for n in range(3):
            with writer.step():
                writer.put("rows", [[n + 1.0] * 2], [3, 2], [n, 0])
                if n:
                    writer.put("grows", [n], [n + 1], [n])
        with writer.step():
            writer.put("late", [7, 8])
            writer.put("late_scalar", 5)
            writer.attribute("late/unit", "m")
    return tmp_path / "flat.bp5"


def test_a_flattened_folder_is_one_step(start, flat):
    driver = start().open(flat)
    assert driver.count() == 1
    assert list(driver.steps()) == [expected(FLAT)]
    driver.call("seek", 0)
    assert driver.read("/rows", at=[(1, 2), (1, 1)]).tolist() == [[2], [3]]
    with refused("no step 1: there is 1"):
        driver.call("seek", 1)
    tenlode("check", flat)
    tenlode("convert", flat, flat.with_name("copy.h5"))
    tenlode("diff", flat, flat.with_name("copy.h5"))


def test_a_flattened_local_array_is_refused_not_misread(start, tmp_path):
    with BareWriter(tmp_path / "local.bp5", FlattenSteps="on") as writer:
        for n in range(3):
            with writer.step():
                writer.put("local", [n], [])
    with refused("unsupported.*IgnoreFlattenSteps"):
        start().open(tmp_path / "local.bp5").read("/local")


def test_a_flattened_tensor_that_shrinks_keeps_its_first_blocks(start, tmp_path):
    with BareWriter(tmp_path / "shrinks.bp5", FlattenSteps="on") as writer:
        for n in 2, 1, 0:
            with writer.step():
                writer.put("x", [n + 1], [n + 1], [n])
    assert start().open(tmp_path / "shrinks.bp5").read("/x").tolist() == [1, 2, 3]


def test_flattening_can_be_ignored(start, flat):
    driver = start().open(flat, parameters="IgnoreFlattenSteps=On")
    assert driver.count() == 5
    driver.call("seek", 2)
    assert driver.read("/rows").tolist() == [[0, 0], [2, 2], [0, 0]]


def test_a_flattened_folder_takes_new_tensors_and_keeps_its_own(start, flat):
    driver = start().open(flat, UPDATE, parameters="AppendAfterSteps=1")
    for at in (), [(0, 1)]:
        with refused("unsupported.*FlattenSteps"):
            driver.write("/late", [1, 2][len(at) :], at=at)
    added = {"/more/x": [1.5], "/@first": "b"}
    driver.put(added)
    driver.call("end")
    assert driver.count() == 1
    with refused("unsupported.*FlattenSteps"):
        driver.write("/more/x", [2.5])
    driver.call("close")
    assert list(driver.open(flat).steps()) == [expected(FLAT | added)]


def test_an_unfinished_flattened_folder_has_no_complete_step(start, flat):
    mark_unfinished(flat)
    os.truncate(flat / "md.idx", (flat / "md.idx").stat().st_size - 3)
    so_far = expected({key: value for key, value in FLAT.items() if "late" not in key})
    driver = start()
    with refused("busy.*FlattenSteps"):
        driver.open(flat)
    assert list(driver.open(flat, flags=IGNORE_WRITER).steps()) == [so_far]
    driver.call("close")
    driver.open(flat, UPDATE).put({"/late": [9]})
    driver.call("close")
    assert driver.open(flat).content() == so_far | expected({"/late": [9]})


def test_a_cut_flattened_folder_is_refused_until_its_rest_is_dropped(start, flat):
    os.truncate(flat / "md.0", (flat / "md.0").stat().st_size - 3)
    before = contents(flat)
    driver = start()
    with refused("corrupt.*md.0 is cut short.*FlattenSteps"):
        driver.open(flat)
    with refused("corrupt.*AppendAfterSteps=1"):
        driver.open(flat, UPDATE)
    assert contents(flat) == before
    driver.open(flat, UPDATE, parameters="AppendAfterSteps=1").put({"/@mended": 1})
    driver.call("close")
    assert driver.open(flat).read("/rows").tolist() == FLAT["/rows"]


def flushed_step(n):
    kept = {f"/@{name}{k}": name for k in range(n + 1) for name in ("before", "after")}
    return kept | {"/early": [n, n], "/x": [n, n + 1, n + 2], "/local": [n, -n], "/scalar": n}


def write_flushed_step(writer, n, midway=lambda: None):
    with writer.step():
        writer.flush()
        writer.attribute(f"before{n}", "before")
        writer.put("early", [n, n])
        writer.put("x", [n], [3], [0])
        writer.put("local", [n], [])
        writer.flush()
        midway()
        writer.put("x", [n + 1], [3], [1])
        writer.put("scalar", n)
        writer.flush()
        writer.attribute(f"after{n}", "after")
        writer.put("x", [n + 2], [3], [2])
        writer.put("local", [-n], [])


@pytest.fixture
def flushed(tmp_path):
    with BareWriter(tmp_path / "flushed.bp4") as writer:
        for n in range(4):
            write_flushed_step(writer, n)
    return tmp_path / "flushed.bp4"


def test_a_flushed_step_has_what_was_put_before_and_after(start, flushed, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    driver = start(env=os.environ | {"TMPDIR": str(scratch)}).open(flushed)
    assert driver.count() == 4
    assert list(driver.steps()) == [expected(flushed_step(n)) for n in range(4)]
    for n in np.random.default_rng(1).integers(4, size=12).tolist():
        driver.call("seek", n)
        assert driver.content() == expected(flushed_step(n))
    driver.call("close")
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("kept", [None, 2])
def test_steps_are_added_after_flushed_ones(start, flushed, kept):
    driver = start().open(flushed, UPDATE, parameters=kept and f"AppendAfterSteps={kept}")
    driver.put({"/x": [9, 9, 9]})
    driver.call("close")
    *old, new = driver.open(flushed).steps()
    assert old == [expected(flushed_step(n)) for n in range(kept or 4)]
    assert new["/x"] == expected({"/x": [9, 9, 9]})["/x"]


@pytest.mark.parametrize("part", ["md.idx", "md.0", "data.0"])
def test_a_step_that_lacks_its_last_piece_is_not_shown(start, flushed, part):
    os.truncate(flushed / part, (flushed / part).stat().st_size - 9)
    driver = start().open(flushed)
    steps = []
    with refused("corrupt.*cut short; 3 steps are complete"):
        steps.extend(driver.steps())
    assert steps == [expected(flushed_step(n)) for n in range(3)]


def test_a_reader_follows_a_writer_that_begins_to_flush(start, tmp_path):
    folder, driver = tmp_path / "live.bp4", start()

    def expect_complete(count):
        with refused(f"busy.*; {count} steps? (is|are) complete"):
            driver.begin()

    def expect_step(n):
        assert driver.begin() == READY
        assert driver.read("/x").tolist() == flushed_step(n)["/x"]

    with BareWriter(folder) as writer:
        with writer.step():
            writer.put("early", [0, 0])
        assert driver.open(folder).begin() == READY
        write_flushed_step(writer, 1)
        # Nothing tells the end of that step from one more flush.
        expect_complete(1)
        write_flushed_step(writer, 2, lambda: expect_step(1))
        expect_complete(2)
    expect_step(2)
    assert driver.begin() == END
