#!/bin/bash
# Replays each fuzz target's findings, then fuzzes it from generated seeds with a fixed seed.
#
# Usage: run.sh BUILD PYTHON SECONDS [NAME...]
set -uo pipefail
cd "$(dirname "$0")/.." || exit
build=$(realpath "$1") python=$2 seconds=$3
names=("${@:4}") passed=0 failed=0
((${#names[@]})) || mapfile -t names < <(basename -s .c fuzz/fuzz_*.c | cut -d_ -f2-)

fuzz() {
    local name=$1 corpus=$build/corpus/$1
    mkdir -p "$corpus"
    TENLODE_BUILD=$build "$python" "fuzz/seeds_$name.py" "$corpus" || return
    if [[ -d fuzz/findings/$name ]]; then
        "$build/bin/fuzz_$name" -timeout=20 "fuzz/findings/$name"/* || return
    fi
    "$build/bin/fuzz_$name" -seed=1 -timeout=20 -max_total_time="$seconds" \
        -artifact_prefix="$build/$name-" "$corpus"
}

for name in "${names[@]}"; do
    if fuzz "$name" >"$build/$name.log" 2>&1; then
        echo "$name: $(tail -n 1 "$build/$name.log")"
        passed=$((passed + 1))
    else
        tail -n 60 "$build/$name.log"
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed"
((failed == 0))
