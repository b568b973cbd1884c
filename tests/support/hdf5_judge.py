"""Judges what tenlode reads against h5py. A value that h5py cannot read is counted, not judged."""

import itertools
import json
import subprocess
from collections import Counter

import h5py
from h5py import h5r, h5s, h5t

import numpy as np
from harness import program, run

# The six that libhdf5 has itself; then bzip2, LZF, Blosc, LZ4, bitshuffle, zstd.
FILTERS = {1, 2, 3, 4, 5, 6, 307, 32000, 32001, 32004, 32008, 32015}
# By size, and the bits of exponent and mantissa.
FLOATS = {
    (2, 5, 10): "float16",
    (2, 8, 7): "bfloat16",
    (4, 8, 23): "float32",
    (8, 11, 52): "float64",
}
WIDER_FLOATS = {"float32", "float64", "longdouble", "other"}
COMPLEX = {"float32": "complex64", "float64": "complex128"}
NATIVE_COMPLEX_CLASS = 11
LAYOUTS = ["compact", "contiguous", "chunked", "virtual"]
H5PY_FAILURES = (OSError, TypeError, ValueError, KeyError, RuntimeError)


def members(datatype):
    return [
        datatype.get_member_name(i).decode(errors="surrogateescape")
        for i in range(datatype.get_nmembers())
    ]


def item_type(datatype):
    while datatype.get_class() == h5t.ARRAY:
        datatype = datatype.get_super()
    return datatype


def labels_of(datatype):
    return {name: datatype.get_member_value(i) for i, name in enumerate(members(datatype))}


def unit_of(datatype):
    """That of a time, as h5py stores NumPy's."""
    tag = datatype.get_tag().decode(errors="replace") if datatype.get_class() == h5t.OPAQUE else ""
    return tag[7:] if tag[:6] == "NUMPY:" and tag[7:9] in ("M8", "m8") else None


def integer_name(datatype):
    is_integer = datatype.get_class() == h5t.INTEGER
    if is_integer and datatype.get_precision() > 64:
        return "other"
    size = next((size for size in (1, 2, 4) if size >= datatype.get_size()), 8)
    is_signed = datatype.get_sign() == h5t.SGN_2 if is_integer else datatype.get_class() == h5t.TIME
    return f"{'' if is_signed else 'u'}int{8 * size}"


def dtype_names(datatype):
    """The dtypes that tenlode may give an HDF5 type: one, but for a float of a rare format."""
    datatype = item_type(datatype)
    kind = datatype.get_class()
    if kind in (h5t.INTEGER, h5t.BITFIELD, h5t.TIME):
        return {integer_name(datatype)}
    if kind == h5t.FLOAT:
        _, _, exponent, _, mantissa = datatype.get_fields()
        name = FLOATS.get((datatype.get_size(), exponent, mantissa))
        return {name} if name else WIDER_FLOATS
    if kind == h5t.ENUM:
        labels = {name.lower(): value for name, value in labels_of(datatype).items()}
        is_bool = datatype.get_size() == 1 and labels == {"false": 0, "true": 1}
        return {"bool"} if is_bool else dtype_names(datatype.get_super())
    if kind == h5t.OPAQUE:
        return {"int64" if unit_of(datatype) else "uint8"}
    if kind == NATIVE_COMPLEX_CLASS:
        return {{8: "complex64", 16: "complex128"}.get(datatype.get_size(), "other")}
    if kind == h5t.COMPOUND:
        if [name.lower() for name in members(datatype)] not in (["r", "i"], ["real", "imag"]):
            return {"record"}
        parts = set().union(*(dtype_names(datatype.get_member_type(i)) for i in range(2)))
        return {COMPLEX.get(parts.pop(), "record") if len(parts) == 1 else "record"}
    names = {h5t.STRING: "string", h5t.VLEN: "sequence", h5t.REFERENCE: "reference"}
    assert kind in names, f"the judge does not know the class {kind} of types"
    return {names[kind]}


def as_bytes(text):
    return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)


def same_values(name, want, got):
    want = want.ravel()
    if name == "string":
        return [as_bytes(text) for text in want] == [as_bytes(text) for text in got]
    if name.startswith("complex"):
        parts = (
            [want[field] for field in want.dtype.names]
            if want.dtype.names
            else [want.real, want.imag]
        )
        want, got = np.stack(parts, axis=-1).ravel(), [part for pair in got for part in pair]
    if want.dtype.kind != "f":
        return want.tolist() == got
    numbers = np.array([float(number) for number in got])
    if name == "bfloat16":  # printed in the fewest digits that tell it from its neighbours
        return np.allclose(want, numbers, rtol=2**-8, atol=2**-134, equal_nan=True)
    with np.errstate(over="ignore"):  # JSON is parsed into doubles
        dtype = (
            "float64" if name == "longdouble" else name if name in FLOATS.values() else want.dtype
        )
        return np.array_equal(want.astype(dtype), numbers.astype(dtype), equal_nan=True)


