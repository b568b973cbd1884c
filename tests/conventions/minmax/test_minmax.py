"""`minmax ranges`, `merge` and `plot`."""

import struct
import xml.etree.ElementTree as ElementTree

import h5py
import pytest

import numpy as np
from flat_models import bits
from harness import READERS, json_lines, tenlode
from minmax_files import (
    input_,
    moving_average,
    op,
    percentile,
    random_runs,
    raw_bytes,
    read_hdf5,
    write_hdf5,
    write_raw,
)

EXAMPLE = [{op(0): pair} for pair in zip([-1, -3, -2, -8, -0.5], [2, 6, 4, 10, 3], strict=True)]
KEYS = [
    *(input_(0), input_(1), op(0), op(2), op(2, 1), op(2, 11), op(10), op(4_000_000_000)),
    *(input_(0, subgraph=2), op(1, subgraph=2), op(0, subgraph=10), op(5, 3, model=1)),
]
RUNS = random_runs(1, 37, KEYS, presence=0.8)
WRITERS = {
    "big-endian": write_hdf5,
    "little-endian, latest": lambda path, runs: write_hdf5(path, runs, "<f4", libver="latest"),
    "gaps": lambda path, runs: write_hdf5(path, runs, numbers=range(5, 5 + 3 * len(runs), 3)),
    "raw": write_raw,
    "raw, big-endian": lambda path, runs: write_raw(path, runs, order=">"),
    "raw, early": lambda path, runs: write_raw(path, runs, early=True),
}
SVG = "{http://www.w3.org/2000/svg}"


def ranges(file, *options):
    """Each line as (key, runs, bits of min, bits of max)."""
    return [
        (
            (line["model"], line["subgraph"], line["kind"], line["index"], line.get("output", 0)),
            line["runs"],
            bits(float(line["min"])),
            bits(float(line["max"])),
        )
        for line in json_lines("minmax", "ranges", file, "--json", *options)
    ]


def expected(runs, low=lambda v: percentile(v, 1), high=lambda v: percentile(v, 99)):
    lines = []
    for key in sorted({key for run in runs for key in run}):
        minima, maxima = zip(*(run[key] for run in runs if key in run), strict=True)
        lines.append((key, len(minima), bits(low(minima)), bits(high(maxima))))
    return lines


def failure(*arguments):
    done = tenlode("minmax", *arguments, status=2)
    assert done.out == ""
    return done.err


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ("", 0xC0F9999A, 0x411D70A4),
        ("--min-percentile 10 --max_percentile 90", 0xC0C00000, 0x41066666),
        (
            "--mode moving_average --moving_avg_batch 2 --moving-avg-const 0.1",
            0xC04CCCCC,
            0x40C1EB84,
        ),
        ("--min_percentile 0 --max-percentile 100", bits(-8), bits(10)),
        ("--mode moving_average", bits(-8), bits(10)),
        ("--mode moving_average --moving-avg-batch 256", bits(-8), bits(10)),
    ],
)
def test_worked_examples_match_to_the_bit(tmp_path, options, low, high):
    file = write_hdf5(tmp_path / "m.h5", EXAMPLE)
    assert ranges(file, *options.split()) == [(op(0), 5, low, high)]


@pytest.mark.parametrize("form", WRITERS)
def test_every_form_gives_runs_in_numeric_order(tmp_path, form):
    file = WRITERS[form](tmp_path / "no-extension", RUNS)
    assert ranges(file) == expected(RUNS)
    want = expected(
        RUNS, lambda v: moving_average(v, 3, 0.3, min), lambda v: moving_average(v, 3, 0.3, max)
    )
    options = ("--mode", "moving_average", "--moving-avg-batch", 3, "--moving-avg-const", 0.3)
    assert ranges(file, *options) == want


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("threads", [1, 5])
def test_readers_and_threads_agree(tmp_path, reader, threads):
    file = write_hdf5(tmp_path / "m.h5", RUNS)
    assert ranges(file, "--reader", reader, "--threads", threads) == expected(RUNS)


