"""Calibration sets and tensor dumps, in the layouts of ONE's tools and judged by h5py."""

import h5py
import pytest

import numpy as np
from flat_models import FLOAT32, INT32, build, chain, tensor
from harness import READERS, json_lines, tenlode

X = np.arange(4, dtype="f4").reshape(1, 4)
IDS = np.array([7, 8], "i4")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_set(records, raw=False, name="set.h5"):
    """As one-create-quant-dataset does. Dicts give the names, lists are numbered."""

    def named(items):
        return items.items() if isinstance(items, dict) else enumerate(items)

    with h5py.File(name, "w") as file:
        values = file.create_group("value")
        if raw:
            values.attrs["rawData"] = "1"
        for number, inputs in named(records):
            record = values.create_group(str(number))
            for index, array in named(inputs):
                record[str(index)] = array
    return name


def read_set(name="set.h5"):
    with h5py.File(name) as file:
        assert list(file) == ["value"]
        records = [file[f"value/{r}"] for r in range(len(file["value"]))]
        return [[record[str(i)][...] for i in range(len(record))] for record in records]


def as_lists(records):
    return [[(array.dtype.str, array.tolist()) for array in inputs] for inputs in records]


def create(tmp_path, text, *arguments, **options):
    (tmp_path / "list.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tenlode("calib", "create", "-l", "list.txt", "-p", "set.h5", *arguments, **options)


@pytest.fixture
def pairs():
    records = [[X + r, IDS + r] for r in range(2)]
    for r, (x, ids) in enumerate(records):
        np.save(f"x{r}.npy", x)
        np.save(f"i{r}.npy", ids)
    return records


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    source = chain(["image", "out"])
    source["subgraphs"][0]["tensors"].append(tensor("ids", (2,), INT32))
    source["subgraphs"][0]["inputs"] = [0, 2]
    return build(tmp_path_factory.mktemp("model") / "m.circle", source)


@pytest.mark.crosswise
def test_create_stores_what_one_stores(tmp_path):
    dtypes = ["<f4", ">f4", "<i4", ">i8", "?", "u1", "<f2", "<c8"]
    arrays = [np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype)) for dtype in dtypes]
    arrays += [np.array(1, "f4"), np.zeros((0, 2), "f4")]
    (tmp_path / "in").mkdir()
    for i, array in enumerate(arrays):
        np.save(f"in/{i}.npy", array)
    line = " ".join(f"in/{i}.npy" for i in range(len(arrays)))
    (tmp_path / "list.txt").write_text(f"{line}\n" * 11)
    spellings = [
        "--input_data_format",
        "numpy",
        "--data_list",
        "list.txt",
        "--output_path",
        "set.h5",
    ]
    done = tenlode("calib", "create", *spellings)
    assert "input 5 is uint8, but ONE takes only" in done.err
    assert as_lists(read_set()) == as_lists([arrays] * 11)
    with h5py.File("set.h5") as file:
        assert not file["value"].attrs
        assert file["value/10"].attrs["desc"] == line.replace("in/", "").replace(" ", ",")
        flag = file["value/0/4"].id.get_type()
        assert flag.get_super() == h5py.h5t.STD_I8LE
        assert [flag.enum_nameof(value) for value in (0, 1)] == [b"FALSE", b"TRUE"]


@pytest.mark.crosswise
def test_create_from_raw_files(tmp_path, pairs):
    (tmp_path / "a.bin").write_bytes(X.tobytes())
    create(tmp_path, "a.bin a.bin\n", "-i", "rawdata")
    assert as_lists(read_set()) == as_lists([[X.view("u1").ravel()] * 2])
    with h5py.File("set.h5") as file:
        mark = file["value"].attrs.get_id("rawData")
        assert file["value"].attrs["rawData"] == "1" and mark.shape == ()
        assert h5py.check_string_dtype(mark.dtype) == ("utf-8", None)
        assert file["value/0/1"].id.get_type() == h5py.h5t.STD_U8LE
    assert "header and all" in create(tmp_path, "x0.npy", "-i", "rawdata", "--force").err
    assert "no dtype" in create(tmp_path, "a.bin", "-i", "rawdata", "--as", "int8", status=2).err
    assert "the set is raw" in create(tmp_path, "x0.npy", "--append", status=2).err