def as_shown(want, item):
    """A time is its integer, and an opaque element its bytes."""
    if want.dtype.kind in "Mm":
        return want.astype("i8")
    if item.get_class() == h5t.OPAQUE:
        return np.frombuffer(want.tobytes(), "u1").reshape(*want.shape, item.get_size())
    return want


def points_of(region):
    """The indices that a region of the JSON has: in their order, or those of slabs as a set."""
    if region["kind"] == "points":
        return [tuple(point) for point in region["points"]]
    return {
        point
        for slab in region["slabs"]
        for point in itertools.product(
            *(
                [start + i * stride + j for i in range(count) for j in range(block)]
                for start, stride, count, block in zip(*slab.values(), strict=True)
            )
        )
    }


def same_region(space, region):
    kind = space.get_select_type()
    if kind in (h5s.SEL_ALL, h5s.SEL_NONE):
        return region == {"kind": "all" if kind == h5s.SEL_ALL else "none"}
    if kind == h5s.SEL_POINTS:
        return points_of(region) == [tuple(p) for p in space.get_select_elem_pointlist().tolist()]
    return points_of(region) == {
        point
        for first, last in space.get_select_hyper_blocklist().tolist()
        for point in itertools.product(*(range(a, b + 1) for a, b in zip(first, last, strict=True)))
    }


class Judge:
    def __init__(self, file):
        self.file = file
        self.counts = Counter()

    def references(self, where, got, want):
        for i, (reference, path) in enumerate(zip(want.ravel(), got["values"], strict=True)):
            try:
                target = self.file[reference] if reference else None
            except H5PY_FAILURES:
                target = None
            if target is None or target.name is None:
                assert path is None, f"{where}: a reference to nothing leads to {path}"
                continue
            assert path and self.file[as_bytes(path)] == target, f"{where}: reference to {path}"
            if isinstance(reference, h5py.RegionReference):
                space = h5r.get_region(reference, self.file.id)
                assert same_region(space, got["regions"][i]), f"{where}: region {i} differs"
        self.counts["matched"] += 1

    def sequences(self, where, got, datatype, want):
        rows = [np.asarray(row) for row in want.ravel()]
        assert got["lengths"] == [len(row) for row in rows], f"{where}: lengths differ"
        if not any(map(len, rows)):
            assert got["items"]["shape"][0] == 0, f"{where}: items of empty sequences"
            self.counts["matched"] += 1
            return
        items = np.concatenate([row for row in rows if len(row)])
        is_number = datatype.get_class() in (h5t.INTEGER, h5t.FLOAT) or items.dtype.kind == "c"
        if is_number and not datatype.dtype.isnative and rows[0].dtype.isnative:
            items = items.byteswap()  # h5py leaves them in the stored order, labelled as native
        space = h5s.create_simple((len(items),))
        self.value(f"{where}[]", got["items"], datatype, space, lambda: items)

    def fields(self, where, got, record, space, want):
        assert sorted(got["fields"]) == sorted(members(record)), f"{where}: {list(got['fields'])}"
        if want.dtype.kind == "c":  # of parts that are too wide for our complex dtypes
            want = np.rec.fromarrays([want.real, want.imag], names=members(record))
        for i, field in enumerate(members(record)):
            member, column = record.get_member_type(i), np.asarray(want[field])
            self.value(f"{where}.{field}", got["fields"][field], member, space, lambda c=column: c)

    def value(self, where, got, datatype, space, read, filters=frozenset(), is_whole=False):
        """`is_whole` says that `read` is h5py's own, which gives a scalar sequence as its items."""
        name, item = got.get("dtype"), item_type(datatype)
        assert name in dtype_names(item), f"{where}: dtype {name}, not {dtype_names(item)}"
        assert got.get("unit") == unit_of(item), f"{where}: unit {got.get('unit')}"
        if item.get_class() == h5t.ENUM and name != "bool":
            assert got["labels"] == labels_of(item), f"{where}: labels {got['labels']}"
        if space.get_simple_extent_type() == h5s.NULL:
            assert got["shape"] is None and not got.get("values"), f"{where}: not a null dataspace"
            self.counts["matched"] += 1
            return
        if name == "other":
            assert "error" in got or 0 in got["shape"], f"{where}: values without a dtype"
            self.counts["without a C type"] += 1
            return
        text = json.dumps(got) if filters - FILTERS else ""
        if '"error"' in text:
            assert any(f"filter {number}" in text for number in filters - FILTERS), text
            self.counts["need a plugin"] += 1
            return
        try:
            want = read()
            if is_whole and name == "sequence" and not space.shape and item is datatype:
                want, row = np.empty((), object), want
                want[()] = row
            want = as_shown(np.asarray(want), item)
        except H5PY_FAILURES:
            self.counts["unreadable by h5py"] += 1
            return
        assert "error" not in got, f"{where}: {got.get('error')}"
        assert got["shape"] == list(want.shape), f"{where}: shape {got['shape']}, not {want.shape}"
        if name == "reference":
            self.references(where, got, want)
        elif name == "sequence":
            self.sequences(where, got, item.get_super(), want)
        elif name == "record":
            self.fields(where, got, item, space, want)
        else:
            assert same_values(name, want, got["values"]), f"{where}: values differ"
            self.counts["matched"] += 1

    def attributes(self, where, got, node):
        got = {as_bytes(name): value for name, value in got.items()}
        assert set(got) == {as_bytes(name) for name in node.attrs}, (
            f"{where}: attributes {sorted(got)}"
        )
        for name, value in got.items():
            attribute = node.attrs.get_id(name)
            self.value(
                f"{where}@{name}",
                value,
                attribute.get_type(),
                attribute.get_space(),
                lambda n=name: node.attrs[n],
                is_whole=True,
            )

    def line(self, path, lines):
        file, line, where = self.file, lines[path], path.decode(errors="replace")
        if path != b"/" and file.id.links.get_info(path).type != h5py.h5l.TYPE_HARD:
            assert line["kind"] == "link", f"{where}: kind {line['kind']}, expected link"
            return
        try:
            node = file[path]
        except (KeyError, OSError):
            self.counts["unreadable by h5py"] += 1
            return
        if line["kind"] == "link":
            first = as_bytes(line["target"])
            assert lines.get(first, {}).get("kind") == "group" and file[first] == node, (
                f"{where}: wrong link"
            )
            return
        kind = {h5py.Dataset: "tensor", h5py.Datatype: "type"}.get(type(node), "group")
        assert line["kind"] == kind, f"{where}: kind {line['kind']}, expected {kind}"
        if kind == "group":
            for name in node.id:
                assert path.rstrip(b"/") + b"/" + name in lines, f"{where}: {name} is not listed"
        elif kind == "tensor":
            datatype, space = node.id.get_type(), node.id.get_space()
            self.value(where, line, datatype, space, lambda: node[()], set(filters_of(node)), True)
        try:
            len(list(node.attrs))
        except (OSError, RuntimeError):
            self.counts["unreadable by h5py"] += 1
            return
        self.attributes(where, line.get("attributes", {}), node)


