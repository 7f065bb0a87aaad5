"""tf.linalg.LinearOperator and its subclasses."""

import numpy as np

from tests.oracle.harness import program, raised

RANDOM = np.random.RandomState(0)
A, B = (RANDOM.uniform(-1, 1, (n, n)) + 3 * np.eye(n) for n in (4, 2))
VECTOR, U, X = (RANDOM.uniform(1, 2, shape) for shape in [(2, 4), (4, 2), (2, 4, 3)])
SPECTRUM = VECTOR[0] + 1j * VECTOR[1]


def full(linalg, matrix):
    return linalg.LinearOperatorFullMatrix(matrix, is_non_singular=True)


MAKERS = {
    "full": lambda la: full(la, A),
    "lower": lambda la: la.LinearOperatorLowerTriangular(A),
    "diag": lambda la: la.LinearOperatorDiag(VECTOR),
    "identity": lambda la: la.LinearOperatorIdentity(4, [2], "float64"),
    "scaled": lambda la: la.LinearOperatorScaledIdentity(4, VECTOR[:, 0]),
    "householder": lambda la: la.LinearOperatorHouseholder(VECTOR),
    "adjoint": lambda la: full(la, A).adjoint(),
    "inverse": lambda la: full(la, A).inverse(),
    "composition": lambda la: full(la, A).matmul(full(la, A.T)),
    "blocks": lambda la: la.LinearOperatorBlockDiag([full(la, B), full(la, B.T)]),
    "kronecker": lambda la: la.LinearOperatorKronecker([full(la, B), full(la, B + 1)]),
    "update": lambda la: la.LinearOperatorLowRankUpdate(full(la, A), U, VECTOR[0, :2], U[::-1]),
    "toeplitz": lambda la: la.LinearOperatorToeplitz(A[:, 0], A[0]),
    "circulant": lambda la: la.LinearOperatorCirculant(SPECTRUM, "complex128"),
    "circulant2d": lambda la: la.LinearOperatorCirculant2D(SPECTRUM.reshape(2, 2), "complex128"),
    "circulant3d": lambda la: la.LinearOperatorCirculant3D(SPECTRUM.reshape(2, 1, 2), "complex128"),
    "cholesky": lambda la: la.LinearOperatorFullMatrix(A @ A.T, True, True, True).cholesky(),
}


def register(name, make):
    def observe(tf):
        operator = make(tf.linalg)
        x = tf.constant(X.astype(operator.dtype.as_numpy_dtype))
        tensors = [
            operator.to_dense(),
            operator.matmul(x),
            operator.matmul(x, adjoint=True),
            operator.matvec(x[..., 0]),
            operator.solve(x),
            operator.solve(x, adjoint=True),
            operator.determinant(),
            operator.log_abs_determinant(),
            operator.diag_part(),
            operator.trace(),
            operator.shape_tensor(),
        ]
        with tf.Session() as session:
            return operator.shape.as_list(), operator.is_square, session.run(tensors)

    observe.__name__ = name
    # TensorFlow's Fourier transforms are only as exact as float32.
    program(observe, tolerance=1e6 if name[:4] in ("circ", "toep") else 100)


for item in MAKERS.items():
    register(*item)


@program
def zeros(tf):
    operator = tf.linalg.LinearOperatorZeros(4, dtype=tf.float64)
    with tf.Session() as session:
        return session.run([operator.to_dense(), operator.matmul(X), operator.determinant()])


@program
def refusals(tf):
    la, singular = tf.linalg, np.ones((2, 2))
    with tf.Session() as session:
        return [
            raised(lambda: la.LinearOperatorFullMatrix(U).solve(X)),
            raised(lambda: la.LinearOperatorFullMatrix(U).determinant()),
            raised(lambda: full(la, A).matmul(B)),
            raised(lambda: full(la, A).cholesky()),
            raised(lambda: la.LinearOperatorDiag(VECTOR, is_self_adjoint=False)),
            raised(lambda: session.run(full(la, A).assert_non_singular())),
            raised(lambda: session.run(full(la, singular).assert_non_singular())),
            raised(lambda: session.run(full(la, A).assert_self_adjoint())),
            raised(lambda: session.run(la.LinearOperatorDiag(-VECTOR).assert_positive_definite())),
        ]
