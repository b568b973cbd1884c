# The default build, with the peers that tests and benchmarks compare against.
# Compilers come from the system: a Fortran module file only works with the gfortran that made it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - hdf5>=2
  - adios2>=2.12
  - libdeflate
  - zstd
  - liblzf
  - lz4-c
  - blosc
  - bzip2
  - libaec
  - libzip
  - jansson
  - pkg-config
  - cmocka
  - python=3.12
  - pytest
  - pytest-xdist
  - numpy
  - h5py
  - highfive
  - flatbuffers
  - openpmd-api=0.17.1
  - openpmd-validator
  - pip
  - scikit-build-core
  - auditwheel
  - patchelf>=0.18
  - ruff
  - mypy
  - shellcheck
  - gcovr
