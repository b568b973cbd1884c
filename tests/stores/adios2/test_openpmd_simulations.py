"""Series as simulations write them: in several steps, with gaps, and with a rank table."""

import json
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

import numpy as np
from bare_variables import write_bare
from harness import tenlode
from openpmd_tools import pmd_dump

STORED = 8 * 24 + 16 * 8


def simulate(job, name, **options):
    command = [sys.executable, "-B", Path(__file__).with_name("openpmd_simulation.py")]
    done = subprocess.run(
        [*command, job, name, json.dumps(options)], capture_output=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout) if job == "show" else name


def tensors(name, *arguments, **options):
    lines = pmd_dump(name, *arguments, **options)
    return {(line["iteration"], line["path"]): line for line in lines if line["kind"] == "tensor"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("s_%T.bp5", "file"), ("s.bp4", "group"), ("s.bp5", "group"), ("s.bp5", "variable")],
)
def test_the_steps_of_an_iteration_are_joined(tmp_path, name, encoding):
    source = simulate("spread", tmp_path / name, iteration_encoding=f"{encoding}_based")
    found = tensors(source)
    assert {key: line["values"] for key, line in found.items()} == {
        (index, path): values
        for index in (10, 20)
        for path, values in {
            "meshes/E/x": [index, index, index + 1, index + 1, index + 2, index + 2, 0, 0],
            "meshes/early/x": [index] * 2,
            "meshes/grown/x": [1, 2, 3] * 2,
            "particles/e/position/x": [0.5, 1.5, 2.5],
        }.items()
    }
    assert found[20, "meshes/early/x"]["attributes"]["late"]["values"] == [3]
    assert tensors(source, "--iteration", 20) == {k: v for k, v in found.items() if k[0] == 20}

    if encoding == "variable":
        assert "`tenlode pmd convert` joins" in tenlode("convert", source, tmp_path / "c.bp").err
    done = tenlode("pmd", "convert", source, tmp_path / "copy.h5")
    assert "/meshes/E/x: 2 of its 8 elements have no data" in done.err
    with h5py.File(tmp_path / "copy.h5") as file:
        assert np.array_equal(file["data/20/meshes/E/x"][:, 0], [20, 21, 22, np.nan], True)


@pytest.mark.parametrize("encoding", ["file", "group", "variable"])
def test_an_iteration_that_was_cut_off_is_not_passed_off_as_whole(tmp_path, encoding):
    name = tmp_path / ("s_%T.bp5" if encoding == "file" else "s.bp5")
    simulate("killed", name, iteration_encoding=f"{encoding}_based")
    assert {index for index, _ in tensors(name, status=1)} == {10}


def test_two_whole_versions_of_a_tensor_are_not_mixed(tmp_path):
    steps = [{"/data/1/meshes/a/__data__": np.ones(size)} for size in (3, 2)]
    write_bare(tmp_path / "a.bp", steps)
    assert "hold all of it" in tensors(tmp_path / "a.bp", status=1)[1, "meshes/a"]["error"]


def test_gaps_and_the_rank_table_survive_every_store(tmp_path):
    refined = simulate("refined", tmp_path / "in.bp5", rank_table="hostname")
    original = simulate("show", refined)
    assert original["1/large"] == [STORED, 2 * STORED]
    assert original["ranks"]
    tenlode("pmd", "convert", refined, tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as file:
        assert np.isfinite(file["data/1/meshes/small/x"]).sum() == STORED
        assert file["data/1/meshes/large/x"].id.get_storage_size() == STORED * 8
    for source, target in (refined, "b.bp4"), (tmp_path / "a.h5", "c.bp5"):
        tenlode("pmd", "convert", source, tmp_path / target)
        assert simulate("show", tmp_path / target) == original


def test_files_with_the_same_rank_table_go_into_one(tmp_path):
    source = simulate("refined", tmp_path / "in_%T.bp5", rank_table="hostname")
    tenlode("pmd", "convert", source, tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["rankTable"].dtype == np.int8


def test_version_2_keeps_a_unit_for_each_axis(tmp_path):
    tenlode("pmd", "convert", simulate("version2", tmp_path / "in.bp5"), tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert file.attrs["openPMD"] == b"2.0.0"
        assert file["data/1/meshes/small"].attrs["gridUnitSI"].tolist() == [0.5, 0.25]
