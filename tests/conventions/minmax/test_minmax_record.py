"""`minmax record`."""

import h5py
import pytest

import numpy as np
from flat_models import INT32, build, chain, tensor
from harness import tenlode
from minmax_files import input_, op, raw_bytes, read_hdf5, write_hdf5


def split_model(tmp_path):
    """Its float tensors have no axes, and so take any shape."""
    subgraph = {
        "tensors": [tensor(name, ()) for name in ("x", "net/a", "/net/b", "twin", "twin")]
        + [tensor("count", type=INT32)],
        "inputs": [5, 0],
        "operators": [{"outputs": [1, 2]}, {"outputs": [3]}, {"outputs": [4]}],
    }
    return build(tmp_path / "m.circle", {"subgraphs": [subgraph]})


def write_tensors(path, tensors, **value_attrs):
    with h5py.File(path, "w") as file:
        for name, values in tensors.items():
            file[name] = values
        if value_attrs:
            file["value"].attrs.update(value_attrs)
    return path


def write_dump(path, tensors):
    write_tensors(path, {f"value/{i}": values for i, values in enumerate(tensors.values())})
    with h5py.File(path, "a") as file:
        names = {str(i): np.bytes_(name) for i, name in enumerate(tensors) if name}
        file.create_group("name").attrs.update(names)
    return path


def test_each_kind_of_input_gives_its_runs(tmp_path):
    large = np.zeros((3, 1 << 19), ">f4")
    large[0, 5], large[1, 0], large[2, -1] = -7, np.nan, 9
    dump = write_dump(tmp_path / "dump.h5", {"net/a:0": large, "count": [3], "x": np.float32(2)})
    plain = write_tensors(tmp_path / "plain.h5", {"net/a": [1.5, -2], "net/b": [0.0, 4]})
    records = {"value/0/0": [1], "value/0/1": [-1.0, 3], "value/1/0": [1], "value/1/1": [5.0]}
    typed = write_tensors(tmp_path / "typed.h5", records)
    records = {"value/0/0": np.zeros(4, "u1"), "value/0/1": np.array([-6, 8], "f4").view("u1")}
    raw = write_tensors(tmp_path / "raw.h5", records, rawData="1")

    out = tmp_path / "out.h5"
    done = tenlode("minmax", "record", split_model(tmp_path), dump, plain, typed, raw, "-o", out)
    assert (done.out, done.err) == ("5 runs recorded\n", "")
    assert read_hdf5(out) == [
        {input_(1): (2, 2), op(0): (-7, 9)},
        {op(0): (-2, 1.5), op(0, 1): (0, 4)},
        {input_(1): (-1, 3)},
        {input_(1): (5, 5)},
        {input_(1): (-6, 8)},
    ]


def test_an_npz_is_a_run(tmp_path):
    np.savez(tmp_path / "run.npz", **{"x": [-1.0, 2], "net/a": np.array([3, 4], "f2")})
    out = tmp_path / "out.bin"
    tenlode("minmax", "record", split_model(tmp_path), tmp_path / "run.npz", "-o", out)
    assert out.read_bytes() == raw_bytes([{input_(1): (-1, 2), op(0): (3, 4)}])


def test_what_cannot_be_recorded_is_named(tmp_path):
    tensors = {"x": [1.0], "net/a": [np.nan], "twin": [1.0], "other": [1.0], "": [1.0]}
    dump, out = write_dump(tmp_path / "d.h5", tensors), tmp_path / "out.bin"
    lines = tenlode("minmax", "record", split_model(tmp_path), dump, "-o", out, status=1).err
    causes = ["no value other than NaN", "several tensors 'twin'", "output 'other'", "no name"]
    for number, (line, cause) in enumerate(zip(lines.splitlines(), causes, strict=True), 1):
        assert f"d.h5: /value/{number}: " in line and cause in line
    assert out.read_bytes() == raw_bytes([{input_(1): (1, 1)}])


