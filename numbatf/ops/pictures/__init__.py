"""The ops of tf.image. None of them is at the top level."""
