#!/bin/bash
# Runs the C, Fortran and Python tests of a build, and ends with their count.
#
# Usage: run.sh BUILD PYTHON
set -uo pipefail
cd "$(dirname "$0")/.." || exit
TENLODE_BUILD=$(realpath "$1")
export TENLODE_BUILD PYTHONDONTWRITEBYTECODE=1
python=$2 jobs=${JOBS:-2} reports=$TENLODE_BUILD/reports status=0

# The interpreter is not built with AddressSanitizer, which must be loaded first, with libstdc++.
# Python frees little at exit, so the package's tests look for leaks themselves.
runtimes=$(ldd "$TENLODE_BUILD/lib/libtenlode.so" | awk '/libasan|libstdc\+\+/ { print $3 }' | xargs)
preloaded=()
[[ $runtimes != *libasan* ]] ||
    preloaded=(LD_PRELOAD="$runtimes" ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
        PYTHONMALLOC=malloc)

rm -rf "$reports"
mkdir -p "$reports"

# TENLODE_ADIOS2_TESTS is "required", or "elsewhere" if another build runs them.
left_out=() package=(tests/python)
if [[ ! -d $TENLODE_BUILD/src/stores/adios2/CMakeFiles/tenlode_adios2_objects.dir ]]; then
    echo "This build has no ADIOS2, so tests/stores/adios2 is left out."
    left_out+=(--ignore tests/stores/adios2)
    package+=(--ignore tests/python/test_package_adios2.py)
    case ${TENLODE_ADIOS2_TESTS:-} in
    required) echo '<testcase><failure/></testcase>' >"$reports/adios2.xml" && status=1 ;;
    elsewhere) ;;
    *) echo '<testcase><skipped/></testcase>' >"$reports/adios2.xml" ;;
    esac
fi

ctest --test-dir "$TENLODE_BUILD" --parallel "$jobs" --output-on-failure --timeout 900 \
    --output-junit "$reports/ctest.xml" || status=1
"$python" -m pytest -q -n "$jobs" "${left_out[@]}" --junitxml "$reports/pytest.xml" || status=1
env "${preloaded[@]}" "$python" -m pytest -q -n "$jobs" "${package[@]}" \
    --junitxml "$reports/package.xml" || status=1
"$python" tools/tally.py "$reports"/*.xml
exit $status
