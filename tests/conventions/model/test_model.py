"""The model API, through driver_model."""

import os
import struct

import pytest

from flat_models import BOOL, bits, build, chain, decode, follow, tensor, vector_in
from harness import run


@pytest.mark.parametrize(
    ("suffix", "own_types"),
    [
        (".tflite", ["bfloat16 bfloat16", "other other"]),
        (".circle", ["other other", "uint4 other"]),
    ],
)
def test_inputs_and_outputs_are_described(tmp_path, suffix, own_types):
    tensors = [
        tensor("image", (1, 8, 3), shape_signature=[-1, 8, 3]),
        tensor("flag", (), BOOL),
        tensor("a", (-1,), 18),
        tensor("b", (2,), -1),
        tensor("deep", [1] * 33),
    ]
    subgraph = {"name": "main", "tensors": tensors, "inputs": [1, 0], "outputs": [2, 3, 4]}
    model = build(tmp_path / f"m{suffix}", {"subgraphs": [subgraph]})
    assert run("driver_model", model).out.splitlines() == [
        "main: 5 tensors",
        "1 flag bool bool",
        "0 image float32 float32 1? 8 3",
        "no input 2: there are 2",
        f"2 a {own_types[0]} 1?",
        f"3 b {own_types[1]} 2",
        "tensor 4 has 33 axes; the limit is 32",
        "no subgraph 1: there are 1",
    ]


def test_scales_are_found_by_name(tmp_path):
    def scaled(name, shape, scales, zero_points, axis=0):
        fields = {"scale": list(map(bits, scales)), "zero_point": zero_points}
        return tensor(name, shape, quantization=fields | {"quantized_dimension": axis})

    tensors = [
        scaled("/whole", (4,), [0.5], [-128], 7),
        scaled("channels", (3, 2), [0.5, 2], [1, -(1 << 40)], 1),
        scaled("bias", (2,), [1, 2], [], 3),
        scaled("across", (3, 2), [1, 2], [0, 0]),
        scaled("uneven", (2,), [1, 2], [0, 0, 0]),
        tensor("twin"),
    ]
    subgraphs = [{"tensors": [tensor("twin"), tensor("plain")]}, {"tensors": tensors}]
    model = build(tmp_path / "m.tflite", {"subgraphs": subgraphs})
    for name, line in {
        "plain:0": "0.1 axis 0",
        "whole": "1.0 axis 0 0.5/-128",
        "channels": f"1.1 axis 1 0.5/1 2/{-(1 << 40)}",
        "bias": "1.2 axis 0 1/0 2/0",
    }.items():
        assert run("driver_model", model, name).out == line
    for name, cause in {
        "across": "has 2 scales, which is not its extent along axis 0",
        "uneven": "has 3 zero points",
        "twin": "has several tensors 'twin'",
        "none": "has no tensor 'none'",
    }.items():
        assert cause in run("driver_model", model, name, status=1).err


def test_a_range_is_saved_only_for_a_tensor_that_exists(tmp_path):
    model, out = build(tmp_path / "m.circle", chain(["x", "y"])), tmp_path / "out.circle"
    assert "no tensor 2 in subgraph 0" in run("driver_model", model, out, 0, 2, status=1).err
    assert "no tensor 0 in subgraph 1" in run("driver_model", model, out, 1, 0, status=1).err
    assert not out.exists()
    run("driver_model", model, out, 0, 1)
    quantization = decode(out)["subgraphs"][0]["tensors"][1]["quantization"]
    assert quantization == {"min": [bits(-1)], "max": [bits(2)]}


def test_a_flatbuffer_may_not_grow_past_2_gib(tmp_path):
    model, out = build(tmp_path / "m.tflite", chain(["x"])), tmp_path / "out.tflite"
    os.truncate(model, 2**31 - 20)
    assert "would exceed 2 GiB" in run("driver_model", model, out, 0, 0, status=1).err
    assert not out.exists()


def test_shared_tables_cannot_make_a_small_model_endless(tmp_path):
    source = chain(["x"] * 300)
    source["subgraphs"] += [{}] * 300
    model = build(tmp_path / "m.tflite", source)
    data = bytearray(model.read_bytes())
    first = vector_in(data, follow(data, 0), 2)
    for item in range(first, first + 4 * 301, 4):
        struct.pack_into("<I", data, item, follow(data, first) - item)
    model.write_bytes(data)
    assert (
        "more tensors and operators than it has bytes" in run("driver_model", model, status=1).err
    )
