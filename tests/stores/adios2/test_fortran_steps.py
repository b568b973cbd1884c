"""The steps of the Fortran module against ADIOS2's own reader, and through a stream."""

import subprocess

import pytest

import adios2
from harness import loopback, program, run

GRIDS = [[[10 * step + 2 * row + i for i in range(2)] for row in range(3)] for step in (1, 2, 3)]


@pytest.mark.parametrize("name", ["run.bp", "run.bp4"])
def test_adios2_reads_each_step_of_a_folder_that_was_open_at_exit(tmp_path, name):
    assert not run("fortran_driver", "steps", tmp_path / name).err
    with adios2.Stream(str(tmp_path / name), "r") as stream:
        assert [step.read("/grid").tolist() for step in stream.steps()] == GRIDS


def test_a_killed_run_goes_on_after_the_steps_that_it_keeps(tmp_path):
    folder = tmp_path / "run.bp"
    command = [program("fortran_driver"), "stall", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"ready\n"
        writer.kill()
    run("fortran_driver", "resume", folder)
    with adios2.Stream(str(folder), "r") as stream:
        found = [step.read("/grid").tolist() for step in stream.steps()]
    assert found == [GRIDS[0], [[1, 2], [3, 4], [5, 6]]]


def test_a_stream_is_followed(tmp_path):
    script = '"$0" steps run.sst & "$0" follow run.sst && wait $!'
    command = [loopback(), "sh", "-c", script, program("fortran_driver")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60, check=True)
    assert [list(map(int, line.split())) for line in done.stdout.splitlines()] == [
        [2, 3, *sum(grid, [])] for grid in GRIDS
    ]
