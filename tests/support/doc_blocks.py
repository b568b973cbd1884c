"""The fenced blocks of a page of the manual."""

import os
import re
import subprocess

from harness import BUILD, ROOT


def blocks(page, heading=None):
    """(language, code) of each block, in the whole page or below one of its `##` headings."""
    text = (ROOT / "docs" / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


def run_shell(script, folder):
    """Every command must succeed. Returns what they print."""
    path = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"
    options = {"env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
