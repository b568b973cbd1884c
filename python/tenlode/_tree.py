"""The first lines of a group's tree, for its repr."""

from collections.abc import Iterator
from typing import Any

from . import _constants as c
from ._names import printable

MOST_LINES = 24
MOST_CHILDREN = 8


def _summary(group: Any, name: Any) -> tuple[str, Any]:
    """What to say of a member, and the member itself if it is a group."""
    try:
        kind, target, file = group._describe_link(name)
        if kind != c.LINK_HARD:
            return f" -> {f'{printable(file)}:' if file else ''}{printable(target or '?')}", None
        member = group[name]
        if hasattr(member, "shape"):
            return f"  {member.dtype} {member.shape}", None
        return (f"  type {member.dtype}", None) if hasattr(member, "dtype") else ("/", member)
    except (OSError, KeyError, TypeError, ValueError) as error:
        return f"  ({printable(str(error))})", None


def _lines(group: Any, indent: str) -> Iterator[str]:
    names = group._walk(c.WALK_NO_INFO | c.WALK_CREATION_ORDER, MOST_CHILDREN + 1)
    for name in names[:MOST_CHILDREN]:
        summary, below = _summary(group, name)
        yield f"{indent}{printable(name)}{summary}"
        if below is not None:
            yield from _lines(below, indent + "  ")
    if len(names) > MOST_CHILDREN:
        yield f"{indent}... and {len(group) - MOST_CHILDREN} more"


def with_tree(heading: str, group: Any) -> str:
    lines = [heading]
    try:
        for line in _lines(group, "  "):
            if len(lines) > MOST_LINES:
                lines.append("  ...")
                break
            lines.append(line)
    except OSError as error:
        lines.append(f"  ({printable(str(error))})")
    return "\n".join(lines)
