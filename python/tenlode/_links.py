"""Links, to assign to a name in a group and as Group.get(getlink=True) gives them."""

import os
from dataclasses import dataclass

from ._names import Name, decoded


@dataclass(frozen=True)
class HardLink:
    """A name that an object has. To add one, assign the object itself."""


class SoftLink:
    """Leads to whatever is at `path` in the same file, if anything."""

    def __init__(self, path: Name) -> None:
        self._path = decoded(path)

    @property
    def path(self) -> str:
        return self._path

    def __repr__(self) -> str:
        return f'<SoftLink to "{self.path}">'


class ExternalLink:
    """Leads to whatever is at `path` in another file."""

    def __init__(self, filename: Name | os.PathLike[str], path: Name) -> None:
        self._filename, self._path = os.fsdecode(filename), decoded(path)

    @property
    def filename(self) -> str:
        return self._filename

    @property
    def path(self) -> str:
        return self._path

    def __repr__(self) -> str:
        return f'<ExternalLink to "{self.path}" in file "{self.filename}">'
