"""diff, on files made by h5py."""

import h5py
import pytest

import numpy as np
from cli_support import damage_chunk, make, make_with_damaged_structure
from diff_judge import expected_metrics
from harness import json_lines, tenlode

NAN, INF = np.nan, np.inf


@pytest.fixture
def pair(tmp_path):
    """Makes two files, from their tensors or from one value each."""

    def write(a, b, **options):
        trees = [side if isinstance(side, dict) else {"x": side} for side in (a, b)]
        return [
            make(tmp_path / f"{n}.h5", tree, **options) for n, tree in zip("ab", trees, strict=True)
        ]

    return write


def found(files, *options):
    return json_lines("diff", *files, "--json", *options, status=1)


def kinds(files, *options):
    return [(line["path"], line["difference"]) for line in found(files, *options)]


def test_storage_does_not_count(tmp_path):
    numbers = np.arange(300000.0).reshape(500, 600)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=numbers.astype(">f8"), chunks=(7, 600), compression="gzip")
        file["s"] = np.array([b"ab"], "S9")
        file["r"] = np.array([(1, 2.0)], [("n", ">i4"), ("v", "f4")])
        file["t"] = np.dtype("i4,f4")
    with h5py.File(tmp_path / "b.h5", "w", libver="latest", track_order=True) as file:
        file["t"] = np.dtype("i4,f4")
        file["r"] = np.array([(2.0, 1)], [("v", "f4"), ("n", "i4")])
        file["s"] = ["ab"]
        file.create_dataset("x", data=numbers, chunks=(500, 9), compression="gzip")
    assert tenlode("diff", tmp_path / "a.h5", tmp_path / "b.h5").out == ""


def test_every_kind_of_difference_is_found(pair):
    soft, external = h5py.SoftLink, h5py.ExternalLink
    a = {"d": np.int32(1), "g/a/deep": 1, "g/z": 1, "g-": 1, "k/x": 1, "s": [1], "v": "a", "w": 1}
    b = {"d": np.int64(1), "g/b": 1, "g-": 1, "k": 1, "s": 1, "v": "b", "w": 1, "z": 1}
    a |= {"l": soft("/v"), "m": external("a", "/v"), "n": h5py.Empty("i4")}
    b |= {"l": soft("/w"), "m": external("b", "/v"), "n": np.int32(0)}
    files = pair(a, b)
    assert kinds(files) == [
        ("/d", "dtype"),
        ("/g/a", "only_in_a"),
        ("/g/b", "only_in_b"),
        ("/g/z", "only_in_a"),
        ("/k", "kind"),
        ("/l", "target"),
        ("/m", "target"),
        ("/n", "shape"),
        ("/s", "shape"),
        ("/v", "values"),
        ("/z", "only_in_b"),
    ]
    assert f"/z: only in {files[1]}\n" in tenlode("diff", *files, status=1).out
    tenlode("diff", *files, "w")
    tenlode("diff", *files, "w", "z")
    assert kinds(files, "z") == [("z", "only_in_b")]
    tenlode("diff", *files, "nowhere", status=2)


def test_attributes_count(tmp_path):
    long = "x" * 100
    a = make(tmp_path / "a.h5", {}, {"only": 1, "same": "s", "text": long + "a"})
    b = make(tmp_path / "b.h5", {}, {"same": "s", "text": long + "b", "z": 1})
    lines = found([a, b])
    assert [line["attribute"] for line in lines] == ["only", "text", "z"]
    assert lines[1]["message"] == '"...xxxxxxxxxxxxa" against "...xxxxxxxxxxxxb"'
    tenlode("diff", a, b, "--no-attrs")


def test_fields_count(pair):
    a = np.array([(1, (2, 3))], [("n", "i4"), ("at", [("x", "f4"), ("y", "f4")])])
    b = np.array([((2, 4), 1)], [("at", [("x", "f4"), ("y", "f4")]), ("m", "i4")])
    assert [(line["field"], line["difference"]) for line in found(pair(a, b))] == [
        ("n", "only_in_a"),
        ("m", "only_in_b"),
        ("at.y", "values"),
    ]


