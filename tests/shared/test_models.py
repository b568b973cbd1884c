"""`minmax embed` on public models."""

import pytest

from flat_models import decode, give_ranges
from harness import ROOT, tenlode
from minmax_files import write_hdf5, write_raw

FOLDER = ROOT.parent / "shared" / "data" / "models"
MODELS = sorted(path.name for path in FOLDER.iterdir() if path.suffix in (".circle", ".tflite"))


@pytest.mark.parametrize("write", [write_hdf5, write_raw])
@pytest.mark.parametrize("name", MODELS)
def test_ranges_are_all_that_changes(tmp_path, name, write):
    model, out = FOLDER / name, tmp_path / name
    want = decode(model)
    run = give_ranges(want)
    done = tenlode("minmax", "embed", model, write(tmp_path / "records", [run]), "-o", out)
    assert done.out.split()[0] == str(len(run)) and done.err == ""
    assert decode(out) == want
    assert out.read_bytes().endswith(model.read_bytes())
    assert (out.stat().st_size - model.stat().st_size) % 64 == 0
