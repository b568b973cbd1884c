#!/bin/bash
# Installs what a job of the Makefile needs and is not there yet.
#
# Usage: dependencies.sh conda|apt|system JOB ENVIRONMENT_FILE ENVIRONMENT_FOLDER
set -euo pipefail
origin=$1 job=$2 environment_file=$3 environment=$4

# Each is PROGRAM:PACKAGE. Compilers come from the system with conda too.
programs=(cc:gcc c++:g++ cmake:cmake gfortran:gfortran)
libraries=(libc6-dev libhdf5-dev libdeflate-dev libzstd-dev liblzf-dev libzip-dev libjansson-dev
    liblz4-dev libblosc-dev libbz2-dev libaec-dev)
peers=(python3-h5py python3-numpy python3-dev)
from_apt_always=()
case $job in
demo) libraries+=("${peers[@]}") ;;
bench)
    libraries+=("${peers[@]}" hdf5-tools)
    from_apt_always+=(libhdf5-dev) # conda's Fortran modules do not suit the system's gfortran
    ;;
test | lint | mpi)
    programs+=(git:git ip:iproute2 pkg-config:pkg-config strace:strace unshare:util-linux)
    libraries+=("${peers[@]}" libcmocka-dev python3-pytest python3-pytest-xdist flatbuffers-compiler)
    [[ $job != test ]] || from_apt_always+=(libhdf5-dev) # a Fortran module that is not the build's
    [[ $job != lint ]] || programs+=(clang-format:clang-format clang-tidy:clang-tidy clang++:clang)
    ;;
fuzz)
    programs+=(clang:clang) from_apt_always+=(libclang-rt-dev)
    libraries+=("${peers[@]}" python3-pytest flatbuffers-compiler)
    ;;
minimal) programs+=(readelf:binutils) libraries+=("${peers[@]}" libcmocka-dev python3-pytest) ;;
armhf | arm64)
    triple=$([[ $job == armhf ]] && echo arm-linux-gnueabihf || echo aarch64-linux-gnu)
    from_apt_always+=("gcc-$triple" "libc6-dev-$job-cross" qemu-user)
    libraries+=("${peers[@]}" python3-pytest)
    ;;
package) programs+=(dpkg-shlibdeps:dpkg-dev file:file) ;;
esac

install_from_apt() {
    local missing=() package as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt here. Install the equivalents of: ${missing[*]}" >&2
        echo "Then run make with DEPS=system, or with a conda client on PATH." >&2
        exit 1
    fi
    echo "Installing from apt: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

create_environment() {
    cmp -s "$environment_file" "$environment/made-from.yml" && return 0
    if [[ -z ${CONDA:-} ]]; then
        echo "This needs micromamba, mamba or conda on PATH." >&2
        exit 1
    fi
    if [[ -e $environment && ! -e $environment/conda-meta ]]; then
        echo "$environment exists, and is not a conda environment." >&2
        exit 1
    fi
    echo "Creating $environment from $environment_file: this takes a few minutes"
    rm -rf "$environment"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
        "$CONDA" env create --quiet --prefix "$environment" --file "$environment_file"
    cp "$environment_file" "$environment/made-from.yml"
}

wanted=()
for pair in "${programs[@]}"; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${pair%:*}" >/dev/null || wanted+=("${pair#*:}")
done
case $origin in
system) echo "Dependencies: those that are installed" ;;
apt)
    echo "Dependencies: from apt, so without ADIOS2"
    install_from_apt "${wanted[@]}" "${libraries[@]}" "${from_apt_always[@]}"
    ;;
conda)
    echo "Dependencies: from conda-forge, in $environment"
    command -v apt-get >/dev/null && wanted+=(libc6-dev "${from_apt_always[@]}")
    install_from_apt "${wanted[@]}"
    create_environment
    ;;
*)
    echo "DEPS must be conda, apt or system, not '$origin'." >&2
    exit 1
    ;;
esac
