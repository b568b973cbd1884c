"""Where objects have gone. The library's nodes stand for paths, and h5py's objects for objects."""

import bisect
import operator
from typing import NamedTuple

from ._native import Handle

# What is removed counts as moved below this, which no path can hold; a rollback moves it back.
GONE = "/\0"


class Move(NamedTuple):
    generation: int
    to: str
    other_link: int  # the id of a removed object that has another hard link, or 0


class History:
    """The moves and removals in one open file, which each object catches up on when it is used."""

    def __init__(self) -> None:
        self._moves: dict[str, list[Move]] = {}
        self._count = 0
        self._limit = 4096
        self._to_undo: list[tuple[str, str]] = []

    @staticmethod
    def of(handle: Handle) -> "History":
        first = handle.first
        if first.history is None:
            first.history = History()
        history: History = first.history
        return history

    def note(self, handle: Handle, path: str, to: str | None, other_link: int = 0) -> None:
        generation = handle.note_edit()
        to = f"{GONE}{generation}" if to is None else to
        self._moves.setdefault(path, []).append(Move(generation, to, other_link))
        self._count += 1
        if handle.first.in_transaction:
            self._to_undo.append((to, path))
        elif self._count > self._limit:
            self._forget(handle)

    def end_transaction(self, handle: Handle, is_undone: bool) -> None:
        moves, self._to_undo = self._to_undo, []
        if is_undone:
            handle.note_edit()
            for path, to in reversed(moves):
                self.note(handle, path, to)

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
                continue
        self._moves.clear()
        self._count, self._limit = 0, 4096 + len(nodes)
