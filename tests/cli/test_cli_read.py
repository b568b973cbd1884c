"""dump, ls, get and check."""

import json
import subprocess
from decimal import Decimal

import h5py
import pytest

import numpy as np
from cli_support import damage_chunk, make, make_with_damaged_structure, peak_mib
from harness import READERS, dump, json_lines, program, tenlode

RECORD = np.dtype([("id", ">i2"), ("at", [("x", "f4"), ("y", "f4")]), ("bins", "u1", (2,))])
RECORDS = np.array([(1, (0.5, 1), (1, 2)), (2, (1.5, 2), (3, 4)), (3, (2.5, 3), (5, 6))], RECORD)


def value(dtype, shape, values):
    return {"dtype": dtype, "shape": shape, "values": values}


def get(file, *arguments, **options):
    (line,) = json_lines("get", file, *arguments, "--json", **options)
    return line


@pytest.fixture
def mixed(tmp_path):
    with h5py.File(tmp_path / "mixed.h5", "w") as file:
        file["g/x"] = np.array([-1.5, 2], ">f4")
        file["g"].attrs["rawData"] = "1"
        file["h"] = file["g"]
        file["latest"] = h5py.SoftLink("/g/x")
        file["other"] = h5py.ExternalLink("b.h5", "/y")
        file["null"] = h5py.Empty("i4")
        file["records"] = RECORDS
        file["type"] = np.dtype("i4")
    return tmp_path / "mixed.h5"


@pytest.mark.parametrize("reader", READERS)
def test_dump_prints_a_line_for_each_link(mixed, reader):
    lines = json_lines("dump", mixed, "--reader", reader)
    at = {"x": value("float32", [3], [0.5, 1.5, 2.5]), "y": value("float32", [3], [1, 2, 3])}
    fields = {
        "id": value("int16", [3], [1, 2, 3]),
        "at": {"dtype": "record", "shape": [3], "fields": at},
        "bins": value("uint8", [3, 2], [1, 2, 3, 4, 5, 6]),
    }
    tensor = {"kind": "tensor", "attributes": {}}
    assert lines == [
        {"path": "/", "kind": "group", "attributes": {}},
        {"path": "/g", "kind": "group", "attributes": {"rawData": value("string", [], ["1"])}},
        {"path": "/g/x", **tensor, **value("float32", [2], [-1.5, 2])},
        {"path": "/h", "kind": "link", "target": "/g"},
        {"path": "/latest", "kind": "link", "target": "/g/x"},
        {"path": "/null", **tensor, **value("int32", None, [])},
        {"path": "/other", "kind": "link", "target": "/y", "file": "b.h5"},
        {"path": "/records", **tensor, "dtype": "record", "shape": [3], "fields": fields},
        {"path": "/type", "kind": "type", "attributes": {}},
    ]
    assert list(dump(mixed, "g")) == ["/g", "/g/x"]


def test_ls_json_is_dump_without_values(mixed):
    def without_values(members):
        return {key: member for key, member in members.items() if key != "values"}

    lines = tenlode("dump", mixed).out.splitlines()
    want = [json.loads(line, object_hook=without_values) for line in lines]
    got = json_lines("ls", mixed, "--json")
    assert [line.pop("storage", None) is None for line in got] == [
        line["kind"] != "tensor" for line in want
    ]
    assert got == want
    assert "/g/x" not in [line["path"] for line in json_lines("ls", mixed, "--json", "--depth", 1)]


def test_ls(mixed):
    def rows(*arguments):
        return [" ".join(row.split()) for row in tenlode("ls", mixed, *arguments).out.splitlines()]

    assert rows()[:5] == [
        "g group",
        "h link -> /g",
        "latest link -> /g/x",
        "null int32 null 0 B",
        "other link -> b.h5:/y",
    ]
    assert ".bins uint8 (3, 2)" in rows("records")
    assert rows("g", "-ra") == [
        "/g group",
        '@rawData string scalar "1"',
        "/g/x float32 (2) 8 B big-endian",
    ]


