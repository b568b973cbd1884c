"""Runs the commands of docs/quantization.md, as they stand there."""

import os
import re
import subprocess

import h5py

import numpy as np
from flat_models import build, chain, decode
from harness import BUILD, ROOT


def test_the_guide_leads_to_a_model_with_ranges(tmp_path):
    build(tmp_path / "net.circle", chain(["x", "doubled", "relu"]))
    samples = np.random.default_rng(5).standard_normal((30, 1, 4))
    doubled = 2 * samples.astype("f4")
    tensors = {"x": samples.astype("f4"), "doubled": doubled, "relu": doubled.clip(0)}
    for folder in ("samples", "activations"):
        (tmp_path / folder).mkdir()
    for n, sample in enumerate(samples):
        np.save(tmp_path / "samples" / f"{n:02}.npy", sample)
        activations = {name: tensors[name][n] for name in ("doubled", "relu")}
        np.savez(tmp_path / "activations" / f"{n:02}.npz", **activations)
    for name, error in {"expected.h5": 0, "obtained.h5": 0.01}.items():
        with h5py.File(tmp_path / name, "w") as file:
            file["value/0"] = (tensors["relu"][0] + error).astype(">f4")

    guide = (ROOT / "docs" / "quantization.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL))
    path = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["sh", "-exc", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
    )

    ranged = decode(tmp_path / "ranged.circle")["subgraphs"][0]["tensors"]
    assert [tensor["name"] for tensor in ranged] == list(tensors)
    for tensor in ranged:
        values, limits = tensors[tensor["name"]], tensor["quantization"]
        got = np.array(limits["min"] + limits["max"], "u4").view("f4")
        want = [np.percentile(values.min((1, 2)), 1), np.percentile(values.max((1, 2)), 99)]
        np.testing.assert_allclose(got, want, rtol=1e-5)
    with h5py.File(tmp_path / "input.h5") as file:
        assert np.array_equal(file["value/0"], tensors["x"][0])
        assert file["name"].attrs["0"] == b"x"
