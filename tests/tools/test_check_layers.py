"""The sources depend on one another one way, and the checker sees each way of breaking that."""

import json
import subprocess
import sys

import pytest

from harness import BUILD, ROOT

SOUND = {
    "include/tenlode/tenlode.h": "int tenlode_top(void);",
    "src/base/low.h": "int low(void);",
    "src/base/low.c": '#include "base/low.h"\nint low(void) { return 1; }',
    "src/api/shared.h": "int first(void); int second(void);",
    "src/api/first.c": '#include "api/shared.h"\nint first(void) { return second(); }',
    "src/api/second.c": '#include "api/shared.h"\n#include "base/low.h"\n'
    "int second(void) { return low(); }",
    "cli/main.c": '#include "tenlode/tenlode.h"\nint main(void) { return tenlode_top(); }',
}


def check(root, *arguments):
    command = [sys.executable, ROOT / "tools" / "check_layers.py", "--root", root, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def write(root, changes):
    for name, text in (SOUND | changes).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")


def build(root):
    entries = []
    for source in root.rglob("*.c"):
        command = f"cc -Iinclude -Isrc -o {source.stem}.o -c {source.relative_to(root)}"
        subprocess.run(command.split(), cwd=root, check=True)
        entries.append({"directory": str(root), "command": command, "file": str(source)})
    (root / "compile_commands.json").write_text(json.dumps(entries))
    return root


def test_the_project_keeps_to_its_layers():
    result = check(ROOT, "--build", BUILD)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_sound_tree_passes(tmp_path):
    write(tmp_path, {})
    result = check(tmp_path, "--build", build(tmp_path))
    assert (result.returncode, result.stdout) == (
        0,
        "The includes and calls of 7 files run one way.\n",
    )


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"cli/main.c": '#include "base/low.h"'}, "cli/main.c may not include base/low.h"),
        ({"cli/main.c": "#include <base/low.h>"}, "cli/main.c may not include base/low.h"),
        ({"python/native/a.c": '#include "api/shared.h"'}, "may not include api/shared.h"),
        ({"fortran/a.c": '#include "tenlode/../../src/base/low.h"'}, "a.c may not include"),
        ({"src/base/low.c": '#include "api/shared.h"'}, "low.c may not include api/shared.h"),
        ({"src/stray.c": ""}, "src/stray.c is in no layer"),
        (
            {
                "src/base/low.c": '#include "base/other.h"',
                "src/base/other.h": "",
                "src/base/other.c": '#include "base/low.h"',
            },
            "src/base/low includes src/base/other, which includes src/base/low",
        ),
    ],
)
def test_a_wrong_include_fails(tmp_path, changes, complaint):
    write(tmp_path, changes)
    result = check(tmp_path)
    assert result.returncode == 1
    assert complaint in result.stdout


def test_calls_in_a_circle_fail_behind_a_shared_header(tmp_path):
    calls_back = '#include "api/shared.h"\nint second(void) { return first(); }'
    write(tmp_path, {"src/api/second.c": calls_back})
    assert check(tmp_path).returncode == 0
    result = check(tmp_path, "--build", build(tmp_path))
    assert result.returncode == 1
    assert "first uses second of src/api/second, which uses first of" in result.stdout


def test_a_build_without_objects_fails(tmp_path):
    write(tmp_path, {})
    (tmp_path / "compile_commands.json").write_text("[]")
    result = check(tmp_path, "--build", tmp_path)
    assert result.returncode == 1
    assert "no objects" in result.stderr
