"""Groups."""

import contextlib
import io
import os
import warnings
from collections.abc import Callable, ItemsView, Iterable, Iterator, MutableMapping, ValuesView
from typing import Any, TypeVar

import numpy as np

from . import _constants as c
from . import _creation as creation
from . import _native
from ._attributes import Names
from ._batches import BatchReader
from ._dataset import Dataset
from ._dtypes import type_of
from ._history import History
from ._links import ExternalLink, HardLink, SoftLink
from ._names import Name, chosen, decoded, encoded, joined, printable, shown
from ._object import HLObject
from ._references import Reference
from ._storage import Storage
from ._tree import with_tree
from ._virtual import VirtualLayout

T = TypeVar("T")
Link = HardLink | SoftLink | ExternalLink


class Members(ValuesView[Any]):
    """A link that leads nowhere has the value None."""

    _mapping: "Group"

    def __iter__(self) -> Iterator[Any]:
        return map(self._mapping.get, self._mapping)

    def __reversed__(self) -> Iterator[Any]:
        return map(self._mapping.get, reversed(self._mapping))

    def __contains__(self, value: object) -> bool:
        return any(member == value for member in self)


class NamedMembers(ItemsView[str, Any]):
    _mapping: "Group"

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return ((name, self._mapping.get(name)) for name in self._mapping)

    def __reversed__(self) -> Iterator[tuple[str, Any]]:
        return ((name, self._mapping.get(name)) for name in reversed(self._mapping))

    def __contains__(self, item: Any) -> bool:
        name, member = item
        return name in self._mapping and bool(self._mapping.get(name) == member)


