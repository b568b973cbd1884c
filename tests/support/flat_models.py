"""Builds and decodes .circle and .tflite models with flatc, through a schema of their slots."""

import json
import struct
import subprocess
import tempfile
from pathlib import Path

FLOAT32, FLOAT16, INT32, UINT8, INT64, BOOL, INT8 = 0, 1, 2, 3, 4, 6, 9

# Ranges and scales are declared as integers, so that their bits survive flatc's JSON. A union is a
# byte and a reference to a table.
SCHEMA = """
file_identifier "%(identifier)s";
table Any {}
table Code { old_code: byte; custom: string; version: int; code: int; }
table Quantization {
  min: [uint]; max: [uint]; scale: [uint]; zero_point: [long];
  details_kind: ubyte; details: Any; quantized_dimension: int; %(Quantization)s
}
table Tensor {
  shape: [int]; type: byte; buffer: uint; name: string; quantization: Quantization;
  is_variable: bool; sparsity: Any; shape_signature: [int]; has_rank: bool; variants: [Any];
  own: %(own)s; %(Tensor)s
}
table Operator {
  code: uint; inputs: [int]; outputs: [int]; options_kind: ubyte; options: Any; custom: [ubyte];
  format: byte; mutating: [bool]; intermediates: [int]; offset: ulong; size: ulong;
}
table SubGraph {
  tensors: [Tensor]; inputs: [int]; outputs: [int]; operators: [Operator]; name: string;
  own: %(own)s; %(SubGraph)s
}
table Buffer { data: [ubyte] (force_align: 16); offset: ulong; size: ulong; }
table Metadata { name: string; buffer: uint; }
table Model {
  version: uint; codes: [Code]; subgraphs: [SubGraph]; description: string; buffers: [Buffer];
  metadata_buffer: [int]; metadata: [Metadata]; signatures: [Any]; %(external)s %(Model)s
}
root_type Model;
"""
DIALECTS = {
    ".tflite": {"identifier": "TFL3", "own": "int", "external": "groups: [Any]; external: [Any];"},
    ".circle": {"identifier": "CIR0", "own": "byte", "external": ""},
}
TABLES = ("Model", "SubGraph", "Tensor", "Quantization")


def flatc(suffix, newer, source, content, result, *arguments):
    fields = DIALECTS[suffix] | {table: newer.get(table, "") for table in TABLES}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "schema.fbs").write_text(SCHEMA % fields)
        (folder / source).write_bytes(content)
        subprocess.run(["flatc", *arguments, source], cwd=folder, check=True)
        return (folder / result).read_bytes()


def build(path, model, **newer):
    """Writes `model`, a dict, in the dialect of the suffix. `newer` adds fields to tables."""
    text = json.dumps(model).encode()
    path.write_bytes(flatc(path.suffix, newer, "m.json", text, "m.bin", "--binary", "schema.fbs"))
    return path


def decode(path, **newer):
    arguments = ("--json", "--strict-json", "schema.fbs", "--")
    return json.loads(flatc(path.suffix, newer, "m.bin", path.read_bytes(), "m.json", *arguments))


def tensor(name, shape=(1, 4), type=FLOAT32, **more):
    return {"name": name, "shape": list(shape), "type": type, **more}


def chain(names, shape=(1, 4)):
    """A model whose input is the first name, with one op that yields each further one."""
    count = len(names)
    subgraph = {
        "tensors": [tensor(name, shape) for name in names],
        "inputs": [0],
        "outputs": [count - 1],
        "operators": [{"inputs": [i], "outputs": [i + 1]} for i in range(count - 1)],
    }
    return {"version": 3, "subgraphs": [subgraph], "buffers": [{}]}


def bits(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def float_slots(model):
    """Yields (subgraph, kind, index, output) and the tensor, for each that gets a range."""
    for number, subgraph in enumerate(model["subgraphs"]):
        slots = [(("input", i, 0), t) for i, t in enumerate(subgraph.get("inputs", []))]
        for k, op in enumerate(subgraph.get("operators", [])):
            slots += [(("op", k, j), t) for j, t in enumerate(op.get("outputs", []))]
        for slot, index in slots:
            if index >= 0 and subgraph["tensors"][index].get("type", FLOAT32) == FLOAT32:
                yield (number, *slot), subgraph["tensors"][index]


def give_ranges(model):
    """Gives each float slot of a decoded model its own range, and returns them as one run."""
    run = {}
    for number, (slot, target) in enumerate(float_slots(model)):
        low, high = run[0, *slot] = (-1.1 - number, 2.3 + number)
        target.setdefault("quantization", {}).update(min=[bits(low)], max=[bits(high)])
    return run


def rich_model(suffix):
    """Has a value in every slot of the tables that get copied, and every kind of op output."""
    own = 0x01020304 if suffix == ".tflite" else -3
    quantization = {
        "min": [bits(-9), bits(-8)],
        "max": [bits(9), bits(8)],
        "scale": [bits(0.5), bits(0.25)],
        "zero_point": [1 << 40, -2],
        "details_kind": 1,
        "details": {},
        "quantized_dimension": 70_000,
    }
    full = {"buffer": 70_000, "is_variable": True, "sparsity": {}, "has_rank": True, "own": own}
    main = {
        "tensors": [
            tensor("in", shape_signature=[-1, 4], variants=[{}], **full),
            tensor("indices", type=INT32),
            tensor("weights", buffer=1),
            tensor("scaled", quantization=quantization),
            tensor("half a", quantization={}),
            tensor("count", type=INT8, quantization=quantization),
            {},
        ],
        "inputs": [1, 0],
        "outputs": [6],
        "operators": [
            {"inputs": [0, 2, -1], "outputs": [3], "custom": [1, 2, 3]},
            {"inputs": [3]},
            {"code": 1, "inputs": [3], "outputs": [4, 5, -1, 6]},
        ],
        "name": "main",
        "own": own,
    }
    integers = {"tensors": [tensor("i", type=INT32)], "inputs": [0]}
    return {
        "version": 3,
        "codes": [{"code": 9}, {"custom": "split"}],
        "subgraphs": [main, integers, chain(["a", "b"])["subgraphs"][0], {}],
        "description": "made for a test",
        "buffers": [{}, {"data": list(range(16, 64))}],
        "metadata_buffer": [1],
        "metadata": [{"name": "about", "buffer": 1}],
        "signatures": [{}],
    } | ({"groups": [{}], "external": [{}]} if suffix == ".tflite" else {})


NEWER_FIELDS = "text: string; word: uint; wide: ulong; child: Metadata;"
NEWER = dict.fromkeys(("Model", "SubGraph", "Tensor", "Quantization"), NEWER_FIELDS)


def newer_model():
    values = {"text": "new", "word": 7, "wide": 1 << 50, "child": {"name": "inner"}}
    source = chain(["x", "y"]) | values
    source["subgraphs"][0] |= values
    source["subgraphs"][0]["tensors"][1] |= values | {"quantization": values}
    return source


def follow(data, position):
    return position + struct.unpack_from("<I", data, position)[0]


def vector_in(data, table, slot):
    """The position of the first item."""
    vtable = table - struct.unpack_from("<i", data, table)[0]
    return follow(data, table + struct.unpack_from("<H", data, vtable + 4 + 2 * slot)[0]) + 4
