"""All that h5py can tell about an HDF5 file, apart from addresses and format versions."""

import hashlib

import h5py
from h5py import h5d, h5l, h5o, h5r, h5s, h5t

import numpy as np

UNREADABLE = (OSError, TypeError, ValueError, KeyError, RuntimeError)


def type_facts(datatype):
    kind = datatype.get_class()
    if kind == h5t.STRING:
        size = None if datatype.is_variable_str() else datatype.get_size()
        return kind, size, datatype.get_strpad(), datatype.get_cset()
    if kind in (h5t.COMPOUND, h5t.ENUM):
        members = range(datatype.get_nmembers())
        names = [datatype.get_member_name(i) for i in members]
        if kind == h5t.COMPOUND:
            return kind, names, [type_facts(datatype.get_member_type(i)) for i in members]
        labels = sorted(zip(names, map(datatype.get_member_value, members), strict=True))
        return kind, labels, type_facts(datatype.get_super())
    if kind in (h5t.ARRAY, h5t.VLEN):
        shape = kind == h5t.ARRAY and datatype.get_array_dims()
        return kind, shape, type_facts(datatype.get_super())
    if kind in (h5t.INTEGER, h5t.FLOAT):
        order = datatype.get_order() if datatype.get_size() > 1 else None
        detail = datatype.get_sign() if kind == h5t.INTEGER else datatype.get_fields()
        return kind, datatype.get_size(), order, datatype.get_precision(), detail
    return kind, datatype.get_size(), kind == h5t.OPAQUE and datatype.get_tag()


def address(identifier):
    return h5o.get_info(identifier).addr


class Facts(dict):
    """By (place, aspect). An object goes by the first path, in byte order, that reaches it."""

    def __init__(self, file):
        self.file, self.first_paths = file, {}
        with open(file.filename, "rb") as raw:
            self[b"/", "user block"] = raw.read(file.userblock_size)
        self.add_links(b"/")
        for path in list(self.first_paths.values()):
            self.add_object(path, file[path])

    def add_links(self, path):
        node = self.file[path]
        self[path, "first path"] = self.first_paths.setdefault(address(node.id), path)
        if not isinstance(node, h5py.Group) or self[path, "first path"] != path:
            return
        self[path, "links"] = list(node)
        for name in sorted(node.id):
            child, kind = path.rstrip(b"/") + b"/" + name, node.id.links.get_info(name).type
            if kind == h5l.TYPE_HARD:
                self.add_links(child)
            elif kind in (h5l.TYPE_SOFT, h5l.TYPE_EXTERNAL):
                self[child, "link"] = node.id.links.get_val(name)
            else:
                self[child, "link"] = kind

    def plain(self, value):
        if isinstance(value, h5py.Reference):
            if not value:
                return None
            target = h5r.dereference(value, self.file.id)
            region = isinstance(value, h5py.RegionReference) and h5r.get_region(value, target)
            selected = region and (region.get_select_npoints(), region.get_select_bounds())
            return self.first_paths.get(address(target)), selected
        if isinstance(value, h5py.Empty | str | bytes):
            return value
        value = np.asarray(value)
        if value.dtype.names:
            return [self.plain(value[field]) for field in value.dtype.names]
        if value.dtype.hasobject:
            return [self.plain(item) for item in value.ravel()]
        has_padding = value.dtype.char in "gG"
        content = repr(value.tolist()).encode() if has_padding else value.tobytes()
        return hashlib.sha256(content).hexdigest()

    def add_value(self, place, identifier, read):
        datatype, space = identifier.get_type(), identifier.get_space()
        self[place, "type"] = type_facts(datatype)
        if datatype.committed():
            self[place, "committed type"] = self.first_paths.get(address(datatype))
        self[place, "shape"] = None if space.get_simple_extent_type() == h5s.NULL else space.shape
        try:
            self[place, "values"] = self.plain(read())
        except UNREADABLE:
            self[place, "values"] = UNREADABLE

    def add_object(self, path, node):
        if path != b"/":
            self[path, "comment"] = self.file.id.get_comment(path)
        if isinstance(node, h5py.Datatype):
            self[path, "type"] = type_facts(node.id)
        else:
            creation = node.id.get_create_plist()
            self[path, "attributes"] = bool(creation.get_attr_creation_order()), list(node.attrs)
        if isinstance(node, h5py.Group):
            self[path, "keeps order"] = bool(creation.get_link_creation_order())
        if isinstance(node, h5py.Dataset):
            self.add_value(path, node.id, lambda: node[()])
            self[path, "storage"] = node.maxshape, node.chunks, node.is_virtual
            filters = [creation.get_filter(i)[0] for i in range(creation.get_nfilters())]
            self[path, "filters"] = filters
            has_fill = creation.fill_value_defined() == h5d.FILL_VALUE_USER_DEFINED
            if has_fill and not node.dtype.hasobject:
                self[path, "fill value"] = self.plain(node.fillvalue)
        for name in node.attrs:
            self.add_value((path, name), node.attrs.get_id(name), lambda n=name: node.attrs[n])


def facts(path):
    with h5py.File(path, "r") as file:
        return dict(Facts(file))


def changes(before, after):
    """What differs. Values that h5py cannot read in the original are not judged."""
    return {
        key: (before.get(key), after.get(key))
        for key in before.keys() | after.keys()
        if before.get(key) != after.get(key) and before.get(key) is not UNREADABLE
    }
