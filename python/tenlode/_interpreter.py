"""What the recorder needs of a TFLite interpreter, which may be TensorFlow's or LiteRT's."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from ._special import Array


class Interpreter(Protocol):
    def get_tensor_details(self) -> list[dict[str, Any]]: ...
    def get_tensor(self, tensor_index: int, /) -> Array: ...
    def tensor(self, tensor_index: int, /) -> Callable[[], Array]: ...


def _span(interpreter: Interpreter, index: int) -> tuple[int, int] | None:
    """Where a tensor's memory starts and ends; None if it has none."""
    try:
        view = interpreter.tensor(index)()
    except ValueError:
        return None
    if not isinstance(view, np.ndarray) or not view.nbytes:  # a scalar comes as a copy
        return 0, 0
    return view.ctypes.data, view.ctypes.data + view.nbytes


def _overwritten(spans: Mapping[int, tuple[int, int]], wanted: Mapping[int, str]) -> str | None:
    """The name of a wanted tensor that shares its memory with another."""
    end, owner = 0, -1
    for index in sorted(spans, key=spans.__getitem__):
        start, stop = spans[index]
        if start < end and (owner in wanted or index in wanted):
            return wanted[owner if owner in wanted else index]
        if stop > end:
            end, owner = stop, index
    return None


def kept_tensors(interpreter: Interpreter, wanted: Mapping[int, str]) -> set[int]:
    """Those of the wanted tensors, given by index and name, whose values it has.

    It has none for an output that nothing uses, or for what stays inside a delegate. By default it
    also uses a tensor's memory again for a later one, and then hands out that one's values without
    a word. That is a ValueError, and so is another model.
    """
    names = {each["index"]: each["name"] for each in interpreter.get_tensor_details()}
    for index, name in wanted.items():
        if names.get(index) != name:
            raise ValueError(
                f"the interpreter runs another model: its tensor {index} is "
                f"{names.get(index)!r}, not {name!r}"
            )
    spans = {index: span for index in names if (span := _span(interpreter, index))}
    lost = _overwritten(spans, wanted)
    if lost is not None:
        raise ValueError(
            f"the interpreter does not keep {lost!r}: make it with "
            "experimental_preserve_all_tensors=True"
        )
    kept = wanted.keys() & spans.keys()
    if wanted and not kept:
        raise ValueError("the interpreter holds no values: call invoke() first")
    if len(kept) < len(wanted):
        warnings.warn(
            f"the interpreter has no values for {len(wanted) - len(kept)} of the model's tensors, "
            f"such as {wanted[min(wanted.keys() - kept)]!r}; left out. Has it "
            "experimental_preserve_all_tensors=True, and no delegates?",
            stacklevel=3,
        )
    return kept
