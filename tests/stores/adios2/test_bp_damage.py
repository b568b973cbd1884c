"""Folders that are missing, cut, unfinished or still being written."""

import os
import shutil

import pytest

import numpy as np
from steps_driver import (
    CREATE,
    END,
    IGNORE_WRITER,
    NOT_YET,
    READY,
    UPDATE,
    Refused,
    expected,
    refused,
)


def step(n):
    """Each step has a name of its own, and so a format of its own in mmd.0."""
    return {"/x": np.arange(100.0) + n, f"/only{n}": [n, n], "/@n": n}


def writer_after(start, folder, count, layout=None):
    driver = start().open(folder, CREATE, layout)
    for n in range(count):
        driver.put(step(n))
        driver.call("end")
    return driver


def salvage(driver, folder, **options):
    """The steps that can be read, and the message that follows them."""
    steps = []
    try:
        steps.extend(driver.open(folder, **options).steps())
        message = None
    except Refused as error:
        message = str(error)
    driver.call("discard")
    return steps, message


def test_what_is_no_bp_folder_is_named(start, tmp_path):
    driver = start()
    (tmp_path / "empty.bp").mkdir()
    (tmp_path / "text.bp").mkdir()
    (tmp_path / "text.bp/md.idx").write_text("text " * 20)
    for name, words in [
        ("missing.bp", "not.found"),
        ("empty.bp", "format: .*it has no md.idx"),
        ("text.bp", "format: .*not that of BP4 or BP5"),
    ]:
        with refused(words):
            driver.open(tmp_path / name)
    assert driver.printed() == ""


@pytest.mark.parametrize("part", ["md.idx", "md.0", "data.0", "mmd.0"])
@pytest.mark.parametrize("engine", ["bp4", "bp5"])
def test_a_cut_file_gives_the_steps_before_the_cut(start, tmp_path, layout, engine, part):
    whole, cut, scratch = tmp_path / f"whole.{engine}", tmp_path / "cut.bp", tmp_path / "scratch"
    writer_after(start, whole, 4, layout).call("close")
    if not (whole / part).exists():
        assert (engine, part) == ("bp4", "mmd.0")
        return
    scratch.mkdir()
    driver = start(env=os.environ | {"TMPDIR": str(scratch)})
    size = (whole / part).stat().st_size
    counts = []
    for kept in [None, *range(1, size, size // 13), size - 1]:
        shutil.rmtree(cut, ignore_errors=True)
        shutil.copytree(whole, cut)
        if kept is None:
            (cut / part).unlink()
        else:
            os.truncate(cut / part, kept)
        steps, message = salvage(driver, cut)
        assert steps == [expected(step(n)) for n in range(len(steps))]
        assert message and message.startswith("corrupt"), kept
        assert "complete" in message
        counts.append(len(steps))
    assert counts == sorted(counts)
    assert set(counts) == {0, 1, 2, 3}
    assert driver.printed() == ""
    assert not list(scratch.iterdir())


def test_a_cut_folder_takes_more_steps_only_when_told_to_drop_the_rest(start, folder):
    driver = writer_after(start, folder, 3)
    driver.call("close")
    os.truncate(folder / "data.0", (folder / "data.0").stat().st_size - 9)
    with refused("corrupt.*AppendAfterSteps=2"):
        driver.open(folder, UPDATE)
    with refused("corrupt.*cut short; 2 steps are complete"):
        driver.open(folder).call("seek", 2)
    driver.call("close")
    driver.open(folder, UPDATE, parameters="AppendAfterSteps=2").put(step(7))
    driver.call("close")
    assert salvage(driver, folder) == ([expected(step(n)) for n in (0, 1, 7)], None)


def test_a_writer_killed_in_its_first_step_leaves_nothing_under_the_name(start, folder):
    writer = writer_after(start, folder, 0)
    writer.write("/large", np.ones(10000))
    writer.kill()
    (hidden,) = folder.parent.iterdir()
    assert hidden.name.startswith(".tenlode-")
    with refused("no step is complete|0 steps are complete|it has no md.idx"):
        start().open(hidden.rename(folder))


@pytest.mark.parametrize("torn_part", [None, "md.idx", "md.0", "data.0"])
def test_a_killed_writer_leaves_its_steps_and_can_be_resumed(start, folder, layout, torn_part):
    writer = writer_after(start, folder, 3, layout)
    writer.write("/large", np.ones(10000))
    writer.kill()
    if torn_part:
        with open(folder / torn_part, "ab") as file:
            file.write(b"s\x30\0\0\0")
    driver = start()
    complete = [expected(step(n)) for n in range(3)]
    steps, message = salvage(driver, folder)
    assert steps == complete
    assert "its writer was killed or is still at work; 3 steps are complete" in message
    assert salvage(driver, folder, flags=IGNORE_WRITER) == (complete, None)

    driver.open(folder, UPDATE).put(step(3))
    driver.call("close")
    assert salvage(driver, folder) == ([*complete, expected(step(3))], None)


def test_steps_between_two_kills_in_mid_write_survive(start, folder):
    writer = writer_after(start, folder, 2)
    for n in range(2, 5):
        writer.kill()
        with open(folder / "data.0", "ab") as file:
            file.write(b"[PGI" + bytes([0, 0, 1]) + bytes(90))
        complete = [expected(step(earlier)) for earlier in range(n)]
        assert salvage(start(), folder, flags=IGNORE_WRITER) == (complete, None)
        writer = start().open(folder, UPDATE)
        writer.put(step(n))
        writer.call("end")
    writer.call("close")
    assert salvage(writer, folder) == ([expected(step(n)) for n in range(5)], None)


def test_a_killed_writers_folder_that_is_also_cut_keeps_its_index(start, folder):
    writer_after(start, folder, 3).kill()
    data = (folder / "data.0").read_bytes()
    (folder / "data.0").write_bytes(data[: len(data) // 2])
    driver = start()
    with refused("corrupt.*cut short.*AppendAfterSteps="):
        driver.open(folder, UPDATE)
    assert "cut short" in salvage(driver, folder, flags=IGNORE_WRITER)[1]
    (folder / "data.0").write_bytes(data)
    complete = [expected(step(n)) for n in range(3)]
    assert salvage(driver, folder, flags=IGNORE_WRITER) == (complete, None)


def test_a_reader_follows_a_writer_at_work(start, folder, layout):
    writer = writer_after(start, folder, 1, layout)
    reader = start().open(folder)
    assert [reader.begin(), reader.begin(0.05)] == [READY, NOT_YET]
    for n in 1, 2:
        with reader.deferred():
            reader.call("begin", 30)
        writer.put(step(n))
        writer.call("end")
        assert int(reader.answer()) == READY
        assert reader.content() == expected(step(n))
    assert reader.count() == 3
    writer.call("close")
    assert reader.begin(30) == END


def test_a_waiting_reader_learns_that_the_writer_was_killed(start, folder):
    writer = writer_after(start, folder, 1)
    reader = start().open(folder)
    reader.begin()
    with reader.deferred():
        reader.call("begin", 1000)
    writer.kill()
    with refused("busy.*killed"):
        reader.answer()
