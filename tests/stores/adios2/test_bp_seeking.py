"""Steps in any order show what they show in turn, without the folder being opened for each."""

from pathlib import Path

import pytest

import numpy as np
from steps_driver import UPDATE, every_kind, expected
from test_bp_foreign import bare_writer, put
from test_bp_write import write_steps


def reads_of(driver):
    facts = Path(f"/proc/{driver.process.pid}/io").read_text().split()
    return int(facts[facts.index("syscr:") + 1])


def go_back_and_forth(driver, count):
    for _ in range(4):
        driver.call("seek", count - 1)
        driver.call("seek", count - 2)


def check_any_order(driver, steps, is_direct=True):
    go_back_and_forth(driver, len(steps))
    before = reads_of(driver)
    for n in reversed(range(len(steps))):
        driver.call("seek", n)
    # One read for each line of the driver's input.
    assert not is_direct or reads_of(driver) - before <= len(steps) + 2
    for n in np.random.default_rng(1).permutation(len(steps)):
        driver.call("seek", n)
        assert driver.content() == steps[n]
    driver.call("seek", len(steps) - 2)
    assert list(driver.steps()) == steps[-1:]
    assert driver.printed() == ""


def test_every_kind_of_value_in_any_order(start, folder, layout):
    steps = [every_kind(step) for step in range(3)]
    driver = write_steps(start(), folder, steps, layout=layout)
    check_any_order(driver.open(folder), [expected(content) for content in steps])


def test_what_comes_and_goes_in_any_order(start, folder, layout):
    steps = [{"/@third": n // 3, f"/g{n % 3}/x": [n] * (n + 1), f"/only{n}": n} for n in range(8)]
    steps[5] |= {"/g2@late": "here", "/g2/x@flags": [True, False]}
    driver = write_steps(start(), folder, steps, layout=layout)
    in_turn = list(driver.open(folder).steps())
    assert in_turn[5] == expected(steps[5])
    check_any_order(driver, in_turn)


def test_blocks_of_another_writer_in_any_order(start, folder):
    with bare_writer(folder) as stream:
        for n, _ in enumerate(stream.steps(7)):
            put(stream, "always", [n])
            if n % 2:
                stream.write("gaps", np.full(9000, n + 0.5), [18000], [0], [9000])
                if n == 3:
                    stream.write("gaps", np.full(9000, -1.0), [18000], [9000], [9000])
            for block in range(n % 3):
                stream.write("local", np.full((n, 2), block + n), [], [], [n, 2])
            if n > 2:
                stream.write("label", f"step {n}")
    driver = start().open(folder)
    in_turn = list(driver.steps())
    assert in_turn[5]["/gaps"][2] == [5.5] * 9000 + [0] * 9000
    assert in_turn[5]["/local"][2] == [[5, 5]] * 5 + [[6, 6]] * 5
    check_any_order(driver, in_turn)


@pytest.mark.parametrize("sizes", [(2, 0, 3, 1), (0, 2, 0, 3)])
def test_arrays_that_are_empty_in_some_steps(start, folder, sizes):
    with bare_writer(folder) as stream:
        for size, _ in zip(sizes, stream.steps(4), strict=True):
            put(stream, "x", np.arange(size) + size)
            put(stream, "y", [size])
    driver = start().open(folder)
    if sizes[0] == 0 and folder.suffix == ".bp4":
        go_back_and_forth(driver, 4)
        assert driver.read("/y").tolist() == [0]
        return
    check_any_order(driver, list(driver.steps()), is_direct=folder.suffix == ".bp5")


def test_steps_that_are_added_after_going_back(start, folder):
    steps = [{"/x": [n], "/@n": n} for n in range(6)]
    writer = write_steps(start(), folder, steps[:3]).open(folder, UPDATE)
    reader = start()
    for known in 4, 6:
        for content in steps[known - 2 + (known == 4) : known]:
            writer.put(content)
            writer.call("end")
        if known == 4:
            reader.open(folder)
        go_back_and_forth(reader, known)
        for n in reversed(range(known)):
            reader.call("seek", n)
            assert reader.content() == expected(steps[n])
    writer.call("close")
