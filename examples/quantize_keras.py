"""From a Keras model, model.keras, and sample inputs, samples.npy, to a running int8.tflite."""

from pathlib import Path

import tensorflow as tf
from tensorflow.lite.python.convert import mlir_quantize

import keras
import numpy as np
from tenlode import minmax

samples = np.load("samples.npy").astype(np.float32)
converter = tf.lite.TFLiteConverter.from_keras_model(keras.saving.load_model("model.keras"))
Path("float.tflite").write_bytes(converter.convert())

plain = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
interpreter = tf.lite.Interpreter(
    "float.tflite", experimental_preserve_all_tensors=True, experimental_op_resolver_type=plain
)
interpreter.allocate_tensors()
with minmax.Recorder("minmax.h5", "w", model="float.tflite") as recorder:
    for sample in samples:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample[np.newaxis])
        interpreter.invoke()
        recorder.add_interpreter(interpreter)

minmax.embed("float.tflite", "minmax.h5", "ranged.tflite", minmax.Percentiles(1, 99))
quantized = mlir_quantize(Path("ranged.tflite").read_bytes(), fully_quantize=True)
Path("int8.tflite").write_bytes(quantized)

run = tf.lite.Interpreter("int8.tflite").get_signature_runner()
((name, details),) = run.get_input_details().items()
scale, zero_point = details["quantization"]
print(run(**{name: (samples[:1] / scale + zero_point).round().clip(-128, 127).astype(np.int8)}))