def floats_to_try(dtype):
    if dtype == np.float16:
        return np.arange(1 << 16, dtype=np.uint16).view(dtype)
    size, limits = np.dtype(dtype).itemsize, np.finfo(dtype)
    random = np.frombuffer(np.random.default_rng(1).bytes(20000 * size), dtype)
    twos = np.ldexp(dtype(1), np.arange(limits.minexp - limits.nmant, limits.maxexp))
    tens = np.array([float(f"1e{power}") for power in range(-37, 38)], dtype)
    return np.concatenate([random, twos, np.nextafter(twos, dtype(0)), tens, [limits.max]])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_have_the_fewest_digits_that_read_back(tmp_path, dtype):
    numbers = floats_to_try(dtype)
    numbers = numbers[np.isfinite(numbers)]
    text = tenlode("get", make(tmp_path / "a.h5", {"x": numbers}), "x", "--json").out
    assert np.array(json.loads(text)["values"], float).astype(dtype).tobytes() == numbers.tobytes()
    want = [Decimal(np.format_float_scientific(number, unique=True)) for number in numbers]
    assert json.loads(text, parse_float=Decimal)["values"] == want


def test_numbers_at_the_edges(tmp_path):
    twice_rounded = np.array([0x15AE43FD], np.uint32).view(np.float32)
    tensors = {
        "special": [np.nan, np.inf, -np.inf, -0.0, 1e16, 1e-5, 1e-4, 123456789012345680.0],
        "signed": np.array([-(2**63), 2**63 - 1]),
        "unsigned": np.array([0, 2**64 - 1], np.uint64),
        "complex": np.array([1.5 - 2j, complex(np.nan, 0.1)], np.complex64),
        "bool": [True, False],
        "long": np.array([1, -1, 0, np.inf], np.longdouble) / np.array([3, 10, 1, 1]),
        "twice_rounded": twice_rounded,
    }
    file = make(tmp_path / "a.h5", tensors)
    lines = "NaN\nInfinity\n-Infinity\n-0.0\n1e+16\n1e-05\n0.0001\n1.2345678901234568e+17\n"
    assert tenlode("get", file, "special").out == lines
    assert get(file, "special")["values"][:3] == ["NaN", "Infinity", "-Infinity"]
    assert get(file, "signed")["values"] == [-(2**63), 2**63 - 1]
    assert get(file, "unsigned")["values"] == [0, 2**64 - 1]
    assert get(file, "complex")["values"] == [[1.5, -2], ["NaN", 0.1]]
    assert tenlode("get", file, "complex").out == "1.5-2j\nNaN+0.1j\n"
    assert tenlode("get", file, "bool").out == "true\nfalse\n"
    third, *rest = tenlode("get", file, "long").out.split()
    assert (np.longdouble(third), rest) == (np.longdouble(1) / 3, ["-0.1", "0", "Infinity"])
    assert np.float32(get(file, "twice_rounded")["values"][0]) == twice_rounded[0]
    assert tenlode("get", file, "special", "--slice", 6, "--as", "bfloat16").out == "0.0001\n"


def test_strings_keep_every_byte(tmp_path):
    strings = [
        b'"\\\n\t\x01\x7f',
        "é😀".encode(),
        b"\xff\xc3(\xed\xa0\x80\xc0\x80\xf0\x9f",
        b"a\0b",
    ]
    file = make(tmp_path / "a.h5", {"many": np.array(strings), "one": np.bytes_(b"a\xff\x1b\n")})
    assert get(file, "many")["values"] == [
        text.decode(errors="surrogateescape") for text in strings
    ]
    assert tenlode("get", file, "one").stdout == b"a\xff\x1b\n\n"


SLICES = ["1", "-1,2", "1,2,3", "0:10,::2", ":,-2:,1::3", "...,0", "0,...,1:", "2:1", " [ 1 , : ] "]


