"""Where objects have gone. The library's nodes stand for paths, and h5py's objects for objects."""

import bisect
import operator
from typing import NamedTuple

from ._lock import Locked
from ._native import Handle

# What is removed counts as moved below this, which no path can hold; a rollback moves it back.
GONE = "/\0"


class Move(NamedTuple):
    generation: int
    to: str
    other_link: int  # the id of a removed object that has another hard link, or 0


class History(Locked):
    """The moves and removals in one open file, which each object catches up on when it is used.

    Hold its lock from an edit until its note, and while catching up.
    """

    def __init__(self) -> None:
        super().__init__()
        self._moves: dict[str, list[Move]] = {}
        self._count = 0
        self._limit = 4096
        self._to_undo: list[tuple[str, str]] = []

    @staticmethod
    def of(handle: Handle) -> "History":
        first = handle.first
        if first.history is None:
            made = History()  # another thread can run meanwhile
            first.history = first.history or made
        history: History = first.history
        return history

    def note(
        self, handle: Handle, generation: int, path: str, to: str | None, other_link: int = 0
    ) -> None:
        """Records the move, or without `to` the removal, that began that generation."""
        to = self._add(generation, path, to, other_link)
        if handle.first.in_transaction:
            self._to_undo.append((to, path))
        elif self._count > self._limit:
            self._forget(handle)

    def _add(self, generation: int, path: str, to: str | None, other_link: int = 0) -> str:
        to = f"{GONE}{generation}" if to is None else to
        self._moves.setdefault(path, []).append(Move(generation, to, other_link))
        self._count += 1
        return to

    def begin_transaction(self, handle: Handle) -> None:
        """It lasts until the handle's next commit, or undo_transaction()."""
        self._to_undo = []
        handle.first.in_transaction = True

    def undo_transaction(self, handle: Handle) -> None:
        """Rolls the file back. Objects return to their paths, and those it made are gone."""
        with self._lock:
            try:
                if not (handle.first.in_transaction and handle.is_open):
                    return
                handle.rollback()
            finally:
                handle.first.in_transaction = False
            for path, to in reversed(self._to_undo):
                self._add(handle.note_edit(), to, None)  # what has been made in its place
                self._add(handle.note_edit(), path, to)
            self._forget(handle)

    def follow(self, path: str, generation: int) -> tuple[str, int]:
        """Where the object that was at `path` is now and, if it is GONE, an id to find it by."""
        other_link = 0
        while found := self._next_move(path, generation):
            move, rest = found
            path, generation = move.to + rest, move.generation
            other_link = 0 if rest else move.other_link
        return path, other_link

    def _next_move(self, path: str, generation: int) -> tuple[Move, str] | None:
        candidates = []
        above = path
        while above:
            moves = self._moves.get(above, ())
            at = bisect.bisect_right(moves, generation, key=operator.itemgetter(0))
            if at < len(moves):
                candidates.append((moves[at], path[len(above) :]))
            above = above.rpartition("/")[0]
        return min(candidates, default=None)

    def _forget(self, handle: Handle) -> None:
        """Brings every object up to date, so that memory follows the objects and not the edits."""
        nodes = handle.nodes()
        for node in nodes:
            try:
                node._path()
            except KeyError:
                node._lose()  # type: ignore[attr-defined]
        self._moves.clear()
        self._count, self._limit = 0, 4096 + len(nodes)
