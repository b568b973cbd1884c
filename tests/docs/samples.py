"""The files that a page assumes its reader to have."""

import contextlib
import json
import zipfile
from pathlib import Path

import h5py

import flat_models
import minmax_files
import numpy as np
from harness import ROOT


def keras_model():
    """model.keras, as Keras 3 saves two dense layers."""
    layers = {"dense": ("hidden", 4, 8), "dense_1": ("scores", 8, 3)}
    with h5py.File("model.weights.h5", "w") as file:
        for place, (name, inputs, units) in layers.items():
            group = file.create_group(f"layers/{place}/vars")
            group.attrs["name"] = name
            group["0"], group["1"] = np.ones((inputs, units), "f4"), np.zeros(units, "f4")
    configs = [
        {"module": "keras.layers", "class_name": "Dense", "config": {"name": name, "units": units}}
        for name, _, units in layers.values()
    ]
    config = {"class_name": "Sequential", "config": {"name": "net", "layers": configs}}
    with zipfile.ZipFile("model.keras", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "3.15.1"}))
        archive.writestr("config.json", json.dumps(config))
        archive.write("model.weights.h5")


def circle_model():
    """net.circle: an input `x` of shape (1, 4), and the output `relu` of one operator."""
    flat_models.build(Path("net.circle").resolve(), flat_models.chain(["x", "relu"]))


def recorded_runs():
    for number, most in enumerate([2, 6, 4, 10, 3]):
        values = np.float32([[0, 1, 1, most]])
        np.savez(f"run{number}.npz", x=values, relu=values)
    for name in ("phone.bin", "tv.bin"):
        minmax_files.write_raw(Path(name), [{minmax_files.op(0): (0, 1)}])


def c_program():
    Path("app.c").write_text((ROOT / "tests" / "consumers" / "user.c").read_text())


def tests_folder():
    Path("tests").symlink_to(ROOT / "tests")


SAMPLES = {
    "building.md": [c_program],
    "keras.md": [keras_model],
    "minmax.md": [circle_model, recorded_runs],
    "mpi.md": [tests_folder],
}


def make(page, folder):
    with contextlib.chdir(folder):
        for sample in SAMPLES.get(page, []):
            sample()
