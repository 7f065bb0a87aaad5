"""Batches of small matrices."""

import numpy as np

import numbatf as tf
from tests.generated.cases import Holds, assert_same, family


def dominant(p, symmetric=False):
    """Square matrices that are far from singular, with their size, batch and dtype."""
    size, batch = p.pick(1, 2, 3, 4, 5, 8, 9, 17), p.shape(p.number(0, 2), 6)
    dtype, shape = p.variant("float32", "float64"), (*batch, size, size)

    def draw():
        x = p.data(shape, dtype)
        return (
            (x + x.mT) / 2 + np.eye(size) * (size + 1)
            if symmetric
            else (x + np.eye(size) * (size + 1))[..., p.random.permutation(size), :]
        )

    return p.fed(shape, dtype, draw), size, batch, dtype


@family
def cholesky(p):
    return tf.linalg.cholesky(dominant(p, True)[0]), np.linalg.cholesky


@family
def solves(p):
    (a, size, batch, dtype), adjoint = dominant(p), p.flag()
    b = p.array((*batch, size, *p.shape(1, 17)), dtype)
    return tf.linalg.solve(a, b, adjoint), lambda a, b: np.linalg.solve(a.mT if adjoint else a, b)


@family
def triangular_solves(p):
    (a, size, batch, dtype), lower, adjoint = dominant(p, True), p.flag(), p.flag()
    b = p.array((*batch, size, *p.shape(1, 17)), dtype)

    def reference(a, b):
        return np.linalg.solve(np.tril(a) if lower != adjoint else np.triu(a), b)

    return tf.linalg.triangular_solve(a, b, lower, adjoint), reference


@family
def tridiagonal_solves(p):
    a, size, batch, dtype = dominant(p, True)
    b = p.array((*batch, size, *p.shape(1, 17, False)), dtype)
    solution = tf.linalg.tridiagonal_solve(a, b, "matrix", partial_pivoting=p.flag())
    return solution, lambda a, b: np.linalg.solve(np.triu(np.tril(a, 1), -1), b)


@family
def qr(p):
    def check(found, x):
        assert_same(found.q @ np.triu(found.r), x)
        product = found.q.mT @ found.q
        assert_same(product, np.broadcast_to(np.eye(product.shape[-1]), product.shape))

    shape = p.number(1, 4), p.number(1, 10), p.number(1, 10)
    return tf.linalg.qr(p.array(shape, p.variant("float32", "float64")), p.flag()), Holds(check)


@family
def eigenvectors(p):
    def check(found, x):
        values, vectors = found
        assert_same(values, np.linalg.eigvalsh(x))
        assert_same(vectors * values[..., None, :] @ vectors.mT, x)

    return tf.linalg.eigh(dominant(p, True)[0]), Holds(check)
