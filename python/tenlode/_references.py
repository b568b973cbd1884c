"""References to objects, and to parts of datasets."""

from typing import Any

from . import _native
from ._regions import Region


class Reference:
    """Leads to an object of a file: open it with group[reference]. Reference() leads nowhere.

    It follows its object while the file is open, and after that goes by the path that it knows.
    """

    __slots__ = ("_is_dangling", "_node", "_path", "_region")

    def __init__(self) -> None:
        self._node: _native.Node | None = None
        self._path: str | None = None
        self._region: Region | None = None
        self._is_dangling = False

    @classmethod
    def _to(cls, node: _native.Node | None, region: Any = None, is_dangling: bool = False) -> Any:
        made = cls()
        made._node = node
        made._path = None if node is None else node._path()
        made._region = None if region is None else Region(*region)
        made._is_dangling = is_dangling
        return made

    def _find(self, beside: _native.Node) -> _native.Node:
        """Its object, in the file of `beside`."""
        node = self._node
        if node is None or self._path is None:
            if self._is_dangling:
                raise KeyError("the reference leads to an object that is gone")
            raise ValueError("the reference leads nowhere")
        is_open = node._handle.is_open
        if node._handle.first is beside._handle.first and is_open:
            return node
        if node._handle.settings.place != beside._handle.settings.place:
            raise ValueError(f"the reference leads into {node._handle.settings.filename}")
        found = type(node).__new__(type(node))
        found._bind(
            beside._handle, beside._handle.generation, node._path() if is_open else self._path
        )
        return found

    def __bool__(self) -> bool:
        return self._node is not None or self._is_dangling

    def __deepcopy__(self, memo: object) -> "Reference":
        return self

    def __repr__(self) -> str:
        kind = "region" if isinstance(self, RegionReference) else "object"
        return f"<HDF5 {kind} reference{'' if self else ' (null)'}>"


class RegionReference(Reference):
    """Leads to some elements of a dataset: read them with dataset[reference]."""

    __slots__ = ()