LISTS = {
    "crlf": "x0.npy i0.npy\r\nx1.npy i1.npy\r\n",
    "cr": "x0.npy i0.npy\rx1.npy i1.npy",
    "bom": "\ufeffx0.npy i0.npy\n\ufeffx1.npy i1.npy\n",
    "blanks": "\n \t\n  x0.npy \t  i0.npy\t\n\nx1.npy\ti1.npy  \n\n",
    "quotes": '"x0.npy" "i0.npy"\nx1.npy\t"i1.npy"\n',
}


@pytest.mark.parametrize("form", LISTS)
def test_lists_as_people_save_them(tmp_path, pairs, form):
    assert create(tmp_path, LISTS[form]).err == ""
    assert as_lists(read_set()) == as_lists(pairs)


def test_a_line_may_be_one_name_with_spaces(tmp_path, pairs):
    np.save("my file.npy", X)
    create(tmp_path, 'my file.npy\nx1.npy\n"my file.npy"\n')
    assert as_lists(read_set()) == as_lists([[X], [X + 1], [X]])


BAD_LISTS = {
    "line 3: gone.npy: cannot open": "x0.npy\r\n\r\ngone.npy\r\n",
    "line 2: has 1 name, but line 1 has 2": "x0.npy i0.npy\nx1.npy\n",
    "its 'Sample' is no file": "Sample inputs\nx1.npy\n",
    "line 2: cut.npy: cut short": "x0.npy\ncut.npy\n",
    "line 1: list.txt: not a .npy file": "list.txt\n",
    "line 1: a name in quotes": '"x0.npy\n',
    "line 2: this is not text": "x0.npy\n\0\n",
    "line 1: a file's name is too long": "x" * 5000,
    "UTF-16": "x0.npy\n".encode("utf-16"),
    "names no files": " \n",
}


@pytest.mark.parametrize("words", BAD_LISTS)
def test_a_bad_list_names_its_line_and_touches_nothing(tmp_path, pairs, words):
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x0.npy").read_bytes()[:-1])
    (tmp_path / "set.h5").write_text("old")
    done = create(tmp_path, BAD_LISTS[words], "--force", status=2)
    assert done.err.startswith("tenlode: list.txt: ") and words in done.err
    assert (tmp_path / "set.h5").read_text() == "old"


def test_names_start_from_the_working_directory(tmp_path):
    (tmp_path / "in").mkdir()
    np.save("in/a.npy", X)
    (tmp_path / "in" / "list.txt").write_text("a.npy\n")
    done = tenlode("calib", "create", "-l", "in/list.txt", "-o", "set.h5", status=2)
    assert "working directory" in done.err


def test_a_folder_is_taken_in_sorted_order(tmp_path):
    (tmp_path / "in" / "below").mkdir(parents=True)
    assert "no .npy files" in tenlode("calib", "create", "-l", "in", "-o", "set.h5", status=2).err
    for name, value in {"b.NPY": 3, "10.npy": 0, "a b.npy": 2, "9.npy": 1, "._a.npy": 9}.items():
        with (tmp_path / "in" / name).open("wb") as file:
            np.save(file, np.float64(value))
    done = tenlode("calib", "create", "-l", "in/", "--as", "float32", "-o", "set.h5")
    assert "in/below: left out" in done.err
    assert as_lists(read_set()) == [[("<f4", value)] for value in range(4)]


def test_casts_are_by_input_and_checked(tmp_path, pairs):
    create(tmp_path, "x0.npy i0.npy", "--as", "keep,int64")
    assert as_lists(read_set()) == as_lists([[X, IDS.astype("i8")]])
    np.save("big.npy", X.astype("f8") * 1e300)
    done = create(tmp_path, "x0.npy\nbig.npy", "--as", "float32", "--force", status=2)
    assert "line 2: big.npy" in done.err and "does not fit float32" in done.err
    assert "3 dtypes" in create(tmp_path, "x0.npy i0.npy", "--as", "bool,bool,bool", status=2).err
    assert "neither a dtype" in create(tmp_path, "x0.npy", "--as", "real", status=2).err
    assert len(read_set()[0]) == 2


