"""The ops of tf.nn that load on first use."""