def test_a_bad_input_adds_no_run(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["x", "y"], (1,)))
    good = write_dump(tmp_path / "good.h5", {"y": [1.0]})
    out = tmp_path / "out.bin"
    tenlode("minmax", "record", model, good, "-o", out, "--append")
    for bad, cause in [
        (write_dump(tmp_path / "a.h5", {"z": [1.0]}), "has none of the model's float32 tensors"),
        (write_hdf5(tmp_path / "b.h5", [{op(0): (0, 1)}]), "looks like a min-max file"),
        (write_tensors(tmp_path / "c.h5", {"value/0/0": [1], "value/0/1": [1]}), "has 2 inputs"),
        (
            write_tensors(tmp_path / "d.h5", {"value/0/0": np.zeros(5, "u1")}, rawData="1"),
            "5 bytes",
        ),
    ]:
        done = tenlode("minmax", "record", model, good, bad, "-o", out, "--append", status=2)
        assert bad.name in done.err and cause in done.err
    assert out.read_bytes() == raw_bytes([{op(0): (1, 1)}])


def shaped_model(tmp_path):
    source = chain(["x", "y"], (1, 2, 3))
    source["subgraphs"][0]["tensors"][1]["shape_signature"] = [-1, 2, 3]
    source["subgraphs"][0]["tensors"].append(tensor("weights", buffer=1))
    return build(tmp_path / "m.tflite", source)


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "cause"),
    [
        ("x", "i1", (1, 2, 3), "int8 (1, 2, 3), but the model's 'x' is float32 (1, 2, 3)"),
        ("x", "?", (1, 2, 3), "bool (1, 2, 3), but"),
        ("x", "c8", (1, 2, 3), "complex64 (1, 2, 3), but"),
        ("x", "f4", (1, 3, 2), "float32 (1, 3, 2), but"),
        ("x", "f4", (2, 3), "float32 (2, 3), but"),
        ("x", "f4", (5, 2, 3), "float32 (5, 2, 3), but"),
        ("y", "f4", (5, 2, 4), "but the model's 'y' is float32 (?, 2, 3)"),
    ],
)
def test_another_type_or_shape_is_refused(tmp_path, name, dtype, shape, cause):
    model, values, out = shaped_model(tmp_path), np.ones(shape, dtype), tmp_path / "out.h5"
    np.savez(tmp_path / "a.npz", **{name: values})
    inputs = [tmp_path / "a.npz", write_dump(tmp_path / "dump.h5", {name: values})]
    if name == "x":
        inputs.append(write_tensors(tmp_path / "set.h5", {"value/0/0": values}))
    for each in inputs:
        message = tenlode("minmax", "record", model, each, "-o", out, status=2).err
        assert f"{each.name}: /" in message and cause in message and not out.exists()
    status = 0 if dtype == "f4" else 2
    tenlode("minmax", "record", model, each, "-o", out, "--any-shape", status=status)


def test_open_axes_wider_floats_and_constants_are_taken(tmp_path):
    np.savez(tmp_path / "a.npz", y=np.arange(30.0).reshape(5, 2, 3), weights=[9.0])
    out = tmp_path / "out.h5"
    done = tenlode("minmax", "record", shaped_model(tmp_path), tmp_path / "a.npz", "-o", out)
    assert (done.err, read_hdf5(out)) == ("", [{op(0): (0, 29)}])


def test_a_raw_input_must_have_the_size_of_the_models(tmp_path):
    raw = write_tensors(tmp_path / "raw.h5", {"value/0/0": np.zeros(48, "u1")}, rawData="1")
    arguments = ("minmax", "record", shaped_model(tmp_path), raw, "-o", tmp_path / "out.h5")
    assert "48 bytes, but the model's 'x' is" in tenlode(*arguments, status=2).err


def test_each_warning_comes_once_and_many_are_counted(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["x", "y"], (1,)))
    strangers = {f"z{n}": [0.0] for n in range(12)}
    np.savez(tmp_path / "a.npz", x=[1.0], y=[np.nan], **strangers)
    inputs = [tmp_path / "a.npz"] * 40
    done = tenlode("minmax", "record", model, *inputs, "-o", tmp_path / "out.h5", status=1)
    lines = done.err.splitlines()
    assert len(lines) == 11 and "3 more tensors left out" in lines[10]
    assert "NaN" in lines[0] and all(line.endswith("left out 40 times") for line in lines[:10])