def test_percentiles_equal_the_formula_for_every_number_of_runs(tmp_path):
    counts = [*range(1, 40), 100, 101, 257, 700]
    random = np.random.default_rng(2)
    values = (random.normal(0, 9, (700, len(counts), 2)).round(1) + 0.03).astype("f4").tolist()
    runs = [{op(k): values[r][k] for k, n in enumerate(counts) if r < n} for r in range(700)]
    file = write_raw(tmp_path / "m.bin", runs)
    for low, high in [
        (50, 50),
        (100, 0),
        (0.001, 99.999),
        *random.uniform(0, 100, (8, 2)).tolist(),
    ]:
        want = expected(runs, lambda v, p=low: percentile(v, p), lambda v, p=high: percentile(v, p))
        assert ranges(file, "--min-percentile", low, "--max-percentile", high) == want


def test_an_infinite_minimum_gives_nan_and_a_warning(tmp_path):
    file = write_raw(tmp_path / "m.bin", [{op(0): (-np.inf, 1)}, {op(0): (0, 1)}])
    done = tenlode("minmax", "ranges", file, "--json")
    assert '"min": "NaN"' in done.out and "1 tensor is not finite" in done.err


def test_table_has_names_and_keeps_them_harmless(tmp_path):
    file = write_hdf5(tmp_path / "m.h5", EXAMPLE)
    row = tenlode("minmax", "ranges", file).out.splitlines()[-1]
    assert row.split() == ["0", "0", "op_0", "5", "-7.8", "9.84"]
    with h5py.File(file, "a") as opened:
        names = opened.create_group("name/model_0/subg_0").attrs
        names.update({"op_0": "conv\x1b[2J", "op_7": "unused", "input_0": 3})
        opened.create_group("name/other")
    assert tenlode("minmax", "ranges", file).out.split()[-1] == r"conv\x1b[2J"
    tenlode("minmax", "merge", file, "-o", tmp_path / "copy.h5")
    with h5py.File(tmp_path / "copy.h5") as copy:
        assert dict(copy["name/model_0/subg_0"].attrs) == {"op_0": "conv\x1b[2J"}


def test_links_are_followed_as_one_follows_them(tmp_path):
    file = write_hdf5(tmp_path / "m.h5", EXAMPLE)
    with h5py.File(file, "a") as opened:
        opened["value/run_5"] = opened["value/run_3"]
        opened["value/run_6"] = h5py.SoftLink("run_0")
        opened["value/run_7/model_0/subg_0/op_0"] = h5py.SoftLink(
            "/value/run_1/model_0/subg_0/op_0"
        )
    assert ranges(file) == expected(EXAMPLE + [EXAMPLE[3], EXAMPLE[0], EXAMPLE[1]])


def test_links_cannot_make_a_small_file_endless(tmp_path):
    file = write_hdf5(tmp_path / "m.h5", EXAMPLE[:1])
    with h5py.File(file, "a") as opened:
        group = opened["value"]
        for prefix in ("run", "model", "subg", "op"):
            for number in range(1, 200):
                group[f"{prefix}_{number}"] = group[f"{prefix}_0"]
            group = group[f"{prefix}_0"]
    assert "its links repeat more than" in failure("ranges", file)


