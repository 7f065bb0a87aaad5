"""Products, factors and solvers."""

import numpy as np

from benchmarks.workloads import sweep

FLOATS = "float32", "float64"


def definite(*shape):
    def make(random, dtype):
        x = random.uniform(-1, 1, shape)
        return (x @ x.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1])).astype(dtype)

    return make


WORKLOADS = (
    sweep(
        "matmul",
        lambda tf, a, b: tf.matmul(a, b),
        [(8, 16), (16, 8)],
        [(500, 600), (600, 500)],
        twin=lambda torch, a, b: a @ b,
    )
    + sweep(
        "einsum",
        lambda tf, q, k: tf.einsum("bqhd,bkhd->bhqk", q, k),
        [(2, 4, 2, 8)] * 2,
        [(16, 128, 8, 64)] * 2,
        ["float32"],
        twin=lambda torch, q, k: torch.einsum("bqhd,bkhd->bhqk", q, k),
    )
    + sweep(
        "cholesky and its solve",
        lambda tf, a, b: tf.cholesky_solve(tf.cholesky(a), b),
        [definite(6, 6), (6, 2)],
        [definite(600, 600), (600, 50)],
        FLOATS,
        twin=lambda torch, a, b: torch.cholesky_solve(b, torch.linalg.cholesky(a)),
    )
    + sweep(
        "solve",
        lambda tf, a, b: tf.matrix_solve(a, b),
        [definite(6, 6), (6, 2)],
        [definite(500, 500), (500, 50)],
        ["float64"],
        twin=lambda torch, a, b: torch.linalg.solve(a, b),
    )
    + sweep(
        "many inverses",
        lambda tf, a: tf.matrix_inverse(a),
        [definite(4, 3, 3)],
        [definite(10000, 4, 4)],
        ["float32"],
        twin=lambda torch, a: torch.linalg.inv(a),
    )
    + sweep(
        "singular values",
        lambda tf, a: tf.svd(a, compute_uv=False),
        [definite(6, 6)],
        [definite(200, 200)],
        ["float32"],
        twin=lambda torch, a: torch.linalg.svdvals(a),
    )
    + sweep(
        "eigenvalues",
        lambda tf, a: tf.self_adjoint_eig(a)[0],
        [definite(6, 6)],
        [definite(200, 200)],
        ["float64"],
        twin=lambda torch, a: torch.linalg.eigh(a)[0],
    )
)