@pytest.mark.parametrize("text", [*SLICES, "-99:99", "::99999999999999999999999", "0,"])
def test_slices_mean_what_they_do_in_numpy(tmp_path, text):
    cube = np.arange(60).reshape(3, 4, 5)
    file = make(tmp_path / "a.h5", {"x": cube})
    want = eval(f"cube[{text.strip(' []')}]", {"cube": cube})
    assert get(file, "x", "--slice", text) == value(
        "int64", list(want.shape), want.ravel().tolist()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x --slice 2", "/x: slice '2': index 2 is outside axis 0, of length 2"),
        ("x --slice -3", "index -3 is outside"),
        ("x --slice 0,0", "too many axes"),
        ("x --slice ::0", "must be positive"),
        ("x --slice ::-1", "must be positive"),
        ("x --slice 1.5", "expected an index"),
        ("x --slice 0:1:2:3", "expected an index"),
        ("x --as int8", "element 1 (300) does not fit int8"),
        ("x --field a", "/x"),
        ("x --step 1", "no step 1"),
        ("/", "a group has no value"),
    ],
)
def test_get_says_why_it_cannot(tmp_path, arguments, message):
    file = make(tmp_path / "a.h5", {"x": [1, 300]})
    assert message in tenlode("get", file, *arguments.split(), status=2).err


def test_get_casts_and_lays_out(tmp_path):
    file = make(tmp_path / "a.h5", {"x": np.arange(8).reshape(2, 2, 2) * 50}, {"a": [1.5, 2.5]})
    assert tenlode("get", file, "x").out == "0 50\n100 150\n\n200 250\n300 350\n"
    assert (
        get(file, "x", "--slice", "1,1", "--as", "uint8", "--cast", "saturate")["values"]
        == [255] * 2
    )
    assert get(file, "/", "--attr", "a", "--slice", 1, "--as", "float32") == value(
        "float32", [], [2.5]
    )


def test_get_takes_records_apart(mixed):
    assert get(mixed, "records", "--field", "at.y", "--slice", "1:") == value(
        "float32", [2], [2, 3]
    )
    assert get(mixed, "records", "--slice", -1)["fields"]["bins"] == value("uint8", [2], [5, 6])
    text = tenlode("get", mixed, "records", "--slice", 0).out
    assert text.split() == ["id:", "1", "at.x:", "0.5", "at.y:", "1", "bins:", "1", "2"]


def test_get_saves_numpy_files(tmp_path):
    large = np.arange(3 << 20, dtype=">i4").reshape(2, 3, -1)
    file = make(tmp_path / "a.h5", {"large": large, "words": np.array([b"a", b"bc"]), "one": 2.5})
    out = tmp_path / "out.npy"
    tenlode("get", file, "large", "--slice", "1,:,1::2", "--as", "float64", "-o", out)
    assert np.load(out).dtype == np.float64
    assert np.array_equal(np.load(out), large[1, :, 1::2])
    assert "--force" in tenlode("get", file, "one", "-o", out, status=2).err
    tenlode("get", file, "large", "--as", "int8", "-o", out, "--force", status=2)
    assert np.load(out).shape == large[1, :, 1::2].shape
    tenlode("get", file, "one", "-o", out, "--force")
    assert np.load(out).tolist() == 2.5
    tenlode("get", file, "words", "-o", out, "--force")
    assert np.load(out).astype(str).tolist() == ["a", "bc"]


def test_get_saves_records_that_have_attributes(tmp_path):
    table = np.array([(1, 2.5), (3, 4)], [("n", "i4"), ("v", "f4")])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("table", data=table).attrs["unit"] = "m"
        file.create_dataset("links", (1,), [("to", h5py.ref_dtype)]).attrs["unit"] = "m"
    tenlode("get", tmp_path / "a.h5", "table", "-o", tmp_path / "table.npy")
    assert np.array_equal(np.load(tmp_path / "table.npy"), table)
    done = tenlode("get", tmp_path / "a.h5", "links", "-o", tmp_path / "links.npy", status=2)
    assert "reference" in done.err
    assert not (tmp_path / "links.npy").exists()


@pytest.fixture
def damaged(tmp_path):
    tensors = {"bad": np.zeros(20 << 20, np.uint8), "good": np.ones(1 << 20, np.uint8)}
    file = make(tmp_path / "a.h5", tensors, chunks=(1 << 20,), compression="gzip")
    damage_chunk(file, "bad", 19)
    return file


