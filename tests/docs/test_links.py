"""What the pages point to exists: other pages, headings, sources, and names of the API."""

import re
import subprocess

from doc_blocks import FENCE, PAGES
from harness import ROOT


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them of the headings."""
    found = set()
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        words = re.sub(r"\]\(.*?\)|[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.add(next(a for n in range(99) if (a := words + f"-{n}" * (n > 0)) not in found))
    return found


def links(page):
    """(file, anchor) of each link within the project."""
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    for target in re.findall(r"\]\(([^)\s]*)\)", text):
        if not re.match(r"[a-z]+:", target):
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def broken_links(page):
    return [
        f"{page.name}: {file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def test_no_link_is_broken():
    broken = [link for page in PAGES for link in broken_links(page)]
    assert not broken, "\n".join(broken)


def test_the_readme_leads_to_each_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {file for file, _ in links(readme)} == {readme}


def test_the_names_of_calls_and_constants_exist():
    places = ["CMakeLists.txt", "cmake", "include", "src", "cli", "fortran", "python", "bench"]
    search = ["grep", "-rIhoiE", r"tenlode_\w+", *places, "tests", "--exclude-dir=docs"]
    known = set(subprocess.check_output(search, cwd=ROOT, text=True).split())
    named = re.findall(r"\b(?:tenlode|TENLODE)_\w+", "".join(map(prose, PAGES)))
    assert named and set(named) <= known, set(named) - known


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("## The `x` file's end\n[a](#the-x-files-end) [`b`](a.md#end) [c](b.md)\n")
    assert len(broken_links(page)) == 2
