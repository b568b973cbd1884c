"""diff's rows, scales and ranking, judged by NumPy."""

import h5py
import pytest

import flat_models
import numpy as np
from cli_support import make
from diff_judge import expected_metrics, top_share
from harness import json_lines, tenlode


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(a, b):
    np.save("a.npy", a), np.save("b.npy", b)
    return "a.npy", "b.npy"


def measured(files, *options, status=1):
    return json_lines("diff", *files, "--metrics", "--json", *options, status=status)


def assert_metrics(line, want):
    got = {key: np.inf if line[key] == "Infinity" else line[key] for key in want}
    assert got == pytest.approx(want, rel=1e-6)


def scores(shape, seed=0):
    """Few values, so that there are many ties."""
    random = np.random.default_rng(seed)
    a = random.integers(1, 9, shape).astype("f4")
    return a, a + random.integers(-2, 3, shape).astype("f4")


@pytest.mark.parametrize("shape", [(), (1,), (1, 1), (9, 1)])
def test_top1_does_not_pass_single_scores_unseen(shape):
    a, b = np.full(shape, 0.01, "f4"), np.full(shape, 0.99, "f4")
    tenlode("diff", *save(a, a), "--min-top1", 0.98)
    assert "0.01 against 0.99" in tenlode("diff", *save(a, b), "--min-top1", 0.98, status=1).out
    tenlode("diff", *save(a, b), "--min-top1", 0.98, "--max-abs", 1)
    files = [
        make(name, {f"value/{record}/0": values for record in range(3)})
        for name, values in (("a.h5", a), ("b.h5", 1 - a))
    ]
    tenlode("diff", *files, "--min-top1", 0.98, status=1)


def test_top1_judges_every_row():
    a = np.eye(10, dtype="f4")[np.arange(100) % 10] * 0.9
    a[0, 0] = 1
    wrong, close = np.roll(a, 1, axis=1), a.copy()
    wrong[0], close[0, 0] = a[0], 0.89
    assert "top1 is 0.01," in tenlode("diff", *save(a, wrong), "--min-top1", 0.98, status=1).out
    tenlode("diff", *save(a, close), "--min-top1", 1)


@pytest.mark.parametrize(
    ("shape", "named", "axis"),
    [
        ((70, 10), None, 1),
        ((7, 3), None, 1),
        ((9, 128), None, 1),
        ((9, 129), None, 1),
        ((300, 1000), None, 1),
        ((1, 6, 7), None, 2),
        ((20, 6, 1, 1), None, 1),
        ((5, 6, 7, 8), 1, 1),
        ((5, 6, 7, 8), -2, 2),
        ((600, 7), 0, 0),
        ((30, 40), "none", None),
        ((2000,), 1, 0),
    ],
)
def test_rows_run_along_the_class_axis(shape, named, axis):
    a, b = scores(shape)
    (line,) = measured(save(a, b), *([] if named is None else ["--class-axis", named]))
    assert_metrics(line, expected_metrics(a, b, axis))


@pytest.mark.parametrize(
    ("shape", "chunks", "axis"),
    [((300_000, 2), (300_000, 1), 1), ((2, 370, 370), (1, 100, 37), 0)],
)
def test_more_rows_than_are_kept_open(shape, chunks, axis):
    a, b = scores(shape)
    files = save(np.asfortranarray(a), b)[0], make("b.h5", {"data": b}, chunks=chunks)
    assert_metrics(measured(files, "--class-axis", axis)[0], expected_metrics(a, b, axis))


@pytest.mark.parametrize("classes", [6, 200])
def test_nan_is_never_among_the_largest(classes):
    a, b = scores((60, classes))
    random = np.random.default_rng(1)
    for array in (a, b):
        array[random.random(a.shape) < 2 / classes] = -np.inf
        array[random.random(a.shape) < np.linspace(0, 1.2, 60)[:, None]] = np.nan
    (line,) = measured(save(a, b))
    assert_metrics(line, {"top1": top_share(a, b, 1), "top5": top_share(a, b, 5)})
    assert (line["sqnr"], line["cosine"], line["mpeir"]) == ("NaN",) * 3


def test_rows_of_a_vast_tensor_that_is_hardly_written():
    for name, column in (("a.h5", 7), ("b.h5", 8)):
        with h5py.File(name, "w") as file:
            file.create_dataset("x", (1 << 30, 1 << 30), "f4", chunks=(4, 4))[99, column] = 2
    (line,) = measured(["a.h5", "b.h5"])
    assert (line["rows"], line["mpeir"], line["cosine"]) == (1 << 30, pytest.approx(2**-30), 0)
    done = tenlode("diff", "a.h5", "b.h5", "--class-axis", 0, status=1)
    assert "not compared: its written parts cut across" in done.out


