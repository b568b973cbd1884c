# A real TFLite runtime and quantizer, and Keras, to judge the quantization guide. scikit-learn
# brings its digits with it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - tensorflow-cpu=2.19
  - keras=3.15
  - tf-keras=2.19  # only its LSTM converts to the fused op
  - scikit-learn
  - pytest
  - pytest-xdist
