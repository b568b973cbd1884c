"""The general commands on files with several steps, and on streams."""

import json
import shutil
import signal
import subprocess

import pytest

from harness import dump, json_lines, loopback, program, tenlode


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    path = tmp_path_factory.mktemp("steps") / "steps.bp"
    for step in range(3):
        tenlode("put", path, "x", "--value", [step, 10])
    return path


def values(lines):
    return [(line["step"], line["values"]) for line in lines if line["path"] == "/x"]


def in_loopback(script, folder):
    command = [loopback(), "sh", "-c", script, program("tenlode")]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=120, check=False
    )


def test_reading_commands(steps):
    assert values(json_lines("dump", steps)) == [(0, [0, 10]), (1, [1, 10]), (2, [2, 10])]
    assert "step" not in dump(steps, "--step", 1)["/x"]
    assert tenlode("get", steps, "x", "--step", 2).out == "2\n10\n"
    assert "first of 3 steps" in tenlode("ls", steps).out
    assert json_lines("check", steps, "--json")[0]["steps"] == 3
    tenlode("dump", steps, "--step", 3, status=2)


def test_convert_and_diff_go_step_by_step(tmp_path, steps):
    copy = tmp_path / "copy.bp4"
    tenlode("convert", steps, copy, "--layout", "variables")
    assert json_lines("dump", copy) == json_lines("dump", steps)
    tenlode("diff", steps, copy)
    tenlode("put", copy, "x", "--value", [3, 10])
    (line,) = json_lines("diff", steps, copy, "--json", status=1)
    assert (line["step"], line["difference"]) == (3, "only_in_b")


def test_steps_are_not_dropped(tmp_path, steps):
    one = tmp_path / "one.h5"
    assert "--step" in tenlode("convert", steps, one, "--skip-unsupported", status=2).err
    assert not one.exists()
    tenlode("convert", steps, one, "--step", 1)
    tenlode("diff", steps, one, "--step", 1)
    tenlode("diff", steps, one, "--step", 2, status=1)


def test_a_cut_folder_gives_its_whole_steps_and_a_message(tmp_path, steps):
    cut = shutil.copytree(steps, tmp_path / "cut.bp")
    (cut / "md.0").write_bytes((cut / "md.0").read_bytes()[:-20])
    assert values(json_lines("dump", cut, status=1)) == [(0, [0, 10]), (1, [1, 10])]
    assert json_lines("check", cut, "--json", status=1)[0]["damaged"] == 1
    tenlode("diff", cut, cut, status=1)


def test_a_stream_carries_every_step(tmp_path, steps):
    done = in_loopback(f'"$0" convert {steps} s.sst & "$0" dump s.sst && wait $!', tmp_path)
    assert done.returncode == 0, done.stderr
    assert values(map(json.loads, done.stdout.splitlines())) == values(json_lines("dump", steps))


def test_a_writer_gives_up_on_its_reader(tmp_path, steps):
    done = in_loopback(f'"$0" convert {steps} s.sst --timeout 1', tmp_path)
    assert done.returncode == 2
    assert "s.sst: no reader came within 1 s" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_signal_ends_the_wait_for_a_reader(tmp_path, steps):
    appears = "until [ -e s.sst ]; do sleep 0.02; done"
    script = f'"$0" convert {steps} s.sst --timeout 100 & {appears}; kill $!; wait $!'
    assert in_loopback(script, tmp_path).returncode == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("layout", ["native", "variables"])
def test_an_attribute_that_a_step_drops_stays_dropped(tmp_path, layout):
    source, copy = tmp_path / "a.bp", tmp_path / "b.bp"
    tenlode("put", source, "g", "--attr", "early", "--value", 1, "--layout", "variables")
    tenlode("put", source, "g", "--attr", "late", "--value", 2)
    tenlode("rm", source, "g", "--attr", "early")
    assert list(dump(source, "--step", 2)["/g"]["attributes"]) == ["late"]
    tenlode("convert", source, copy, "--layout", layout)
    tenlode("diff", source, copy)


def test_a_failure_in_a_later_step_keeps_the_old_output(tmp_path, steps):
    source = shutil.copytree(steps, tmp_path / "a.bp")
    old = shutil.copytree(steps, tmp_path / "b.bp")
    tenlode("put", source, "y", "--value", 1)
    assert json_lines("check", source, "y", "--json")[0]["steps"] == 1
    tenlode("check", source, "z", status=2)
    tenlode("convert", source, old, "x", "--force", status=2)
    tenlode("diff", steps, old)
    assert sorted(tmp_path.iterdir()) == [source, old]
