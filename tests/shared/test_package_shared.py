"""The package gives what h5py gives, for every object of the files of other writers."""

import sys

import h5py
import pytest

from harness import BUILD, ROOT

sys.path[:0] = [str(BUILD / "python"), str(ROOT / "tests" / "python")]

import tenlode  # noqa: E402
from package_support import PROPERTIES, plain, plain_dtype  # noqa: E402

FOLDER = ROOT.parent / "shared" / "data" / "hdf5"
FILES = sorted(path for path in FOLDER.rglob("*") if h5py.is_hdf5(path))
assert FILES, f"{FOLDER} has no samples"
MOST_ELEMENTS = 1 << 24

# h5py gives the items of these big-endian sequences their stored bytes but the host's byte order.
WRONG_IN_H5PY = {
    "tcomplex_be.h5": lambda f: f["VariableLengthDatasetFloatComplex"][()],
    "attr_datatypes.hdf5": lambda f: f.attrs["vlen_uint64"],
}


def values(dataset):
    key = () if (dataset.size or 0) <= MOST_ELEMENTS else (slice(64),) * dataset.ndim
    return plain(dataset[key], dataset.file)


def link(group, name):
    found = group.get(name, getlink=True)
    return type(found).__name__, getattr(found, "path", None), getattr(found, "filename", None)


def questions(item):
    yield "class", lambda x: (type(x).__name__, x.name)
    yield "attribute names", lambda x: list(x.attrs)
    for name in item.attrs:
        yield f"attribute {name!r}", lambda x, name=name: plain(x.attrs[name], x.file)
    if isinstance(item, h5py.Group):
        yield "members", list
        yield "links", lambda x: [link(x, name) for name in x]
        return
    yield "dtype", lambda x: plain_dtype(x.dtype)
    if isinstance(item, h5py.Dataset):
        for name in [*PROPERTIES, "chunks"]:
            yield name, lambda x, name=name: getattr(x, name)
        yield "values", values


def differences(theirs, ours):
    names = ["/"]
    theirs.visit(names.append)
    own_names = ["/"]
    ours.visit(own_names.append)
    assert own_names == names
    for name in names:
        for topic, ask in questions(theirs[name]):
            try:
                expected = ask(theirs[name])
            except (OSError, TypeError, ValueError, KeyError, RuntimeError):
                continue  # h5py has no answer
            try:
                got = ask(ours[name])
            except Exception as error:
                got = error
            if got != expected:
                yield f"{name}: {topic}: {str(got)[:300]}, but h5py: {str(expected)[:300]}"


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(FOLDER)))
def test_everything_is_as_h5py_gives_it(path):
    with h5py.File(path) as theirs, tenlode.File(path, fill_missing=True) as ours:
        found = list(differences(theirs, ours))
        if read := WRONG_IN_H5PY.get(path.name):
            assert [a.tobytes() for a in read(ours)] == [a.tobytes() for a in read(theirs)]
            assert len(found) == 1 and all(a.dtype.byteorder == ">" for a in read(ours))
        elif path.name == "tcomplex.h5":  # h5py reads 10 as 0; h5dump agrees with the doubles
            twin = theirs["DatasetDoubleComplex"][()]
            assert (
                len(found) == 1 and abs(ours["DatasetLongDoubleComplex"][()] - twin).max() < 1e-14
            )
        else:
            assert found[:3] == []
