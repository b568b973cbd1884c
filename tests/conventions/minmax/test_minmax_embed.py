"""`minmax embed`, judged by flatc."""

import io
import struct
import zipfile

import pytest

import numpy as np
from flat_models import (
    INT8,
    INT32,
    NEWER,
    bits,
    build,
    chain,
    decode,
    follow,
    give_ranges,
    newer_model,
    rich_model,
    tensor,
    vector_in,
)
from harness import json_lines, tenlode
from minmax_files import input_, op, write_hdf5, write_raw

SUFFIXES = (".tflite", ".circle")


def embed(model, runs, *options, status=0, write=write_raw):
    """Returns the new model and what was reported."""
    out = model.with_name(f"out-{model.name}")
    file = write(model.with_name("records"), runs)
    return out, tenlode("minmax", "embed", model, file, "-o", out, *options, status=status).err


def embed_everywhere(model, **newer):
    """Returns the new model, and what it should decode as."""
    want = decode(model, **newer)
    out, messages = embed(model, [give_ranges(want)])
    assert all("'scaled' keeps an old scale" in line for line in messages.splitlines())
    return out, want


def shift(model, out):
    return out.stat().st_size - model.stat().st_size


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ranges_are_all_that_changes(tmp_path, suffix):
    model = build(tmp_path / f"m{suffix}", rich_model(suffix))
    out, want = embed_everywhere(model)
    assert decode(out) == want != decode(model)
    assert out.read_bytes().endswith(model.read_bytes())
    assert shift(model, out) % 64 == 0 and shift(model, out) < 1200


def test_embedding_again_replaces_the_ranges(tmp_path):
    model = build(tmp_path / "m.circle", chain(["x", "y"]))
    first, want = embed_everywhere(model)
    runs = [{input_(0): (0, 1), op(0): (-n, n)} for n in (1, 2, 5)]
    records = write_hdf5(tmp_path / "m.h5", runs)
    options = ("--min_percentile", 50, "--max_percentile", 100, "--force")
    assert tenlode("minmax", "embed", first, records, "-o", first, *options).out == "2 ranges set\n"
    x, y = want["subgraphs"][0]["tensors"]
    x["quantization"] = {"min": [bits(0)], "max": [bits(1)]}
    y["quantization"] = {"min": [bits(-2)], "max": [bits(5)]}
    assert decode(first) == want


def test_a_tensor_with_two_records_gets_both(tmp_path):
    source = chain(["x"])
    source["subgraphs"][0]["inputs"] = [0, 0]
    out, _ = embed(build(tmp_path / "m.tflite", source), [{input_(0): (-4, 1), input_(1): (0, 7)}])
    quantization = decode(out)["subgraphs"][0]["tensors"][0]["quantization"]
    assert quantization == {"min": [bits(-4)], "max": [bits(7)]}


def test_floats_without_a_usable_record_are_named_and_left(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["x", "lost\x1b", "endless"]))
    out, messages = embed(model, [{input_(0): (0, 1), op(1): (0, np.inf)}], status=1)
    assert r"op_0: no record for the float tensor 'lost\x1b'" in messages
    assert "op_1: the range of 'endless' is not finite" in messages
    tensors = decode(out)["subgraphs"][0]["tensors"]
    assert ["quantization" in each for each in tensors] == [True, False, False]


def test_an_inverted_range_is_named_and_left(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["flat", "rising"]))
    runs = [{input_(0): (2, 2), op(0): (i, i + 1)} for i in range(3)]
    swapped = ("--min-percentile", 100, "--max-percentile", 0)
    out, messages = embed(model, runs, *swapped, status=1)
    assert "op_0: the range of 'rising' has its min above its max (2 to 1)" in messages
    tensors = decode(out)["subgraphs"][0]["tensors"]
    assert ["quantization" in each for each in tensors] == [True, False]
    ranges = tenlode("minmax", "ranges", tmp_path / "records", *swapped)
    assert "1 tensor has its min above its max" in ranges.err


def test_a_record_of_an_integer_tensor_is_a_warning(tmp_path):
    source = chain(["x", "y"])
    source["subgraphs"][0]["tensors"][1]["type"] = INT32
    model = build(tmp_path / "m.tflite", source)
    out, messages = embed(model, [{input_(0): (0, 1), op(0): (0, 1)}])
    assert "has records of 1 tensor that" in messages and "another model" in messages
    assert "quantization" not in decode(out)["subgraphs"][0]["tensors"][1]


