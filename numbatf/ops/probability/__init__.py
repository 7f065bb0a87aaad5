"""Probability distributions as objects: tf.distributions."""
