"""Every BP folder of the openPMD samples, as a plain tree, beside ADIOS2's own Python module."""

import pytest

import numpy as np
from harness import BUILD, ROOT, dump, tenlode

FOLDERS = sorted((ROOT.parent / "shared/data/openpmd").glob("*/*.bp*"))

pytestmark = pytest.mark.skipif(
    not (BUILD / "lib/tenlode/adios2.so").exists(), reason="this build has no ADIOS2"
)


def assert_same(ours, theirs):
    if ours["dtype"] == "string" and isinstance(theirs, np.ndarray) and theirs.ndim == 2:
        theirs = [row.tobytes().rstrip(b"\0").decode() for row in theirs]
    values = [complex(*each) if isinstance(each, list) else each for each in ours["values"]]
    theirs = np.ravel(theirs)
    assert (
        np.array(values, None if ours["dtype"] == "string" else theirs.dtype).tolist()
        == theirs.tolist()
    )


def test_the_samples_are_there():
    assert len({folder.parent for folder in FOLDERS}) == 11


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_each_step_holds_what_adios2_reads(folder):
    import adios2

    tenlode("check", folder)
    library = adios2.Adios()
    io = library.declare_io("judge")
    io.set_parameter("StreamReader", "On")
    with adios2.Stream(io, str(folder), "r") as stream:
        for step, _ in enumerate(stream.steps()):
            lines = dump(folder, "--step", step)
            tensors = {path: line for path, line in lines.items() if line["kind"] == "tensor"}
            attrs = {
                f"{path.rstrip('/')}/{name}": value
                for path, line in lines.items()
                for name, value in line["attributes"].items()
            }
            assert "/openPMD" in attrs
            assert not [name for name in [*lines, *attrs] if "__" in name]
            for name in stream.available_variables():
                path = name.removesuffix("/__data__")
                ours = tensors.pop(path, None) or attrs[path]
                if not ours["dtype"].startswith("complex"):  # which the module cannot read
                    assert_same(ours, stream.read(name))
            assert not tensors
            for name in attrs.keys() & stream.available_attributes().keys():
                if attrs[name]["dtype"] != "longdouble":
                    assert_same(attrs[name], stream.read_attribute(name))
