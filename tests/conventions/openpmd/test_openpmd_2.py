"""Version 2 in the forms of the BeamPhysics extension, and constants without a shape."""

import h5py
import pytest

import numpy as np
import openpmd_h5py
import openpmd_model as model
from harness import json_lines, tenlode
from openpmd_tools import drive, pmd_dump

MOMENTUM = [1.0, 1.0, -1.0, 0.0, 0.0, 0.0, 0.0]


def beam_file(name, **paths):
    file = h5py.File(name, "w")
    texts = {"dataType": "openPMD", "openPMD": "2.0.0", "openPMDextension": "BeamPhysics", **paths}
    file.attrs.update({key: np.bytes_(text) for key, text in texts.items()})
    return file


def values_of(name):
    return {line["path"]: line["values"] for line in pmd_dump(name) if "values" in line}


@pytest.mark.parametrize(
    ("base", "particles", "group", "index"),
    [
        ("/data/%T/", "particles/", "data/00001/particles", 1),
        ("/screen/%T/", "./", "screen/4", 4),
        ("/", ".", "/", 0),
        ("/", "particles", "particles", 0),
        ("/", "particles", "particles/electron", 0),
    ],
)
def test_a_beam_is_a_species_wherever_it_lies(tmp_path, base, particles, group, index):
    source, copy = tmp_path / "in.h5", tmp_path / "out.h5"
    with beam_file(source, basePath=base, particlesPath=particles) as file:
        beam = file.require_group(group)
        beam.attrs.update(speciesType=np.bytes_("electron"), numParticles=[3], totalCharge=2.0)
        beam.create_dataset("position/x", data=[1.0, 2.0, 3.0]).attrs["unitSI"] = [1e-3]
        beam.create_group("weight").attrs.update(value=[5], shape=np.array([3], "i4"))
        beam.create_group("momentum/z").attrs.update(value=7.0, unitDimension=MOMENTUM)
    row = json_lines("pmd", "ls", source, "--json")[1]
    assert (row["iteration"], row["time"], row["particles"]) == (index, "NaN", ["electron"])
    listed = " ".join(tenlode("pmd", "ls", source).out.split())
    assert "particles/electron/momentum/z float64 (3) constant 1 m kg s^-1" in listed
    assert list(values_of(source).values()) == [[7] * 3, [1, 2, 3], [5] * 3]

    tenlode("pmd", "convert", source, copy)
    with h5py.File(copy) as file:
        beam = file[f"data/{index}/particles/electron"]
        assert set(beam.attrs) == {"speciesType", "numParticles", "totalCharge"}
        assert set(beam.parent.parent.attrs) == {"time", "dt", "timeUnitSI"}
        assert (file.attrs["openPMD"], file.attrs["particlesPath"]) == (b"2.0.0", b"particles/")
        assert beam["position/x"][:].tolist() == [1, 2, 3]
        assert beam["position/x"].attrs["unitSI"] == 1e-3
        assert beam["momentum"].attrs["unitDimension"].tolist() == MOMENTUM
        assert beam["momentum/z"].attrs["shape"].tolist() == [3]


def test_a_field_map_is_read_but_gets_no_made_up_grid(tmp_path):
    with beam_file(tmp_path / "in.h5", externalFieldPath="/ExternalFieldPath/%T/") as file:
        file["ExternalFieldPath/1/magneticField/z"] = [1.0, 2.0]
    assert values_of(tmp_path / "in.h5") == {"magneticField/z": [1, 2]}
    assert json_lines("pmd", "ls", tmp_path / "in.h5", "--json")[1]["meshes"] == ["magneticField"]
    done = tenlode("pmd", "convert", tmp_path / "in.h5", tmp_path / "out.h5", status=2)
    assert "field map" in done.err


def test_version_2_is_not_updated_with_iterations_of_version_1(tmp_path):
    name = openpmd_h5py.write(tmp_path / "a.h5", model.series([0]), openPMD="2.0.0")
    assert "only a series of version 1" in drive("append", name, 5, status=2).err


def test_a_constant_takes_the_shape_of_its_own_family(tmp_path):
    with beam_file(
        tmp_path / "in.h5", basePath="/data/%T/", meshesPath="meshes/", particlesPath="particles/"
    ) as file:
        iteration = file.create_group("data/0")
        iteration["meshes/B"] = np.zeros(9)
        iteration["meshes/E/y"] = np.zeros((2, 3))
        iteration["particles/e/particlePatches/numParticles"] = [4]
        iteration.create_group("particles/e/weighting").attrs.update(value=1, shape=[4])
        sizes = {
            "meshes/E/x": 6,
            "particles/e/charge": 4,
            "particles/e/position/x": 4,
            "particles/e/particlePatches/offset/x": 1,
        }
        for path in sizes:
            iteration.create_group(path).attrs["value"] = 2.5
        iteration["particles/e/charge"].attrs["shape"] = np.array([2**64 - 2], "u8")
    tenlode("pmd", "convert", tmp_path / "in.h5", tmp_path / "out.h5")
    for name in ("in.h5", "out.h5"):
        found = values_of(tmp_path / name)
        assert {path: found[path] for path in sizes} == {p: [2.5] * n for p, n in sizes.items()}
