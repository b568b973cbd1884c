"""The Keras commands on files that Keras itself wrote, judged by h5py."""

import io
import zipfile

import h5py
import pytest

import numpy as np
from harness import READERS, ROOT, json_lines, tenlode

DATA = ROOT.parent / "shared" / "data"
ARCHIVE = DATA / "keras" / "keras3_15_nested.keras"
LEGACY = sorted([*DATA.glob("keras/*.h*5"), *DATA.glob("hdf5/dl4j-keras/*.h5")])
LEGACY.remove(DATA / "hdf5/dl4j-keras/simple_lstm_tf_keras_2_inputs_and_outputs.h5")  # no model


def text(value):
    return value.decode() if isinstance(value, bytes) else value


def check(path, file, want, tmp_path):
    """`want` has the layer, the name and the HDF5 path of each weight."""
    for reader in READERS:
        lines = json_lines("keras", "summary", path, "--json", "--reader", reader)
        assert [(line["layer"], line["weight"], line["path"]) for line in lines] == want
    tenlode("keras", "export", path, "-o", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as arrays:
        assert arrays.files == [line["key"] for line in lines]
        for line in lines:
            stored, got = file[line["path"]], arrays[line["key"]]
            assert (line["dtype"], tuple(line["shape"])) == (stored.dtype.name, stored.shape)
            assert got.dtype == stored.dtype and np.array_equal(got, stored)


@pytest.mark.parametrize("path", LEGACY, ids=lambda path: path.name)
def test_legacy_files(tmp_path, path):
    with h5py.File(path) as file:
        top = file.get("model_weights", file)
        want = [
            (layer, name, top[layer][name].name)
            for layer in map(text, top.attrs["layer_names"])
            for name in map(text, top[layer].attrs["weight_names"])
        ]
        check(path, file, want, tmp_path)
        if "model_config" in file.attrs:
            assert tenlode("keras", "config", path).out == text(file.attrs["model_config"]) + "\n"


@pytest.mark.parametrize("is_packed", [True, False])
def test_keras_3(tmp_path, is_packed):
    archive = zipfile.ZipFile(ARCHIVE)
    path = ARCHIVE if is_packed else archive.extract("model.weights.h5", tmp_path)
    names = [("d_0", "dense", 0), ("d_1", "dense_1", 0), ("d_2", "dense_2", 0)]
    names += [("dense", "dense_3", 0), ("dense", "dense_3", 1)]
    want = [(name, str(n), f"/layers/{key}/vars/{n}") for name, key, n in names]
    with h5py.File(io.BytesIO(archive.read("model.weights.h5"))) as file:
        check(path, file, want, tmp_path)
    assert tenlode("keras", "config", ARCHIVE).stdout == archive.read("config.json") + b"\n"
