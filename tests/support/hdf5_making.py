"""Makes HDF5 files with settings that h5py lacks, and seeded random ones."""

import ctypes
import math

import h5py
from h5py import h5d, h5f, h5g, h5p, h5s, h5t, h5z

import numpy as np

HAS_VERSION_2 = h5py.version.hdf5_version_tuple >= (2,)
# h5py 3.7 damages its own memory when it writes them.
HAS_SEQUENCES_IN_RECORDS = h5py.version.version_tuple >= (3, 16)
FORMATS = [h5f.LIBVER_EARLIEST, h5f.LIBVER_V18, h5f.LIBVER_V110, h5f.LIBVER_LATEST]
NUMBERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]

# The libhdf5 that h5py has loaded: a handle finds the symbols of its dependencies too.
LIBHDF5 = ctypes.CDLL(h5p.__file__)


def call(function, plist, *arguments):
    assert getattr(LIBHDF5, function)(ctypes.c_int64(plist.id), *arguments) >= 0, function


def create(path, version=h5f.LIBVER_EARLIEST, sizes=(8, 8), **settings):
    """A new file. `fan_out` is that of its version 1 B-trees; `shares` turns shared messages on."""
    creation, access = h5p.create(h5p.FILE_CREATE), h5p.create(h5p.FILE_ACCESS)
    creation.set_sizes(*sizes)
    creation.set_userblock(settings.get("user_block", 0))
    creation.set_obj_track_times(False)
    if half := settings.get("fan_out", 0) // 2:
        call("H5Pset_sym_k", creation, half, half)
        call("H5Pset_istore_k", creation, half)
    if settings.get("shares"):
        call("H5Pset_shared_mesg_nindexes", creation, 2)
        call("H5Pset_shared_mesg_index", creation, 0, 1 << 1 | 1 << 3, 1)
        call("H5Pset_shared_mesg_index", creation, 1, 1 << 5 | 1 << 11 | 1 << 12, 1)
    access.set_libver_bounds(version, h5f.LIBVER_LATEST)
    call("H5Pset_meta_block_size", access, ctypes.c_uint64(0))
    call("H5Pset_small_data_block_size", access, ctypes.c_uint64(0))
    return h5py.File(h5f.create(bytes(path), h5f.ACC_TRUNC, creation, access))


def create_group(parent, name, most_compact=8, deflated=False):
    creation = h5p.create(h5p.GROUP_CREATE)
    creation.set_obj_track_times(False)
    call("H5Pset_link_phase_change", creation, most_compact, 0)
    call("H5Pset_attr_phase_change", creation, most_compact, 0)
    if deflated:
        call("H5Pset_deflate", creation, 6)
    return h5py.Group(h5g.create(parent.id, name.encode(), gcpl=creation))


def create_tensor(group, name, datatype, shape, creation=None, maximum=None):
    """A tensor of a NumPy dtype or an HDF5 type, with a creation list of the caller's own."""
    if not isinstance(datatype, h5t.TypeID):
        datatype = h5t.py_create(np.dtype(datatype), logical=True)
    creation = creation or h5p.create(h5p.DATASET_CREATE)
    creation.set_obj_track_times(False)
    limits = maximum and tuple(h5s.UNLIMITED if size is None else size for size in maximum)
    space = h5s.create_simple(shape, limits)
    return h5py.Dataset(h5d.create(group.id, name.encode(), datatype, space, creation))


def chunked(chunk):
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_chunk(chunk)
    return creation


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def takes_references(file):
    """From 1.12 on, libhdf5 garbles the old references of a file with short addresses."""
    return file.id.get_create_plist().get_sizes()[0] == 8


