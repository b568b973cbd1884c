"""One value of every kind of HDF5 type, as h5py and libhdf5 write them."""

import ctypes

import h5py
from h5py import h5a, h5s, h5t
from numpy.lib.recfunctions import repack_fields

import numpy as np
from hdf5_making import (
    HAS_SEQUENCES_IN_RECORDS,
    HAS_VERSION_2,
    LIBHDF5,
    create_tensor,
    takes_references,
)


def predefined(name):
    """A type of libhdf5's that h5py has no name for."""
    LIBHDF5.H5Tcopy.restype = ctypes.c_int64
    return h5t.typewrap(LIBHDF5.H5Tcopy(ctypes.c_int64.in_dll(LIBHDF5, f"H5T_{name}_g")))


def odd_integer(base, precision, offset=0, size=None, pads=(h5t.PAD_ZERO, h5t.PAD_ZERO)):
    datatype = base.copy()
    datatype.set_size(size or base.get_size())
    datatype.set_precision(precision)
    datatype.set_offset(offset)
    datatype.set_pad(*pads)
    return datatype


def odd_float(size, exponent, mantissa, base=h5t.IEEE_F64LE):
    datatype = base.copy()
    datatype.set_size(16)
    datatype.set_precision(128)
    datatype.set_fields(exponent + mantissa, mantissa, exponent, 0, mantissa)
    datatype.set_ebias(2 ** (exponent - 1) - 1)
    datatype.set_precision(1 + exponent + mantissa)
    datatype.set_size(size)
    return datatype


def odd_numbers():
    """Types by name. Each holds all of ODD_VALUES, and libhdf5 converts to it."""
    ones = (h5t.PAD_ONE, h5t.PAD_ONE)
    return {
        "int12": odd_integer(h5t.STD_I16LE, 12, 3),
        "int24_big": odd_integer(h5t.STD_I32BE, 24, size=3),
        "int17_padded": odd_integer(h5t.STD_I32BE, 17, 5, pads=ones),
        "int40_in_16_bytes": odd_integer(h5t.STD_I64LE, 40, 70, size=16),
        "float24": odd_float(3, 7, 16),
        "float128": odd_float(16, 15, 112),
        "float128_big": odd_float(16, 15, 112, h5t.IEEE_F64BE),
    }


ODD_VALUES = np.array([-2048, -1, 3, 96, 2047], "f8")
VAX_WORDS = {"VAX_F32": "00c6 80c0 4041 c043 ff4500e0", "VAX_F64": "c0c0 10c0 2840 7840 bf4000fc"}


def store_bytes(group, name, datatype, content):
    """A tensor and an attribute that hold these bytes."""
    content = np.frombuffer(content, f"V{datatype.get_size()}").copy()
    tensor = create_tensor(group, name, datatype, content.shape)
    tensor.id.write(h5s.ALL, h5s.ALL, content, datatype)
    space = h5s.create_simple(content.shape)
    h5a.create(tensor.id, b"same", datatype, space).write(content, datatype)


