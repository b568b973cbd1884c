"""What `diff --scale 0.04` measures, for float32 scores against int8 ones in two .npy files."""

import sys

import numpy as np

a = np.load(sys.argv[1])
b = np.float32(0.04) * np.load(sys.argv[2])
error = np.abs(a - b)
noise = np.vdot(error, error)
best = [np.argpartition(x, -5, axis=1)[:, -5:] for x in (a, b)]
print(
    error.max(),
    error.mean(),
    100 * (error / np.abs(a)).mean(),
    (error.max(1) / np.ptp(a, axis=1)).mean(),
    noise / a.size,
    (a.argmax(1) == b.argmax(1)).mean(),
    (best[0][:, :, None] == best[1][:, None, :]).sum() / (5 * len(a)),
    10 * np.log10(np.vdot(a, a) / noise),
    np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b),
)
