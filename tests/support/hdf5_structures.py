"""One file for each on-disk structure that ordinary files lack. h5py can read them all.

With a `scale` of 1 they are small enough for a fuzzer; larger ones have deeper trees and heaps.
"""

import h5py
from h5py import h5d, h5f

import numpy as np
from hdf5_making import call, chunked, create, create_group, create_tensor

STRUCTURES = []
NEW = h5f.LIBVER_V110


def structure(function):
    STRUCTURES.append(function)
    return function


def add_links(group, count, width=0):
    group["0"] = np.int8(1)
    target = group["0"]
    for i in range(1, count):
        group[f"{i:0{width}}"] = target


@structure
def deep_symbol_table(path, scale):
    with create(path, fan_out=4) as f:
        add_links(f, 24 * scale)
        f["soft"] = h5py.SoftLink("/0")
        f["n" * 400 * scale] = f["0"]


@structure
def deep_dense_links(path, scale):
    with create(path, NEW) as f:
        add_links(f, 48 * scale, width=4 * scale)
        f["soft"] = h5py.SoftLink("/0")
        f["external"] = h5py.ExternalLink("other.h5", "/x")
        f["huge" * 1100] = f["0"]


@structure
def many_compact_links_and_attrs(path, scale):
    with create(path, NEW) as f:
        group = create_group(f, "group", most_compact=60000)
        add_links(group, 20 + scale)
        for i in range(20 + scale):
            group.attrs[f"a{i}"] = i
            f[f"gap{i}"] = np.int8(i)


@structure
def narrow_offsets(path, scale):
    """Links this short fit into their heap ids, and so do the places of huge attributes."""
    with create(path, NEW, sizes=(2, 4)) as f:
        group = create_group(f, "group", most_compact=0)
        add_links(group, 12)
        group.attrs["huge"] = np.arange(4200, dtype="u1")
        group.attrs["text"] = "narrow"
        f.create_dataset("chunked", data=np.arange(9), chunks=(2,))


@structure
def deflated_heap(path, scale):
    with create(path, NEW) as f:
        group = create_group(f, "group", most_compact=0, deflated=True)
        add_links(group, 30 * min(scale, 10), width=20)


@structure
def shared_messages(path, scale):
    with create(path, NEW, shares=True) as f:
        for i in range(3):
            tensor = f.create_dataset(f"t{i}", (5,), "<i2", compression=1, chunks=(2,), fillvalue=3)
            tensor[:2] = i
            for k in range(1 + 5 * i):
                tensor.attrs[f"a{k}"] = [k, k]


@structure
def committed_types(path, scale):
    with create(path) as f:
        f["pair"] = np.dtype([("x", "<f4"), ("tag", "S3"), ("text", h5py.string_dtype())])
        f["pair"].attrs["about"] = "a record"
        values = np.array([(1.5, b"a", "one"), (2.5, b"bcd", "")], f["pair"].dtype)
        f.create_dataset("tensor", data=values, dtype=f["pair"])
        f.attrs.create("attr", values, dtype=f["pair"])
        f.create_dataset("arrays", (2,), "(2,3)>i2")[...] = np.arange(12).reshape(2, 2, 3)


@structure
def deep_chunk_btree1(path, scale):
    with create(path, fan_out=4) as f:
        tensor = f.create_dataset("t", (5, 6 * scale), "<i2", chunks=(2, 1), maxshape=(None, None))
        for column in np.random.default_rng(1).permutation(6 * scale):
            tensor[:, column] = column
        tensor.resize((3, 5 * scale))
        tensor.resize((6, 5 * scale + 1))


@structure
def deep_chunk_btree2(path, scale):
    values = np.arange(90 * scale, dtype="<i2").reshape(-1, 9)
    with create(path, NEW) as f:
        f.create_dataset("plain", data=values, chunks=(1, 1), maxshape=(None, None))
        f.create_dataset("packed", data=values, chunks=(3, 2), maxshape=(None, None), shuffle=True)


@structure
def paged_fixed_array(path, scale):
    with create(path, NEW) as f:
        for name, level in [("plain", None), ("packed", 1)][: 1 + (scale > 1)]:
            tensor = f.create_dataset(name, (2100,), "u1", chunks=(1,), compression=level)
            tensor[2060:2070] = 5
            tensor[: 20 * (scale - 1)] = 6


@structure
def extensible_array(path, scale):
    with create(path, NEW) as f:
        tensor = f.create_dataset("t", (2, 300, 2), "u1", chunks=(1, 2, 2), maxshape=(3, None, 2))
        tensor[:, : 3 * scale] = 4
        tensor[1, 290:] = 5
        f.create_dataset("packed", data=np.arange(30), chunks=(4,), maxshape=(None,), compression=1)


@structure
def implicit_and_single_chunks(path, scale):
    values = np.arange(35, dtype="<i4").reshape(5, 7)
    with create(path, NEW) as f:
        creation = chunked((2, 3))
        creation.set_alloc_time(h5d.ALLOC_TIME_EARLY)
        create_tensor(f, "implicit", "<i4", (5, 7), creation, (6, 10))[...] = values
        f.create_dataset("single", data=values, chunks=(5, 7))
        f.create_dataset("packed", data=values, chunks=(5, 7), compression=1, fletcher32=True)


@structure
def unfiltered_edges(path, scale):
    with create(path, NEW) as f:
        creation = chunked((4, 4))
        creation.set_deflate(1)
        call("H5Pset_chunk_opts", creation, 2)
        create_tensor(f, "t", "<i4", (9, 8), creation)[...] = np.arange(72).reshape(9, 8)


@structure
def skipped_filters(path, scale):
    """LZF gives up on the chunks of noise, which their masks then say."""
    values = np.concatenate(
        [np.zeros(64, "<u4"), np.random.default_rng(2).integers(2**32, size=64)]
    )
    with create(path) as f:
        f.create_dataset("t", data=values.astype("<u4"), chunks=(32,), compression="lzf", shuffle=1)


@structure
def shuffle_without_a_size(path, scale):
    """What libhdf5 1.10.8 makes of shuffled variable strings: every chunk skips the filter."""
    with create(path) as f:
        texts = f.create_dataset("g/t", (5,), h5py.string_dtype(), chunks=(2,), shuffle=True)
        has_size = bool(texts.id.get_create_plist().get_filter(0)[2])
    if has_size:
        content = bytearray(path.read_bytes())
        content[content.index(b"shuffle\0") - 2] = 0
        path.write_bytes(content)
    with h5py.File(path, "r+") as f:
        f["g/t"][:] = ["a", "bc", "", "def", "g"]