def filters_of(tensor):
    creation = tensor.id.get_create_plist()
    return [creation.get_filter(i)[0] for i in range(creation.get_nfilters())]


def lines_of(*arguments):
    command = [program("tenlode"), *arguments]
    done = subprocess.run(command, capture_output=True, timeout=120, check=False)
    assert done.returncode in (0, 1), done.stderr
    return {as_bytes(line["path"]): line for line in map(json.loads, done.stdout.splitlines())}


def judge_dump(path, reader):
    """Checks every line of `tenlode dump`, and returns what became of the values."""
    return judge_lines(path, lines_of("dump", "--reader", reader, path))


def judge_lines(path, lines):
    assert b"/" in lines
    with h5py.File(path) as file:
        judge = Judge(file)
        for object_path in lines:
            judge.line(object_path, lines)
    return judge.counts


def judge_storage(path, reader):
    """Checks the storage of each tensor in `tenlode ls --json`, and returns how many there are."""
    lines = lines_of("ls", "--json", "--reader", reader, path)
    tensors = {name: line for name, line in lines.items() if line["kind"] == "tensor"}
    with h5py.File(path) as file:
        for name, line in tensors.items():
            try:
                tensor, got = file[name], line["storage"]
            except KeyError:
                assert "storage" in line  # its type is newer than h5py's libhdf5
                continue
            got["filters"] = [each["id"] for each in got["filters"]]
            assert bool(got.pop("sources", None)) <= bool(tensor.is_virtual or tensor.external)
            assert got == {
                "layout": LAYOUTS[tensor.id.get_create_plist().get_layout()],
                "chunks": tensor.chunks and list(tensor.chunks),
                "max_shape": None if tensor.shape is None else list(tensor.maxshape),
                "filters": filters_of(tensor),
                "bytes": 0 if tensor.external else tensor.id.get_storage_size(),
            }, name
    return len(tensors)


def as_stored(values):
    """The bytes that driver_slices writes for these values."""
    if values.dtype.kind in "OS":
        return b"".join(as_bytes(text) + b"\0" for text in values.ravel())
    return values.astype(values.dtype.newbyteorder("=")).tobytes()


def slice_request(tensor, part):
    ranges = [range(size)[each] for size, each in zip(tensor.shape, part, strict=True)]
    numbers = [number for each in ranges for number in (each.start, len(each), each.step)]
    return " ".join(map(str, [tensor.name, len(ranges), *numbers]))


def judge_slices(path, slices, readers, threads=2):
    """Reads each (tensor path, slice), one after another through one handle."""
    with h5py.File(path) as file:
        expected = [
            (slice_request(file[name], part), as_stored(np.asarray(file[name][part])))
            for name, part in slices
        ]
    requests = "\n".join(request for request, _ in expected).encode()
    for reader in readers:
        got, end = run("driver_slices", path, reader, threads, input=requests).stdout, 0
        for request, want in expected:
            start, end = end, end + len(want)
            assert got[start:end] == want, f"{reader}: {request}"
        assert end == len(got)
