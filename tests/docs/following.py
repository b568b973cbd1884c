"""Follows a page as its reader would: block after block, in one folder, on the build under test.

| Language | The block |
|---|---|
| sh | runs under `bash -e`; commands for the checkout, such as `make`, get a dry run |
| console | each `$ ` line runs, may fail, and must print what follows it; `...` matches anything |
| python | continues one script |
| c, cpp, fortran | is compiled and run. C statements are put in a `main` with `tenlode_error err` |
| json, toml | must parse; JSON may be JSON Lines |
| text | is not run |
"""

import json
import os
import re
import signal
import subprocess
import sys
import tomllib
from contextlib import suppress

from checkout_commands import dry_run_and_remove
from harness import BUILD, ROOT, loopback

TIMEOUT = 120
SUFFIXES = {"c": ".c", "cpp": ".cpp", "fortran": ".f90"}
LANGUAGES = {"sh", "console", "python", "json", "toml", "text", *SUFFIXES}
WARNINGS = "-Wall -Werror -Wno-unused-variable"
# For one process, and for MPI.
COMPILERS = {
    "c": (f"cc -std=gnu11 {WARNINGS}", f"mpicc -std=gnu11 {WARNINGS}"),
    "cpp": (f"c++ -std=c++17 {WARNINGS}", f"mpicxx -std=c++17 {WARNINGS}"),
    "fortran": ("gfortran -fcheck=all", "mpifort -fcheck=all"),
}
MPI = re.compile(r"\bMPI_Init\b|\bmpi(exec|cc|fort)\b")
STREAM = re.compile(r"\.sst\b")
ADIOS2_LEAKS = ROOT / "tests" / "stores" / "adios2" / "leaks.supp"
LINKER_SCRIPT = BUILD / "fortran" / "script" / "libtenlode_fortran.so"

# Runs each script whose name comes on stdin in one namespace, and answers with a line.
INTERPRETER = """
import sys
sys.stdout = sys.stderr
for _script in sys.stdin:
    exec(compile(open(_script.strip()).read(), _script.strip(), "exec"))
    print("done", file=sys.__stdout__, flush=True)
"""


