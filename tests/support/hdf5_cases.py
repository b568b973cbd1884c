"""One tiny HDF5 file for each situation that has tripped other HDF5 readers.

A case writes the file at `path`; its docstring states the right result.
"""

import h5py
from h5py import h5a, h5d, h5p, h5s, h5t

import numpy as np

CASES = []
V110 = ("v110", "v110")


def case(function):
    """Register a function as a case."""
    CASES.append(function)
    return function


def string_type(size, padding, charset=h5t.CSET_ASCII):
    """Return a string datatype; size is a byte count or h5t.VARIABLE."""
    datatype = h5t.C_S1.copy()
    datatype.set_size(size)
    datatype.set_strpad(padding)
    datatype.set_cset(charset)
    return datatype


def store(group, name, datatype, values, convert=False):
    """Store values as a dataset and as an attribute, byte for byte unless convert is set."""
    values = np.asarray(values)
    space = h5s.create_simple(values.shape) if values.shape else h5s.create(h5s.SCALAR)
    memory_type = None if convert else datatype
    dataset = h5d.create(group.id, name.encode(), datatype, space)
    dataset.write(h5s.ALL, h5s.ALL, values, mtype=memory_type)
    h5a.create(group.id, name.encode(), datatype, space).write(values, mtype=memory_type)


@case
def string_nullterm_full(path):
    """Dataset and attribute 'code' are ["abcd", "wxyz", "ab"]: no last character is lost."""
    with h5py.File(path, "w") as f:
        store(f, "code", string_type(4, h5t.STR_NULLTERM), np.array([b"abcd", b"wxyz", b"ab"]))


@case
def string_nullterm_slack(path):
    """Dataset and attribute 'unit' are "Jy": the terminator and what follows it are dropped."""
    with h5py.File(path, "w") as f:
        store(f, "unit", string_type(16, h5t.STR_NULLTERM), np.array(b"Jy\0" + b"#" * 13))


@case
def string_space_padded(path):
    """Dataset and attribute 'label' are ["a", " b c", "", "sixsix"]: only trailing spaces go."""
    with h5py.File(path, "w") as f:
        values = np.array([b"a     ", b" b c  ", b"      ", b"sixsix"])
        store(f, "label", string_type(6, h5t.STR_SPACEPAD), values)


@case
def string_vlen_utf8(path):
    """Attribute 'config' is '{"unit": "µm"}', 'blank' is "", and /1/a to /6/a are "s1" to "s6"."""
    with h5py.File(path, "w") as f:
        f.attrs["config"] = '{"unit": "µm"}'
        f.attrs["blank"] = ""
        for i in range(1, 7):
            f[f"{i}/a"] = f"s{i}"


@case
def string_vlen_unwritten(path):
    """'partly' is ["one", "", "", ""] and 'never' is ["", ""]: a NULL element reads as empty."""
    with h5py.File(path, "w") as f:
        f.create_dataset("partly", (4,), dtype=h5py.string_dtype())[0] = "one"
        f.create_dataset("never", (2,), dtype=h5py.string_dtype())


@case
def string_vlen_nullpad(path):
    """Dataset and attribute 'index' are ["c1", "cell2", ""]: padding is moot for vlen strings."""
    with h5py.File(path, "w") as f:
        values = np.array([b"c1", b"cell2", b""], dtype=h5py.string_dtype("ascii"))
        store(f, "index", string_type(h5t.VARIABLE, h5t.STR_NULLPAD), values, convert=True)


@case
def null_dataspace(path):
    """'nothing' and attributes 'number', 'text' have a type but no elements; 'after' is 5."""
    with h5py.File(path, "w") as f:
        f["nothing"] = h5py.Empty("<f4")
        f.attrs["number"] = h5py.Empty("i1")
        f.attrs["text"] = h5py.Empty("S1")
        f.attrs["after"] = np.int32(5)


@case
def zero_size(path):
    """Shapes (0,), (2, 0, 3), (0,) and, for the attribute, (0,) survive; reads give no elements."""
    with h5py.File(path, "w") as f:
        f["flat"] = np.zeros(0, "<i4")
        f["middle"] = np.zeros((2, 0, 3), "<f8")
        f.create_dataset("growable", (0,), "<f4", maxshape=(None,), chunks=(16,))
        f.attrs["none"] = np.zeros(0, "<f8")


@case
def bool_enum(path):
    """'mask' and 'lower' (lower-case labels) are [true, false, true]; attribute 'flag' is true."""
    with h5py.File(path, "w") as f:
        f["mask"] = np.array([True, False, True])
        f["lower"] = np.array([1, 0, 1], h5py.enum_dtype({"true": 1, "false": 0}, "i1"))
        f.attrs["flag"] = True


