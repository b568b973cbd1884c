#!/bin/bash
# Runs the tests of a minimal build, under qemu if it is for another processor.
#
# Usage: run.sh BUILD PYTHON
set -uo pipefail
cd "$(dirname "$0")/../.." || exit
TENLODE_BUILD=$(realpath "$1")
export TENLODE_BUILD PYTHONDONTWRITEBYTECODE=1
python=$2 reports=$TENLODE_BUILD/reports status=0

mkdir -p "$reports"
ctest --test-dir "$TENLODE_BUILD" --parallel "${JOBS:-2}" --output-on-failure --timeout 900 \
    --output-junit "$reports/ctest.xml" || status=1
"$python" -m pytest -q tests/minimal --junitxml "$reports/pytest.xml" || status=1
"$python" tools/tally.py "$reports"/*.xml
exit $status