def random_dtype(rng, file, depth=0):
    kind = rng.random()
    if kind < 0.12 and depth < 2:
        fields = [
            (f"field{i}", random_dtype(rng, file, depth + 1), pick(rng, [(), (), (2,), (2, 3)]))
            for i in range(rng.integers(1, 4))
        ]
        return np.dtype(fields, align=bool(rng.integers(2)) and not np.dtype(fields).hasobject)
    if kind < 0.2 and depth == 0:
        return h5py.string_dtype(pick(rng, ["utf-8", "ascii"]))
    if kind < 0.27:
        return np.dtype(f"S{rng.integers(1, 12)}")
    if kind < 0.31:
        return np.dtype(bool)
    if kind < 0.35:
        return h5py.enum_dtype({"low": 0, "high": 200}, pick(rng, ["u1", ">i2", "<i8"]))
    if kind < 0.39:
        return h5py.opaque_dtype(pick(rng, ["<M8[ns]", ">m8[s]", "<M8[D]"]))
    if kind < 0.41:
        return np.dtype(f"V{rng.integers(1, 6)}")
    if kind < 0.48 and depth < (2 if HAS_SEQUENCES_IN_RECORDS else 1):
        return h5py.vlen_dtype(np.dtype(pick(rng, NUMBERS)))
    if kind < 0.53 and depth < 2 and takes_references(file):
        return h5py.regionref_dtype if kind < 0.5 and depth == 0 else h5py.ref_dtype
    return np.dtype(pick(rng, "<>") + pick(rng, NUMBERS))


def random_handle(rng, dtype, file):
    if kind := h5py.check_ref_dtype(dtype):
        if kind is h5py.RegionReference:
            return file["grid"].regionref[random_slice(rng, file["grid"].shape)]
        return pick(rng, [h5py.Reference(), file.ref, file["grid"].ref, file["target"].ref])
    return random_values(rng, h5py.check_vlen_dtype(dtype), (pick(rng, [0, 1, 2, 9]),), file)


def random_values(rng, dtype, shape, file):
    """References lead to /target and /grid of `file`."""
    values = np.zeros(shape, dtype)
    if dtype.names:
        for name in dtype.names:
            values[name] = random_values(rng, dtype[name].base, shape + dtype[name].shape, file)
    elif dtype.kind == "O" and not h5py.check_string_dtype(dtype):
        choices = np.empty(4, object)
        for i in range(len(choices)):
            choices[i] = random_handle(rng, dtype, file)
        values.reshape(-1)[:] = choices[rng.integers(len(choices), size=values.size)]
    elif dtype.kind in "MmV":
        values[...] = np.frombuffer(rng.bytes(values.nbytes), dtype).reshape(shape)
    elif dtype.kind in "OS":
        words = [b"", b"a", b"two words", b"x" * 300, b"\xc2\xb5m"]
        values[...] = np.array(words, object)[rng.integers(len(words), size=shape)]
    elif dtype.kind == "b" or h5py.check_enum_dtype(dtype):
        values[...] = 200 * rng.integers(2, size=shape)
    elif dtype.kind in "iu":
        limits = np.iinfo(dtype)
        top = pick(rng, [5, limits.max])
        values[...] = rng.integers(limits.min, top, shape, dtype.newbyteorder("="), endpoint=True)
    else:
        values[...] = rng.integers(-999, 999, shape) / 8
        if dtype.kind == "c":
            values.imag = rng.normal(size=shape)
    return values


def random_shape(rng, most):
    rank = pick(rng, [0, 1, 1, 2, 2, 2, 3, 3, 5])
    longest = max(2, round(most ** (1 / max(rank, 1))))
    return tuple(int(rng.integers(rng.random() > 0.02, longest + 1)) for _ in range(rank))


def random_slice(rng, shape):
    starts = [int(rng.integers(size)) * int(rng.random() < 0.7) for size in shape]
    return tuple(
        slice(start, pick(rng, [size, int(rng.integers(start, size)) + 1]), pick(rng, [1, 1, 2, 7]))
        for start, size in zip(starts, shape, strict=True)
    )


def add_random_codec(rng, creation, dtype, count):
    """One of h5py's further filters, or of hdf5plugin's if that is imported."""
    plugins = [(307, 1), (32001, 0, 0, 0, 0, 5, 2, 1), (32004, 64), (32008, 0, 2), (32015, 3)]
    choices = [(32000,), *(each for each in plugins if h5z.filter_avail(each[0]))]
    is_number = dtype.kind in "iu" and not h5py.check_enum_dtype(dtype)
    if is_number and count >= 8:
        # libhdf5 1.14.6 cannot read the chunks that its scale-offset leaves at full width.
        choices += [(4,)] if h5py.version.hdf5_version.startswith("1.14") else [(4,), (6, 2, 0)]
    number, *parameters = pick(rng, choices)
    if number == 4:
        creation.set_szip(h5z.SZIP_NN_OPTION_MASK, 8)
    else:
        creation.set_filter(number, h5z.FLAG_OPTIONAL, tuple(parameters))


