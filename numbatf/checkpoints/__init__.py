"""Saving and restoring variables. All that this exports is in tf.train."""
