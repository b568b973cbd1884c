"""Tries lists of filters in both directions against h5py. A filter is (id, *parameters)."""

import h5py

import numpy as np
from harness import READERS, run, tenlode
from hdf5_judge import judge_slices
from hdf5_making import chunked, create_tensor, random_slice

DEFLATE, SHUFFLE, FLETCHER32, SZIP, NBIT, SCALE_OFFSET = range(1, 7)
BZIP2, LZF, BLOSC, LZ4, BITSHUFFLE, ZSTD = 307, 32000, 32001, 32004, 32008, 32015
SHAPES = [
    ((1500,), (1100,)),
    ((37, 41), (16, 13)),
    ((9, 3, 1201), (4, 3, 1201)),
    ((40, 7), (33, 2)),
]


def samples(dtypes):
    """(values, chunk) that compress well, and that do not."""
    rng = np.random.default_rng(0)
    for number, dtype in enumerate(map(np.dtype, dtypes)):
        for kind in range(2):
            shape, chunk = SHAPES[(number + 2 * kind) % len(SHAPES)]
            if kind and dtype.kind != "f":
                noise = rng.bytes(int(np.prod(shape)) * dtype.itemsize)
                yield np.frombuffer(noise, dtype).reshape(shape), chunk
            else:
                steps = rng.normal(size=shape) * 3 if kind else rng.integers(-1, 2, shape)
                yield (steps.cumsum(axis=-1) % 100).astype(dtype), chunk


def creation_with(chunk, filters):
    creation = chunked(chunk)
    for number, *parameters in filters:
        if number == SZIP:
            creation.set_szip(*parameters)
        else:
            creation.set_filter(number, h5py.h5z.FLAG_OPTIONAL, tuple(parameters))
    return creation


def filters_of(tensor):
    creation = tensor.id.get_create_plist()
    listed = map(creation.get_filter, range(creation.get_nfilters()))
    return [(number, *parameters) for number, _, parameters, _ in listed]


def write_with(source, target, writer, filters, names):
    words = [len(filters), *(n for f in filters for n in (f[0], len(f) - 1, *f[1:]))]
    lines = "".join(f"{name} {name} {' '.join(map(str, words))}\n" for name in names)
    run("driver_filters", source, target, writer, input=lines.encode())


def judge_reading(path):
    rng = np.random.default_rng(1)
    with h5py.File(path) as f:
        tensors = [(t.name, t.shape) for t in f.values() if t.dtype.kind in "iuf"]
    parts = [
        (name, tuple(map(slice, (0,) * len(shape), shape, (1,) * len(shape))))
        for name, shape in tensors
    ]
    judge_slices(
        path, parts + [(name, random_slice(rng, shape)) for name, shape in tensors], READERS
    )
    tenlode("check", "--reader", "direct", path)


def judge_both_ways(folder, filters, dtypes, fill=None, tolerance=0):
    """Returns, for each tensor, its filters as h5py settles them and as we do."""
    plain, theirs, ours = (folder / f"{name}.h5" for name in ("plain", "theirs", "ours"))
    wanted = dict(enumerate(samples(dtypes)))
    for path in plain, theirs:
        with h5py.File(path, "w") as f:
            for number, (values, chunk) in wanted.items():
                creation = creation_with(chunk, filters if path is theirs else [])
                if fill is not None:
                    creation.set_fill_value(np.array(fill, values.dtype))
                create_tensor(f, str(number), values.dtype, values.shape, creation)[...] = values
    judge_reading(theirs)
    tenlode("diff", "--reader", "direct", plain, theirs, status=1 if tolerance else 0)

    # The libhdf5 store does not write into a tensor whose filter would change the values.
    for writer in ["direct"] if tolerance else READERS:
        write_with(plain, ours, writer, filters, wanted)
        with h5py.File(ours) as f, h5py.File(theirs) as peer:
            for number, (values, _) in wanted.items():
                got = f[str(number)][...]
                if tolerance:
                    assert np.abs(got - values).max() <= tolerance, (writer, values.dtype)
                else:
                    assert got.tobytes() == values.tobytes(), (writer, values.dtype)
            sizes = [sum(t.id.get_storage_size() for t in file.values()) for file in (f, peer)]
            assert sizes[0] <= 1.1 * sizes[1], writer
            settled = [(filters_of(peer[name]), filters_of(f[name])) for name in f]
        judge_reading(ours)
        assert all([f[0] for f in a] == [f[0] for f in b] for a, b in settled)
    return settled