def test_a_record_of_one_sample_is_one_row_and_a_batch_is_many():
    arrays = [scores((4, 1, 3, 6)), scores((4, 5, 6))]
    trees = [
        {f"value/{r}/{k}": pair[side][r] for r in range(4) for k, pair in enumerate(arrays)}
        for side in (0, 1)
    ]
    files = make("a.h5", trees[0]), make("b.h5", trees[1])
    single, batch = measured(files)
    assert_metrics(single, expected_metrics(*(x.reshape(4, -1) for x in arrays[0])))
    assert_metrics(batch, expected_metrics(*arrays[1]) | {"records": 4})
    assert_metrics(measured(files, "--class-axis", -1)[0], expected_metrics(*arrays[0]))


def test_top1_does_not_pass_what_it_cannot_judge():
    files = save([[0.1], [0.9]], [[0.2], [0.8]])
    assert measured(files, "--min-top1", 0.5)[0]["top1"] is None
    assert "no axis 2" in tenlode("diff", *files, "--class-axis", 2, status=1).out


@pytest.mark.parametrize(
    ("a", "b", "sqnr", "cosine"),
    [
        ([0.0, 0], [0.0, 0], "Infinity", 1),
        ([0.0, 0], [0.0, 1], "-Infinity", 0),
        ([3.0, 4], [0.0, 0], 0, 0),
        ([1.0, 0], [-9.0, 0], -20, -1),
        ([np.inf, np.nan, 10], [np.inf, np.nan, 9], 20, 1),
    ],
)
def test_sqnr_and_cosine_at_the_edges(a, b, sqnr, cosine):
    (line,) = measured(save(a, b), "--atol", 99, status=0)
    assert (line["sqnr"], line["cosine"]) == (sqnr, cosine)


def quantize(real, scale, zero_point, dtype="i1"):
    """The integers, and what a runtime makes of them."""
    limits = np.iinfo(dtype)
    q = np.clip(np.round(real / scale) + zero_point, limits.min, limits.max).astype(dtype)
    return q, np.float32(scale) * (q.astype("f4") - np.float32(zero_point))


def noise(*shape):
    return np.random.default_rng(2).standard_normal(shape).astype("f4")


@pytest.mark.parametrize(("dtype", "zero_point"), [("i1", -3), ("u1", 128), (">i2", 0)])
def test_a_given_scale(dtype, zero_point):
    real = noise(50, 12)
    q, back = quantize(real, 0.03, zero_point, dtype)
    given = "--scale", 0.03, "--zero-point", zero_point
    want = expected_metrics(real, back) | {"scale": 0.03, "zero_point": zero_point, "channels": 1}
    assert_metrics(measured(save(real, q), *given)[0], want)
    assert_metrics(measured(save(q, real), *given)[0], expected_metrics(back, real))
    assert tenlode("diff", *save(back, q), *given).err == ""
    files = save(real, q)
    tenlode("diff", *files, *given, "--min-sqnr", want["sqnr"] - 0.01, "--min-cosine", 0.999)
    tenlode("diff", *files, *given, "--min-sqnr", want["sqnr"] + 0.01, status=1)
    tenlode("diff", *files, *given, "--min-cosine", 1, status=1)


def test_differences_are_told_in_real_numbers():
    files = save(np.float32([1, 2.25]), np.int8([3, 5]))
    out = tenlode("diff", *files, "--scale", 0.5, "--zero-point", 1, status=1).out
    assert "worst at (1): 2.25 against 2, off by 0.25" in out
    files = save(np.int8([3, 5]), np.int8([3, 7]))
    assert measured(files, "--scale", 0.25, "--atol", 0.5, status=0)[0]["max_abs"] == 0.5
    assert "no scale was used" in tenlode("diff", *save([1.0], [1.0]), "--scale", 2).err


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_scale_for_each_channel(axis):
    real = noise(40, 90, 80)
    shape = [1, 1, 1]
    shape[axis] = count = real.shape[axis]
    scales, points = np.linspace(0.03, 0.1, count), np.arange(count) % 7 - 3
    q, back = quantize(real, scales.reshape(shape), points.reshape(shape))
    q[:20], back[:20] = 0, (np.float32(scales) * np.float32(-points)).reshape(shape)[:20]
    with h5py.File("b.h5", "w") as file:
        file.create_dataset("data", real.shape, "i1", chunks=(20, 7, 33))[20:] = q[20:]
    given = "--scale", ",".join(map(str, scales)), "--zero-point", ", ".join(map(str, points))
    files = save(back, q)[0], "b.h5"
    assert measured(files, *given, "--channel-axis", axis, status=0)[0]["channels"] == count
    out = tenlode("diff", *files, *given, "--channel-axis", axis + 1, status=1).out
    assert f"not compared: there are {count} scales for the" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scale 0", "above 0"),
        ("--scale nan", "above 0"),
        ("--scale 1,", "--scale takes numbers"),
        ("--scale 1 --zero-point 0.5", "whole numbers"),
        ("--scale 1,2 --zero-point 1,2,3", "3 zero points for 2 scales"),
        ("--zero-point 1", "go with --scale"),
        ("--scale 1 --model m.tflite", "not both"),
        ("--tensor x", "goes with --model"),
        ("--model m.tflite", "m.tflite"),
        ("--class-axis last", "takes an axis"),
    ],
)
def test_bad_options(options, message):
    assert message in tenlode("diff", *save([1.0], [1]), *options.split(), status=2).err


