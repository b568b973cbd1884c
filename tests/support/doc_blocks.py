"""The pages of the manual, and their fenced blocks."""

import os
import re
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^ *```(\S*)[^\n]*\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int  # of the opening fence
    heading: str  # the last `##` heading above it
    language: str
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks_of(page):
    text, found = page.read_text(), []
    for fence in FENCE.finditer(text):
        before = text[: fence.start()]
        headings = ["", *re.findall(r"^## (.*)", FENCE.sub("", before), re.MULTILINE)]
        line = before.count("\n") + 1
        found.append(Block(page, line, headings[-1], fence[1], textwrap.dedent(fence[2])))
    assert "```" not in FENCE.sub("", text), f"{page}: a block is not closed"
    return found


def blocks(page, heading=None):
    """(language, code) of each block, in the whole page or below one of its `##` headings."""
    found = [each for each in blocks_of(ROOT / "docs" / page) if heading in (None, each.heading)]
    assert found, f"{page} has no such blocks"
    return [(each.language, each.code) for each in found]


def run_shell(script, folder):
    """Every command must succeed, and report nothing. Returns what they print."""
    path = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"
    options = {"env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, check=False, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout
