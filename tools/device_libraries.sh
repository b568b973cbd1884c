#!/bin/bash
# Unpacks Debian's libdeflate and cmocka for another processor into a folder. The system's own
# packages and package lists stay as they are.
#
# Usage: device_libraries.sh armhf|arm64 FOLDER
set -euo pipefail
architecture=$1 folder=$(realpath -m "$2")
[[ ! -d $folder ]] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial unpacked "$(dirname "$folder")"
touch status
apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::State::Status=$scratch/status"
    -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" download libdeflate0 libdeflate-dev libcmocka0 libcmocka-dev
for package in *.deb; do
    dpkg-deb --extract "$package" unpacked
done
mv unpacked "$folder"
