#!/bin/bash
# Checks the format, lint, types and layers of the whole tree.
#
# Usage: lint.sh BUILD      (configured with the tests and the benchmarks)
# shellcheck disable=SC2329  # the functions are called through check
set -uo pipefail
cd "$(dirname "$0")/.." || exit
build=$1 status=0

check() {
    echo "-- $1"
    "${@:2}" || status=1
}

# Sources that this build leaves out, the fuzz targets for one, borrow the flags of their like.
# The analyser's default of 225,000 nodes for each function would take a quarter of an hour.
tidy() {
    local flags=(-I"$PWD/src" -I"$PWD/include" -Wno-unknown-warning-option
        -Xclang -analyzer-config -Xclang max-nodes=10000)
    git ls-files '*.c' '*/cxx/*.cpp' | grep -v '/mpi/' |
        xargs -P "${JOBS:-2}" -n 8 clang-tidy --quiet -p "$build" \
            "${flags[@]/#/--extra-arg-before=}" \
            2> >(grep -v 'warnings\? generated' >&2)
}

headers_stand_alone() {
    local header
    for header in include/tenlode/*.h; do
        [[ $header == */mpi.h ]] && continue
        cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Iinclude "$header" || return
        c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Iinclude -x c++ "$header" ||
            return
    done
}

# Templates are checked where they are used, so this takes their tests.
cxx_header_is_clean() {
    local compiler
    for compiler in g++ clang++; do
        "$compiler" -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -fsyntax-only \
            -Iinclude -isystem "$(pkg-config --variable includedir cmocka)" tests/cxx/*.cpp || return
        "$compiler" -std=c++20 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Iinclude \
            examples/cxx/export_tensors.cpp || return
    done
}

mapfile -t c_files < <(git ls-files '*.[ch]' '*.[ch]pp')
mapfile -t scripts < <(git ls-files '*.sh' .ci/run)
check clang-format clang-format --dry-run --Werror "${c_files[@]}"
check "ruff format" ruff format --check --quiet --exclude '*.md' .
check "ruff check" ruff check --quiet .
check mypy mypy --no-error-summary bench fuzz tools python/_tenlode_command.py
check "mypy on the package" mypy --no-error-summary --strict -p tenlode
check shellcheck shellcheck "${scripts[@]}"
check layers python tools/check_layers.py
check "headers as C and as C++" headers_stand_alone
check "the C++ header" cxx_header_is_clean
check clang-tidy tidy
exit $status