def test_names_that_one_never_reads_are_ignored_with_a_warning(tmp_path):
    file = write_hdf5(tmp_path / "m.h5", EXAMPLE)
    strays = ["run_01", "run_1/notes", "run_2/model_0/subg_0/op_4294967296"]
    with h5py.File(file, "a") as opened:
        for name in [*strays, "run_3/model_0/subg_0/op_0_out_0"]:
            opened[f"value/{name}"] = np.array([-99, 99], "f4")
    assert ranges(file) == expected(EXAMPLE)
    done = tenlode("minmax", "merge", file, "-o", tmp_path / "out.bin", status=1)
    assert "m.h5: /value/run_01: ignored, with 3 more" in done.err
    assert (tmp_path / "out.bin").read_bytes() == raw_bytes(EXAMPLE)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.zeros(3, "f4"), "not float32 of shape (3)"),
        (np.float32(1), "not float32 of shape ()"),
        (np.zeros(2, "f8"), "not float64 of shape (2)"),
        (np.zeros(2, "i4"), "not int32 of shape (2)"),
        (h5py.Empty("f4"), "of shape null"),
        (h5py.SoftLink("/value"), "not a group"),
        (np.array([0, np.nan], "f4"), "holds NaN"),
    ],
)
def test_an_entry_that_is_not_two_floats_is_named(tmp_path, value, cause):
    file = write_hdf5(tmp_path / "m.h5", EXAMPLE)
    with h5py.File(file, "a") as opened:
        opened["value/run_3/model_0/subg_0/op_1"] = value
    message = failure("ranges", file)
    assert "m.h5: /value/run_3/model_0/subg_0/op_1: " in message and cause in message


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("value/0/0", "looks like a calibration set"),
        ("value/0", "looks like a tensor dump"),
        ("value/x", "/value has no group run_0"),
        ("value", "no group /value"),
        ("other", "no group /value"),
    ],
)
def test_another_layout_says_what_it_looks_like(tmp_path, path, cause):
    other = tmp_path / "other.h5"
    with h5py.File(other, "w") as file:
        file[path] = np.zeros(2, "f4")
    before = other.read_bytes()
    assert cause in failure("ranges", other)
    raw = write_raw(tmp_path / "m.bin", EXAMPLE)
    assert cause in failure("merge", raw, "-o", other, "--append")
    assert other.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a min-max file"),
        (bytes(64), "not a min-max file"),
        (b"min,max\n-1,2\n", "not a min-max file"),
        (b"\x1c\0\0\0TFL3" + bytes(40), "looks like a .circle or .tflite model"),
        (raw_bytes(EXAMPLE, early=True)[:-20], "not a min-max file"),
        (raw_bytes(EXAMPLE)[:10], "cut short"),
        (raw_bytes(EXAMPLE)[:-1], "counts 5 runs, of which 4 are whole"),
        (b"DMMO" + struct.pack("<2I", 2, 0), "version 2"),
        (b"DMMO" + struct.pack("<4I", 1, *[0xFFFFFFFF] * 3), "of which 0 are whole"),
        (raw_bytes([]), "no run has any entry"),
        (raw_bytes([{}, {op(3): (np.nan, 1)}]), "run_1/model_0/subg_0/op_3: the entry holds NaN"),
        (
            b"DMMO" + struct.pack("<4I", 1, 1, 2, 0) + bytes(40),
            "run 0 has model_0/subg_0/op_0 twice",
        ),
    ],
    ids=range(12),
)
def test_a_bad_raw_file_is_refused(tmp_path, content, cause):
    (tmp_path / "m.bin").write_bytes(content)
    message = failure("ranges", tmp_path / "m.bin")
    assert "m.bin: " in message and cause in message


def test_a_pipe_is_refused_as_such():
    done = tenlode("minmax", "ranges", "/dev/stdin", input=raw_bytes(EXAMPLE), status=2)
    assert "not a regular file" in done.err


def test_whole_runs_of_a_cut_file_can_be_saved(tmp_path):
    cut = tmp_path / "cut.bin"
    cut.write_bytes(raw_bytes(EXAMPLE)[:-5])
    assert ranges(cut, "--whole-runs") == expected(EXAMPLE[:4])
    assert "cut short" in failure("merge", cut, "--whole-runs", "-o", cut, "--append")
    tenlode("minmax", "merge", cut, "--whole-runs", "-o", cut, "--force", status=1)
    assert cut.read_bytes() == raw_bytes(EXAMPLE[:4])


@pytest.mark.parametrize(
    "option", ["--min-percentile=-1", "--max-percentile=101", "--moving-avg-batch=0", "--mode=mean"]
)
def test_a_bad_option_is_named(tmp_path, option):
    assert option.split("=")[0] in failure("ranges", write_raw(tmp_path / "m.bin", EXAMPLE), option)


def in_order(runs):
    return [dict(sorted(run.items())) for run in runs]


def test_merge_writes_ones_raw_example(tmp_path):
    file = write_hdf5(tmp_path / "m.h5", [{op(0): (-1, 2), input_(0): (0, 1)}])
    tenlode("minmax", "merge", file, "-o", tmp_path / "m.BIN")
    assert (tmp_path / "m.BIN").read_bytes() == bytes.fromhex(
        "444d4d4f 01000000 01000000 01000000 01000000 00000000 00000000 00000000 000080bf 00000040"
        "00000000 00000000 00000000 00000000 0000803f"
    )


