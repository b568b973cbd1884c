# The conda package: the libraries, the command, the Fortran modules and the Python package.
package:
  name: tenlode
  version: 0.1.0

source:
  path: ..

build:
  script:
    - >-
      cmake -S . -B build-package -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$PREFIX"
      -DTENLODE_PYTHON=ON -DPython_EXECUTABLE="$PYTHON" -DTENLODE_PYTHON_INSTALL_DIR="$SP_DIR"
    - cmake --build build-package --parallel "$CPU_COUNT"
    - cmake --install build-package

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
  host:
    - blosc
    - bzip2
    - hdf5 >=2 nompi*
    - jansson
    - libadios2 >=2.12 nompi*
    - libaec
    - libdeflate
    - liblzf
    - libzip
    - lz4-c
    - numpy >=2
    - python
    - zstd
  run:
    - python
    - liblzf

tests:
  - python:
      imports: [tenlode]
      pip_check: false
  - script:
      - tenlode put a.h5 x --value 1
      - tenlode convert a.h5 a.bp

about:
  summary: Typed tensors and their attributes in HDF5, ADIOS2 and NumPy files
  license: BSD-3-Clause
  license_file: LICENSE
