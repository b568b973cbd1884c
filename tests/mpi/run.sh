#!/bin/bash
# Runs the MPI tests of a build with TENLODE_MPI and TENLODE_TESTS, on 2 and on 4 ranks, in a
# network namespace that has only loopback. MPICH's mpiexec and h5dump must be on the PATH.
#
# PYTHON has openPMD-api. Only the cases that match PATTERN run, as in 'restart *'.
#
# Usage: run.sh BUILD_DIR PYTHON [PATTERN]
# shellcheck disable=SC2317  # the tests are called through `try`
# shellcheck disable=SC2329  # the cases are called by name
set -u
here=$(realpath "$(dirname "$0")")
if [ "${4-}" != isolated ]; then
    exec "$here/../loopback.sh" bash "$0" "$1" "${2:?usage: run.sh BUILD_DIR PYTHON [PATTERN]}" \
        "${3-*}" isolated
fi
bin=$(realpath "$1")/bin python=$2 pattern=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0
failed=0

on() {
    timeout 120 mpiexec -launcher fork -iface lo -hosts 127.0.0.1 -n "$@"
}

# Runs a test in a folder of its own, and stops it at its first failing command.
try() {
    # shellcheck disable=SC2053  # it is a pattern
    [[ $* == $pattern ]] || return 0
    mkdir "$scratch/$((passed + failed))"
    (
        set -e -o pipefail
        cd "$scratch/$((passed + failed))"
        "$@"
    ) > "$scratch/log" 2>&1
    # shellcheck disable=SC2181  # as the condition of an `if`, the subshell would ignore `set -e`
    if [ $? = 0 ]; then
        passed=$((passed + 1))
        echo "ok      $*"
    else
        failed=$((failed + 1))
        echo "FAILED  $*"
        cat "$scratch/log"
    fi
}

use_layout() {
    if [ "$1" = variables ]; then
        export OPENPMD_NEW_ATTRIBUTE_LAYOUT=1
    fi
}

# slices RANKS NAME [LAYOUT]: other ranks read them back, and so does one process without MPI.
slices() {
    use_layout "${3-native}"
    on "$1" "$bin/mpi_slices" write "$2"
    on $((6 - $1)) "$bin/mpi_slices" read "$2"
    "$bin/tenlode" check "$2"
    if [ "$2" = out.h5 ]; then
        h5dump -y -w 0 -d /fields/x -o values "$2"
    else
        "$bin/tenlode" get "$2" /fields/x --as int32 --json | sed 's/.*"values"//' > values
    fi
    grep -o '[0-9]\+' values | diff - <(seq 0 68)
}

# An openPMD series, which one process without MPI then reads too.
series() {
    on "$1" "$bin/mpi_series" "$2"
    test "$("$bin/tenlode" pmd dump "$2" | grep -c '"particles/e/position/x"')" = 4
}

# The rest of HDF5's data model, which one process without MPI then reads with our own reader.
model() {
    on "$1" "$bin/mpi_model" out.h5
    test "$(head -c 6 out.h5)" = header
    "$bin/tenlode" check out.h5 --reader direct
    test "$("$bin/tenlode" get out.h5 / --attr to --reader direct)" = /moved/x
    test "$("$bin/tenlode" get out.h5 /moved/x --attr DIMENSION_LIST --reader direct)" = "[/depth]"
    test "$("$bin/tenlode" get out.h5 /moved/x --reader direct | xargs)" = "0 1 -1 -1 -1 -1"
    h5dump -H out.h5 | grep 'COMMENT "a comment"'
}

coverage() {
    "$python" "$here/make_soiled.py" "$1"
    on "$1" "$bin/mpi_coverage" "$2"
    "$bin/tenlode" check "$2"
    test -z "$(find . -name '.tenlode-*' -o -name unwanted.h5)"
}

# random RANKS SEED CHANGES
random() {
    on "$1" "$bin/mpi_random" out.h5 "$2" "$3"
    "$python" "$here/judge_random.py" out.h5 expected.npz
}

# small RANKS TENSORS
small() {
    on "$1" "$bin/mpi_small" out.h5 "$2"
    h5dump -y -w 0 -d /t21 -o values out.h5
    grep -o '[0-9]\+' values | diff - <(seq 22 $((21 + $1 * $1)))
}