def test_damage_takes_the_place_of_values(damaged):
    done = tenlode("dump", damaged, status=1)
    _, bad, good = map(json.loads, done.out.splitlines())
    assert "values" not in bad
    assert done.err == f"tenlode: {damaged}: /bad: {bad['error']}\n"
    assert len(good["values"]) == 1 << 20
    assert get(damaged, "bad", status=2)["error"] == bad["error"]


def test_damaged_structure_does_not_end_a_listing(tmp_path):
    file = make_with_damaged_structure(tmp_path / "a.h5")
    lines = dump(file, status=1)
    assert (lines["/a"]["kind"], "error" in lines["/a"]) == ("unknown", True)
    assert "attributes_error" in lines["/h"]
    assert lines["/z"]["values"] == [1]
    for command in (["ls", "-ra"], ["check"], ["dump"]):
        messages = tenlode(*command, file, status=1).err.splitlines()
        assert sorted(message.split(": ")[2] for message in messages) == ["/a", "/g", "/h"]


def test_a_read_that_fails_midway_still_gives_json(tmp_path):
    numbers = np.zeros(1 << 20, np.float64)
    numbers[-1] = 0.5
    line = get(make(tmp_path / "a.h5", {"x": numbers}), "x", "--as", "int64", status=2)
    assert "does not fit int64" in line["error"]


def test_dump_streams_a_tensor_larger_than_memory(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (1 << 20, 1 << 20), "f8", chunks=(64, 64), fillvalue=7)
    command = [program("tenlode"), "dump", tmp_path / "a.h5", "x"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(8 << 20).count(b"7, ") > 2 << 20
        assert peak_mib(process) < 64
        process.kill()


@pytest.mark.parametrize("reader", ["auto", *READERS])
def test_check_counts(mixed, reader):
    (counts,) = json_lines("check", mixed, "--json", "--reader", reader)
    want = {"ok": True, "groups": 2, "tensors": 3, "links": 3, "types": 1, "attributes": 1}
    assert want.items() <= counts.items()


@pytest.mark.parametrize("reader", READERS)
def test_check_names_damage_and_goes_on(damaged, reader):
    done = tenlode("check", damaged, "--reader", reader, status=1)
    assert f"tenlode: {damaged}: /bad: " in done.err
    assert done.out.split()[1:] == ["damaged", "1", "group", "2", "tensors", "1", "damaged"]


def test_check_reports_hand_overs(tmp_path):
    file = tmp_path / "a.h5"
    with h5py.File(file, "w") as f:
        for name in "xy":
            tensor = f.create_dataset(name, (4,), "u1", compression=311, allow_unknown_filter=True)
            tensor.id.write_direct_chunk((0,), b"abcd")
    (counts,) = json_lines("check", file, "--json", status=1)
    (hand_over,) = counts["hand_overs"]
    assert hand_over["count"] == 2
    assert f"handed over to libhdf5: {hand_over['reason']}" in tenlode("check", file, status=1).out
    (counts,) = json_lines("check", file, "--json", "--reader", "direct", status=1)
    assert (counts["unreadable"], counts["damaged"]) == (2, 0)


@pytest.mark.parametrize("command", ["ls", "dump", "check"])
def test_unreadable_input(tmp_path, command):
    (tmp_path / "text.h5").write_text("hello")
    for name in ("text.h5", "missing.h5"):
        done = tenlode(command, tmp_path / name, status=2)
        assert done.err.startswith(f"tenlode: {tmp_path / name}: ")
        assert done.out == ""


@pytest.mark.parametrize(
    ("start", "taker"), [(b"OMMD\1\0\0\0", "minmax ranges"), (b"\x1c\0\0\0TFL3", "minmax embed")]
)
def test_a_file_for_another_command_is_named_as_such(tmp_path, start, taker):
    file = tmp_path / "a"
    file.write_bytes(start + bytes(64))
    for command in (["ls", file], ["check", file], ["diff", file, file]):
        assert f"`tenlode {taker}` takes" in tenlode(*command, status=2).err


def test_a_file_that_a_writer_holds(mixed):
    with h5py.File(mixed, "r+"):
        assert "--ignore-writer" in tenlode("ls", mixed, status=2).err
        assert get(mixed, "g/x", "--ignore-writer")["values"] == [-1.5, 2]
