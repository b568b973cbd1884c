"""Every block of the manual is run: here, or by the leg of .ci/run that has what it needs."""

import re

import pytest

import samples
from checkout_commands import dry_run
from doc_blocks import FENCE, PAGES, blocks_of
from following import LANGUAGES, LINKER_SCRIPT, MPI, Follower, cmake_setting, link_prefix
from harness import BUILD, ROOT

# tests/tensorflow/test_guide.py runs all blocks of this page that are in these languages.
GUIDE, GUIDE_LANGUAGES = ROOT / "docs" / "quantization.md", {"python", "sh", "text"}
CONSUMERS = ROOT / "tests" / "consumers"
LOOKS_LIKE_CODE = re.compile(r"(?m)^(?:\$ )?(tenlode[ _].*|make .*|.*\b(?:pytest|mpiexec) .*)")

# What the builds have on which .ci/run runs this file. The last runs `-k +mpi` alone.
LEGS = {
    "conda": {"python", "adios2"},
    "debian": {"python", "libhdf5's Fortran module"},
    "mpi": {"mpi", "adios2"},
}


def features():
    found = {
        "python": any(BUILD.glob("python/tenlode/_native*.so")),
        "adios2": (BUILD / "src/stores/adios2/CMakeFiles/tenlode_adios2_objects.dir").exists(),
        "libhdf5's Fortran module": LINKER_SCRIPT.exists(),
        "mpi": cmake_setting("TENLODE_MPI") == "ON",
    }
    return {name for name, is_there in found.items() if is_there}


def needs(block):
    if block.language in ("json", "toml", "text"):
        return set()
    code = re.sub(r"(?m)(^|\s)(#|!|//) .*|/\*.*?\*/", "", block.code)
    found = {
        "python": block.language == "python",
        "adios2": re.search(r"\.(bp[45]?|sst)\b", code),
        "libhdf5's Fortran module": re.search(r"\bh5[dfg]open_f\b", code),
        "mpi": MPI.search(code),
    }
    return {name for name, is_needed in found.items() if is_needed}


def consumer_files(block):
    """For a block of another project's build, the files of tests/consumers that may have it."""
    if block.language == "cmake":
        return list(CONSUMERS.rglob("CMakeLists.txt"))
    if block.language == "toml" and "[dependencies]" in block.code:
        return list(CONSUMERS.rglob("fpm.toml"))
    if block.language == "sh" and re.search(r"(?m)^fpm ", block.code):
        return [CONSUMERS / "run.sh"]
    return None


def is_excerpt(code, path):
    """The file has these lines in this order, apart from comments and indentation."""

    def lines(text):
        return filter(None, (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines()))

    rest = lines(path.read_text())
    return all(line in rest for line in lines(code))


def blocks_to_follow(page):
    return [] if page == GUIDE else [b for b in blocks_of(page) if consumer_files(b) is None]


def why_uncovered(block):
    if block.page == GUIDE:
        return None if block.language in GUIDE_LANGUAGES else "tests/tensorflow passes it over"
    if (files := consumer_files(block)) is not None:
        is_built = any(is_excerpt(block.code, path) for path in files)
        return None if is_built else "no project in tests/consumers has these lines"
    if block.language not in LANGUAGES:
        return f"no test runs the language {block.language!r}"
    if not any(needs(block) <= has for has in LEGS.values()):
        return f"no leg has all of {sorted(needs(block))}"
    if block.language == "text":
        run = "".join(b.code for page in PAGES for b in blocks_of(page) if b.language != "text")
        for line in LOOKS_LIKE_CODE.findall(block.code):
            if line not in run:
                return f"no page runs `{line}`"
    return None


def name_of(page):
    is_parallel = any("mpi" in needs(block) for block in blocks_to_follow(page))
    return page.name + "+mpi" * is_parallel


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    return link_prefix(tmp_path_factory.mktemp("prefix"))


def follow(page, tmp_path, prefix):
    has, folder = features(), tmp_path / "folder"
    blocks = [b for b in blocks_to_follow(page) if needs(b) <= has and b.language in LANGUAGES]
    folder.mkdir()
    samples.make(page.name, folder)
    with Follower(blocks, folder, tmp_path, prefix) as follower:
        for block in blocks:
            follower.run(block)


@pytest.mark.parametrize("page", [*filter(blocks_to_follow, PAGES)], ids=name_of)
def test_a_page_can_be_followed(page, tmp_path, prefix):
    follow(page, tmp_path, prefix)


def test_some_leg_runs_each_block():
    reasons = {str(block): why_uncovered(block) for page in PAGES for block in blocks_of(page)}
    uncovered = [f"{place}: {reason}" for place, reason in reasons.items() if reason]
    assert not uncovered, "\n".join(uncovered)


def test_commands_for_the_checkout_in_tables_and_sentences_exist():
    prose = "".join(FENCE.sub("", page.read_text()) for page in PAGES)
    commands = set(re.findall(r"`([^`\n\[\]]+ [^`\n\[\]]+)`", prose))
    assert sum(map(dry_run, commands)) > 10


def page_of(tmp_path, language, code):
    page = tmp_path / "page.md"
    page.write_text(f"# Title\n\n```{language}\n{code}\n```\n")
    return page


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", "tenlode ls missing.h5\ntrue"),
        ("sh", "tenlode ls missing.h5 &"),
        ("sh", "make no-such-target"),
        ("sh", "TENLODE_NO_SUCH=1 make"),
        ("console", "$ echo 12\n1"),
        ("console", "$ seq 3\n1...3"),
        ("console", "$ echo more"),
        ("python", "raise SystemExit"),
        ("c", "return 1;"),
        ("fortran", "program p\nerror stop\nend"),
    ],
)
def test_a_wrong_block_fails(language, code, tmp_path, prefix):
    with pytest.raises(AssertionError, match=r"page\.md:3"):
        follow(page_of(tmp_path, language, code), tmp_path, prefix)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("", "tenlode ls a.h5"),
        ("text", "tenlode ls nowhere.h5"),
        ("cmake", "find_package(other)"),
        ("python", "MPI_Init()"),
    ],
)
def test_a_block_that_nothing_runs_is_noticed(language, code, tmp_path):
    (block,) = blocks_of(page_of(tmp_path, language, code))
    assert why_uncovered(block)