@pytest.mark.parametrize(
    ("a", "b", "options", "status"),
    [
        ([NAN, INF, 0.0], [NAN, INF, -0.0], "", 0),
        ([NAN], [1.0], "--atol 1e300", 1),
        ([1.0], [NAN], "-d 1e300", 1),
        ([INF], [1.0], "--rtol 1", 1),
        ([INF], [-INF], "--rtol 1", 1),
        ([1.0], [1.5], "--atol 0.5", 0),
        ([1.0], [1.5], "--atol 0.49", 1),
        ([1.0], [1.5], "-d 0.5", 1),
        ([1.0], [1.5], "-d 0.51", 0),
        (np.float32([0]), np.float32([0.001]), "-d 0.001", 1),
        ([100.0], [90.0], "--rtol 0.1", 0),
        ([90.0], [100.0], "--rtol 0.1", 1),
        ([2**53], [2**53 + 1], "", 1),
        ([2**62], [2**62 + 2], "--atol 1", 1),
        ([-1], [1], "--atol 2", 0),
        ([-(2**63)], [2**63 - 1], "--atol 1", 1),
        (np.uint64([2**64 - 1]), np.uint64([2**64 - 2]), "", 1),
        (np.longdouble([1]), np.longdouble([1]) + np.finfo(np.longdouble).eps, "", 1),
        (np.float16([1]), np.float16([1.001]), "", 1),
        ([True], [False], "", 1),
        ([1 + 1j], [4 + 5j], "--atol 5", 0),
        (np.complex64([1 + 1j]), np.complex64([4 + 5j]), "--atol 4.9", 1),
        ([complex(NAN, 1)], [complex(NAN, 2)], "", 1),
    ],
)
def test_when_numbers_match(pair, a, b, options, status):
    tenlode("diff", *pair(a, b), *options.split(), status=status)


def test_the_worst_element_is_named_with_its_tensor(pair):
    a = np.zeros((300, 400), np.float32)
    b = a.copy()
    b[3, 1], b[250, 399], b[251, 0] = 1, -2.5, 2.5
    files = pair({"value/0": a}, {"value/0": b}, chunks=(300, 10), compression="gzip")
    with h5py.File(files[1], "r+") as file:
        file.create_group("name").attrs["0"] = "logits:0"
    (line,) = found(files, "/value")
    assert (line["index"], line["differing"], line["abs_error"]) == ([250, 399], 3, 2.5)
    assert tenlode("diff", *files, "/value", status=1).out.splitlines()[0] == (
        "/value/0 (logits:0): 3 of 120000 elements differ; "
        "worst at (250, 399): 0 against -2.5, off by 2.5"
    )


def test_what_cannot_be_read_is_never_equal(pair):
    files = pair(np.arange(99), np.arange(99), compression="gzip")
    for path in files:
        damage_chunk(path, "x")
    assert kinds(files) == [("/x", "not_compared")]
    assert "0 differences and 1 not compared" in tenlode("diff", *files, status=1).out


def test_types_count_without_any_element(pair):
    sequences = h5py.vlen_dtype("i4"), h5py.vlen_dtype("f8")
    files = pair(*({"empty": np.empty(0, dtype), "type": dtype} for dtype in sequences))
    assert kinds(files) == [("/empty", "dtype"), ("/type", "dtype")]


def test_a_committed_type_has_no_metrics(pair):
    tree = {"type": np.dtype("f4"), "x": [1.0]}
    lines = json_lines("diff", *pair(tree, tree), "--metrics", "--json")
    assert [line["path"] for line in lines] == ["/x"]


def test_a_path_that_one_file_lacks(pair):
    done = tenlode("diff", *pair({"x": 1}, {"y": 1}), "x", status=1)
    assert done.out.splitlines()[-1] == "1 difference"


def test_the_same_damage_on_both_sides_is_no_match(tmp_path):
    file = make_with_damaged_structure(tmp_path / "a.h5")
    for path in ("a", "g", "h"):
        tenlode("diff", file, file, path, status=2 if path == "a" else 1)
    assert {kind for _, kind in kinds([file, file])} == {"not_compared"}
    tenlode("diff", file, file, "z")


def test_a_second_hard_link_equals_a_copy(pair):
    files = pair({"g/x": 1}, {"g/x": 1, "h/x": 1, "i/x": 2})
    with h5py.File(files[0], "r+") as file:
        file["h"] = file["i"] = file["g"]
    assert [kind for _, kind in kinds(files)] == ["values"]


def test_any_two_stores(tmp_path):
    file = make(tmp_path / "a.h5", {"g/x": [1.0, 2.0]})
    np.savez(tmp_path / "b.npz", **{"g/x": [1.0, 2.0]})
    np.save(tmp_path / "c.npy", [1.0, 3.0])
    tenlode("diff", file, tmp_path / "b.npz")
    assert kinds([file, tmp_path / "c.npy"], "g/x") == [("/g/x", "values")]
    tenlode("diff", file, tmp_path / "missing.h5", status=2)


def sparse(path, shape, chunks, fill, cells):
    with h5py.File(path, "w") as file:
        tensor = file.create_dataset("x", shape, "f4", chunks=chunks, fillvalue=fill)
        for index, number in cells.items():
            tensor[index] = number
    return path


