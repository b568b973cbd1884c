"""`minmax record`."""

import h5py

import numpy as np
from flat_models import INT32, build, chain, tensor
from harness import tenlode
from minmax_files import input_, op, raw_bytes, read_hdf5, write_hdf5


def split_model(tmp_path):
    subgraph = {
        "tensors": [tensor(name) for name in ("x", "net/a", "/net/b", "twin", "twin")]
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
    model = build(tmp_path / "m.tflite", chain(["x", "y"]))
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