@pytest.mark.crosswise
def test_an_old_set_is_kept_replaced_or_added_to(tmp_path, pairs):
    write_set(pairs[:1])
    assert "--force" in create(tmp_path, "x1.npy i1.npy", status=2).err
    create(tmp_path, "x1.npy i1.npy", "--append")
    assert as_lists(read_set()) == as_lists(pairs)
    assert "in the first record" in create(tmp_path, "x0.npy\ni0.npy", "--force").err
    write_set({1: [X]})
    assert "not numbered" in create(tmp_path, "x1.npy", "--append", status=2).err


def problems(*arguments):
    lines = json_lines("calib", "check", "set.h5", "--json", *arguments, status=1)
    return [(line["fault"], line["path"], line["count"]) for line in lines]


@pytest.mark.parametrize("reader", READERS)
def test_check_passes_a_good_set(model, reader):
    write_set([[X.astype(order + "f4"), IDS] for order in "<>" * 6])
    done = tenlode("calib", "check", "set.h5", "--model", model, "--reader", reader)
    assert done.out == "12 records of float32 (1, 4), int32 (2): no problems\n"


ENUM = np.zeros(1, h5py.enum_dtype({"A": 0}, "i4"))
FAULTY = {
    "no records": ([], [("empty", "/value", 1)]),
    "no inputs": ([[]], [("empty", "/value/0", 1)]),
    "record gaps": ({1: [X], 2: [X], 9: [X]}, [("gap", "/value", 2)]),
    "input gap": ([{0: X, 2: X}], [("gap", "/value/0", 1)]),
    "padded number": ({0: [X], "01": [X]}, [("stray", "/value", 1)]),
    "group as input": ([{"0/0": X}], [("stray", "/value/0/0", 1)]),
    "dangling": ([[h5py.SoftLink("/gone")]], [("unreadable", "/value/0/0", 1)]),
    "count": ([[X], [X, X]], [("disagrees", "/value/1", 1)]),
    "shape": ([[X]] * 2 + [[X.T]] * 10, [("disagrees", "/value/2/0", 10)]),
    "dtype": ([[IDS], [IDS.astype("i8")]], [("disagrees", "/value/1/0", 1)]),
    "float64": ([[X, X.astype("f8")]] * 3, [("refused", "/value/0/1", 3)]),
    "enum": ([[ENUM]], [("refused", "/value/0/0", 1)]),
    "NaN": ([[X], [X * np.nan]], [("nan", "/value/1/0", 1)]),
    "infinity": ([[(X + np.inf).astype(">f4")]], [("infinity", "/value/0/0", 1)]),
}


@pytest.mark.parametrize("case", FAULTY)
def test_check_finds(case):
    records, want = FAULTY[case]
    write_set(records)
    assert problems() == want


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", "c8", "c16"])
def test_check_names_the_first_nan_of_any_float(dtype):
    values = np.zeros((3, 100_000), dtype)
    values[2, 90_000:] = np.nan
    write_set([[values]] * 2)
    out = tenlode("calib", "check", "set.h5", status=1).out
    assert "/value/0/0: element 290000 is NaN (and 1 more like it)" in out


def test_check_does_not_read_a_vast_input():
    with h5py.File(write_set([[]]), "a") as file:
        file.create_dataset("value/0/0", (1 << 40,), "f4", chunks=(1024,))
    assert problems() == [("unreadable", "/value/0/0", 1)]


def test_check_against_a_model(tmp_path, model):
    write_set([[X.ravel(), IDS.astype("i8")]])
    out = tenlode("calib", "check", "set.h5", "--model", model, status=1).out
    assert "shape (4), but the model's input 'image' is float32 of shape (1, 4)" in out
    assert "is int64 of shape (2), but the model's input 'ids' is int32" in out
    write_set([[X]])
    assert problems("--model", model) == [("mismatch", "/value/0", 1)]