def test_vast_unwritten_tensors_are_quick(tmp_path):
    shape, cell = (1 << 30, 1 << 30), (12345, 1 << 29)
    a = sparse(tmp_path / "a.h5", shape, (8, 8), 1, {cell: 5, (7, 7): 1})
    tenlode("diff", a, sparse(tmp_path / "b.h5", shape, (3, 50), 1, {cell: 5}), timeout=20)
    (line,) = found([a, sparse(tmp_path / "b.h5", shape, (3, 50), 2, {cell: 5})])
    assert (line["differing"], line["index"]) == (2**60 - 1, [0, 0])


@pytest.mark.parametrize("seed", range(4))
def test_partly_written_tensors_agree_with_numpy(tmp_path, seed):
    random = np.random.default_rng(seed)
    shape, files, arrays = (70, 80, 90), [], []
    for name, fill in (("a", 9), ("b", 9 - seed % 2)):
        cells = {tuple(random.integers(shape)): random.integers(1, 11) for _ in range(12)}
        chunks = tuple(random.integers(2, 20, 3))
        files.append(sparse(tmp_path / f"{name}.h5", shape, chunks, fill, cells))
        with h5py.File(files[-1]) as file:
            arrays.append(file["x"][()])
    error = abs(arrays[0] - arrays[1])
    (line,) = found(files)
    assert line["differing"] == np.count_nonzero(error)
    assert tuple(line["index"]) == np.unravel_index(error.argmax(), shape)
    axis = (None, 0, 1, 2)[seed]
    (line,) = found(files, "--class-axis", axis)
    want = expected_metrics(*arrays, axis)
    assert {key: line[key] for key in want} == pytest.approx(want, rel=1e-6)


def records(*outputs):
    return {
        f"value/{record}/{output}": np.float32(values)
        for output, each in enumerate(outputs)
        for record, values in enumerate(each)
    }


@pytest.fixture
def worked_example(pair):
    a, b = [[1, 2, 4, 8], [2, -1, 5, 4]], [[1.5, 2, 3, 8], [2, -2, 4, 4.5]]
    return pair(records(a), records(b))


def test_metrics_of_records_match_circle_eval_diff(worked_example):
    mpeir = (np.float32(1 / 7) + np.float32(1 / 6)) / np.float32(2)
    assert found(worked_example, "--metrics") == [
        {"path": "/value/*/0", "records": 2, "max_abs": 1, "mae": 0.5, "mape": 25.9375}
        | {"mpeir": float(str(mpeir)), "mse": 0.4375, "top1": 0.5, "top5": None}
        | {"sqnr": pytest.approx(15.7320325), "cosine": pytest.approx(0.9866761), "rows": 2}
    ]
    table = tenlode("diff", *worked_example, "--print_mae", status=1).out
    assert "/value/*/0 15.73 0.9866761 1 0.5 25.9375 0.1547619 0.4375 0.5 -" in " ".join(
        table.split()
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--max-mae 0.5 --max-mse 0.44 --max-abs 1 --min-top1 0.5 --max-mpeir 0.15476191", 0),
        ("--max-mae 0.49", 1),
        ("--max-mape 25", 1),
        ("--min-top1 0.6", 1),
        ("--max-mae 1 --atol 0.1", 1),
        ("--metrics --atol 1", 0),
        ("--min-top5 0", 1),
    ],
)
def test_limits_set_the_exit_status(worked_example, options, status):
    tenlode("diff", *worked_example, *options.split(), status=status)


def test_outputs_come_in_the_order_of_their_numbers(pair):
    tree = records(*[[[1, 2]]] * 12)
    lines = json_lines("diff", *pair(tree, tree), "--metrics", "--json")
    assert [line["path"] for line in lines] == [f"/value/*/{n}" for n in range(12)]


def test_metrics_at_the_edges(pair):
    a = {
        "cast": [1.0, 2],
        "empty": np.zeros(0),
        "flat": [3.0, 3],
        "nan": [5.0, 1],
        "zero": [0.0, 1],
    }
    b = {**a, "cast": np.uint8([1, 4]), "flat": [3.0, 5], "nan": [5, NAN], "zero": [1.0, 1]}
    files = pair(a, b)
    cast, empty, flat, nan, zero = found(files, "--metrics")
    assert (cast["mae"], empty["mae"], flat["mpeir"], flat["top1"]) == (1, None, 2, 0)
    assert (nan["max_abs"], nan["mae"], zero["mape"]) == ("NaN", "NaN", "Infinity")
    tenlode("diff", *files, "nan", "--min-top1", 1, status=1)
