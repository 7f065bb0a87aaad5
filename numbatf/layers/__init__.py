"""tf.layers"""
