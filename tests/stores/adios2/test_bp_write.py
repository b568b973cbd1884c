"""What we write to BP folders, read back by us and by ADIOS2's own Python module."""

import os

import pytest

import adios2
import numpy as np
from steps_driver import (
    APPEND,
    CREATE,
    END,
    GROUP,
    NEW,
    READY,
    REPLACE,
    UPDATE,
    WHOLE,
    every_kind,
    expected,
    refused,
)

LARGE = np.arange(300 * 200, dtype="float64").reshape(300, 200)


def write_steps(driver, folder, steps, mode=CREATE, **options):
    driver.open(folder, mode, **options)
    for content in steps:
        driver.put(content)
        driver.call("end")
    driver.call("close")
    return driver


def read_steps(driver, folder):
    steps = list(driver.open(folder).steps())
    driver.call("close")
    return steps


def test_every_kind_of_value_survives_every_step(start, folder, layout):
    steps = [every_kind(step) for step in range(3)]
    driver = write_steps(start(), folder, steps, layout=layout)
    assert read_steps(driver, folder) == [expected(content) for content in steps]
    assert driver.printed() == ""


def test_adios2_sees_the_native_layout(start, folder):
    steps = [{"/g/x": LARGE + n, "/g@on": n == 1, "/g@axes": ["x", "yy"]} for n in range(2)]
    write_steps(start(), folder, steps)
    io = adios2.Adios().declare_io("judge")
    io.set_parameter("StreamReader", "On")
    with adios2.Stream(io, str(folder), "r") as stream:
        for n, _ in enumerate(stream.steps()):
            np.testing.assert_array_equal(stream.read("/g/x"), LARGE + n)
            assert stream.read_attribute("/g/on") == n
            assert stream.read_attribute("/g/axes") == ["x", "yy"]
            assert stream.read_attribute("__is_boolean__/g/on") == 1
            assert stream.read_attribute("__openPMD_groups/g") == n
            assert stream.read_attribute("__openPMD_internal/openPMD2_adios2_schema") == 0
    assert n == 1


def test_adios2_sees_the_variables_layout_that_the_environment_chose(start, folder):
    driver = start(env=os.environ | {"OPENPMD_NEW_ATTRIBUTE_LAYOUT": "1"})
    first = {"/g/x": LARGE, "/g@on": True, "/g@axes": ["x", "yy"], "/g@v": [1.5, 2]}
    write_steps(driver, folder, [first, {"/g/x": LARGE}])
    with adios2.Stream(str(folder), "r") as stream:
        for _ in stream.steps():
            np.testing.assert_array_equal(stream.read("/g/x/__data__"), LARGE)
            assert stream.read("/g/on").shape == ()
            assert stream.read("/g/v").tolist() == [1.5, 2]
            assert stream.read("/g/axes").tolist() == [[120, 0, 0], [121, 121, 0]]
            assert stream.read_attribute("__openPMD_internal/is_boolean/g/on") == 1
            assert stream.read_attribute("__openPMD_internal/openPMD2_adios2_schema") == 20210209
        assert stream.current_step() == 1


def test_attributes_keep_their_value_and_groups_come_and_go(start, folder, layout):
    first = {"/@title": "t", "/g/x": 1, "/g@a": 1, "/g/x@unit": "m", "/h": GROUP, "/h@b": 2}
    steps = [first, {"/g@a": 5}, {"/g/x": 3, "/h": GROUP}, {"/@title": "u"}]
    kept = {"/@title": "t", "/g@a": 5}
    assert read_steps(write_steps(start(), folder, steps, layout=layout), folder) == [
        expected(first),
        expected(kept),
        expected(kept | {"/g/x": 3, "/g/x@unit": "m", "/h@b": 2}),
        expected({"/@title": "u"}),
    ]


def test_an_attribute_that_was_set_without_its_tensor_is_not_lost(start, folder, layout):
    driver = write_steps(start(), folder, [{"/x": [1]}], layout=layout)
    write_steps(driver, folder, [{"/x@unit": "m"}], UPDATE)
    write_steps(driver, folder, [{"/x": [2]}], UPDATE)
    assert read_steps(driver, folder)[2] == expected({"/x": [2], "/x@unit": "m"})


