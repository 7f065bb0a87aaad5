"""The recurrent names of tf.nn."""
