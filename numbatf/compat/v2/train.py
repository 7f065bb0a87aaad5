"""tf.train, as TensorFlow 2 has it."""