class Group(HLObject, BatchReader, MutableMapping[str, Any]):
    """A mapping from names to datasets, groups and named types. A name may be a path.

    Assign an array to make a dataset, a dtype to make a named type, an object to give it another
    name, or a SoftLink or an ExternalLink. The groups above a new name are made too.
    """

    # ---- The mapping ----

    def __len__(self) -> int:
        return self._describe()[4]

    def __iter__(self) -> Iterator[str]:
        return iter(self._walk(c.WALK_NO_INFO | c.WALK_CREATION_ORDER))

    def __reversed__(self) -> Iterator[str]:
        return reversed(list(self))

    def __contains__(self, name: object) -> bool:
        """A link counts even if it leads nowhere."""
        return bool(encoded(name) and self._handle.is_open and self._describe_link(name))

    def keys(self) -> Names:
        """Its names: in the order of their creation if it keeps that, and otherwise sorted."""
        return Names(self)

    def values(self) -> Members:
        return Members(self)

    def items(self) -> NamedMembers:
        return NamedMembers(self)

    def get(
        self,
        name: Name | Reference,
        default: Any = None,
        getclass: bool = False,
        getlink: bool = False,
        elink_mode: str | None = None,
        elink_locking: bool | str | None = None,
        elink_swmr: bool | None = None,
    ) -> Any:
        """The member, or `default`. `getlink` gives its link, and `getclass` the class of either.

        With `elink_mode` "r" or "r+", or `elink_swmr`, an external link's file is opened so.
        """
        chosen("elink_mode", elink_mode, dict.fromkeys([None, "r", "r+"]))
        try:
            if getlink:
                found: Any = self._link_at(name)
            elif (elink_mode or elink_swmr is not None) and self._describe_link(name):
                found = self._open_external(name, elink_mode, elink_swmr)
            else:
                found = self[name]
        except KeyError:
            return default
        return type(found) if getclass else found

    def _link_at(self, name: Any) -> Link:
        link = self._describe_link(name) if name else None
        if link is None:
            raise KeyError(name)
        kind, target, file = link
        if kind == c.LINK_HARD:
            return HardLink()
        if target is None:
            raise TypeError(f"{name!r} is a user-defined link")
        return SoftLink(target) if file is None else ExternalLink(file, target)

    def _open_external(self, name: Any, mode: str | None, swmr: bool | None) -> Any:
        link = self._link_at(name)
        if not isinstance(link, ExternalLink):
            return self[name]
        file = self.file
        if mode == "r+" and file.mode == "r":
            raise ValueError(f"{file.filename} is open for reading only, and so are its links")
        if swmr and (mode or file.mode) != "r":
            raise ValueError("elink_swmr is only for reading")
        folder = os.path.dirname(os.path.realpath(file.filename))
        path = os.path.realpath(os.path.join(folder, link.filename))
        is_allowed = self._handle.settings.allows_outside
        if os.path.commonpath([folder, path]) != folder and not is_allowed:
            raise PermissionError(f"{file.filename}: {path!r} is outside the file's own folder")
        if not os.path.exists(path) and not _native.detect(os.fsencode(path)):
            raise KeyError(name)
        other = type(file)(path, mode or file.mode, swmr=bool(swmr), allow_outside=is_allowed)
        return other[link.path]

    def _get_other(self, key: object) -> Any:
        if not isinstance(key, Reference):
            raise TypeError(f"a member is found by str, bytes or a Reference, not {type(key)}")
        if self._is_foreign:
            return self.file[key]
        found = self[key._find(self)._path()]
        found._parent = found._key = None
        return found

    def _set_other(self, name: Name, value: Any) -> None:
        path = _new_name(name)
        if isinstance(value, HLObject) and value._handle.settings.is_nameless:
            self._adopt(path, value)
        elif isinstance(value, HLObject):
            self._link_hard(path, value)
        elif isinstance(value, SoftLink):
            self._link(path, encoded(value.path))
        elif isinstance(value, ExternalLink):
            self._link(path, encoded(value.path), os.fsencode(value.filename))
        elif isinstance(value, np.dtype):
            self._commit_type(path, type_of(value))
        else:
            creation.create(self, path, None, None, value, {})

    def _place_of(self, name: Name) -> str:
        """The path of a link, with no link but hard ones on the way to it."""
        above, _, last = joined(self._path(), decoded(name)).rpartition("/")
        return joined(self[above or "/"]._path(), last)

    def _delete(self, name: Name) -> None:
        handle, history = self._handle, History.of(self._handle)
        with history._lock:
            link = self._describe_link(name) if encoded(name) else None
            if link is None:
                raise KeyError(f"{self.file.filename}: there is no {decoded(name)!r} to delete")
            if not handle.is_writable:
                raise KeyError(f"{self.file.filename}: the file is open for reading only")
            other_link = 0
            if link[0] == c.LINK_HARD:
                _, _, object_id, links, _ = self._describe(encoded(name))
                other_link = object_id if links > 1 else 0
            path = self._place_of(name)
            history.note(handle, self._remove(encoded(name)), path, None, other_link)

    def move(self, source: Name, dest: Name) -> None:
        """Renames a member, without copying. Objects and references that you hold follow it."""
        history = History.of(self._handle)
        with history._lock:
            if source not in self:
                raise ValueError(f"{self.file.filename}: there is no {decoded(source)!r} to move")
            old, root, new = self._place_of(source), self["/"], joined(self._path(), decoded(dest))
            generation = self._move(encoded(source), _new_name(dest))
            history.note(self._handle, generation, old, root._place_of(new))

    # ---- Making members ----

    def _nameless(self, make: Callable[["Group", str], Any]) -> Any:
        file = self.file
        scratch = type(file)(io.BytesIO(), "w")
        scratch._handle.settings.is_nameless = True
        made = make(scratch, "nameless")
        made._made_for = file
        return made

    def _adopt(self, path: bytes, nameless: HLObject) -> None:
        nameless._copy(b".", self, path, c.COPY_NEW, False)
        nameless._bind(self._handle, self._handle.generation, self[path]._path())
        nameless._parent = nameless._key = nameless._made_for = None

    def create_group(
        self, name: Name | None, track_order: bool | None = None, *, track_times: bool = False
    ) -> "Group":
        """Makes a group. By default it keeps the order of creation if the one above it does."""
        creation.check_track_times(track_times)
        if name is None:
            group: Group = self._nameless(lambda above, n: above.create_group(n, track_order))
            return group
        self._make_group(_new_name(name), creation.order_of(track_order))
        group = self[name]
        return group

    def create_dataset(
        self, name: Name | None, shape: Any = None, dtype: Any = None, data: Any = None, **kwds: Any
    ) -> Dataset:
        """Makes a dataset from `data`, or of a shape and a dtype; with only a dtype it is Empty.

        chunks       the shape of a chunk, or True to have one chosen
        maxshape     how far each axis can grow, with None for no limit
        compression  "gzip", "lzf", "szip", "zstd", "lz4", "blosc", "bitshuffle", "bzip2", with
                     a level in compression_opts; or a filter's number, with its parameters
        shuffle, fletcher32, scaleoffset   the other filters
        fillvalue, fill_time, track_order  as in h5py
        codec        for ADIOS2, an operator such as "blosc:clevel=5"
        """
        if name is None:
            made: Dataset = self._nameless(
                lambda above, n: above.create_dataset(n, shape, dtype, data, **kwds)
            )
            return made
        if type(data) is np.ndarray and shape is None and dtype is None and not kwds:
            self[name] = data
        else:
            creation.create(self, _new_name(name), shape, dtype, data, kwds)
        made = self[name]
        return made

    def create_dataset_like(self, name: Name | None, other: Dataset, **kwupdate: Any) -> Dataset:
        """Makes a dataset with the shape, dtype and storage of `other`, but for what is given."""
        names = ["shape", "dtype", "chunks", "shuffle", "fletcher32", "scaleoffset"]
        like = {name: getattr(other, name) for name in names}
        storage = Storage.of(other)
        if "compression" not in kwupdate:
            like |= storage.compression_keywords()
        if storage.has_fill:
            like["fillvalue"] = other.fillvalue
        if other.maxshape != other.shape:
            like["maxshape"] = other.maxshape
        like["track_order"] = bool(other._describe()[1])
        return self.create_dataset(name, **(like | kwupdate))

    def create_virtual_dataset(
        self, name: Name, layout: VirtualLayout, fillvalue: Any = None
    ) -> Dataset:
        """Makes a virtual dataset. What the layout does not cover holds the fill value."""
        layout.make_dataset(self, _new_name(name), fillvalue)
        made: Dataset = self[name]
        return made

    @contextlib.contextmanager
    def build_virtual_dataset(
        self, name: Name, shape: Any, dtype: Any, maxshape: Any = None, fillvalue: Any = None
    ) -> Iterator[VirtualLayout]:
        """Gives a layout to fill in, and makes the virtual dataset at the end of the block."""
        layout = VirtualLayout(shape, dtype, maxshape)
        yield layout
        self.create_virtual_dataset(name, layout, fillvalue)

    def require_group(self, name: Name) -> "Group":
        """The group of that name, which is made if need be."""
        if name not in self:
            with contextlib.suppress(_native.ExistsError):  # another thread was first
                return self.create_group(name)
        group = self[name]
        if not isinstance(group, Group):
            raise TypeError(f"{decoded(name)!r} is a {type(group).__name__}, not a Group")
        return group

    def require_dataset(
        self, name: Name, shape: Any, dtype: Any, exact: bool = False, **kwds: Any
    ) -> Dataset:
        """The dataset of that name, which is made if need be.

        One that exists must have the shape or the maxshape that is given, and a dtype to which
        `dtype` can be cast safely or, with `exact`, the same. Otherwise this raises TypeError.
        """
        if name not in self:
            return self.create_dataset(name, shape, dtype, **kwds)
        found = self[name]
        if not isinstance(found, Dataset):
            raise TypeError(f"{decoded(name)!r} is a {type(found).__name__}, not a Dataset")
        if (shape if shape is None else creation.shape_of(shape)) != found.shape:
            if kwds.get("maxshape") is None:
                raise TypeError(f"{found.name} has the shape {found.shape}, not {shape}")
            if creation.max_shape_of(kwds["maxshape"]) != found.maxshape:
                raise TypeError(f"{found.name} has the maxshape {found.maxshape}")
        if not (np.dtype(dtype) == found.dtype if exact else np.can_cast(dtype, found.dtype)):
            raise TypeError(
                f"{found.name} has the dtype {found.dtype}, which {dtype} does not suit"
            )
        return found

    def copy(
        self,
        source: "Name | HLObject",
        dest: "Name | Group",
        name: Name | None = None,
        shallow: bool = False,
        expand_soft: bool = False,
        expand_external: bool = False,
        expand_refs: bool = False,
        without_attrs: bool = False,
    ) -> None:
        """Copies an object and all below it to a path, or into a group of any file, as `name`.

        References to what is copied lead to the copies. `shallow` stops at a group's own members;
        `expand_soft` and `expand_external` copy what such links lead to.
        """
        origin: HLObject = source if isinstance(source, HLObject) else self[source]
        if isinstance(dest, Group):
            target, path = dest, name or decoded(origin.name).rpartition("/")[2]
        elif isinstance(dest, HLObject):
            raise TypeError("the destination must be a path or a Group")
        else:
            target, path = self, dest
        scope = c.COPY_NEW | bool(shallow) * c.COPY_SHALLOW
        scope |= bool(expand_soft) * c.COPY_FOLLOW_SOFT
        scope |= bool(expand_external) * c.COPY_FOLLOW_EXTERNAL
        for note in origin._copy(b".", target, _new_name(path), scope, without_attrs):
            warnings.warn(note, stacklevel=2)

    # ---- Visiting ----

    def _below(self) -> Iterator[tuple[Any, bool]]:
        start = len(self._path().rstrip("/")) + 1
        for path, is_link in self._walk(c.WALK_RECURSIVE):
            yield shown(decoded(path)[start:]), is_link

    def _objects_below(self) -> Iterator[Any]:
        seen = set()
        for name, is_link in self._below():
            if not is_link:
                _, _, object_id, links, _ = self._describe(encoded(name))
                if links == 1 or object_id not in seen:
                    yield name
                if links > 1:
                    seen.add(object_id)

    def visit(self, func: Callable[[str], T | None]) -> T | None:
        """Calls func(name) once for each object below, until it returns something but None."""
        return _first_result(map(func, self._objects_below()))

    def visititems(self, func: Callable[[str, Any], T | None]) -> T | None:
        """As visit(), with func(name, object)."""
        return self.visit(lambda name: func(name, self[name]))

    def visit_links(self, func: Callable[[str], T | None]) -> T | None:
        """As visit(), but for each link of any kind. Only hard links are followed."""
        return _first_result(func(name) for name, _ in self._below())

    def visititems_links(self, func: Callable[[str, Link], T | None]) -> T | None:
        """As visit_links(), with func(name, link)."""
        return self.visit_links(lambda name: func(name, self._link_at(name)))

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 group>"
        name = "(anonymous)" if self.name is None else f'"{printable(self.name)}"'
        return with_tree(f"<HDF5 group {name} ({len(self)} members)>", self)


def _new_name(name: object) -> bytes:
    if not (path := encoded(name)):
        raise ValueError("a name cannot be empty")
    return path


def _first_result(results: Iterable[T | None]) -> T | None:
    return next((result for result in results if result is not None), None)
