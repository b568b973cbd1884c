"""Min-max files as ONE writes and reads them, and its formulas.

A run is a dict from (model, subgraph, kind, index, output) to (min, max).
"""

import re
import struct

import h5py

import numpy as np

MAGIC = 0x4F4D4D44
f32 = np.float32


def op(index, output=0, subgraph=0, model=0):
    return model, subgraph, "op", index, output


def input_(index, subgraph=0, model=0):
    return model, subgraph, "input", index, 0


def key_path(key):
    model, subgraph, kind, index, output = key
    return f"model_{model}/subg_{subgraph}/{kind}_{index}" + (f"_out_{output}" if output else "")


def write_hdf5(path, runs, dtype=">f4", numbers=None, **options):
    with h5py.File(path, "w", **options) as file:
        values = file.create_group("value")
        for number, run in zip(numbers or range(len(runs)), runs, strict=True):
            group = values.create_group(f"run_{number}")
            for key, pair in run.items():
                group[key_path(key)] = np.array(pair, dtype)
    return path


def read_hdf5(path):
    """Also checks that the runs have no gaps, and the stored type of each entry."""
    runs = []

    def take(name, entry):
        if isinstance(entry, h5py.Dataset):
            assert entry.id.get_type() == h5py.h5t.IEEE_F32BE and entry.shape == (2,)
            found = re.fullmatch(r"model_(\d+)/subg_(\d+)/(op|input)_(\d+)(?:_out_(\d+))?", name)
            model, subgraph, kind, index, output = found.groups("0")
            key = int(model), int(subgraph), kind, int(index), int(output)
            runs[-1][key] = tuple(entry[()].tolist())

    with h5py.File(path) as file:
        for number in range(len(file["value"])):
            runs.append({})
            file[f"value/run_{number}"].visititems(take)
    return runs


def raw_bytes(runs, order="<", early=False):
    parts = [
        b"" if early else struct.pack(f"{order}2I", MAGIC, 1),
        struct.pack(f"{order}I", len(runs)),
    ]
    for run in runs:
        ops = [key for key in run if key[2] == "op"]
        inputs = [key for key in run if key[2] == "input"]
        parts.append(struct.pack(f"{order}2I", len(ops), len(inputs)))
        for key in ops + inputs:
            model, subgraph, _, index, output = key
            field = 1 << 31 | output << 16 | model if output else model
            parts.append(struct.pack(f"{order}3I2f", field, subgraph, index, *run[key]))
    return b"".join(parts)


def write_raw(path, runs, **options):
    path.write_bytes(raw_bytes(runs, **options))
    return path


def random_runs(seed, count, keys, presence=1.0):
    random = np.random.default_rng(seed)
    runs = []
    for _ in range(count):
        present = [keys[i] for i in random.permutation(len(keys)) if random.random() < presence]
        pairs = np.sort(random.normal(0, 50, (len(present), 2)).astype(f32)).tolist()
        runs.append(dict(zip(present, map(tuple, pairs), strict=True)))
    return runs


def percentile(values, percent):
    s, n, p = np.sort(np.array(values, f32)), len(values), f32(percent)
    if n == 1 or p == 0:
        return s[0]
    if p == 100:
        return s[-1]
    i = int(float(f32(n - 1) * p) / 100.0)
    q = float(f32(i) / f32(n - 1))
    fraction = f32((float(p) / 100.0 - q) / ((i + 1.0) / (n - 1.0) - q))
    return s[i] + fraction * (s[i + 1] - s[i])


def moving_average(values, batch, constant, pick):
    alpha = f32(1) - f32(constant)
    batches = [f32(pick(values[i : i + batch])) for i in range(0, len(values), batch)]
    average = batches[0]
    for value in batches[1:]:
        average = f32(float(average * alpha) + float(value) * (1.0 - float(alpha)))
    return average
