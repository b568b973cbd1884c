"""dataset.dims: the labels and the scales of its axes."""

from collections.abc import Iterator
from typing import Any

from ._names import Name, decoded, encoded
from ._native import Node, Tensor


class DimensionProxy:
    """One axis. Index it by number or by name for the scales that are attached to it."""

    def __init__(self, dataset: Tensor, axis: int) -> None:
        self._dataset, self._axis = dataset, axis

    @property
    def label(self) -> str:
        """Its label, or "". It can be set."""
        return decoded(self._dataset._axis_label(self._axis))

    @label.setter
    def label(self, text: Name) -> None:
        self._dataset._set_axis_label(self._axis, encoded(text))

    def attach_scale(self, dset: Node) -> None:
        """Makes a dataset of the same file give the coordinates along this axis."""
        self._dataset._attach_scale(self._axis, dset, True)

    def detach_scale(self, dset: Node) -> None:
        """Undoes attach_scale()."""
        self._dataset._attach_scale(self._axis, dset, False)

    def values(self) -> list[Any]:
        """Its scales."""
        return self._dataset._list_scales(self._axis)

    def items(self) -> list[tuple[str, Any]]:
        """Its scales, each with the name that make_scale() gave it."""
        return [(decoded(scale._scale_name() or ""), scale) for scale in self.values()]

    def keys(self) -> list[str]:
        """The names of its scales."""
        return [name for name, _ in self.items()]

    def __getitem__(self, key: int | str) -> Any:
        if not isinstance(key, str):
            return self.values()[key]
        for name, scale in self.items():
            if name == key:
                return scale
        raise KeyError(f"axis {self._axis} has no scale named {key!r}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.values())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DimensionProxy):
            return NotImplemented
        return self._axis == other._axis and self._dataset == other._dataset

    def __hash__(self) -> int:
        return hash((self._dataset, self._axis))

    def __repr__(self) -> str:
        if not self._dataset:
            return "<Dimension of closed HDF5 dataset>"
        return f'<"{self.label}" dimension {self._axis} of {self._dataset!r}>'


class DimensionManager:
    """The axes of a dataset, as a sequence."""

    def __init__(self, dataset: Tensor) -> None:
        self._dataset = dataset

    def __len__(self) -> int:
        return len(self._dataset._shape or ())

    def __getitem__(self, axis: int) -> DimensionProxy:
        if not -len(self) <= axis < len(self):
            raise IndexError(f"there is no axis {axis} among {len(self)}")
        return DimensionProxy(self._dataset, axis % len(self))

    def __iter__(self) -> Iterator[DimensionProxy]:
        return (self[axis] for axis in range(len(self)))

    def __repr__(self) -> str:
        if not self._dataset:
            return "<Dimensions of closed HDF5 dataset>"
        return f"<Dimensions of {self._dataset!r}>"
