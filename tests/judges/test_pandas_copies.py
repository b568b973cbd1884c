"""pandas reads its frames from our copies."""

import pandas as pd
import pytest

import numpy as np
from harness import tenlode


@pytest.mark.parametrize("options", [[], ["--filter", "blosc"], ["--deflate", 2, "--chunks", 64]])
@pytest.mark.parametrize("library", [None, "zlib", "blosc:zstd", "bzip2"])
def test_frames_survive_a_copy(tmp_path, library, options):
    frame = pd.DataFrame(
        {
            "loss": np.linspace(0, 1, 500),
            "done": np.arange(500) % 3 == 0,
            "name": [f"run {number}" for number in range(500)],
        },
        index=pd.date_range("2020-01-01", periods=500),
    )
    with pd.HDFStore(tmp_path / "in.h5", complib=library, complevel=library and 3) as store:
        store.put("fixed", frame)
        store.put("table", frame, format="table", data_columns=["loss"])
    tenlode("convert", tmp_path / "in.h5", tmp_path / "out.h5", *options)
    tenlode("diff", tmp_path / "in.h5", tmp_path / "out.h5")
    with pd.HDFStore(tmp_path / "out.h5") as store:
        pd.testing.assert_frame_equal(store["fixed"], frame)
        pd.testing.assert_frame_equal(store["table"], frame)
        store.append("table", frame)
        assert len(store.select("table", "loss > 0.5")) == 500
