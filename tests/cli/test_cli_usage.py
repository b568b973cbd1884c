"""Parsing, help, completion, and behaviour on a terminal."""

import re
import shlex
import subprocess

import h5py
import pytest

import numpy as np
from cli_support import make, make_talkative, on_terminal
from harness import program, tenlode


@pytest.fixture
def file(tmp_path):
    tensors = {"weights/kernel": np.arange(6).reshape(2, 3), "pairs": np.zeros(2, "i4,f4")}
    return make(tmp_path / "a.h5", tensors, {"model_config": "{}"})


def command_names():
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +[a-z]", tenlode("--help").out, re.MULTILINE)


def test_every_command_has_help_and_examples_that_parse():
    names = command_names()
    assert {"ls", "get", "dump", "check", "put", "rm", "convert", "recover", "diff"} <= set(names)
    manual = tenlode("help", "--man").out
    for name in names:
        text = tenlode(*name.split(), "--help").out
        assert f"Usage: tenlode {name}" in text
        assert f".SS tenlode \\&{name}" in manual
        examples = re.findall(r"^  tenlode (.*)$", text.split("Examples")[1], re.MULTILINE)
        assert examples, name
        for example in examples:
            words = shlex.split(re.split(r" [|>] ", example)[0])
            assert tenlode(*words, "--help").out == text


def test_other_ways_to_ask():
    assert tenlode("help", "get").out == tenlode("get", "-h").out
    assert tenlode("help").out == tenlode("--help").out
    assert re.fullmatch(r"tenlode \d+\.\d+\.\d+\n", tenlode("--version").out)
    assert tenlode("ls", "--version").out == tenlode("--version").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no command given"),
        ("dmup a", "did you mean 'dump'?"),
        ("help dmup", "did you mean 'dump'?"),
        ("ranges a", "did you mean 'minmax ranges'?"),
        ("minmax", "must be followed by one of: "),
        ("minmax rangse", "did you mean 'ranges'?"),
        ("ls", "FILE is missing"),
        ("get a", "PATH is missing"),
        ("ls a b c", "unexpected operand 'c'"),
        ("ls a --jsno", "did you mean --json?"),
        ("ls a --recur", "no option --recur; did you mean --recursive?"),
        ("ls a -rz", "no option -z"),
        ("ls a --json=1", "--json takes no value"),
        ("ls a --deflate 1", "no option --deflate"),
        ("get a b --attr", "--attr needs a value"),
        ("get a b --as float", "not 'float'"),
        ("get a b --json -o c.npy", "not both"),
        ("ls a --threads 0", "must be at least 1"),
        ("ls a --step -1", "a whole number from 0"),
        ("ls a --step 99999999999999999999", "a whole number from 0"),
        ("ls a --reader fast", "takes auto|direct|libhdf5"),
        ("convert a b --deflate 10", "must be from 0 to 9"),
        ("diff a b --atol nan", "takes a number"),
        ("diff a b --atol 0,5", "takes a number"),
        ("put a b", "give one of"),
        ("completion fish", "bash or zsh"),
    ],
)
def test_bad_usage_is_explained(line, message):
    done = tenlode(*line.split(), status=2)
    assert message in done.err
    assert done.out == ""


def test_options_go_anywhere_in_any_spelling(file):
    want = tenlode("dump", file).out
    assert tenlode("--reader", "DIRECT", "dump", "--ignore_writer", file, "--threads=1").out == want
    assert tenlode("dump", "--", file).out == want


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["wieghts/Kernel"], "/weights/kernel"),
        (["/", "--attr", "model-config"], "model_config"),
        (["pairs", "--field", "F1"], "f1"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(file, arguments, suggestion):
    message = tenlode("get", file, *arguments, status=2).err
    assert message.startswith(f"tenlode: {file}: /")
    assert f"did you mean '{suggestion}'?" in message


def test_an_unlike_name_gets_no_suggestion(file):
    assert "did you mean" not in tenlode("get", file, "optimizer", status=2).err


def test_a_failed_write_to_stdout_is_a_failure(file):
    with open("/dev/full", "wb") as full:
        command = [program("tenlode"), "dump", file]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 2
    assert b"standard output: No space left" in done.stderr


@pytest.mark.parametrize(
    ("line", "want"),
    [
        ("co", ["completion", "convert"]),
        ("minmax ra", ["ranges"]),
        ("--threads 2 get a --sl", ["--slice"]),
        ("get a --as uint1", ["uint16"]),
        ("dump --reader ", ["auto", "direct", "libhdf5"]),
        ("dump ", []),
    ],
)
def test_bash_completion(line, want):
    words = ["tenlode", *line.split(" ")]
    script = f"""{tenlode("completion", "bash").out}
        COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
        _tenlode; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == want


def test_colour_is_for_terminals_only(file):
    plain = tenlode("ls", file).out
    assert "\x1b" not in plain
    assert "\x1b[" in on_terminal("ls", file)
    assert on_terminal("ls", file, NO_COLOR="1") == plain
    assert on_terminal("ls", file, TERM="dumb") == plain


def test_names_and_strings_cannot_drive_a_terminal(tmp_path):
    name = "a\x1b]0;x\x07\x9b\u202e"
    file = make(tmp_path / "a.h5", {name: "one\n\x1b[2J"}, {name: name})
    other = make(tmp_path / "b.h5")
    for status, *arguments in [
        (0, "ls", "-a", file),
        (0, "dump", file),
        (0, "get", file, name),
        (1, "diff", file, other),
        (2, "get", file, name + "x"),
    ]:
        shown = on_terminal(*arguments, status=status, NO_COLOR="1")
        assert not set(shown) & set("\x1b\x07\x9b\u202e"), arguments
    assert on_terminal("get", file, name) == "one\n\\x1b[2J\n"


def test_columns_line_up(tmp_path):
    file = make(
        tmp_path / "a.h5", {"漢字": [[1, -200], [30, 4]], "é": 1.5, "z": h5py.SoftLink("/é")}
    )
    assert tenlode("ls", file).out.splitlines() == [
        "z     link                   -> /é",
        "é     float64  scalar   8 B",
        "漢字  int64    (2, 2)  32 B",
    ]
    assert on_terminal("get", file, "漢字") == "   1 -200\n  30    4\n"


def test_a_long_job_shows_progress_on_a_terminal_and_takes_it_away(tmp_path):
    files = make_talkative(tmp_path / "a.h5"), tmp_path / "b.npz"
    shown = on_terminal("convert", *files, "--skip-unsupported", status=1, pause=0.3)
    assert re.search(r"\rcopying \[#* *\] +\d+%", shown)
    assert shown.endswith("\r\x1b[K")


@pytest.mark.parametrize("start", ["", "a"])
def test_a_long_name_in_a_message_is_cut_between_characters(tmp_path, start):
    path = make(tmp_path / "a.h5")
    message = tenlode("get", path, start + "é" * 400 + start, status=2).err
    assert "é...é" in message
