"""The min-max jobs with h5py: `ranges FILE`, or `merge IN.bin OUT.h5`.

Both use its low-level calls, which take a fraction of the time of the usual ones.
"""

import collections
import sys

import h5py

import numpy as np

ENTRY = np.dtype([("model", "u4"), ("subgraph", "u4"), ("index", "u4"), ("pair", "f4", 2)])
ALL = h5py.h5s.ALL


def print_ranges(name: str) -> None:
    pairs = collections.defaultdict(list)
    with h5py.File(name) as file:
        for run in file["value"].values():
            group = run["model_0/subg_0"].id
            for op in group:
                pair = np.empty(2, "f4")
                h5py.h5d.open(group, op).read(ALL, ALL, pair, h5py.h5t.NATIVE_FLOAT)
                pairs[op].append(pair)
    for op, values in pairs.items():
        minima, maxima = np.transpose(values)
        print(op.decode(), np.percentile(minima, 1), np.percentile(maxima, 99))


def merge(source: str, target: str) -> None:
    space = h5py.h5s.create_simple((2,))
    with open(source, "rb") as raw, h5py.File(target, "w") as file:
        for run in range(np.fromfile(raw, "u4", 3)[2]):
            group = file.create_group(f"value/run_{run}/model_0/subg_0").id
            entries = np.fromfile(raw, ENTRY, np.fromfile(raw, "u4", 2)[0])
            for index, pair in zip(entries["index"].tolist(), entries["pair"], strict=True):
                entry = h5py.h5d.create(group, b"op_%d" % index, h5py.h5t.IEEE_F32BE, space)
                entry.write(ALL, ALL, pair, h5py.h5t.NATIVE_FLOAT)


if __name__ == "__main__":
    if sys.argv[1] == "ranges":
        print_ranges(sys.argv[2])
    else:
        merge(sys.argv[2], sys.argv[3])
