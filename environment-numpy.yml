# Only NumPy, to try the wheel in.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy
