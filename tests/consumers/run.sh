#!/bin/bash
# Uses tenlode as other projects do, from a folder outside the checkout. An installation is tried
# with the checkout hidden, as if it had been deleted.
#
# Usage: run.sh installed PREFIX | conda ENVIRONMENT | fpm PREFIX FPM | fetch
set -euo pipefail
here=$(realpath "$(dirname "$0")")
root=$(realpath "$here/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

build() {
    cmake -S "$here/$1" -B build --log-level=WARNING "${@:2}" >/dev/null
    cmake --build build --parallel "$(nproc)" >/dev/null
}

run_commands() {
    local tenlode=$1/bin/tenlode run
    for run in 0 1; do
        "$tenlode" put ranges.h5 "/value/run_$run/model_0/subg_0/op_0" --as float32 \
            --value "[-$((run + 1)), 4]"
    done
    "$tenlode" minmax ranges ranges.h5 --json --min-percentile 0 | grep -F '"min": -2,'
    "$tenlode" convert ranges.h5 ranges.npz
    "$tenlode" diff ranges.h5 ranges.npz
    "$tenlode" convert ranges.h5 packed.h5 --filter zstd
    "$tenlode" diff ranges.h5 packed.h5
}

if [[ $1 == fetch ]]; then
    build fetch -DTENLODE_URL="file://$root" -DTENLODE_COMMIT="$(git -C "$root" rev-parse HEAD)"
    for program in app mixed c/user c/libhdf5_user; do
        "build/$program"
    done
    exit
fi

prefix=$2
PKG_CONFIG_PATH=$prefix/lib/pkgconfig
export PKG_CONFIG_PATH

if [[ $1 == fpm ]]; then
    mkdir app
    cp "$here/user.f90" app/main.f90
    sed "s|TENLODE_URL|file://$root|" "$here/fpm/fpm.toml" >fpm.toml
    PATH=$PATH:$(dirname "$3")
    FPM_FFLAGS=$(pkg-config --cflags tenlode-fortran)
    FPM_LDFLAGS=$(pkg-config --libs tenlode-fortran)
    export FPM_FFLAGS FPM_LDFLAGS
    fpm run
    test -s user_fortran.h5
    exit
fi

if [[ -z ${CHECKOUT_IS_HIDDEN:-} ]]; then
    mkdir -p copy/tests
    cp -r "$here" "$root/tests/loopback.sh" copy/tests
    # shellcheck disable=SC2016  # for the inner shell
    CHECKOUT_IS_HIDDEN=1 unshare -rm sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$root" \
        "$scratch/copy/tests/consumers/run.sh" "$@"
    exit
fi

more_files=(crowded.npz)
run_commands "$prefix"
if [[ -e $prefix/lib/tenlode/adios2.so ]]; then
    more_files+=(crowded.bp)
    "$prefix/bin/tenlode" convert ranges.h5 ranges.bp
    "$prefix/bin/tenlode" diff ranges.h5 ranges.bp
    # shellcheck disable=SC2016  # for the inner shell
    "$here/../loopback.sh" sh -c '"$0" convert ranges.h5 s.sst & "$0" convert s.sst streamed.h5' \
        "$prefix/bin/tenlode"
    "$prefix/bin/tenlode" diff ranges.h5 streamed.h5
fi

# Its Fortran modules are for conda's compiler.
if [[ $1 == conda ]]; then
    "$prefix/bin/python" -c 'import tenlode; assert tenlode.File("ranges.bp")["value/run_1"]'
    cc -o user "$here/user.c" -I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -ltenlode
    ./user
    exit
fi

build installed -DCMAKE_PREFIX_PATH="$prefix"
build/app
build/static_user
build/fortran_user

# Through a name with a space, which pkg-config escapes with a backslash.
ln -s "$prefix" "the prefix"
PKG_CONFIG_PATH="$scratch/the prefix/lib/pkgconfig"
read_flags() {
    # shellcheck disable=SC2162  # that backslash is to be taken as one
    read -a flags <<<"$(pkg-config --cflags --libs "$@")"
}

read_flags --static tenlode
cc -o static_user "$here/user.c" "${flags[@]/#-ltenlode/-l:libtenlode.a}"
./static_user
read_flags tenlode
cc -o user "$here/user.c" "${flags[@]}"
./user
read_flags tenlode hdf5
c++ -std=c++17 -o crowded "$here/crowded.cpp" "${flags[@]}" -Wl,--no-as-needed -l:libcrypto.so.3
./crowded "${more_files[@]}"
read_flags tenlode-fortran
gfortran -o fortran_user "$here/user.f90" "${flags[@]}"
./fortran_user
