# The build with MPI. openPMD-api's packages cannot be installed beside these.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mpich
  - libadios2=2.12.1=mpi_mpich*
  - hdf5=*=mpi_mpich*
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
