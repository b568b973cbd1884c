# Peers that judge filters, netCDF files and data frames. hdf5plugin needs libhdf5 1.14, so they
# cannot join the default environment.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - hdf5=*=nompi*
  - h5py
  - hdf5plugin
  - netcdf4
  - pytables
  - pandas
  - pytest
  - pytest-xdist
