"""openPMD series over SST. Both ends run in one network namespace that has only loopback."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import openpmd_h5py
import openpmd_model as model
from harness import loopback, program
from openpmd_tools import PEER, expected, pmd_dump

PARAMETERS = {
    "NetworkInterface": "lo",
    "DataTransport": "WAN",
    "ControlTransport": "sockets",
    "OpenTimeoutSecs": "60",
    "MarshalMethod": "BP",
}
CONFIG = json.dumps({"adios2": {"engine": {"type": "sst", "parameters": PARAMETERS}}})


def ours(*words):
    return [program("tenlode"), "pmd", *words]


def driver(*words, encoding="auto", layout="native"):
    return [program("driver_openpmd"), "write", "live.sst", encoding, layout, *words]


def theirs(job, how):
    return [sys.executable, "-B", PEER, job, "live.sst", how, CONFIG]


def together(folder, writer, reader, statuses=(0, 0)):
    """Runs both ends, checks their exit statuses, and returns the reader's output and errors."""
    writer, reader = (shlex.join(map(str, command or ["true"])) for command in (writer, reader))
    script = f"timeout 60 {writer} >&2 & timeout 60 {reader}; r=$?; wait $!; echo $? $r >statuses"
    # SST's own libraries leak, which a sanitized build would turn into an exit status.
    command = [loopback(), "env", "ASAN_OPTIONS=detect_leaks=0", "sh", "-c", script]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    assert tuple(map(int, (folder / "statuses").read_text().split())) == statuses, done.stderr
    return done.stdout, done.stderr


@pytest.mark.parametrize("layout", ["native", "variables"])
@pytest.mark.parametrize("encoding", ["variable", "group"])
def test_convert_to_and_from_a_stream(tmp_path, encoding, layout):
    source = openpmd_h5py.write(tmp_path / "source.h5", model.series())
    writer = ours("convert", source, "live.sst", "--layout", layout, "--encoding", encoding)
    together(tmp_path, writer, ours("convert", "live.sst", "saved.h5"))
    assert model.lines(openpmd_h5py.read(tmp_path / "saved.h5")) == expected()


@pytest.mark.parametrize("encoding", ["variable", "group"])
def test_openpmd_api_reads_our_stream(tmp_path, encoding):
    writer = driver(*model.ITERATIONS, encoding=encoding)
    out, _ = together(tmp_path, writer, theirs("read", "read_linear"))
    model.assert_holds(model.parse(out), expected())


@pytest.mark.parametrize("encoding", ["variable", "group"])
def test_we_read_the_stream_of_openpmd_api(tmp_path, encoding):
    out, _ = together(tmp_path, theirs("write", encoding), ours("dump", "live.sst"))
    model.assert_holds(model.parse(out), expected())


def test_a_stream_only_moves_forward(tmp_path):
    reader = [program("driver_openpmd"), "seek", "live.sst", 10, "next", 0]
    out, errors = together(tmp_path, driver(*model.ITERATIONS), reader, (0, 2))
    assert out.splitlines() == ["10, phase 10, 10", "200, phase 200, 200"]
    assert "iteration 0 has passed" in errors


def test_what_came_before_the_writer_stopped_is_saved(tmp_path):
    """The writer is killed once the reader has the first iteration."""
    writer = shlex.join(map(str, driver(0, "wait", "kill")))
    writer = ["sh", "-c", f"until [ -e a_0.h5 ]; do sleep 0.05; done | {writer}; true"]
    _, errors = together(tmp_path, writer, ours("convert", "live.sst", "a_%T.h5"), (0, 1))
    assert "tenlode: live.sst" in errors
    assert pmd_dump(tmp_path / "a_%T.h5") == expected(0)


def test_nobody_at_the_other_end(tmp_path):
    _, errors = together(tmp_path, None, ours("ls", "live.sst", "--timeout", 0.2), (0, 2))
    assert "live.sst" in errors
    source = openpmd_h5py.write(tmp_path / "source.h5", model.series())
    writer = ours("convert", source, "live.sst", "--timeout", 0.5)
    assert "no reader came" in together(tmp_path, writer, None, (2, 0))[1]


def test_an_iteration_in_several_steps_ends_a_stream_with_an_error(tmp_path):
    simulation = Path(__file__).with_name("openpmd_simulation.py")
    config = json.dumps({**json.loads(CONFIG), "iteration_encoding": "variable_based"})
    writer = [sys.executable, "-B", simulation, "spread", "live.sst", config]
    out, errors = together(tmp_path, writer, ours("ls", "live.sst", "--json"), (0, 1))
    assert len(out.splitlines()) == 2
    assert "step 1 goes on with the one before" in errors
