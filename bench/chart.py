"""Draws how much faster tenlode is than its fastest peer, in some typical jobs."""

import math
from collections.abc import Sequence
from html import escape

from measure import Comparison

LABEL_WIDTH, PLOT_WIDTH, ROW_HEIGHT, TOP = 280, 400, 24, 52
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 400)
LABELS = {
    "Python: f[name] = x, 20,000 tensors of 64 bytes, CPU": "Python: write 20,000 small tensors",
    "Python: f[name][()], the same in random order, CPU": "Python: read them in random order",
    "Python: 128 MiB, deflated, by the clock": "Python: read 128 MiB, compressed",
    "minmax ranges, 100,000 tensors": "find the ranges of 100,000 tensors",
    "minmax merge, 100,000 tensors": "write them to a new file",
    "calibration set, reading 20,000 records": "read 20,000 calibration records",
    "Fortran: write 100,000 small datasets": "Fortran: write 100,000 small tensors",
    "write 1000 iterations of 100 attributes, group-based HDF5": "openPMD: write a series to HDF5",
    "append 10,000 rows, a commit after each": "append 10,000 rows, a commit after each",
    "write 128 MiB with shuffle and deflate 4, synced": "write 128 MiB, compressed",
    "read 128 MiB, contiguous, little-endian": "read 128 MiB, plain",
    "write 128 MiB plain, synced": "write 128 MiB, plain",
}


def x_of(ratio: float) -> float:
    clamped = min(max(ratio, TICKS[0]), TICKS[-1])
    return LABEL_WIDTH + PLOT_WIDTH * math.log(clamped / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def against_fastest_peer(comparison: Comparison) -> tuple[float, str]:
    seconds = comparison.seconds
    peers = [name for name in seconds if not name.startswith(("tenlode", "plain"))]
    fastest = min(peers, key=lambda name: seconds[name])
    return seconds[fastest] / seconds["tenlode"], fastest


def row(label: str, ratio: float, peer: str, top: float) -> list[str]:
    left, right = sorted((x_of(1), x_of(ratio)))
    return [
        text(LABEL_WIDTH - 10, top + 16, label, "end"),
        f'<rect x="{left:.0f}" y="{top + 5:.0f}" width="{right - left:.0f}" height="14" '
        f'fill="#2a78b5"/>',
        text(right + 6, top + 16, f"{ratio:.{0 if ratio >= 10 else 1}f}x {peer}"),
    ]


def draw(comparisons: Sequence[Comparison]) -> str:
    by_job = {each.job: each for each in comparisons}
    shown = [job for job in LABELS if job in by_job]
    width, height = LABEL_WIDTH + PLOT_WIDTH + 80, TOP + ROW_HEIGHT * len(shown) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(LABEL_WIDTH, 18, "Times as fast as the fastest peer"),
    ]
    for tick in TICKS:
        parts += [f'<path d="M{x_of(tick):.0f} {TOP - 4}V{height - 8}" stroke="#ddd"/>']
        parts += [text(x_of(tick), TOP - 10, f"{tick:g}x", "middle")]
    for index, job in enumerate(shown):
        parts += row(LABELS[job], *against_fastest_peer(by_job[job]), TOP + index * ROW_HEIGHT)
    return "\n".join([*parts, "</svg>\n"])