def test_a_float_tensor_that_keeps_a_scale_is_a_warning(tmp_path):
    source = chain([f"t{n}" for n in range(13)])
    for each in source["subgraphs"][0]["tensors"][1:]:
        each["quantization"] = {"scale": [bits(0.5)], "zero_point": [3]}
    model = build(tmp_path / "m.tflite", source)
    out, messages = embed(model, [give_ranges(source)])
    lines = messages.splitlines()
    assert "op_0: the float tensor 't1' keeps an old scale" in lines[0]
    assert len(lines) == 11 and "12 float tensors in all" in lines[10]
    assert decode(out)["subgraphs"][0]["tensors"][1]["quantization"]["scale"] == [bits(0.5)]
    lines = json_lines("minmax", "embed", model, tmp_path / "records", "--dry-run", "--json")
    assert [line.get("keeps_scale") for line in lines[:2]] == [None, True]


RANGE = {"quantization": {"min": [bits(-1)], "max": [bits(1)]}}
STATE = {"is_variable": True}
LSTM, SVDF, SEQUENCE_LSTM = {"old_code": 16}, {"code": 27}, {"code": 44}


@pytest.mark.parametrize(
    ("suffix", "code", "inner", "is_intermediate", "lack"),
    [
        (".tflite", SEQUENCE_LSTM, STATE, False, "LSTM has no ranges for its state and inter"),
        (".tflite", LSTM, STATE | RANGE, False, "this LSTM has no ranges for its intermediates"),
        (".tflite", SVDF, STATE, False, "this SVDF has no ranges for its state,"),
        (".circle", SEQUENCE_LSTM, STATE, False, "LSTM has no ranges for its state,"),
        (".circle", {"code": 32}, {}, True, "this op has no ranges for its intermediates"),
        (".circle", SEQUENCE_LSTM, STATE | RANGE, False, None),
        (".tflite", SEQUENCE_LSTM, RANGE, True, None),
        (".tflite", SVDF, STATE | {"type": INT8}, False, None),
        (".tflite", SVDF, {}, False, None),
    ],
)
def test_an_op_without_its_inner_ranges_is_named(
    tmp_path, suffix, code, inner, is_intermediate, lack
):
    source = chain(["x"]) | {"codes": [{}, code]}
    body = chain(["a", "b"])["subgraphs"][0]
    body["tensors"].append(tensor("inner", **inner))
    body["operators"][0] |= {"code": 1, "intermediates" if is_intermediate else "inputs": [-1, 2]}
    source["subgraphs"].append(body)
    model = build(tmp_path / f"m{suffix}", source)
    out, messages = embed(model, [give_ranges(source)], status=1 if lack else 0)
    assert ("subg_1/op_0: " in messages and lack in messages) if lack else messages == ""
    assert "quantization" in decode(out)["subgraphs"][1]["tensors"][1]


def test_surplus_records_are_a_warning(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["x"]))
    run = {input_(0): (0, 1), input_(0, model=1): (-5, 5)} | {op(k): (0, 1) for k in range(30)}
    _, messages = embed(model, [run])
    assert "op_0: a surplus record" in messages and "31 surplus records" in messages
    assert len(messages.splitlines()) == 11
    out, _ = embed(model, [run], "--model-index", 1, "--force")
    assert decode(out)["subgraphs"][0]["tensors"][0]["quantization"]["max"] == [bits(5)]


