"""tf.distributions."""

import numpy as np

from tests.oracle.harness import case, f32, floats, i32, program, raised

A, B, SHARES = (
    floats(2, 3, low=1.2, high=4),
    floats(3, low=4.1, high=6),
    floats(3, low=0.1, high=0.9),
)
TAILS = "cdf", "log_cdf", "survival_function", "log_survival_function"
MOMENTS = "entropy", "mean", "variance", "stddev"


def register(kind, functions, statistics, *inputs, divergence=True, seeded=True):
    """The last of `inputs` is a value, and the others are the parameters."""

    def build(tf, *tensors):
        *parameters, x = tensors
        make = getattr(tf.distributions, kind)
        one, other = make(*parameters), make(*(p * 1.5 for p in parameters))
        results = [getattr(one, name)(x) for name in ("prob", "log_prob", *functions)]
        results += [getattr(one, name)() for name in statistics]
        results += [one.kl_divergence(other), one.cross_entropy(other)] if divergence else []
        sample = one.sample([2], seed=3)
        sample = tf.stop_gradient(sample) if seeded else tf.shape(sample)
        return results, sample, one.batch_shape_tensor(), one.event_shape_tensor()

    case(kind, build, *inputs, gradients=kind != "Beta", names=False, tolerance=30)


register("Normal", TAILS, (*MOMENTS, "mode"), A, B, floats(3))
register("Laplace", TAILS, (*MOMENTS, "mode"), A, B, floats(3), divergence=False)
register("Uniform", ["cdf"], MOMENTS, A, B, f32([4.01, 4.02, 4.03]), divergence=False)
register("Gamma", ["cdf"], (*MOMENTS, "mode"), A, B, SHARES)
register("Exponential", ["log_survival_function"], MOMENTS, A, SHARES)
register("Beta", [], (*MOMENTS, "mode"), A, B, SHARES, seeded=False)
register("Dirichlet", [], MOMENTS, A, f32([0.2, 0.5, 0.3]))
register("Bernoulli", [], (*MOMENTS, "mode"), floats(2, 3), i32([1, 0, 1]))
register("Categorical", ["cdf"], ("entropy", "mode"), floats(2, 3), i32([2, 0]))
case(
    "far tails",
    lambda tf, x: tf.distributions.Normal(0.0, 1.0).log_cdf(x),
    f32([-50, -11, -9, 0, 3]),
    gradients=1,
    names=False,
    tolerance=30,
)
case(
    "reparameterized",
    lambda tf, loc, scale: tf.squeeze(tf.distributions.Normal(loc, scale).sample(1, seed=1), 0),
    *(floats(2, 1), floats(2, 1, low=0.1)),
    gradients=1,
    names=False,
)


@program
def from_probabilities(tf):
    d = tf.distributions
    coin, die = d.Bernoulli(probs=[0.2, 0.7]), d.Categorical(probs=[0.1, 0.2, 0.7])
    tensors = [coin.logits, coin.prob([1, 0]), die.prob([[0], [2]]), die.sample(seed=1)]
    tensors += [d.Beta(np.float32([1, 2]), 3.0).cdf(0.4), d.Gamma(0.5, 1.0).mode()]
    tensors += [d.Dirichlet([2.0, 3.0, 4.0]).mode()]
    with tf.Session() as session:
        return session.run(tensors), die.batch_shape.as_list(), die.copy(name="x").dtype.name


@program
def refusals(tf):
    d, negative = tf.distributions, tf.placeholder_with_default(-1.0, [])
    with tf.Session() as session:
        return [
            raised(lambda: d.Bernoulli()),
            raised(lambda: d.kl_divergence(d.Normal(0.0, 1.0), d.Uniform())),
            raised(lambda: d.Uniform().mode()),
            raised(lambda: session.run(d.Normal(0.0, negative).prob(0.0))),
            raised(lambda: session.run(d.Normal(0.0, negative, validate_args=True).prob(0.0))),
            raised(lambda: session.run(d.Gamma(-negative, 1.0, allow_nan_stats=False).mode())),
        ]