@pytest.mark.crosswise
def test_merge_joins_both_forms_into_either(tmp_path):
    runs = [*RUNS[:20], {}, *RUNS[20:]]
    inputs = [
        WRITERS["gaps"](tmp_path / "a.h5", runs[:12]),
        write_raw(tmp_path / "b.bin", runs[12:]),
        write_raw(tmp_path / "none.bin", []),
    ]
    tenlode("minmax", "merge", *inputs, "-o", tmp_path / "all.h5")
    tenlode("minmax", "merge", *inputs, "-o", tmp_path / "all.bin")
    assert read_hdf5(tmp_path / "all.h5") == runs
    assert (tmp_path / "all.bin").read_bytes() == raw_bytes(in_order(runs))


def test_more_runs_than_one_batch_stay_in_order(tmp_path):
    runs = [{op(0): (-number, number)} for number in range(17_000)]
    tenlode("minmax", "merge", write_raw(tmp_path / "a.bin", runs), "-o", tmp_path / "b.h5")
    tenlode("minmax", "merge", tmp_path / "b.h5", "-o", tmp_path / "c.bin")
    assert (tmp_path / "c.bin").read_bytes() == raw_bytes(runs)


@pytest.mark.parametrize("options", [{}, {"order": ">"}, {"early": True}])
def test_appending_keeps_the_variant_of_a_raw_file(tmp_path, options):
    target = write_raw(tmp_path / "m.dat", RUNS[:5], **options)
    tenlode("minmax", "merge", write_raw(tmp_path / "more.bin", RUNS[5:]), "-o", target, "--append")
    assert target.read_bytes() == raw_bytes(RUNS[:5] + in_order(RUNS[5:]), **options)


def test_an_interrupted_append_is_ignored_and_then_overwritten(tmp_path):
    target = tmp_path / "m.bin"
    target.write_bytes(raw_bytes(EXAMPLE[:4]) + b"\x07" * 300)
    assert "300 bytes after the last run" in tenlode("minmax", "ranges", target).err
    assert ranges(target) == expected(EXAMPLE[:4])
    tenlode("minmax", "merge", write_raw(tmp_path / "b.bin", EXAMPLE[4:]), "-o", target, "--append")
    assert target.read_bytes() == raw_bytes(EXAMPLE)


@pytest.mark.crosswise
def test_appending_to_hdf5_goes_on_after_the_highest_run(tmp_path):
    more = write_raw(tmp_path / "more.bin", RUNS[12:])
    target = write_hdf5(tmp_path / "m.h5", RUNS[:12])
    tenlode("minmax", "merge", more, "-o", target, "--append")
    assert read_hdf5(target) == RUNS
    write_hdf5(target, RUNS[:2], numbers=[0, 2])
    tenlode("minmax", "merge", more, "-o", target, "--append")
    assert ranges(target) == expected(RUNS[:2] + RUNS[12:])


@pytest.mark.parametrize("name", ["out.h5", "out.bin"])
def test_a_failed_merge_leaves_the_output_alone(tmp_path, name):
    good = write_raw(tmp_path / "good.bin", EXAMPLE)
    out = tmp_path / name
    assert "missing.h5" in failure("merge", good, tmp_path / "missing.h5", "-o", out)
    assert not out.exists()
    out.write_bytes(b"precious")
    assert "--force" in failure("merge", good, "-o", out)
    assert "not a min-max file" in failure("merge", good, "-o", out, "--append")
    assert "give one" in failure("merge", good, "-o", out, "--append", "--force")
    failure("merge", good, tmp_path / "missing.h5", "-o", out, "--force")
    assert out.read_bytes() == b"precious"


def test_an_output_is_not_named_as_another_format(tmp_path):
    runs = [{op(0): (0, 1)}]
    source, out = write_raw(tmp_path / "in.bin", runs), tmp_path / "out.raw"
    assert ".bin for the raw form" in tenlode("minmax", "merge", source, "-o", out, status=2).err
    assert not out.exists()
    tenlode("minmax", "merge", source, "-o", write_raw(out, runs), "--append")
    assert out.read_bytes() == raw_bytes(runs * 2)


