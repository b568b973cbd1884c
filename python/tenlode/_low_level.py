"""Says why h5py's low-level API cannot be found."""

import re
import sys
from typing import Any, NoReturn

_NAMES = re.compile(r"h5[a-z]{0,2}|_hl|filters|get_config|(un)?register(ed)?_drivers?")


def is_low_level(name: str) -> bool:
    return _NAMES.fullmatch(name) is not None


def refusal(name: str) -> str:
    return f"{name} belongs to h5py's low-level API, which tenlode does not have"


class Id:
    """obj.id. It answers only what programs of the high-level API commonly ask it."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    @property
    def valid(self) -> bool:
        """Whether its object can still be used."""
        return bool(self._owner)

    def __bool__(self) -> bool:
        return self.valid

    @property
    def shape(self) -> Any:
        """That of a dataset or an attribute."""
        return self._owner._shape

    @property
    def dtype(self) -> Any:
        """That of a dataset, an attribute or a named type."""
        return self._owner.dtype

    def get_storage_size(self) -> int:
        """The bytes that a dataset's elements take in the file."""
        return int(self._owner._stored_bytes())

    def refresh(self) -> None:
        """As Dataset.refresh()."""
        self._owner.refresh()

    def flush(self) -> None:
        """As Dataset.flush()."""
        self._owner.flush()

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(refusal(f"id.{name}"))


class Finder:
    """The last on sys.meta_path, so it hears only of imports that would fail anyway."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        package, _, module = name.partition(".")
        if sys.modules.get(package) is sys.modules[__package__ or ""] and is_low_level(module):
            raise ImportError(refusal(name), name=name)
