#!/bin/bash
# Tries the wheel in dist/ with only NumPy, and then an installation from the checkout's git URL.
#
# Usage: run.sh BUILD_ENVIRONMENT NUMPY_ENVIRONMENT
set -euo pipefail
cd "$(dirname "$0")/../.."
full=$1 bare=$2 scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install=(install --quiet --no-index --no-deps --root-user-action ignore)

"$bare/bin/python" -m venv --without-pip --system-site-packages "$scratch/wheel"
"$full/bin/python" -m pip --python "$scratch/wheel/bin/python" "${install[@]}" dist/tenlode-*.whl
"$scratch/wheel/bin/python" tests/wheel/installed.py "$full"

"$full/bin/python" -m venv --without-pip --system-site-packages "$scratch/git"
CMAKE_PREFIX_PATH=$full CMAKE_ARGS=-DCMAKE_C_FLAGS_RELEASE=-O0 \
    "$scratch/git/bin/python" -m pip "${install[@]}" --no-build-isolation "git+file://$PWD"
"$scratch/git/bin/python" tests/wheel/installed.py
