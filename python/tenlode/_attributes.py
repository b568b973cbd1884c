"""obj.attrs."""

import math
from collections.abc import Iterator, KeysView, MutableMapping, Sequence
from typing import Any

import numpy as np

from . import _constants as c
from ._convert import as_array, as_dtype, item_of
from ._creation import shape_of, stored_type
from ._forms import form_of, stored_form
from ._low_level import Id
from ._names import Name, decoded, encoded
from ._native import Node
from ._special import Empty


class Names(KeysView[str]):
    _mapping: Any

    def __reversed__(self) -> Iterator[str]:
        return reversed(list(self))

    def __repr__(self) -> str:
        return f"<KeysViewHDF5 {list(self)}>"


class AttributeManager(MutableMapping[str, Any]):
    """The attributes of an object, as a mapping from names to scalars and arrays.

    Strings of any length are read as str. Names come in the order of their creation if the object
    keeps that, and otherwise sorted.
    """

    __slots__ = ("_owner",)

    def __init__(self, parent: Node) -> None:
        self._owner = parent

    def __getitem__(self, name: Name) -> Any:
        return self._owner._find_attr(name)[()]

    def __setitem__(self, name: Name, value: Any) -> None:
        self.create(name, value)

    def __delitem__(self, name: Name) -> None:
        self._owner._remove_attr(encoded(name))

    def __contains__(self, name: object) -> bool:
        try:
            return self._owner._handle.is_open and self._owner._find_attr(name) is not None
        except KeyError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self._owner._walk(c.WALK_ATTRS | c.WALK_CREATION_ORDER))

    def __len__(self) -> int:
        return self._owner._attr_count()

    def keys(self) -> Names:
        return Names(self)

    def get_id(self, name: Name) -> Id:
        """Has the attribute's shape and dtype, without reading its value."""
        return Id(self._owner._find_attr(name))

    def create(
        self, name: Name, data: Any, shape: int | Sequence[int] | None = None, dtype: Any = None
    ) -> None:
        """Sets an attribute, in place of any of that name. A failure keeps the old one.

        `shape` must have as many elements as `data`. `dtype` may be a Datatype, which is shared.
        """
        owner = self._owner
        if isinstance(data, Empty):
            kind, stored, path = stored_type(data.dtype if dtype is None else dtype, owner)
            owner._define(name, form_of(kind), None, None, stored, is_attr=True, type_path=path)
            return
        if dtype is None:
            data = as_array(data)
            if shape is None and owner._set_plain_attr(name, data):
                return
        kind, stored, path = stored_type(data.dtype if dtype is None else dtype, owner)
        array = np.asarray(as_dtype(data, kind, owner._handle.cast), order="C")
        given, item_shape = array.shape if shape is None else shape_of(shape), item_of(kind)[1]
        own = given[: len(given) - len(item_shape)]
        if own + item_shape != given:
            raise ValueError(f"the shape {given} does not end in {item_shape}, as the dtype needs")
        if math.prod(given) != array.size:
            raise ValueError(f"the shape {given} does not suit {array.size} elements")
        owner._define(name, form_of(kind), own, array, stored, is_attr=True, type_path=path)

    def modify(self, name: Name, value: Any) -> None:
        """Changes the value, and keeps the type and the shape. A missing attribute is made."""
        if name not in self:
            self.create(name, value)
            return
        old = self._owner._find_attr(name)
        shape, form = old._shape, stored_form(old)
        if shape is None:
            raise OSError(f"the attribute {decoded(name)!r} is empty, so it cannot be modified")
        array = np.asarray(as_dtype(value, form.dtype, self._owner._handle.cast), order="C")
        wanted = shape + item_of(form.dtype)[1]
        if array.shape != wanted and not array.size == math.prod(wanted) == 1:
            raise TypeError(f"the attribute has the shape {wanted}, not {array.shape}")
        self._owner._define(name, form, shape, array, old._stored_type(), is_attr=True)

    def __repr__(self) -> str:
        if not self._owner._handle.is_open:
            return "<Attributes of closed HDF5 object>"
        return f"<Attributes of HDF5 object: {list(self)}>"