# MPICH then takes each rank for one on a machine of its own.
apart() {
    export MPIR_CVAR_NUM_CLIQUES=$2
    "$@"
}

defined() {
    on 2 "$bin/mpi_defined" "$1"
}

alone() {
    on 2 "$bin/mpi_alone" out.h5
}

refusals() {
    on "$1" "$bin/mpi_slices" refuse "$2"
    test "$(ls -A)" = "$2"
}

# Each rank has a data file of its own, and the last of them is cut.
cut_folder() {
    on "$1" "$bin/mpi_slices" write "$2" NumAggregators="$1"
    truncate -s -5 "$2/data.$(($1 - 1))"
    on "$1" "$bin/mpi_slices" salvage "$2"
}

stream() {
    use_layout "$2"
    on "$1" "$bin/mpi_slices" write run.sst &
    on 2 "$bin/mpi_slices" read run.sst
    wait $!
}

# The follower sees the heat conserved, and the same numbers as in a file from one rank.
example() {
    on "$1" "$bin/example_diffuse" plate.sst &
    timeout 120 "$bin/example_follow" plate.sst > streamed
    wait $!
    test "$(grep -c 'total 1000.000' streamed)" = 10
    on 1 "$bin/example_diffuse" plate.bp
    "$bin/example_follow" plate.bp | diff - streamed
}

# Fortran's hdf5_file: a run on 2 ranks restarts on 4, and 3 read it. One that forgets to close fails.
h5fortran() {
    on 2 "$bin/mpi_h5fortran" write "$1"
    on 4 "$bin/mpi_h5fortran" restart "$1"
    on 3 "$bin/mpi_h5fortran" read "$1"
    if [ "$1" = out.h5 ]; then
        h5dump -y -w 0 -d /grid2 -o values "$1"
    else
        "$bin/tenlode" get "$1" /grid --step 1 --as int32 > values
    fi
    grep -o '[0-9]\+' values | diff - <(seq 900 920)
    if on 2 "$bin/mpi_h5fortran" forget "$1" 2> message; then false; fi
    grep 'not closed before MPI_Finalize' message
}

try h5fortran out.h5
try h5fortran out.bp

# Two ranks are killed in iteration 40. Four go on from the checkpoint at 20, and write 30 again.
restart() {
    on 2 "$bin/example_restart" "$1" 40 > killed || true
    grep -E 'signal 9|EXIT CODE: 9' killed
    timeout 30 "$python" "$here/judge_restart.py" "$1" 2 2 2 2
    on 4 "$bin/example_restart" "$1" | grep 'going on from step 20 on 4 ranks'
    timeout 30 "$python" "$here/judge_restart.py" "$1" 2 2 2 4 4 4 4
}

# The pages of the manual that have blocks for MPI.
manual() {
    TENLODE_BUILD=${bin%/bin} "$python" -m pytest -q "$here/../docs/test_snippets.py" -k +mpi
}

try manual
try alone
try defined out.h5
try defined out.bp5
try random 2 1 2500
try random 2 2 2500
try apart random 2 3 1000
try small 2 2800
try apart small 2 400
try apart coverage 2 out.h5
try small 4 48 # ranks that share a core wait long for each message
for name in run.h5 run_%T.h5 run.bp5 run.bp4 run_%T.bp5; do
    try restart "$name"
done
for ranks in 2 4; do
    try slices "$ranks" out.h5
    try refusals "$ranks" out.h5
    try model "$ranks"
    try coverage "$ranks" out.h5
    try coverage "$ranks" out.bp5
    for name in out.bp4 out.bp5; do
        try slices "$ranks" "$name" native
        try slices "$ranks" "$name" variables
        try refusals "$ranks" "$name"
        try cut_folder "$ranks" "$name"
    done
    for name in out.h5 out/a_%T.h5 out.bp5 out/a_%T.bp4; do
        try series "$ranks" "$name"
    done
    try stream "$ranks" native
    try stream "$ranks" variables
    try example "$ranks"
done
echo "$passed passed, $failed failed"
exit $((failed > 0 || passed == 0))
