"""Draws how much faster tenlode is than its peer, for each job that has a target."""

import math
from collections.abc import Sequence
from html import escape

from measure import Comparison

LABEL_WIDTH, PLOT_WIDTH, ROW_HEIGHT, TOP = 470, 380, 24, 52
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200)


def x_of(ratio: float) -> float:
    clamped = min(max(ratio, TICKS[0]), TICKS[-1])
    return LABEL_WIDTH + PLOT_WIDTH * math.log(clamped / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.0f} {top:.0f}V{bottom:.0f}" stroke="{colour}" stroke-width="{width}"/>'


def row(comparison: Comparison, target: float, top: float) -> list[str]:
    ratio = comparison.ratio
    left, right = sorted((x_of(1), x_of(ratio)))
    colour = "#2a78b5" if ratio >= target else "#d9822b"
    return [
        text(LABEL_WIDTH - 10, top + 16, comparison.job, "end"),
        f'<rect x="{left:.0f}" y="{top + 5:.0f}" width="{right - left:.0f}" height="14" '
        f'fill="{colour}"/>',
        line(x_of(target), top + 2, top + 22, "#000", 2),
        text(max(right, x_of(target)) + 6, top + 16, f"{ratio:.3g}x"),
    ]


def draw(comparisons: Sequence[Comparison]) -> str:
    shown = [(each, each.target) for each in comparisons if each.target is not None]
    shown.sort(key=lambda pair: -pair[0].ratio)
    width, height = LABEL_WIDTH + PLOT_WIDTH + 50, TOP + ROW_HEIGHT * len(shown) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(width - 10, 18, "Times as fast as the peer; the black mark is the target", "end"),
    ]
    for tick in TICKS:
        parts += [line(x_of(tick), TOP - 4, height - 8, "#ddd")]
        parts += [text(x_of(tick), TOP - 10, f"{tick:g}x", "middle")]
    for index, (comparison, target) in enumerate(shown):
        parts += row(comparison, target, TOP + index * ROW_HEIGHT)
    return "\n".join([*parts, "</svg>\n"])