def cmake_setting(name):
    found = re.search(rf"(?m)^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())
    return found[1] if found else ""


def sanitizer_flags():
    """As cmake/settings.cmake links the build's own programs."""
    sanitizers, runtime = map(cmake_setting, ["TENLODE_SANITIZE", "TENLODE_CXX_RUNTIME"])
    flags = f"-fsanitize={sanitizers} -fno-sanitize-recover=all"
    if os.path.isfile(runtime):
        flags += f" -Wl,-rpath,{os.path.dirname(runtime)}"
        flags += f" -Wl,--push-state,--no-as-needed,{runtime},--pop-state"
    return flags if sanitizers else ""


def sanitizer_runtimes():
    libraries = subprocess.check_output(["ldd", BUILD / "lib" / "libtenlode.so"], text=True)
    return re.findall(r"=> (\S*lib(?:asan|stdc\+\+)\S*)", libraries) * ("libasan" in libraries)


def link_prefix(prefix):
    """Lays the build out as an installation, of links, for its own pkg-config files to find."""
    libraries, headers = prefix / "lib", prefix / "include" / "tenlode"
    (libraries / "pkgconfig").mkdir(parents=True)
    headers.mkdir(parents=True)
    for entry in (BUILD / "lib").iterdir():
        is_script = entry.name == LINKER_SCRIPT.name and LINKER_SCRIPT.exists()
        (libraries / entry.name).symlink_to(LINKER_SCRIPT if is_script else entry)
    for entry in (ROOT / "include" / "tenlode").iterdir():
        (headers / entry.name).symlink_to(entry)
    (headers / "fortran").symlink_to(BUILD / "include")
    for source in [BUILD / "tenlode.pc", *BUILD.glob("fortran/*.pc")]:
        text = source.read_text().replace("Libs: ", f"Libs: {sanitizer_flags()} ")
        (libraries / "pkgconfig" / source.name).write_text(text)
    return prefix


def whole_program(block):
    """The source to compile, whose messages give the lines of the page."""
    if block.language == "fortran":
        return block.code
    code = f'#line {block.line + 1} "{block.page}"\n{block.code}'
    if block.language != "c" or re.search(r"^int main\(", code, re.MULTILINE):
        return code
    ours = sorted(path.name for path in ROOT.glob("include/tenlode/*.h") if path.name != "mpi.h")
    headers = ["stddef.h", "stdio.h", "stdlib.h", "string.h", *(f"tenlode/{name}" for name in ours)]
    includes = "".join(f"#include <{name}>\n" for name in headers)
    return f"{includes}int main(void)\n{{\ntenlode_error err;\n{code}}}\n"


def is_shown(expected, printed):
    """`...` stands for any part of a line or, on a line of its own, for any number of lines."""
    pattern = "".join(
        r"(.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + " *\n"
        for line in expected.rstrip().splitlines()
    )
    lines = "".join(f"{line}\n" for line in printed.rstrip().splitlines())
    return re.fullmatch(pattern, lines) is not None


class Follower:
    """The state of one page: its folder, its Python interpreter and its latest programs."""

    def __init__(self, blocks, folder, scratch, prefix):
        self.folder, self.scratch = folder, scratch
        self.environment = os.environ | {
            "PATH": f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig"),
            "PYTHONPATH": str(BUILD / "python"),
            "LSAN_OPTIONS": f"suppressions={ADIOS2_LEAKS}:print_suppressions=0",
            "HYDRA_LAUNCHER": "fork",
            "HYDRA_IFACE": "lo",
        }
        if any(each.language == "fortran" for each in blocks):
            # Fortran does not free the allocatables of a main program.
            self.environment["ASAN_OPTIONS"] = "detect_leaks=0"
        listens = any(STREAM.search(each.code) or MPI.search(each.code) for each in blocks)
        self.isolation = [loopback()] if listens else []
        self.programs = {}
        self.interpreter = None

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        if self.interpreter:
            self.stop(self.interpreter)

    def start(self, command, **options):
        options = {"env": self.environment, "stdin": subprocess.DEVNULL} | options
        return subprocess.Popen(
            [*self.isolation, *command],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **options,
        )

    @staticmethod
    def stop(process):
        """Ends it, with all that it started."""
        with process, suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def bash(self, script):
        """The exit status, and all that was printed. A job in the background counts too."""
        for suffix, code in self.programs.items():
            for name in re.findall(rf"(?<!\S)\w+{re.escape(suffix)}(?!\S)", script):
                if not (self.folder / name).exists():
                    (self.folder / name).write_text(code)
        script += '\nfor job in $(jobs -p); do wait "$job"; done'
        process = self.start(["bash", "-eo", "pipefail", "-c", script], stderr=subprocess.STDOUT)
        try:
            printed = process.communicate(timeout=TIMEOUT)[0]
        finally:
            self.stop(process)
        return process.returncode, printed

    def succeed(self, block, script):
        status, printed = self.bash(script)
        assert status == 0, f"{block}: exit {status}\n{printed}"

    def run(self, block):
        if block.language in SUFFIXES:
            self.run_program(block)
        else:
            getattr(self, f"run_{block.language}")(block)

    def run_sh(self, block):
        self.succeed(block, dry_run_and_remove(block))

    def run_console(self, block):
        before, *commands = re.split(r"(?m)^\$ ", block.code)
        assert commands and not before, f"{block}: does not start with a command"
        for each in commands:
            command, expected = re.split(r"(?<!\\)\n", each, maxsplit=1)
            status, printed = self.bash(command)
            assert status in (0, 1, 2) and is_shown(expected, printed), (
                f"{block}: $ {command}\nexit {status}, and printed:\n{printed}"
            )

    def run_python(self, block):
        script, log = self.scratch / f"{block.page.name}.{block.line}", self.scratch / "python.log"
        script.write_text("\n" * block.line + block.code)
        if not self.interpreter:
            # The interpreter is not built with AddressSanitizer, which must be loaded first.
            preload = [
                f"LD_PRELOAD={' '.join(sanitizer_runtimes())}",
                "ASAN_OPTIONS=detect_leaks=0",
            ]
            command = ["timeout", str(TIMEOUT), "env", *preload, sys.executable, "-c", INTERPRETER]
            with log.open("w") as stderr:
                self.interpreter = self.start(command, stdin=subprocess.PIPE, stderr=stderr)
        print(script, file=self.interpreter.stdin, flush=True)
        assert "done\n" in iter(self.interpreter.stdout.readline, ""), (
            f"{block}:\n{log.read_text()}"
        )

    def run_program(self, block):
        """A later command that names a missing source file of this language gets this program."""
        suffix, is_parallel = SUFFIXES[block.language], bool(MPI.search(block.code))
        self.programs[suffix] = whole_program(block)
        program = self.scratch / f"line_{block.line}"
        program.with_suffix(suffix).write_text(self.programs[suffix])
        package = "tenlode-fortran" if block.language == "fortran" else "tenlode"
        self.succeed(
            block,
            f"{COMPILERS[block.language][is_parallel]} '{program}{suffix}' -o '{program}' "
            f"$(pkg-config --cflags --libs {package}) -lm\n"
            f"{'mpiexec -n 2' * is_parallel} '{program}'",
        )

    def run_json(self, block):
        is_one_a_line = all(line.startswith("{") for line in block.code.splitlines())
        for text in block.code.splitlines() if is_one_a_line else [block.code]:
            json.loads(text)

    def run_toml(self, block):
        tomllib.loads(block.code)

    def run_text(self, block):
        pass
