"""put, rm, convert and recover."""

import resource
import signal
import subprocess

import h5py
import pytest

import numpy as np
from cli_support import damage_chunk, make, make_talkative
from harness import dump, program, tenlode


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.h5"


def read(path, name):
    with h5py.File(path) as file:
        return file[name][()]


@pytest.mark.parametrize(
    ("text", "options", "want"),
    [
        ("-3", "", np.int64(-3)),
        ("\ufeff 3\r\n", "", np.int64(3)),
        ("[[1, 2.5], [3, 4e1]]", "", np.array([[1, 2.5], [3, 40]])),
        ("[0, 18446744073709551615]", "", np.array([0, 2**64 - 1], np.uint64)),
        ("[-9223372036854775808, 9007199254740993]", "", np.array([-(2**63), 2**53 + 1])),
        ("[true, false]", "", np.array([True, False])),
        ('[1, "NaN", "-Infinity"]', "", np.array([1, np.nan, -np.inf])),
        ('"NaN"', "--as float32", np.float32("nan")),
        ("[[], []]", "--as int8", np.zeros((2, 0), np.int8)),
        ("[0.1, 65500]", "--as float16", np.array([0.1, 65504], np.float16)),
        ("0.1", "--as longdouble", np.longdouble("0.1")),
        ("[1e2, 2.0]", "--as uint8", np.array([100, 2], np.uint8)),
        ("[300, -1.5]", "--as uint8 --cast saturate", np.array([255, 0], np.uint8)),
        ("[[1, -2], [3, 4]]", "--as complex64", np.array([1 - 2j, 3 + 4j], np.complex64)),
        (
            '{"shape": [2, 1], "n\\"1": [7], "values": [5, 6], "dtype": "int8"}',
            "",
            np.int8([[5], [6]]),
        ),
        ('{"dtype": "int8", "values": [5]}', "--as float32", np.float32([5])),
    ],
)
def test_put_value(file, text, options, want):
    tenlode("put", file, "/a/b", "--value", text, *options.split())
    got = read(file, "a/b")
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("[1, 300]", "--as int8", "/x: element 1 (300) does not fit int8"),
        ("1.5", "--as int32", "(1.5) does not fit int32"),
        ("1e39", "--as float32", "does not fit float32"),
        ("16777217", "--as float32", "does not fit float32"),
        ("18446744073709551616", "", "does not fit uint64"),
        ("[-1, 18446744073709551615]", "", "(-1) does not fit uint64"),
        ('[1, "a"]', "", '("a") does not fit'),
        ("[[1], [2, 3]]", "", "differ in length"),
        ("[1, [2]]", "", "differ in length"),
        ("[null]", "", "not a number, string or bool"),
        ("hello", "", 'need "quotes"'),
        ("[1,]", "", "not JSON"),
        ("[" * 33 + "]" * 33, "", "more than 32 axes"),
        ('{"a": 1}', "", 'needs "values"'),
        ('{"dtype": "record", "values": []}', "", '"dtype" must'),
        ('{"shape": [3], "values": [1]}', "", 'do not fill "shape"'),
        ('{"shape": [-1], "values": [1]}', "", "not a length"),
    ],
)
def test_put_refuses_before_it_makes_a_file(file, text, options, message):
    assert message in tenlode("put", file, "/x", "--value", text, *options.split(), status=2).err
    assert not file.exists()


