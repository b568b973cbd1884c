"""The Fortran module reads the whole configuration of real Keras files."""

import h5py

from harness import ROOT, run

SHARED = ROOT.parent / "shared"


def test_model_config_is_read_whole():
    file = SHARED / "data/keras/keras2_10_model_optimizer.h5"
    with h5py.File(file) as opened:
        config = opened.attrs["model_config"]
    assert len(config) > 3000
    for root in "/.":
        assert run("fortran_driver", "text", file, root, "model_config").out == config + "\n"
