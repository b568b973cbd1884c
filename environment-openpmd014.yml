# The judge of the variables layout in tests/openpmd014: today's openPMD-api cannot open that layout.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openpmd-api=0.14.5
  - numpy
