"""Tensors' names: kept from .npz files to dumps and min-max files, shown, and checked."""

import xml.etree.ElementTree as ET

import h5py
import pytest

import numpy as np
from flat_models import build, chain, decode
from harness import json_lines, tenlode
from minmax_files import input_, op, read_hdf5, write_raw

ONES = np.ones((1, 4), "f4")
NAMES = ["in:0", "x/Reshape", "x/Reshape/shape", "/onnx/a", "a//b/./c", "w.npy", "größe <&>"]


def recorded(folder, names, stem="m"):
    """A model with these names, and a min-max file in which tensor n is n."""
    model = build(folder / f"{stem}.tflite", chain(names))
    np.savez(folder / f"{stem}.npz", **{name: n * ONES for n, name in enumerate(names)})
    tenlode("minmax", "record", model, folder / f"{stem}.npz", "-o", folder / f"{stem}.h5")
    return model, folder / f"{stem}.h5"


def names_in(file):
    return [line.get("name") for line in json_lines("minmax", "ranges", file, "--json")]


@pytest.mark.crosswise
def test_names_last_from_an_npz_file_through_a_dump_to_the_model(tmp_path):
    model, direct = recorded(tmp_path, NAMES)
    dump, file = tmp_path / "dump.h5", tmp_path / "from-dump.h5"
    tenlode("dumps", "create", tmp_path / "m.npz", "-o", dump)
    assert {line["name"] for line in json_lines("dumps", "list", dump, "--json")} == set(NAMES)
    tenlode("minmax", "record", model, dump, "-o", file)
    run = {input_(0): (0, 0)} | {op(n - 1): (n, n) for n in range(1, len(NAMES))}
    assert read_hdf5(file) == read_hdf5(direct) == [run]
    with h5py.File(file) as stored:
        leaves = ["input_0", *(f"op_{n}" for n in range(len(NAMES) - 1))]
        assert dict(stored["name/model_0/subg_0"].attrs) == dict(zip(leaves, NAMES, strict=True))
    assert names_in(file) == NAMES
    assert all(name in tenlode("minmax", "ranges", file).out for name in NAMES[:-1])
    assert tenlode("minmax", "embed", model, file, "-o", tmp_path / "out.tflite").err == ""


def test_a_name_within_a_name_lasts_through_a_copy_to_hdf5(tmp_path):
    model, _ = recorded(tmp_path, NAMES[:4])
    tenlode("convert", tmp_path / "m.npz", tmp_path / "copy.h5")
    tenlode("minmax", "record", model, tmp_path / "copy.h5", "-o", tmp_path / "out.h5")
    assert names_in(tmp_path / "out.h5") == NAMES[:4]


def test_a_name_that_is_not_utf8_is_stored_and_fits(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["x", "caf?"]))
    model.write_bytes(model.read_bytes().replace(b"caf?", b"caf\xe9"))
    with h5py.File(tmp_path / "dump.h5", "w") as dump:
        dump["value/0"] = dump["value/1"] = ONES
        dump.create_group("name").attrs.update({"0": "x", "1": np.bytes_(b"caf\xe9")})
    tenlode("minmax", "record", model, tmp_path / "dump.h5", "-o", tmp_path / "m.h5")
    assert tenlode("minmax", "embed", model, tmp_path / "m.h5", "--dry-run").err == ""


def test_the_plot_shows_names_and_the_first_of_fused_ops(tmp_path):
    fused = "net/conv/Relu;net/conv/BiasAdd;net/conv/convolution"
    _, file = recorded(tmp_path, ["größe <&>", fused])
    tenlode("minmax", "plot", file, "-o", tmp_path / "p.svg")
    texts = list(ET.parse(tmp_path / "p.svg").getroot().itertext())
    assert "größe <&>" in texts and "net/conv/Relu;…" in texts
    assert any(fused in text for text in texts)


def test_embed_refuses_the_ranges_of_another_model(tmp_path):
    _, file = recorded(tmp_path, ["x", "conv", "relu"])
    other, out = (
        build(tmp_path / "o.tflite", chain(["x", "dense", "relu"])),
        tmp_path / "out.tflite",
    )
    arguments = ("minmax", "embed", other, file, "-o", out)
    message = tenlode(*arguments, status=2).err
    assert "op_0: recorded as 'conv'" in message and "it is 'dense'" in message
    lines = json_lines(*arguments, "--dry-run", "--json", status=1)
    assert [line["outcome"] for line in lines] == ["set", "other_name", "set"]
    assert lines[1]["recorded_name"] == "conv" and not out.exists()
    assert tenlode(*arguments, "--ignore-names").out == "3 ranges set\n"


@pytest.mark.parametrize("names", [["", ""], ["x", "y"]])
def test_embed_takes_a_stripped_model_and_names_without_their_port(tmp_path, names):
    _, file = recorded(tmp_path, ["x:0", "y:0"])
    model, out = build(tmp_path / "o.circle", chain(names)), tmp_path / "out.circle"
    assert tenlode("minmax", "embed", model, file, "-o", out).err == ""
    assert all("quantization" in each for each in decode(out)["subgraphs"][0]["tensors"])


def test_runs_of_two_models_are_not_joined(tmp_path):
    _, first = recorded(tmp_path, ["x", "conv"], "a")
    other, second = recorded(tmp_path, ["x", "dense"], "b")
    before = first.read_bytes()
    for arguments in [
        ("merge", first, second, "-o", tmp_path / "out.h5"),
        ("merge", first, second, "-o", tmp_path / "out.bin"),
        ("merge", second, "-o", first, "--append"),
        ("record", other, tmp_path / "b.npz", "-o", first, "--append"),
    ]:
        message = tenlode("minmax", *arguments, status=2).err
        assert "op_0 is 'conv' in the runs so far, not 'dense'" in message
        assert arguments[0] == "record" or "b.h5" in message
    assert first.read_bytes() == before and not list(tmp_path.glob("out.*"))
    tenlode("minmax", "merge", first, second, "-o", tmp_path / "out.h5", "--ignore-names")
    assert names_in(tmp_path / "out.h5") == [None, None]


def test_files_with_and_without_names_are_joined(tmp_path):
    model, named = recorded(tmp_path, ["x", "y"])
    bare, out = write_raw(tmp_path / "bare.bin", [{op(0): (0, 5)}]), tmp_path / "out.h5"
    tenlode("minmax", "merge", bare, "-o", out)
    assert tenlode("minmax", "merge", named, bare, named, "-o", out, "--append").err == ""
    tenlode("minmax", "record", model, tmp_path / "m.npz", "-o", out, "--append")
    assert names_in(out) == ["x", "y"] and len(read_hdf5(out)) == 5
    assert "names" in tenlode("minmax", "merge", out, "-o", tmp_path / "out.bin").err
