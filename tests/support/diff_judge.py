"""The metrics of diff, by NumPy."""

import numpy as np


def top_share(a, b, k):
    """Places that NaN leaves empty in both rows agree."""

    def chosen(rows):
        mask = np.zeros(rows.shape, bool)
        np.put_along_axis(mask, np.argsort(-rows, axis=1, kind="stable")[:, :k], True, axis=1)
        return mask & ~np.isnan(rows)

    first, second = chosen(a), chosen(b)
    empty = k - np.maximum(first.sum(1), second.sum(1))
    return ((first & second).sum(1) + empty).mean() / k


@np.errstate(divide="ignore")
def expected_metrics(a, b, axis=-1):
    """With no `axis`, the whole is one row."""
    a, b = (
        x.reshape(1, -1) if axis is None else np.moveaxis(x, axis, -1).reshape(-1, x.shape[axis])
        for x in (np.asarray(a, float), np.asarray(b, float))
    )
    error, spread = abs(a - b), np.ptp(a, axis=1)
    return {
        "max_abs": error.max(),
        "mae": error.mean(),
        "mape": 100 * abs(error / a).mean(),
        "mpeir": (error.max(1) / np.where(spread, spread, 1)).mean(),
        "mse": (error**2).mean(),
        "top1": top_share(a, b, 1),
        "top5": top_share(a, b, 5) if a.shape[1] >= 5 else None,
        "sqnr": 10 * np.log10((a**2).sum() / (error**2).sum()),
        "cosine": (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b),
        "rows": len(a),
    }