def add_numbers(group):
    for name, datatype in odd_numbers().items():
        create_tensor(group, name, datatype, (5,)).id.write(h5s.ALL, h5s.ALL, ODD_VALUES)
    tagged, pair = h5t.create(h5t.OPAQUE, 3), h5t.create(h5t.COMPOUND, 16)
    tagged.set_tag(b"eight ch")
    pair.insert(b"Real", 0, h5t.IEEE_F64BE)
    pair.insert(b"Imag", 8, h5t.IEEE_F64BE)
    as_stored = {
        "opaque": tagged,
        "matlab_complex": pair,
        "bitfield": h5t.STD_B16BE,
        "unix_time": h5t.UNIX_D32BE,
        "int128": odd_integer(h5t.STD_I64BE, 128, size=16),
        "float8": odd_float(1, 4, 3),
        "arrays": h5t.array_create(h5t.array_create(tagged, (2,)), (1, 2)),
    }
    if HAS_VERSION_2:
        as_stored["native_complex"] = predefined("COMPLEX_IEEE_F32BE")
        as_stored["native_complex_of_halves"] = predefined("COMPLEX_IEEE_F16LE")
    for name, datatype in as_stored.items():
        store_bytes(group, name, datatype, bytes(range(1, 49)))
    # libhdf5 2 converts to these wrongly, so here are the bytes of ODD_VALUES.
    for name, words in VAX_WORDS.items():
        datatype = predefined(name)
        content = [bytes.fromhex(word).ljust(datatype.get_size(), b"\0") for word in words.split()]
        store_bytes(group, name, datatype, b"".join(content))
    for unit in ("<M8[ns]", ">m8[10s]"):
        group[unit[1:]] = np.array([-1, 7], "i8").astype(unit).astype(h5py.opaque_dtype(unit))
    group["enum"] = np.array([-5, 9], h5py.enum_dtype({"z": -5, "a": 9, "é": 0}, ">i4"))
    group["bool"] = [True, False]
    group["wide_record"] = np.ones(2, [(f"field number {i}", "u1") for i in range(700)])
    gaps = {"names": ["b", "a"], "formats": [">f4", "(2,3)i2"], "offsets": [20, 1], "itemsize": 31}
    group["gaps"] = np.ones(2, gaps)
    group["committed"] = np.dtype(gaps)


def objects(dtype, *items):
    values = np.empty(len(items), dtype)
    for i, item in enumerate(items):
        values[i] = item
    return values


def add_handles(group, longest=2100):
    grid = group.create_dataset("grid", data=np.arange(20).reshape(4, 5), track_times=False)
    ints, text = h5py.vlen_dtype("i2"), h5py.string_dtype()
    rows = objects(ints, *(np.arange(count, dtype="i2") for count in (2, 0, longest, 1)))
    point = np.dtype([("x", "f4"), ("n", "u1")])
    references = objects(h5py.ref_dtype, grid.ref, h5py.Reference(), group.ref, group.file.ref)
    regions = [grid.regionref[where] for where in (np.s_[1:, ::2], grid[...] % 7 == 0, ...)]
    mixed = np.dtype([("id", "u1"), ("hits", ints), ("to", h5py.ref_dtype), ("names", text, 2)])
    values = {
        "sequences": rows,
        "sequences_of_records": objects(
            h5py.vlen_dtype(point), np.ones(3, point), np.ones(1, point)
        ),
        "references": references,
        "regions": objects(h5py.regionref_dtype, *regions, h5py.RegionReference()),
        "mixed": objects(
            mixed, (1, rows[0], grid.ref, ("a", "µ")), (2, rows[3], group.ref, ("", "b"))
        ),
    }
    if not takes_references(group.file):
        del values["references"], values["regions"]
    usable = {"to": takes_references(group.file), "hits": HAS_SEQUENCES_IN_RECORDS}
    kept = [name for name in mixed.names if usable.get(name, True)]
    values["mixed"] = repack_fields(values["mixed"][kept])
    for name, value in values.items():
        group.create_dataset(name, data=value, track_times=False).attrs["same"] = value
    # Scales are sequences of references in one attribute, and records with references in another.
    group.create_dataset("scale", data=np.arange(4), track_times=False).make_scale("rows")
    if takes_references(group.file):
        grid.dims[0].attach_scale(group["scale"])
    add_nested(group, "nested", 3)


def add_nested(group, name, depth, width=2):
    """One element of sequences, `depth` deep. Each level has `width`, of which one is full."""
    datatype, levels = h5t.STD_U8LE, [np.full(width, 7, "u1")]
    for _ in range(depth):
        datatype = h5t.vlen_create(datatype)
        levels.append(np.zeros((width, 2), np.uintp))
        levels[-1][0] = width, levels[-2].ctypes.data
    tensor = create_tensor(group, name, datatype, (1,))
    ids = (tensor.id.id, datatype.id, 0, 0, 0, levels[-1].ctypes.data)
    assert LIBHDF5.H5Dwrite(*map(ctypes.c_int64, ids)) >= 0
    return tensor