def test_seeking_gives_the_values_of_that_step(start, folder, layout):
    steps = [{"/x": [n] * (n % 5), "/@tens": n // 10, "/x@n": n} for n in range(60)]
    steps = [step | {"/x": np.array(step["/x"], "int64")} for step in steps]
    driver = write_steps(start(), folder, steps, layout=layout).open(folder)
    assert driver.count() == 60
    for n in [59, 0, 17, 17, 16, *np.random.default_rng(1).integers(0, 60, 12), 58]:
        driver.call("seek", n)
        assert driver.content() == expected(steps[n])
    assert list(driver.steps()) == [expected(steps[59])]
    with refused("not.found.*no step 60: there are 60"):
        driver.call("seek", 60)


def test_the_last_value_of_a_step_wins(start, folder, layout):
    driver = start().open(folder, CREATE, layout)
    driver.put({"/x": [1, 2], "/x@old": 1, "/gone/y": 1, "/@a": "text", "/@b": 1})
    driver.put({"/x": ["other", "type"], "/@a": [1.5, 2]})
    driver.call("remove", "/gone", None)
    driver.call("remove", "/", "b")
    with refused("exists"):
        driver.write("/x", 1, flags=NEW)
    wanted = expected({"/x": ["other", "type"], "/@a": [1.5, 2]})
    assert driver.content() == wanted
    driver.call("close")
    assert read_steps(driver, folder) == [wanted]


def test_a_removed_attribute_is_gone_until_it_is_set_again(start, folder, layout):
    full = {"/g": GROUP, "/g@a": 1, "/@r": 2}
    driver = write_steps(start(), folder, [full], layout=layout).open(folder, UPDATE)
    driver.call("remove", "/g", "a")
    driver.call("remove", "/", "r")
    driver.call("close")
    write_steps(driver, folder, [{"/g": GROUP}, full], UPDATE)
    bare = expected({"/g": GROUP})
    assert read_steps(driver, folder) == [expected(full), bare, bare, expected(full)]


def test_a_name_may_change_its_kind_between_steps(start, folder, layout):
    steps = [{"/r": [1, 2]}, {"/r/x": [3]}, {"/r": [4]}]
    driver = write_steps(start(), folder, steps, layout=layout)
    assert read_steps(driver, folder) == [expected(content) for content in steps]


def test_a_native_attribute_may_change_its_rank(start, folder):
    steps = [
        {"/@n": v, "/@s": s} for v, s in [(1, "a"), ([1], ["a"]), ([[1, 2]], ["a", "b"]), (3, "c")]
    ]
    assert read_steps(write_steps(start(), folder, steps), folder) == list(map(expected, steps))


@pytest.mark.parametrize("fill", [None, -1.0])
def test_slices_leave_the_fill_value_between_them(start, folder, fill):
    driver = start().open(folder, CREATE)
    driver.define("/x", "float64", LARGE.shape, fill)
    driver.define("/never", "float64", (100, 100), fill)
    driver.write("/x", LARGE[:100], at=[(0, 100)])
    driver.write("/x", LARGE[200:, 50:], at=[(200, 100), (50, 150)])
    driver.call("end")
    driver.write("/x", LARGE[7], at=[(7, 1)])
    driver.call("close")

    wanted = np.full(LARGE.shape, fill or 0.0)
    wanted[:100], wanted[200:, 50:] = LARGE[:100], LARGE[200:, 50:]
    driver.open(folder)
    np.testing.assert_array_equal(driver.read("/x"), wanted)
    np.testing.assert_array_equal(driver.read("/x", dtype="int32"), wanted)
    strided = driver.read("/x", at=[(1, 40, 7), (3, 60, 3)])
    np.testing.assert_array_equal(strided, wanted[1:281:7, 3:183:3])
    assert (driver.read("/never") == (fill or 0)).all()
    with refused("shape"):
        driver.read("/x", at=[(290, 20)])
    driver.call("seek", 1)
    assert driver.read("/x", at=[(6, 3), (1, 1)]).flatten().tolist() == [fill or 0, 1401, fill or 0]


def test_small_tensors_take_strides_and_second_thoughts(start, folder):
    driver = start().open(folder, CREATE)
    driver.define("/x", "int64", [6], fill=9)
    driver.write("/x", [1, 2, 3], at=[(0, 3, 2)])
    driver.write("/x", [7], at=[(2, 1)])
    driver.write("/s", ["a", "b", "c"])
    driver.write("/s", ["longer"], at=[(1, 1)])
    driver.call("close")
    wanted = {"/x": [1, 9, 7, 9, 3, 9], "/s": ["a", "longer", "c"]}
    assert read_steps(driver, folder) == [expected(wanted)]


def test_rows_are_appended_within_a_step(start, folder):
    driver = start().open(folder, CREATE)
    for n in range(3):
        driver.write("/x", [[n, n]], flags=APPEND)
        driver.write("/s", ["w" * n], flags=APPEND)
    driver.call("end")
    with refused("unsupported.*earlier step"):
        driver.write("/x", [[3, 3]], flags=APPEND)
    driver.call("close")
    wanted = {"/x": [[0, 0], [1, 1], [2, 2]], "/s": ["", "w", "ww"]}
    assert read_steps(driver, folder) == [expected(wanted)]


def test_blocks_written_from_the_callers_memory_read_back(start, tmp_path):
    big = np.arange(1 << 20, dtype="float32")
    driver = start().open(tmp_path / "big.bp", CREATE)
    driver.put({"/before": LARGE, "/big": big, "/after": LARGE + 1, "/small": [1]})
    driver.call("close")
    with adios2.FileReader(str(tmp_path / "big.bp")) as judge:
        for name, value in {"/before": LARGE, "/big": big, "/after": LARGE + 1}.items():
            np.testing.assert_array_equal(judge.read(name), value)


def test_what_adios2_cannot_hold_is_refused_and_changes_nothing(start, folder, layout):
    first = {"/x": [1, 2], "/@a": 1}
    driver = start().open(folder, CREATE, layout)
    driver.put(first)
    driver.call("end")
    driver.write("/large", LARGE)
    for words, change in {
        "no type for float16": lambda: driver.write("/new/h", np.float16(1)),
        "slash": lambda: driver.write("/", 1, "a/b"),
        "as int64, and cannot change that to float64": lambda: driver.write("/", 1.5, "a"),
        "rank 1, and cannot change that to 2": lambda: driver.write("/x", [[1]]),
        "twice": lambda: driver.write("/large", LARGE[0], at=[(0, 1)]),
        "stride": lambda: driver.write("/large", LARGE[:2], at=[(0, 2, 2)]),
        "take back": lambda: driver.call("remove", "/large", None),
        "earlier step": lambda: driver.call("remove", "/x", None),
        "read it back": lambda: driver.read("/large"),
        'no codec "nothing"': lambda: driver.write("/new/c", LARGE, codec="nothing"),
        "only add steps": lambda: driver.call("seek", 0),
    }.items():
        with refused(f"unsupported: .*{words}"):
            change()
    driver.call("close")
    assert read_steps(driver, folder) == [expected(first), expected({"/@a": 1, "/large": LARGE})]


def test_no_row_of_hundreds_can_be_written_twice(start, tmp_path):
    rows = np.arange(600 * 20.0).reshape(600, 20)
    driver = start().open(tmp_path / "rows.bp", CREATE)
    driver.write("/rows", rows * 0)
    driver.call("end")
    for row in range(600):
        driver.write("/rows", rows[row], at=[(row, 1)])
    for row in (0, 1, 254, 255, 256, 511, 512, 599):
        with refused("unsupported: .*twice"):
            driver.write("/rows", rows[0], at=[(row, 1)])
    driver.call("close")
    with adios2.FileReader(str(tmp_path / "rows.bp")) as judge:
        np.testing.assert_array_equal(judge.read("/rows", step_selection=[1, 1]), rows)


def test_long_strings_and_empty_attributes_survive_or_are_refused(start, folder, layout):
    driver = start().open(folder, CREATE, layout)
    kept = {"/s": "x" * 65535, "/@s": "y" * 65535, "/list": ["z" * 70000]}
    driver.put(kept)
    for extra, is_held in [
        ({"/t": "x" * 70000}, folder.suffix == ".bp5"),
        ({"/@t": "x" * 70000}, folder.suffix == ".bp5"),
        ({"/@none": np.zeros(0), "/@no_words": np.zeros(0, str)}, layout == "variables"),
    ]:
        if is_held:
            driver.put(extra)
            kept |= extra
        else:
            with refused("unsupported"):
                driver.put(extra)
    driver.call("close")
    assert read_steps(driver, folder) == [expected(kept)]


ZFP = "zfp:accuracy=0.001"


@pytest.mark.parametrize(
    ("name", "codec"),
    [("x.bp5", "bzip2"), ("x.bp5", "BZip2: blockSize100k = 1"), ("x.bp5", ZFP), ("x.bp4", ZFP)],
)
def test_a_codec_shrinks_the_data(start, tmp_path, name, codec):
    folder, value = tmp_path / name, LARGE // 1000
    driver = start().open(folder, CREATE)
    for _ in range(2):
        driver.write("/x", value, codec=codec)
        driver.write("/small", [1, 2], codec=codec)
        driver.write("/none", value[:0], codec=codec)
        driver.define("/never", "float64", LARGE.shape, codec=codec)
        driver.call("end")
    with refused("unsupported.*codec"):
        driver.write("/x", value)
    driver.call("close")
    assert (folder / "data.0").stat().st_size < value.nbytes / 2
    driver.open(folder).call("seek", 1)
    np.testing.assert_allclose(driver.read("/x"), value, atol=0.001)
    np.testing.assert_allclose(driver.read("/x", at=[(250, 2)]), value[250:252], atol=0.001)
    assert driver.read("/small").tolist() == [1, 2]
    assert driver.read("/none").shape == (0, 200)
    assert not driver.read("/never").any()


def test_what_would_crash_a_codec_is_avoided(start, tmp_path):
    driver = start().open(tmp_path / "x.bp4", CREATE)
    for value, codec, words in [
        (LARGE, "bzip2", "needs BP5"),
        (LARGE, "zfp", "needs one of"),
        (LARGE, "zfp:rate=high", "not a number"),
        (LARGE.astype("uint8"), ZFP, "does not take uint8"),
    ]:
        with refused(words):
            driver.write("/x", value, codec=codec)
    driver.define("/x", "float64", LARGE.shape, codec=ZFP)
    with refused("one element"):
        driver.write("/x", [1.0], at=[(0, 1), (0, 1)])
    driver.call("end")
    driver.write("/x", [[2.5]], codec=ZFP)
    driver.call("close")
    driver.open(tmp_path / "x.bp4").call("seek", 1)
    np.testing.assert_allclose(driver.read("/x"), [[2.5]], atol=0.001)


def test_an_update_keeps_a_tensor_compressed_or_plain(start, tmp_path):
    folder = tmp_path / "x.bp5"
    driver = start().open(folder, CREATE)
    driver.write("/packed", LARGE, codec="bzip2")
    driver.write("/plain", LARGE)
    driver.call("close")
    driver.open(folder, UPDATE)
    for at in [], [(0, 300)]:
        with refused("unsupported.*earlier steps have a codec"):
            driver.write("/packed", LARGE, at=at)
    for path in "/packed", "/plain":
        driver.write(path, LARGE + 1, codec="bzip2")
    driver.call("close")
    steps = [{"/packed": LARGE + n, "/plain": LARGE + n} for n in range(2)]
    assert read_steps(driver, folder) == list(map(expected, steps))


def test_parameters_reach_the_engine(start, folder):
    driver = write_steps(start(), folder, [{"/x": 1}], parameters=" profile = On ,, ")
    assert (folder / "profiling.json").exists()
    with refused('argument.*"Threads" is not of the form'):
        driver.open(folder, parameters="Threads")


def test_an_update_adds_steps_in_the_layout_that_is_there(start, folder, layout):
    steps = [every_kind(step) for step in range(3)]
    driver = write_steps(start(), folder, [steps[0] | {"/@kept": [1]}], layout=layout)
    write_steps(driver, folder, [], UPDATE)
    write_steps(driver, folder, steps[1:], UPDATE)
    assert read_steps(driver, folder) == [expected(step | {"/@kept": [1]}) for step in steps]
    with refused(f"unsupported.*have the {layout} layout"):
        driver.open(folder, UPDATE, "native" if layout == "variables" else "variables")
    driver.open(folder, UPDATE)
    for change in [{"/@kept": "text"}, {"/a/b/one": [1]}]:
        with refused("cannot change"):
            driver.put(change)


@pytest.mark.parametrize("size", [3, 10000])
def test_an_update_keeps_the_fill_value(start, folder, layout, size):
    driver = start().open(folder, CREATE, layout)
    driver.define("/x", "float64", [size], fill=-1)
    driver.call("close")
    driver.open(folder, UPDATE).write("/x", [5.0], at=[(1, 1)])
    driver.call("close")
    driver.open(folder).call("seek", 1)
    assert driver.read("/x").tolist() == [-1, 5] + [-1] * (size - 2)


def test_a_restart_that_is_refused_drops_no_step(start, folder):
    steps = [{"/x": n} for n in range(3)]
    driver = write_steps(start(), folder, steps, layout="native")
    with refused("have the native layout"):
        driver.open(folder, UPDATE, "variables", parameters="AppendAfterSteps=1")
    with refused("SelectSteps"):
        driver.open(folder, UPDATE, parameters="AppendAfterSteps=1,SelectSteps=0")
    assert read_steps(driver, folder) == [expected(step) for step in steps]


@pytest.mark.parametrize("kept", [0, 1, 3])
def test_an_update_can_restart_from_an_earlier_step(start, folder, layout, kept):
    steps = [{"/x": LARGE[n], "/@n": n} for n in range(5)]
    driver = write_steps(start(), folder, steps[:3], layout=layout)
    with refused("only 3 complete steps"):
        driver.open(folder, UPDATE, parameters="AppendAfterSteps=4")
    write_steps(driver, folder, steps[3:], UPDATE, parameters=f"AppendAfterSteps={kept}")
    assert read_steps(driver, folder) == [expected(step) for step in steps[:kept] + steps[3:]]


def test_a_file_without_content_has_one_empty_step(start, folder):
    assert read_steps(write_steps(start(), folder, []), folder) == [expected({})]


def test_beginning_a_step_ends_the_one_that_was_begun(start, folder):
    driver = start().open(folder, CREATE)
    driver.put({"/@early": 1})
    assert [driver.begin(), driver.begin(), driver.count()] == [READY, READY, 1]
    driver.call("close")
    assert read_steps(driver, folder) == [expected({"/@early": 1})] * 2
    assert driver.open(folder).call("seek", 1) == "" and driver.begin() == END


def test_a_new_folder_appears_with_its_first_step(start, folder):
    driver = start().open(folder, CREATE, flags=0)
    driver.write("/x", LARGE)
    assert not folder.exists()
    driver.call("discard")
    assert not list(folder.parent.iterdir())
    driver.open(folder, CREATE, flags=0).write("/x", LARGE)
    driver.call("commit")
    driver.write("/x", LARGE + 1)
    driver.call("discard")
    assert list(folder.parent.iterdir()) == [folder]
    assert read_steps(driver, folder) == [expected({"/x": LARGE})]


def test_a_whole_folder_appears_at_its_first_commit(start, folder):
    driver = start().open(folder, CREATE, flags=WHOLE)
    for n in range(2):
        driver.put({"/x": n})
        driver.call("end")
    assert not folder.exists()
    driver.call("close")
    assert read_steps(driver, folder) == [expected({"/x": n}) for n in range(2)]


def test_only_a_bp_folder_is_replaced_and_only_at_the_first_step(start, folder):
    driver = write_steps(start(), folder, [{"/old": 1}])
    with refused("exists"):
        driver.open(folder, CREATE)
    driver.open(f"{folder}/", REPLACE).put({"/new": 2})
    assert read_steps(start(), folder) == [expected({"/old": 1})]
    driver.call("close")
    assert read_steps(driver, folder) == [expected({"/new": 2})]
    assert list(folder.parent.iterdir()) == [folder]

    (folder / "notes.txt").write_text("mine")
    (folder.parent / "file.bp").write_text("mine")
    for name in folder, folder.parent / "file.bp":
        with refused("exists.*nothing but BP files"):
            driver.open(name, REPLACE)
    with refused("not.found"):
        driver.open(folder.parent / "missing" / "x.bp", CREATE)


def test_a_folder_has_one_writer(start, folder):
    writer = start().open(folder, CREATE)
    writer.call("commit")
    for mode in UPDATE, REPLACE:
        with refused("busy.*another writer"):
            start().open(folder, mode)