def test_an_open_axis_of_the_model_is_only_a_warning(tmp_path):
    source = chain(["x", "y"])
    source["subgraphs"][0]["tensors"][0] = tensor("x", (1, 4), FLOAT32, shape_signature=[-1, 4])
    open_model = build(tmp_path / "open.tflite", source)
    write_set([[X]])
    assert "axis 0 open" in tenlode("calib", "check", "set.h5", "--model", open_model).err
    write_set([[X[:, :3]]])
    assert problems("--model", open_model) == [("mismatch", "/value/0/0", 1)]
    write_set([raw(X)], raw=True)
    extract(0, "x.npy", "--model", open_model)
    assert as_lists([[np.load("x.npy")]]) == as_lists([[X]])


def raw(*arrays):
    return [array.view("u1").ravel() for array in arrays]


def test_check_a_raw_set(model):
    write_set([raw(X, IDS)], raw=True)
    assert "1 raw record of" in tenlode("calib", "check", "set.h5", "--model", model).out
    write_set([raw(X * np.nan, IDS[:1])], raw=True)
    assert problems("--model", model) == [("nan", "/value/0/0", 1), ("mismatch", "/value/0/1", 1)]
    write_set([[X]], raw=True)
    assert problems() == [("refused", "/value/0/0", 1)]


def extract(record, out, *arguments, **options):
    return tenlode("calib", "extract", "set.h5", record, "-o", out, *arguments, **options)


def test_extract_as_a_dump():
    write_set([[X]] * 10 + [[X + 1, IDS.astype(">i4"), np.array([True, False])]])
    extract(10, "in.h5")
    with h5py.File("in.h5") as file:
        assert list(file) == ["value"]
        got = [file[f"value/{i}"][...] for i in range(3)]
    assert as_lists([got]) == as_lists([[(X + 1).astype(">f4"), IDS, np.array([1, 0], "u1")]])


def test_extract_as_numpy_files(tmp_path):
    write_set([[X, IDS], [X + 1]])
    for record, out in [(0, "a.npz"), (0, "b.npy"), (0, "folder"), (1, "c.npy")]:
        extract(record, out)
    forms = [
        [np.load("a.npz")[key] for key in "01"],
        [np.load(f"b.{i}.npy") for i in "01"],
        [np.load(f"folder/{i}.npy") for i in "01"],
    ]
    assert as_lists(forms) == as_lists([[X, IDS]] * 3)
    assert np.array_equal(np.load("c.npy"), X + 1)
    (tmp_path / "b.0.npy").unlink()
    assert "--force" in extract(0, "b.npy", status=2).err
    assert not (tmp_path / "b.0.npy").exists()


def test_extract_takes_names_and_raw_types_from_the_model(tmp_path, model):
    write_set([raw(X, IDS), raw(X, X), raw(X)], raw=True)
    extract(0, "in.h5", "--model", model)
    assert json_lines("dumps", "list", "in.h5", "--json") == [
        {"index": 0, "name": "image", "dtype": "float32", "shape": [1, 4]},
        {"index": 1, "name": "ids", "dtype": "int32", "shape": [2]},
    ]
    with h5py.File("in.h5") as file:
        assert np.array_equal(file["value/0"], X)
    assert "'ids'" in extract(1, "folder", "--model", model, status=2).err
    assert "the model has 2" in extract(2, "folder", "--model", model, status=2).err
    assert "no record 3: the set has 3" in extract(3, "folder", status=2).err
    assert "number from 0" in extract("x", "folder", status=2).err
    assert not (tmp_path / "folder").exists()


@pytest.mark.crosswise
def test_dumps_create_stores_what_ones_exporter_stores(pairs):
    np.savez("more.npz", **{"b/z": np.array([True]), "a": np.int64(3)})
    tenlode("dumps", "create", "conv/Relu:0=x0.npy", "i0.npy", "more.npz", "-o", "d.h5")
    with h5py.File("d.h5") as file:
        types = [file[f"value/{i}"].id.get_type() for i in range(4)]
        h5t = h5py.h5t
        assert types == [h5t.IEEE_F32BE, h5t.STD_I32LE, h5t.STD_I64LE, h5t.STD_U8LE]
        assert np.array_equal(file["value/0"], X)
        assert dict(file["name"].attrs) == {"0": b"conv/Relu:0", "2": b"a", "3": b"b/z"}
        name = file["name"].attrs.get_id("0")
        kind = name.get_type()
        assert (name.shape, kind.get_size(), kind.is_variable_str()) == ((), 11, False)
        assert (kind.get_strpad(), kind.get_cset()) == (h5t.STR_NULLTERM, h5t.CSET_ASCII)
    assert "only a .npy" in tenlode("dumps", "create", "n=more.npz", "-o", "e.h5", status=2).err