def test_dry_run_lists_every_tensor_and_writes_nothing(tmp_path):
    model = build(tmp_path / "m.circle", rich_model(".circle"))
    file = write_raw(tmp_path / "m.bin", [{input_(0): (0, 9), op(2, 3): (-1.5, 2), op(9): (0, 1)}])
    arguments = ("minmax", "embed", model, file, "--dry-run", "-o", tmp_path / "out")
    rows = [row.split() for row in tenlode(*arguments, status=1).out.splitlines()]
    assert ["0", "0", "input_1", "float32", "0", "-", "-", "no_record", "in"] in rows
    assert ["0", "0", "op_2_out_3", "float32", "1", "-1.5", "2", "set"] in rows
    lines = json_lines(*arguments, "--json", status=1)
    assert [(line.get("name"), line["outcome"]) for line in lines[:6] + lines[-2:]] == [
        ("indices", "not_float32"),
        ("in", "no_record"),
        ("scaled", "no_record"),
        ("half a", "no_record"),
        ("count", "not_float32"),
        ("", "set"),
        (None, "surplus"),
        ("in", "no_inner_range"),
    ]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_data_after_the_flatbuffer_is_still_found(tmp_path, suffix):
    source = chain(["x", "y"])
    weights = {"offset": 4096, "size": 7}
    source["buffers"] = [{}, {"offset": 1, "size": 1}, weights, weights]
    source["subgraphs"][0]["operators"][0] |= {"offset": 4103, "size": 7}
    model = build(tmp_path / f"m{suffix}", source)

    data = bytearray(model.read_bytes().ljust(4096, b"\0") + b"weightsoptions")
    item = vector_in(data, follow(data, 0), 4) + 8
    struct.pack_into("<I", data, item, follow(data, item + 4) - item)  # two buffers share a table
    model.write_bytes(data)

    out, want = embed_everywhere(model)
    for table in (*want["buffers"][2:], want["subgraphs"][0]["operators"][0]):
        table["offset"] += shift(model, out)
    assert decode(out) == want and shift(model, out) == 4096
    assert out.read_bytes()[want["buffers"][2]["offset"] :] == b"weightsoptions"

    model.write_bytes(data[:-1])
    assert "cut short" in embed(model, [], "--force", status=2)[1]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_fields_of_a_newer_schema_are_kept(tmp_path, suffix):
    model = build(tmp_path / f"m{suffix}", newer_model(), **NEWER)
    for _ in range(2):
        model, want = embed_everywhere(model, **NEWER)
        assert decode(model, **NEWER) == want and want["wide"] == 1 << 50


def test_a_newer_field_out_of_reach_is_refused(tmp_path):
    source = newer_model()
    source["buffers"] = [{"data": [0] * 100_000}]
    out, message = embed(build(tmp_path / "m.tflite", source, **NEWER), [{op(0): (0, 1)}], status=2)
    assert "from a newer schema" in message and not out.exists()


@pytest.mark.parametrize("kind", ["appended", "zip64", "concatenated"])
def test_a_zip_archive_at_the_end_stays_whole(tmp_path, monkeypatch, kind):
    model = build(tmp_path / "m.tflite", chain(["x", "y"]))
    if kind == "zip64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    separate = io.BytesIO()
    with zipfile.ZipFile(separate if kind == "concatenated" else model, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\nbird\n")
        archive.writestr("more.txt", "x")
        archive.comment = b"a comment"
    model.write_bytes(model.read_bytes() + separate.getvalue())

    out, want = embed_everywhere(model)
    assert decode(out) == want
    data = out.read_bytes()
    with zipfile.ZipFile(out) as archive:
        assert (
            archive.read("labels.txt") == b"cat\ndog\nbird\n" and archive.read("more.txt") == b"x"
        )
    # Python would make up for a shift by itself, so look at the stored offset too.
    directory = struct.unpack_from("<I", data, data.rindex(b"PK\5\6") + 16)[0]
    base = len(data) - len(separate.getvalue()) if kind == "concatenated" else 0
    assert base + directory == data.index(b"PK\1\2")


def test_bad_input_leaves_the_output_alone(tmp_path):
    model = build(tmp_path / "m.tflite", chain(["x", "y"]))
    file = write_hdf5(tmp_path / "m.h5", [{input_(0): (0, 1), op(0): (0, 1)}])
    cut = tmp_path / "cut.tflite"
    cut.write_bytes(model.read_bytes()[:100])
    stray = chain(["x", "y"])
    stray["subgraphs"][0]["operators"][0]["outputs"] = [2]
    out = tmp_path / "out.tflite"
    out.write_bytes(b"precious")
    for inputs, cause in [
        ((file, model), "m.h5: not a .circle or .tflite model: it looks like a min-max file"),
        ((model, model), "m.tflite: not a min-max file"),
        ((cut, file), "cut.tflite: damaged or cut short"),
        ((build(tmp_path / "s.circle", stray), file), "names tensor 2 of a subgraph with 2"),
        ((build(tmp_path / "e.circle", {"version": 3}), file), "has no subgraph"),
        ((tmp_path / "none.circle", file), "none.circle: cannot open"),
    ]:
        assert cause in tenlode("minmax", "embed", *inputs, "-o", out, "--force", status=2).err
    assert "--force" in tenlode("minmax", "embed", model, file, "-o", out, status=2).err
    assert "--dry-run" in tenlode("minmax", "embed", model, file, status=2).err
    assert out.read_bytes() == b"precious"