def random_storage(rng, dtype, shape):
    """A creation list, and the shape that the tensor may grow to."""
    creation, maximum = h5p.create(h5p.DATASET_CREATE), None
    if shape and rng.random() < 0.75:
        chunk = tuple(int(rng.integers(1, pick(rng, [2, size]) + 2)) for size in shape)
        chunk = pick(rng, [chunk] * 7 + [tuple(max(size, 1) for size in shape)])
        creation.set_chunk(chunk)
        growth = pick(rng, [[0], [0, 5], [0, 5, None], [None]])
        maximum = [pick(rng, growth) for _ in shape]
        maximum = [
            None if more is None else max(size + more, extent)
            for size, extent, more in zip(shape, chunk, maximum, strict=True)
        ]
        filters = [
            creation.set_shuffle,
            creation.set_fletcher32,
            lambda: creation.set_deflate(int(rng.integers(10))),
        ]
        usable = 0 if dtype.hasobject else len(filters)
        if usable and rng.random() < 0.4:
            add_random_codec(rng, creation, dtype, math.prod(chunk))
        for index in rng.permutation(usable)[: rng.integers(4)]:
            filters[index]()
        if rng.random() < 0.15:
            creation.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    elif math.prod(shape) * dtype.itemsize < 20000 and rng.random() < 0.4:
        creation.set_layout(h5d.COMPACT)
    if dtype.kind in "iuf" and rng.random() < 0.5:
        creation.set_fill_value(np.array(7, dtype))
    return creation, maximum


def add_random_attrs(rng, node, count):
    for i in range(count):
        dtype = random_dtype(rng, node.file)
        values = random_values(rng, dtype, random_shape(rng, 6), node.file)
        node.attrs.create(f"attr{i}", values, dtype=dtype)


def add_random_tensor(rng, group, name, most):
    dtype, shape = random_dtype(rng, group.file), random_shape(rng, most)
    datatype = dtype
    if rng.random() < 0.1:
        h5t.py_create(dtype, logical=True).copy().commit(group.id, f"{name}_type".encode())
        datatype = group[f"{name}_type"].id
    tensor = create_tensor(group, name, datatype, shape, *random_storage(rng, dtype, shape))
    values = random_values(rng, dtype, shape, group.file)
    if values.size and shape and rng.random() < 0.4:
        for part in [random_slice(rng, shape) for _ in range(rng.integers(3))]:
            tensor.write_direct(values, part, part)
    elif values.size:
        tensor.write_direct(values)
    add_random_attrs(rng, tensor, pick(rng, [0, 0, 0, 0, 1, 2]))
    return tensor


def add_random_group(rng, parent, name, links, target):
    """A group of hard and soft links, some of which are removed again."""
    group = parent.create_group(name, track_order=bool(rng.integers(2)))
    padding = "é" * pick(rng, [0, 0, 10])
    for i in rng.permutation(links):
        group[f"{i}{padding}"] = target if i % 9 else h5py.SoftLink(target.name)
    for i in rng.permutation(links)[: links // 5]:
        del group[f"{i}{padding}"]
    add_random_attrs(rng, group, pick(rng, [0, 3, 9, 30]) if links > 20 else 1)
    return group


def make_random_file(path, seed, tensors=30, most_elements=2500, most_links=400):
    """Returns the paths of its tensors."""
    rng = np.random.default_rng(seed)
    version = FORMATS[seed % len(FORMATS)]
    # With lengths of 4 bytes, libhdf5 cannot read its own newer indexes of unlimited axes.
    narrowest = (4, 4) if version < h5f.LIBVER_V110 else (4, 8)
    settings = {
        "sizes": pick(rng, [(8, 8), (8, 8), narrowest, (4, 8)]),
        "user_block": pick(rng, [0, 0, 512, 4096]),
        "fan_out": pick(rng, [0, 4]),
        "shares": rng.random() < 0.25,
    }
    with create(path, version, **settings) as file:
        target = file.create_dataset("target", data=1, track_times=False)
        file.create_dataset("grid", data=np.arange(12).reshape(3, 4), track_times=False)
        sizes = [0, int(rng.integers(12)), int(rng.integers(most_links))]
        groups = [file]
        for i, links in enumerate(sizes):
            groups.append(add_random_group(rng, pick(rng, groups), f"group{i}", links, target))
        return [
            add_random_tensor(rng, pick(rng, groups), f"tensor{i}", most_elements).name
            for i in range(tensors)
        ]
