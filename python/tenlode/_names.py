"""Names and paths, which h5py takes as str or bytes, and the words that choose an option."""

from collections.abc import Mapping
from typing import Any, TypeVar

Name = str | bytes
T = TypeVar("T")


def encoded(name: object) -> bytes:
    if isinstance(name, str):
        name = name.encode("utf-8", "surrogateescape")
    if not isinstance(name, bytes):
        raise TypeError(f"a name must be str or bytes, not {type(name).__name__}")
    return name


def decoded(name: object) -> str:
    return name if isinstance(name, str) else encoded(name).decode("utf-8", "surrogateescape")


def shown(name: str) -> Any:
    """The name as h5py hands it out: as bytes if it is not UTF-8."""
    try:
        name.encode()
    except UnicodeEncodeError:
        return encoded(name)
    return name


def printable(name: object) -> str:
    """With whatever a terminal would act on escaped."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in decoded(name))


def joined(base: str, path: str) -> str:
    """An absolute path without empty or "." parts. In a file, ".." is a name like any other."""
    whole = path if path.startswith("/") else f"{base}/{path}"
    return "/" + "/".join(part for part in whole.split("/") if part not in ("", "."))


def chosen(option: str, word: object, choices: Mapping[Any, T]) -> T:
    try:
        return choices[word]
    except (KeyError, TypeError):
        known = ", ".join(repr(choice) for choice in choices if choice is not None)
        raise ValueError(f"{option} must be one of {known}, not {word!r}") from None