@pytest.mark.parametrize("reader", READERS)
def test_dumps_list_takes_every_writers_variant(reader):
    with h5py.File("d.h5", "w") as file:
        for index, dtype in {0: ">f4", 1: "<i2", 2: "?", 10: ">u1"}.items():
            file[f"value/{index}"] = np.ones((1, 2), dtype)
        names = file.create_group("name")
        names.attrs["1"] = "é:0"
        exact = h5py.h5t.C_S1.copy()
        exact.set_size(5)
        attribute = h5py.h5a.create(names.id, b"0", exact, h5py.h5s.create(h5py.h5s.SCALAR))
        attribute.write(np.array(b"input"), exact)
    lines = json_lines("dumps", "list", "d.h5", "--json", "--reader", reader)
    assert [(line["index"], line["name"], line["dtype"]) for line in lines] == [
        (0, "input", "float32"),
        (1, "é:0", "int16"),
        (2, None, "bool"),
        (10, None, "uint8"),
    ]
    assert tenlode("dumps", "list", "d.h5").out.splitlines()[1].split()[:2] == ["0", "input"]


LAYOUTS = {
    "a calibration set, which `tenlode calib check` takes": "value/0/0",
    "a tensor dump, which `tenlode dumps list` takes": "value/0",
    "a min-max file, which `tenlode minmax ranges` takes": "value/run_0/model_0/subg_0/op_0",
    "a Keras file, which `tenlode keras summary` takes": "vars/0",
}


@pytest.mark.parametrize("command", ["calib check", "dumps list", "keras summary"])
def test_a_file_of_another_layout_says_what_takes_it(tmp_path, model, command):
    files = {"a .circle or .tflite model": model, "a NumPy file": "a.npy", "a min-max": "m.bin"}
    np.save("a.npy", X)
    (tmp_path / "m.bin").write_bytes(b"DMMO\1" + bytes(7))
    for number, (words, path) in enumerate(LAYOUTS.items()):
        files[words] = f"{number}.h5"
        with h5py.File(files[words], "w") as file:
            file[path] = X
    for words, name in files.items():
        if command not in words:
            assert f"it looks like {words}" in tenlode(*command.split(), name, status=2).err
    h5py.File("none.h5", "w").close()
    assert "it has n" in tenlode(*command.split(), "none.h5", status=2).err


def test_records_that_differ_from_the_set_they_join_get_a_warning(tmp_path):
    write_set([[X]])
    np.save("x.npy", X)
    np.save("flat.npy", X.ravel())
    assert create(tmp_path, "x.npy", "--append").err == ""
    assert "is float32 (4), but float32 (1, 4)" in create(tmp_path, "flat.npy", "--append").err
    assert "has 1 input, but the new ones have 2" in create(tmp_path, "x.npy x.npy", "--append").err
    assert "give one" in create(tmp_path, "x.npy", "--append", "--force", status=2).err
    assert len(read_set()) == 4


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("calib create -l list.txt -p list.txt", "not .txt"),
        ("calib create -l list.txt -p out.npz", "cannot hold a calibration set"),
        ("calib extract set.h5 0 -o set.h5", "is the input too"),
        ("calib extract set.h5 0 -o out.raw", "not .raw"),
        ("dumps create x.npy -o out.json", "not .json"),
    ],
)
def test_an_output_must_suit_its_name(tmp_path, command, words):
    np.save("x.npy", X)
    create(tmp_path, "x.npy")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert words in tenlode(*command.split(), "--force", status=2).err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_numbered_arrays_keep_their_numbers_in_a_dump():
    np.savez("all.npz", *np.arange(12, dtype="f4"))
    tenlode("dumps", "create", "all.npz", "-o", "dump.h5")
    with h5py.File("dump.h5") as file:
        assert [file[f"value/{i}"][()] for i in range(12)] == list(range(12))
        assert file["name"].attrs["10"] == b"arr_10"