def test_percentiles_with_the_moving_average_get_a_warning(tmp_path):
    file = write_raw(tmp_path / "in.bin", [{op(0): (0, 1)}])
    done = tenlode("minmax", "ranges", file, "--mode", "moving_average", "--max_percentile", 90)
    assert "percentiles do not count" in done.err


def test_a_format_without_groups_is_refused(tmp_path):
    file = write_raw(tmp_path / "m.bin", EXAMPLE)
    assert "use .h5 or .bin" in failure("merge", file, "-o", tmp_path / "m.npy")
    assert not (tmp_path / "m.npy").exists()


def test_a_key_that_the_raw_form_cannot_hold_is_refused(tmp_path):
    file = write_hdf5(tmp_path / "m.h5", [{op(0, 40_000): (0, 1)}])
    assert "cannot hold model_0/subg_0/op_0_out_40000" in failure(
        "merge", file, "-o", tmp_path / "m.bin"
    )
    assert not (tmp_path / "m.bin").exists()


def plot(file, *options):
    out = file.with_suffix(".svg")
    tenlode("minmax", "plot", file, "-o", out, *options)
    return ElementTree.parse(out).getroot()


def test_plot_puts_the_range_and_the_runs_in_their_places(tmp_path):
    picture = plot(
        write_raw(tmp_path / "m.bin", EXAMPLE), "--min-percentile", 10, "--max-percentile", 90
    )
    (row,) = picture.iter(f"{SVG}g")
    assert [text.text for text in row.iter(f"{SVG}text")] == ["op_0", "-6", "8.4"]
    boxes = {box.get("class"): box for box in row.iter(f"{SVG}rect")}
    left, width = (int(boxes["strip"].get(name)) for name in ("x", "width"))

    def value_at(x):
        return pytest.approx(-8 + 18 * (int(x) - left) / width, abs=0.1)

    assert value_at(boxes["range"].get("x")) == -6
    assert value_at(int(boxes["range"].get("x")) + int(boxes["range"].get("width"))) == 8.4
    assert value_at(boxes["zero"].get("x")) == 0
    minima, maxima = (path.get("d").split("M")[1:] for path in row.iter(f"{SVG}path"))
    assert [value_at(bar.split()[0]) for bar in minima] == [-8, -3, -2, -1, -0.5]
    assert [value_at(bar.split()[0]) for bar in maxima] == [2, 3, 4, 6, 10]


def test_plot_keeps_names_as_text_and_survives_odd_values(tmp_path):
    odd = {op(1): (-np.inf, np.inf), op(2, model=1): (0, 0), op(3, subgraph=1): (-3e38, 3e38)}
    file = write_hdf5(tmp_path / "m.h5", [run | odd for run in EXAMPLE])
    with h5py.File(file, "a") as opened:
        names = opened.create_group("name/model_0/subg_0").attrs
        names["op_0"] = np.bytes_(b"<script>&\x01\xff\xc3\xa9")
        names["op_1"] = "long/" * 99 + "end"
    picture = plot(file, "--title", "</text><a>", "--mode", "moving_average")
    texts = [text.text for text in picture.iter(f"{SVG}text")]
    assert "<script>&\ufffd\ufffd\u00e9" in texts and "</text><a>" in texts
    assert any(text.startswith("\u2026") and text.endswith("long/end") for text in texts)
    assert len(list(picture.iter(f"{SVG}g"))) == 4
    assert "--force" in failure("plot", file, "-o", file.with_suffix(".svg"))
    assert "must end in .svg" in failure("plot", file, "-o", file, "--force")


def test_plot_of_very_many_tensors_lists_the_most_clipped(tmp_path):
    runs = [{op(k): (-1, 1) for k in range(3500)} for _ in range(3)]
    runs[0][op(3400)] = (-50, 1)
    picture = plot(write_raw(tmp_path / "m.bin", runs), "--min-percentile", 50)
    labels = [row.find(f"{SVG}text").text for row in picture.iter(f"{SVG}g")]
    assert len(labels) == 3000 and labels[-1] == "op_3400"
    assert int(picture.get("height")) < 32767
