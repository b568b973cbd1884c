"""What datasets and attributes share: a dtype, and elements to read."""

from typing import Any

from . import _native
from ._dtypes import dtype_of
from ._forms import stored_form
from ._history import GONE, History
from ._names import decoded, joined
from ._special import Dtype, Empty


class Followed(_native.Node):
    """A node that stays with its object when that is moved, and says so when it is removed."""

    _gone: tuple[str, int] | None = None

    def _lose(self) -> None:
        """Whatever comes to be at its path is another object."""
        self._gone = self._gone or (GONE, self._generation)

    def _catch_up(self) -> None:
        history = History.of(self._handle)
        with history._lock:
            self._follow(history)

    def _follow(self, history: History) -> None:
        handle = self._handle
        generation = handle.generation
        if self._is_foreign and self._key is not None:
            self._bind(handle, generation, self._route())
            return
        path, since = self._gone or (self._last_path(), self._generation)
        now, other_link = history.follow(path, since)
        if other_link:
            root = Followed.__new__(Followed)
            root._bind(handle, generation, "/")
            try:
                now = root._find_id(other_link)._last_path()
            except KeyError:
                other_link = 0
        if now.startswith(GONE):
            self._gone = now, generation
            raise KeyError(f"{handle.settings.filename}: {self._last_path()}: it has been removed")
        self._gone = None
        if now != path:
            self._parent = self._key = None
        self._bind(handle, generation, now)

    def _route(self) -> str:
        """The path by which it was reached, links and all."""
        keys, node = [], self
        while node._key is not None:
            keys.append(decoded(node._key))
            node = node._parent
        route = node._path()
        for key in reversed(keys):
            route = joined(route, key)
        return route


class Value(Followed, _native.Tensor):
    """A dataset or an attribute."""

    @property
    def dtype(self) -> Dtype:
        """NumPy's dtype for its elements."""
        plain = self._plain_dtype
        return dtype_of(self._stored_type().tree()) if plain is None else plain


class Attribute(Value):
    """Lives only as long as it takes to read it."""

    def _catch_up(self) -> None:
        self._bind(self._handle, self._handle.generation)

    def _get_other(self, key: Any) -> Any:
        if self._shape is None:
            return Empty(self.dtype)
        array = self._read(stored_form(self, as_str=True), (), self._handle.cast)
        return array if array.ndim else array[()]
