# Only the Fortran package manager, to try fpm.toml with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - fpm
