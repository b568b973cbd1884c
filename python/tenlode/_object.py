"""What groups, datasets and named types have in common."""

import operator
import os
from typing import TYPE_CHECKING, Any

from ._attributes import AttributeManager
from ._dtypes import dtype_of
from ._low_level import Id
from ._names import printable, shown
from ._references import Reference, RegionReference
from ._regions import Shape
from ._selections import region_of, select_region
from ._special import Dtype
from ._value import Followed

if TYPE_CHECKING:
    from ._file import File
    from ._group import Group


class HLObject(Followed):
    """A group, a dataset or a named type. It is true while its file is open."""

    # An object without a name lives in a file of its own, until a link is made to it.
    _made_for: "File | None" = None

    def __init__(self, bind: object) -> None:
        raise ValueError(f"a {type(self).__name__} comes from a File or a Group, not from an id")

    @property
    def name(self) -> Any:
        """Its absolute path, as it was reached; None if it has no name, or is closed or removed."""
        try:
            path = self._path()
        except (KeyError, ValueError):
            return None
        if self._handle.settings.is_nameless:
            return None
        return shown(path if self._is_foreign else self._route())

    @property
    def file(self) -> "File":
        """The file that holds it. Behind an external link, that is a new reader of the other."""
        from ._file import File

        self._path()
        if self._is_foreign:
            return File(os.fsdecode(self._describe_file()[0]), swmr=self._handle.is_live)
        return self._made_for or File._around(self._handle)

    @property
    def parent(self) -> "Group":
        """The group above it; for the root, that is the root."""
        self._path()
        if self.name is None:
            raise ValueError("Parent of an anonymous object is undefined")
        path = self._path() if self._is_foreign else self._route()
        group: Group = self.file[path.rpartition("/")[0] or "/"]
        return group

    @property
    def attrs(self) -> AttributeManager:
        """Its attributes."""
        return AttributeManager(self)

    @property
    def ref(self) -> Reference:
        """A reference to it, to store in a dataset or an attribute."""
        reference: Reference = Reference._to(self._plain_node())
        return reference

    @property
    def regionref(self) -> "RegionMaker":
        """Makes references to parts of a dataset: dataset.regionref[2:4]."""
        return RegionMaker(self)

    @property
    def id(self) -> Id:
        """Of the low-level API, it has only the little that programs commonly ask it."""
        return Id(self)

    def _plain_node(self) -> Followed:
        if self._is_foreign or self._handle.settings.is_nameless:
            raise ValueError("a reference needs an object that has a name in this file")
        node = Followed.__new__(Followed)
        path = self._path()
        node._bind(self._handle, self._generation, path)
        return node

    def _identity(self) -> tuple[object, object]:
        place = self._handle.settings.place
        if self._is_foreign:
            place = os.path.realpath(self._describe_file()[0])
        return place, self._describe()[2] or self._path()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HLObject):
            return NotImplemented
        return self is other or bool(self and other) and self._identity() == other._identity()

    def __hash__(self) -> int:
        kept: int | None = vars(self).get("_hash")
        if kept is None:
            kept = vars(self)["_hash"] = hash(self._identity())
        return kept

    def __bool__(self) -> bool:
        try:
            self._path()
        except (KeyError, ValueError, RuntimeError):
            return False
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._handle.settings.reopening(self._handle), self._route())

    def _label(self) -> str:
        name = self.name
        return "(anonymous)" if name is None else f'"{printable(name).rpartition("/")[2] or "/"}"'


class Datatype(HLObject):
    """A type that is stored under a name: group["name"] = dtype. Pass it as a dtype to share it."""

    @property
    def dtype(self) -> Dtype:
        """NumPy's dtype for it."""
        return dtype_of(self._stored_type().tree())

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 named type>"
        return f"<HDF5 named type {self._label()} (dtype {self.dtype.str})>"


class RegionMaker:
    """obj.regionref: index it to get a RegionReference."""

    def __init__(self, owner: HLObject) -> None:
        self._owner = owner

    def __getitem__(self, key: Any) -> RegionReference:
        shape = getattr(self._owner, "shape", None)
        if shape is None:
            raise TypeError("only a dataset with a shape has regions")
        made: RegionReference = RegionReference._to(
            self._owner._plain_node(), region_of(shape, key)[0]
        )
        return made

    def shape(self, ref: RegionReference) -> Shape:
        """The shape of the dataset that the reference leads into."""
        shape: Shape = self._owner.file[ref].shape
        return shape

    def selection(self, ref: RegionReference) -> Shape:
        """The shape of what it selects."""
        shape = self.shape(ref)
        return shape if ref._region is None else select_region(shape, ref._region).shape
