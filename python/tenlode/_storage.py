"""How a dataset is stored, and its filters under h5py's names."""

from array import array
from typing import Any, NamedTuple

from . import _constants as c
from ._native import Node

COMPRESSIONS = {
    "gzip": c.FILTER_ID_DEFLATE,
    "szip": c.FILTER_ID_SZIP,
    "lzf": c.FILTER_ID_LZF,
    "zstd": c.FILTER_ID_ZSTD,
    "lz4": c.FILTER_ID_LZ4,
    "blosc": c.FILTER_ID_BLOSC,
    "bitshuffle": c.FILTER_ID_BITSHUFFLE,
    "bzip2": c.FILTER_ID_BZIP2,
}
_NO_COMPRESSIONS = (c.FILTER_ID_SHUFFLE, c.FILTER_ID_FLETCHER32, c.FILTER_ID_SCALE_OFFSET)
SZIP_CODINGS = {"ec": 4, "nn": 32}


class Storage(NamedTuple):
    """See tenlode_storage. A filter is (id, parameters as bytes, name)."""

    layout: int
    max_shape: tuple[int | None, ...]
    chunk: tuple[int, ...] | None
    filters: list[tuple[int, bytes, str | None]]
    has_fill: bool
    fill_time: int
    mappings: list[tuple[bytes, str, Any, Any]]
    externals: list[tuple[str, int, int]]

    @classmethod
    def of(cls, node: Node) -> "Storage":
        return cls(*node._describe_storage())

    def parameters(self, filter_id: int) -> tuple[int, ...] | None:
        """Those of a filter, or None if the dataset does not have it."""
        found = (packed for number, packed, _ in self.filters if number == filter_id)
        return next((tuple(array("I", packed)) for packed in found), None)

    def compression(self) -> str | None:
        ids = [number for number, _, _ in self.filters if number not in _NO_COMPRESSIONS]
        known = (name for name in ("gzip", "lzf", "szip") if COMPRESSIONS[name] in ids)
        return next(known, "unknown" if ids else None)

    def compression_options(self) -> Any:
        if level := self.parameters(c.FILTER_ID_DEFLATE):
            return level[0]
        szip = self.parameters(c.FILTER_ID_SZIP)
        if szip and len(szip) > 1:
            return "nn" if szip[0] & SZIP_CODINGS["nn"] else "ec", szip[1]
        return None

    def compression_keywords(self) -> dict[str, Any]:
        """What create_dataset() needs in order to compress in the same way."""
        name: Any = self.compression()
        if name != "unknown":
            return {"compression": name, "compression_opts": self.compression_options()}
        name = next(n for n, _, _ in self.filters if n not in _NO_COMPRESSIONS)
        # Bitshuffle's stored parameters start with three that are filled in.
        given = (self.parameters(name) or ())[3 if name == c.FILTER_ID_BITSHUFFLE else 0 :]
        return {"compression": name, "compression_opts": given}