@case
def float16(path):
    """Dataset and attribute 'half' are [0.75, -0.0, 65504, 2**-24, inf, nan] in 16 bits."""
    with h5py.File(path, "w") as f:
        values = np.array([0.75, -0.0, 65504, 2.0**-24, np.inf, np.nan], "<f2")
        f["half"] = values
        f.attrs["half"] = values


@case
def big_endian(path):
    """Datasets and attributes 'i2', 'u4', 'i8', 'f4', 'f8' are all [1, 2, 300]."""
    with h5py.File(path, "w") as f:
        for code in ("i2", "u4", "i8", "f4", "f8"):
            f[code] = f.attrs[code] = np.array([1, 2, 300], ">" + code)


@case
def unsigned_past_signed(path):
    """'u8' is [2**63, 2**64 - 1], 'u4' is [2**31, 2**32 - 1]: nothing clamps or wraps."""
    with h5py.File(path, "w") as f:
        f["u8"] = f.attrs["u8"] = np.array([2**63, 2**64 - 1], "<u8")
        f["u4"] = f.attrs["u4"] = np.array([2**31, 2**32 - 1], "<u4")


@case
def unallocated_storage(path):
    """'partly' is [9, 9, 1, 2, 9, 9, 9], 'chunked' and 'flat' are all 9, 'plain' is all 0."""
    with h5py.File(path, "w") as f:
        f.create_dataset("partly", (7,), "<i4", chunks=(2,), fillvalue=9)[2:4] = [1, 2]
        f.create_dataset("chunked", (7,), "<i4", chunks=(2,), fillvalue=9)
        f.create_dataset("flat", (7,), "<i4", fillvalue=9)
        f.create_dataset("plain", (7,), "<i4", chunks=(2,))


@case
def dense_attributes(path):
    """The root has 41 attributes: 'a00' to 'a39' equal their number, 'huge' is 0 to 19999."""
    with h5py.File(path, "w", libver=V110) as f:
        for i in range(40):
            f.attrs[f"a{i:02}"] = np.int32(i)
        f.attrs["huge"] = np.arange(20000, dtype="<i4")


@case
def dangling_links(path):
    """Every link is listed; old/data and old/good are [1, 2]; only the two lost_* fail to open."""
    with h5py.File(path, "w") as f:
        f["old/data"] = [1, 2]
        f["old/good"] = h5py.SoftLink("data")
        f["old/lost_soft"] = h5py.SoftLink("/nowhere")
        f["lost_external"] = h5py.ExternalLink("absent.h5", "/data")


@case
def user_block(path):
    """After 2048 bytes of user block, 'flat' and 'packed' are 0 to 9, and 'note' is "ok"."""
    with h5py.File(path, "w", userblock_size=2048) as f:
        f["flat"] = np.arange(10, dtype="<i4")
        f.create_dataset("packed", data=np.arange(10, dtype="<i4"), chunks=(4,), compression="gzip")
        f.attrs["note"] = "ok"
    with open(path, "r+b") as raw:
        raw.write(b"Header of some other program\n")


@case
def creation_order(path):
    """Both groups list "0" to "11", each holding its number; 'tracked' has the order 11 to 0."""
    with h5py.File(path, "w", track_order=True) as f:
        for name, tracked in (("tracked", True), ("untracked", False)):
            group = f.create_group(name, track_order=tracked)
            for i in reversed(range(12)):
                group[str(i)] = np.int32(i)


@case
def layer_order(path):
    """'layer_names' runs dense_1 to dense_11, unlike name order; dense_N/kernel is [N]."""
    with h5py.File(path, "w") as f:
        names = [f"dense_{i}" for i in range(1, 12)]
        f.attrs["layer_names"] = np.array(names, "S")
        for i, name in enumerate(names, 1):
            f[f"{name}/kernel"] = np.array([i], "<f4")


@case
def missing_filter(path):
    """'coded' lists as int32 (4,) but reading it fails, naming filter 300; 'plain' is [1, 2]."""
    with h5py.File(path, "w") as f:
        creation = h5p.create(h5p.DATASET_CREATE)
        creation.set_chunk((4,))
        creation.set_filter(300, h5py.h5z.FLAG_OPTIONAL)  # Ids 256 to 511 are set aside for tests.
        coded = h5d.create(f.id, b"coded", h5t.STD_I32LE, h5s.create_simple((4,)), creation)
        coded.write_direct_chunk((0,), bytes(range(16)))
        f["plain"] = [1, 2]


@case
def open_by_writer(path):
    """A plain open says that a writer has the file; read anyway, 'log' is [1, 2, 3]."""
    with h5py.File(path, "w", libver=V110) as f:
        f.create_dataset("log", data=[1, 2, 3], maxshape=(None,), chunks=(8,))
        f.swmr_mode = True
        f.flush()
        while_open = path.read_bytes()
    path.write_bytes(while_open)