SCALES = {"net/a": (0.03, 5), "net/a/b": (0.9, -2), "out": (0.1, 0), "w": ([0.03, 0.2], [0, 1])}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    made = flat_models.chain(["w", "shape", "net/a", "net/a/b", "out"], (1, 2, 6))
    for tensor in made["subgraphs"][0]["tensors"]:
        tensor["type"] = flat_models.INT8
        if tensor["name"] in SCALES:
            scales, points = (np.ravel(x).tolist() for x in SCALES[tensor["name"]])
            tensor["quantization"] = {"scale": list(map(flat_models.bits, scales))}
            tensor["quantization"] |= {"zero_point": points, "quantized_dimension": 1}
    return flat_models.build(tmp_path_factory.mktemp("model") / "m.tflite", made)


REAL = noise(9, 1, 2, 6)
INTEGERS, BACK = {}, {}
for key, pair in SCALES.items():
    INTEGERS[key], BACK[key] = quantize(REAL, *(np.reshape(x, (-1, 1)) for x in pair))


def test_scales_come_from_the_model_by_name(model):
    np.savez("a.npz", **dict.fromkeys(SCALES, REAL), shape=np.int8([1, 2]))
    np.savez("b.npz", **INTEGERS, shape=np.int8([1, 2]))
    lines = measured(["a.npz", "b.npz"], "--model", model, "--worst", 4, "--atol", 1, status=0)
    for line, key in zip(lines, ["net/a/b", "w", "out", "net/a"], strict=True):
        assert line["path"].removesuffix(".npy") == f"/{key}"
        assert_metrics(line, expected_metrics(REAL, BACK[key]))


def test_tensors_of_dumps_of_subtrees_and_without_names(model):
    tenlode("diff", *save(BACK["out"], INTEGERS["out"]), "--model", model)
    tenlode("diff", *save(BACK["w"], INTEGERS["w"]), "--model", model, "--tensor", "w")
    done = tenlode("diff", "a.npy", "b.npy", "--model", model, "--tensor", "v", status=2)
    assert "no tensor 'v'" in done.err
    for name, arrays in (("a.h5", BACK), ("b.h5", INTEGERS)):
        make(name, {"value/0": arrays["out"], "value/1": arrays["w"], "run/net/a": arrays["net/a"]})
        with h5py.File(name, "r+") as file:
            file.create_group("name").attrs["1"] = "w:0"
    for path in ("value", "run"):
        tenlode("diff", "a.h5", "b.h5", path, "--model", model)


def test_a_tensor_without_its_scale_is_not_compared(model):
    np.savez("a.npz", lost=[1.0], shape=[1.0], out=[1.0])
    np.savez("b.npz", lost=np.int8([1]), shape=np.int8([1]), out=np.uint8([10]))
    out = tenlode("diff", "a.npz", "b.npz", "--model", model, "--max-mae", 9, status=1).out
    assert "no tensor 'lost'" in out and "'shape' has no scale" in out
    assert "it is uint8, but the model's tensor 'out' is int8" in out
    assert "0 differences and 3 not compared" in out


def test_the_worst_come_first_and_the_differences_are_capped():
    errors = np.random.default_rng(3).permutation(250) + 1.0
    errors[77] = np.nan
    a = {f"t{i}": [1000.0, 1000] for i in range(250)}
    b = {f"t{i}": [1000, 1000 + error] for i, error in enumerate(errors)}
    files = make("a.h5", a | {"z": 1}), make("b.h5", b)
    ranked = [f"/t{i}" for i in np.argsort(errors)[::-1]]
    lines = tenlode("diff", *files, "--metrics", status=1).out.splitlines()
    assert [line.split()[0] for line in lines[1:101]] == ranked[:100]
    assert lines[101].startswith("... and 150 more tensors")
    assert lines[103] == "/z: only in a.h5" and len(lines) == 115
    assert lines[-2].startswith("... and 241 more differences")
    assert [line["path"] for line in measured(files, "--worst", 3)] == ranked[:3]
    assert len(measured(files)) == 250
    assert len(json_lines("diff", *files, "--json", status=1)) == 251
    assert len(json_lines("diff", *files, "--json", "--max-differences", 2, status=1)) == 2
