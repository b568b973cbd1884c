"""Folders that ADIOS2's own Python module wrote."""

from contextlib import contextmanager

import adios2
import numpy as np
from steps_driver import GROUP, UPDATE, expected, refused


@contextmanager
def bare_writer(folder):
    library = adios2.Adios()
    io = library.declare_io("peer")
    io.set_engine(folder.suffix[1:].upper())
    with adios2.Stream(io, str(folder), "w") as stream:
        yield stream


def put(stream, name, value):
    array = np.asarray(value)
    stream.write(name, array, array.shape, [0] * array.ndim, array.shape)


def test_names_without_a_leading_slash_make_the_same_tree(start, folder):
    with bare_writer(folder) as stream:
        for n, _ in enumerate(stream.steps(2)):
            put(stream, "grid/T", [[1.5, n]])
            stream.write("label", f"step {n}")
            stream.write_attribute("unit", "K", "grid/T")
            stream.write_attribute("meta//who", ["a", "bc"])
            stream.write_attribute("codes", np.array([1, -2], "int8"))
            stream.write_attribute("z", np.array([1 + 2j, 3j]))
    kept = {"/grid/T@unit": "K", "/meta@who": ["a", "bc"], "/@z": [1 + 2j, 3j]}
    kept["/@codes"] = np.array([1, -2], "int8")
    steps = [kept | {"/grid/T": [[1.5, n]], "/label": f"step {n}"} for n in range(3)]

    driver = start().open(folder, UPDATE)
    driver.put({"/grid/T": [[1.5, 2]], "/label": "step 2"})
    driver.call("close")
    assert list(driver.open(folder).steps()) == list(map(expected, steps))
    with adios2.FileReader(str(folder)) as judge:
        assert judge.available_variables()["grid/T"]["AvailableStepsCount"] == "3"


def test_a_picongpu_file_without_a_marker_has_the_variables_layout(start, folder):
    field = np.arange(56**3, dtype="float32").reshape(56, 56, 56)
    with bare_writer(folder) as stream:
        put(stream, "/data/0/fields/E/axisLabels", np.array([[122, 0], [121, 0], [120, 0]], "int8"))
        put(stream, "/data/0/fields/E/x/__data__", field)
        stream.write("/data/0/fields/E/geometry", "cartesian")
    assert start().open(folder).content() == expected(
        {
            "/data/0/fields/E/x": field,
            "/data/0/fields/E@axisLabels": ["z", "y", "x"],
            "/data/0/fields/E@geometry": "cartesian",
        }
    )


def test_root_attributes_of_the_first_step_show_in_all(start, folder):
    with bare_writer(folder) as stream:
        for n, _ in enumerate(stream.steps(3)):
            if n == 0:
                stream.write("/openPMD", "1.1.0")
            put(stream, f"/data/{n}/v", [n, 1])
    driver = start().open(folder)
    for n in 2, 0, 1:
        driver.call("seek", n)
        assert driver.content() == expected({"/@openPMD": "1.1.0", f"/data/{n}@v": [n, 1]})


def test_local_arrays_join_along_their_first_axis(start, folder):
    with bare_writer(folder) as stream:
        for block in [[1, 2]], [[3, 4], [5, 6]]:
            stream.write("joined", np.array(block), [], [], np.shape(block))
        for block in [[1, 2]], [[3]]:
            stream.write("ragged", np.array(block), [], [], np.shape(block))
    driver = start().open(folder)
    assert driver.read("/joined").tolist() == [[1, 2], [3, 4], [5, 6]]
    assert driver.read("/joined", at=[(1, 2), (1, 1)]).tolist() == [[4], [6]]
    with refused("unsupported.*no dense array"):
        driver.read("/ragged", dtype="int64")


def test_a_local_array_of_many_unequal_blocks(start, folder):
    blocks = [np.full((1 + n % 3, 2), n) for n in range(100)]
    with bare_writer(folder) as stream:
        for block in blocks:
            stream.write("x", block, [], [], block.shape)
    assert np.array_equal(start().open(folder).read("/x"), np.concatenate(blocks))


def test_a_variable_with_others_below_it_moves_into_their_group(start, folder):
    with bare_writer(folder) as stream:
        put(stream, "a", [1, 2])
        put(stream, "a/b", [3, 4])
        put(stream, "/c/d", [5, 6])
        put(stream, "c", [7, 8])
    wanted = {"/a/__data__": [1, 2], "/a/b": [3, 4], "/c/d": [5, 6], "/c/__data__": [7, 8]}
    assert start().open(folder).content() == expected(wanted)


def test_overlapping_blocks_do_not_hide_a_gap(start, folder):
    with bare_writer(folder) as stream:
        for _ in range(2):
            stream.write("x", np.ones(10000), [20000], [0], [10000])
    assert start().open(folder).read("/x").tolist() == [1] * 10000 + [0] * 10000


def test_an_array_may_be_empty_in_some_steps(start, folder):
    with bare_writer(folder) as stream:
        for size, _ in zip([2, 0, 3], stream.steps(3), strict=True):
            put(stream, "x", np.ones(size))
    steps = [expected({"/x": np.ones(size)}) for size in (2, 0, 3)]
    assert list(start().open(folder).steps()) == steps


def test_steps_of_nothing_but_attributes_count(start, tmp_path):
    folder = tmp_path / "out.bp5"
    with bare_writer(folder) as stream:
        for n, _ in enumerate(stream.steps(3)):
            stream.write_attribute(f"g/a{n}", "text")
    steps = [{"/g": GROUP} | {f"/g@a{i}": "text" for i in range(n + 1)} for n in range(3)]
    assert list(start().open(folder).steps()) == list(map(expected, steps))


def test_steps_that_were_left_empty_count(start, folder):
    steps = [{} if n in (2, 3, 5) else {"/x": [n]} for n in range(7)]
    with bare_writer(folder) as stream:
        for content, _ in zip(steps, stream.steps(7), strict=True):
            if content:
                put(stream, "x", content["/x"])
    driver = start().open(folder, UPDATE)
    steps.append({"/x": [7]})
    driver.put(steps[-1])
    driver.call("close")
    assert list(driver.open(folder).steps()) == list(map(expected, steps))
    for n in 6, 3, 0, 7, 5, 4, 1, 2, 6:
        driver.call("seek", n)
        assert driver.content() == expected(steps[n])