def test_put_takes_back_what_get_prints(tmp_path, file):
    random = np.random.default_rng(1)
    dtypes = ["i1", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
    tensors = {name: np.frombuffer(random.bytes(1600), name).reshape(2, -1) for name in dtypes}
    tensors |= {"null": h5py.Empty("f4"), "words": [["é", ""]], "flag": True, "pair": 1j}
    source = make(tmp_path / "source.h5", tensors)
    for name in tensors:
        tenlode("put", file, name, "--value", tenlode("get", source, name, "--json").out)
    assert dump(file) == dump(source)


@pytest.mark.crosswise
def test_put_replaces_and_sets_attributes(file):
    make(file, {"x": [1, 2], "keep": 5})
    tenlode("put", file, "x", "--text", "héllo")
    tenlode("put", file, "x", "--attr", "unit", "--text", "")
    tenlode("put", file, "new/group", "--attr", "n", "--value", "[1,2]", "--as", "int16")
    with h5py.File(file) as judge:
        assert (judge["x"].asstr()[()], judge["x"].attrs["unit"]) == ("héllo", "")
        assert judge["new/group"].attrs["n"].dtype == np.int16
        assert judge["keep"][()] == 5
    before = dump(file)
    tenlode("put", file, "new", "--value", "1", status=2)
    assert dump(file) == before


def test_put_streams_and_appends_numpy_files(tmp_path, file):
    rows = np.arange(3 << 19, dtype=">i4").reshape(3, -1)
    np.save(tmp_path / "rows.npy", np.asfortranarray(rows))
    np.save(tmp_path / "row.npy", rows[0])
    tenlode("put", file, "whole", "--npy", tmp_path / "rows.npy", "--as", "float64", "--deflate", 1)
    for name in ("rows", "row"):
        tenlode("put", file, "log", "--npy", tmp_path / f"{name}.npy", "--append")
    with h5py.File(file) as judge:
        whole = judge["whole"]
        assert (whole.dtype, whole.compression, whole.shuffle) == (np.float64, "gzip", True)
        assert np.array_equal(whole, rows)
        assert np.array_equal(judge["log"], np.vstack([rows, rows[0]]))
    tenlode("put", file, "log", "--value", "[[1]]", "--append", status=2)


def test_put_leaves_another_kind_of_file_alone(file):
    file.write_text("notes")
    tenlode("put", file, "x", "--value", 1, status=2)
    assert file.read_text() == "notes"


@pytest.mark.crosswise
def test_rm(file):
    make(file, {"g/x": 1, "kept": 2, "link": h5py.SoftLink("/kept")}, {"note": 1})
    assert "did you mean '/kept'?" in tenlode("rm", file, "kpet", status=2).err
    tenlode("rm", file, "g")
    tenlode("rm", file, "link")
    tenlode("rm", file, "/", "--attr", "note")
    with h5py.File(file) as judge:
        assert (list(judge), list(judge.attrs)) == (["kept"], [])


def test_recover_leaves_a_whole_file_alone(tmp_path, file):
    before = make(file, {"x": 1}).read_bytes()
    assert "no commit was interrupted" in tenlode("recover", file).out
    assert file.read_bytes() == before
    tenlode("recover", tmp_path / "missing.h5", status=2)


@pytest.mark.crosswise
def test_convert_keeps_everything(tmp_path, file):
    tensors = {
        "g/x": np.arange(5000.0),
        "words": ["a", "bc"],
        "records": np.array([(1, 2.5)], "i4,f8"),
        "link": h5py.SoftLink("/g/x"),
    }
    make(file, tensors, {"note": "é"})
    out = tmp_path / "b.h5"
    tenlode("convert", file, out, "--deflate", 4, "--no-shuffle")
    assert dump(out) == dump(file)
    with h5py.File(out) as judge:
        assert (judge["g/x"].compression_opts, judge["g/x"].shuffle) == (4, False)
    assert "--force" in tenlode("convert", file, out, status=2).err
    tenlode("convert", file, out, "g", "--force")
    assert list(dump(out)) == ["/", "/g", "/g/x"]


def test_convert_refuses_rather_than_drops(tmp_path, file):
    make(file, {"g/x": [1, 2]}, {"note": "n"})
    for out in (tmp_path / "b.npz", tmp_path / "b.npy"):
        assert "--skip-unsupported" in tenlode("convert", file, out, status=2).err
        assert not out.exists()
        assert "left out" in tenlode("convert", file, out, "--skip-unsupported", status=1).err
    assert np.load(tmp_path / "b.npz")["g/x"].tolist() == [1, 2]
    assert np.load(tmp_path / "b.npy").tolist() == [1, 2]


def test_convert_to_npy_needs_one_tensor(tmp_path, file):
    make(file, {"x": [1], "y": [2]})
    assert "one tensor, not 2" in tenlode("convert", file, tmp_path / "b.npy", status=2).err
    tenlode("convert", file, tmp_path / "b.npy", "y")
    assert np.load(tmp_path / "b.npy").tolist() == [2]


@pytest.mark.parametrize("command", [("convert",), ("get", "x", "-o")])
def test_an_output_must_suit_its_name_and_not_be_the_input(tmp_path, file, command):
    def write(name, *options, status):
        return tenlode(command[0], file, *command[1:], tmp_path / name, *options, status=status).err

    make(file, {"x": [1]})
    assert "not .CSV" in write("b.CSV", status=2)
    assert "minmax merge" in write("b.bin", status=2)
    assert "is the input too" in write(file.name, "--force", status=2)
    assert list(tmp_path.iterdir()) == [file]
    write("b.hdf5", status=0)
    assert h5py.is_hdf5(tmp_path / "b.hdf5")


@pytest.mark.parametrize("target", ["/proc/self/fd/1", "missing"])
def test_force_spares_a_link_that_leads_to_no_file(tmp_path, file, target):
    link = tmp_path / "out.npy"
    link.symlink_to(target)
    done = tenlode("get", make(file, {"x": [1]}), "x", "-o", link, "--force", status=2)
    assert "symbolic link" in done.err
    assert link.is_symlink()


def test_a_failed_convert_leaves_nothing(tmp_path, file):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

    make(file, {"x": np.random.default_rng(1).random(1 << 16)}, compression="gzip")
    done = tenlode("convert", file, tmp_path / "b.h5", preexec_fn=limit_size, status=2)
    assert "File too large" in done.err
    damage_chunk(file, "x")
    tenlode("convert", file, tmp_path / "b.h5", "--skip-unsupported", "--deflate", 1, status=2)
    assert list(tmp_path.iterdir()) == [file]


def test_ctrl_c_leaves_no_partial_output(tmp_path, file):
    def as_in_the_foreground():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    make_talkative(file)
    command = [program("tenlode"), "convert", file, tmp_path / "b.npz", "--skip-unsupported"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=as_in_the_foreground) as job:
        job.stderr.readline()
        job.send_signal(signal.SIGINT)
        assert job.stderr.read().endswith(b"b.npz: interrupted\n")
    assert job.returncode == -signal.SIGINT
    assert list(tmp_path.iterdir()) == [file]


def test_records_and_times_keep_their_type_through_put_and_get(tmp_path):
    rows = np.zeros(600_000, [("when", "M8[s]"), ("loss", ">f4")])
    rows["when"], rows["loss"] = np.arange(len(rows)), 0.5
    path, source, target = tmp_path / "a.h5", tmp_path / "in.npy", tmp_path / "out.npy"
    for name, value in ("rows", rows), ("times", rows["when"][:3].copy()):
        np.save(source, value)
        for _ in range(2):
            tenlode("put", path, name, "--npy", source, "--append")
        tenlode("get", path, name, "--slice", "1:", "-o", target, "--force")
        assert np.load(target).dtype == value.dtype
        assert np.array_equal(
            np.load(target), np.concatenate([value, value], dtype=value.dtype)[1:]
        )
    np.save(source, np.array([1], "M8[D]"))
    assert "M8[D]" in tenlode("put", path, "times", "--npy", source, "--append", status=2).err
