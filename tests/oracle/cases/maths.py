"""Mathematical functions, on real and complex numbers and on every kind of integer."""

import numpy as np

from tests.oracle.harness import (
    INF,
    NAN,
    SPECIAL,
    bools,
    case,
    complexes,
    f32,
    fails,
    floats,
    i32,
    ints,
    program,
    strings,
)


def call(name, *more, **options):
    def build(tf, *inputs):
        function = tf
        for part in name.split("."):
            function = getattr(function, part)
        return function(*inputs, *more, **options)

    return build


def each(*names):
    return lambda tf, *inputs: [call(name)(tf, *inputs) for name in names]


CIRCULAR = ["sin", "cos", "tan", "sinh", "cosh", "asinh"]
for name in [*CIRCULAR, "atan", "erf", "erfc", "math.softplus", "log_sigmoid"]:
    case(name, call(name), floats(19, low=-1.4, high=1.4), gradients=2)
for name in ["asin", "acos", "atanh"]:
    case(name, call(name), floats(19, low=-0.9, high=0.9), gradients=2)
for name in ["acosh", "lgamma", "digamma"]:
    case(name, call(name), floats(19, low=1.1, high=12), gradients=2)
case("softsign", call("math.softsign"), floats(19), gradients=1)
case(
    "special values",
    each(
        "sinh",
        "cosh",
        "asinh",
        "asin",
        "acos",
        "atan",
        "atanh",
        "erf",
        "erfc",
        "lgamma",
        "math.softplus",
    ),
    SPECIAL,
    oracle=2,
)
case("digamma at poles", call("digamma"), f32([0, -1, -2.5, INF, NAN, 1e30]), oracle=2)
case("float16", each("sin", "erf", "lgamma"), floats(9, low=0.1, dtype="float16"))
case("float64", each("tan", "erfc", "lgamma", "digamma"), floats(9, dtype="float64"))
case("sin of integers", call("sin"), ints(3))
case("atan2", call("atan2"), floats(3, 5), floats(3, 5), gradients=2)
case("atan2 special", call("atan2"), SPECIAL[:, None], SPECIAL)
case("pow special", call("pow"), SPECIAL[:, None], SPECIAL)
case("pow by constants", lambda tf, x: [x**-1, x**0.5], f32([0, 3, -2, INF, NAN]))
case(
    "rounding",
    each("ceil", "rint", "round"),
    f32([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 2.6, NAN, INF]),
    gradients=1,
)
case("round integers", call("round"), ints(3))

DIVISIONS = each("truncatediv", "floordiv", "truncatemod", "floormod")
case("divisions int32", DIVISIONS, ints(9), i32([[-4], [3]]))
case(
    "divisions int64",
    DIVISIONS,
    np.array([-7, 7, 2**62 + 1, -(2**53) - 1] + [9] * 30),
    np.array([[-4], [3]]),
)
case(
    "divisions uint8",
    each("truncatediv", "floordiv", "truediv"),
    ints(9, low=0, high=256, dtype="uint8"),
    np.uint8(7),
)
case(
    "remainders",
    each("truncatemod", "floormod"),
    f32([-7.5, 7.5, 6, 1e30, INF, NAN]),
    f32([[-3], [0.1], [0], [INF]]),
)
for dtype in ["int8", "uint8", "int16"]:
    case("wrapping " + dtype, lambda tf, x: [x + x, x * x], np.array([127, 100, 3], dtype))
for name in ["div_no_nan", "math.multiply_no_nan", "math.xdivy", "math.xlogy"]:
    case(name, call(name), floats(3, 4), floats(4, low=0.5), gradients=2)
    case(
        name + " special",
        call(name),
        f32([[0], [2], [INF], [NAN]]),
        f32([0, 3, INF, NAN]),
        oracle=2,
        names=False,
    )
case("reciprocal_no_nan", call("math.reciprocal_no_nan"), f32([0, 2, INF]), gradients=1)

for name in [*CIRCULAR, "acosh", "atanh", "exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "tanh"]:
    case("complex " + name, call(name), complexes(9), gradients=1)
for name in ["sigmoid", "reciprocal", "abs", "sign", "real", "imag", "angle", "conj", "square"]:
    case("complex " + name, call(name), complexes(9), gradients=1)
case("complex inverses", each("asin", "acos", "atan"), complexes(9), oracle=2)
case("complex pow", call("pow"), complexes(9), complexes(9), gradients=1)
case(
    "complex on the axes",
    each("sqrt", "log", "sign", "abs"),
    np.array([0, -4, 4, 2j, -2j, 3e30 + 4e30j], "complex64"),
)
case("complex128", each("sqrt", "abs", "angle", "exp"), complexes(5, dtype="complex128"))
case("complex", call("complex"), floats(2, 3), floats(3), gradients=1)
case("complex of two dtypes", call("complex"), floats(2), floats(2, dtype="float64"))
case("parts of a real", each("real", "imag", "angle"), floats(6), names=False, oracle=2)
case("to_complex", each("to_complex64", "to_complex128"), floats(3), gradients=1)

POSITIVE = floats(2, 5, low=0.2, high=6), floats(5, low=0.2, high=6)
case("igamma", each("igamma", "igammac"), *POSITIVE, gradients=1, tolerance=5)
case(
    "igamma float64",
    call("igamma"),
    np.array([0.01, 1, 30, 500]),
    np.array([[0.001], [2], [480]]),
    gradients=1,
    tolerance=1e3,
)
case("zeta", call("zeta"), floats(2, 5, low=1.5, high=5), POSITIVE[1], gradients=1)
case("polygamma", call("polygamma"), f32([[0], [1], [4]]), POSITIVE[1], gradients=1)
case("betainc", call("betainc"), POSITIVE[1], f32(2), floats(5, low=0.1, high=0.9), gradients=1)
case("betainc does not broadcast", call("betainc"), *POSITIVE, f32(0.5))
case("lbeta", call("lbeta"), POSITIVE[0], gradients=1)
for name in ["bessel_i0", "bessel_i0e", "bessel_i1", "bessel_i1e"]:
    case(name, call("math." + name), f32([0, -3, 0.5, 9]), gradients=1)

case("scalar_mul", lambda tf, x: tf.scalar_mul(2, x), floats(3), gradients=1)
case("scalar_mul by a vector", call("scalar_mul"), floats(3), floats(3))
case(
    "accumulate_n",
    lambda tf, x, y: tf.accumulate_n([x, y, x], [2], tf.float32),
    floats(2),
    floats(2),
    gradients=1,
)
fails("accumulate_n of nothing", lambda tf: tf.accumulate_n([]))
fails("accumulate_n of another dtype", lambda tf: tf.accumulate_n([tf.ones(1)], None, tf.int32))
case("polyval", lambda tf, x, a: tf.math.polyval([a, 2.0, a], x), floats(4), floats(), gradients=1)
case("cross", call("cross"), floats(2, 4, 3), floats(2, 4, 3), gradients=1)
case("cross of integers", call("cross"), ints(3), ints(3))
case("cross of nothing", call("cross"), floats(0, 3), floats(0, 3))
fails("cross of pairs", lambda tf: tf.cross([1.0, 2.0], [3.0, 4.0]))
case(
    "nextafter",
    call("math.nextafter"),
    f32([[1], [-1], [INF], [NAN]]),
    f32([1, -5, INF, NAN]),
    tolerance=0,
)
for count in [0, 1, 7]:
    case(f"linspace {count}", call("linspace", count), f32(-1), f32(2.3))
case("linspace of a fed count", call("lin_space"), np.float64(0), np.float64(1), i32(4))
case("linspace of integers", lambda tf: tf.linspace(0, 10, 3))

BITWISE = ["bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"]
for dtype in ["int8", "uint16", "int64"]:
    operands = np.array([[-77], [5]]).astype(dtype), np.array([0, 3, 7, 100, -1]).astype(dtype)
    case("bitwise " + dtype, each(*("bitwise." + name for name in BITWISE)), *operands)
case("invert", call("bitwise.invert"), ints(5))
case(
    "bitcast",
    lambda tf, x: [tf.bitcast(x, dtype) for dtype in ("int32", "uint8", "int64", "complex64")],
    floats(3, 2),
)
case(
    "bitcast float16",
    lambda tf, x: [tf.bitcast(x, "int16"), tf.bitcast(x, "int32")],
    floats(3, 2, dtype="float16"),
)
case("bitcast of a wrong last axis", call("bitcast", "int64"), floats(2, 3))
case(
    "saturate_cast",
    lambda tf, x: [
        tf.saturate_cast(x, dtype) for dtype in ("uint8", "int16", "float16", "float64")
    ],
    f32([-1e9, -3.5, 200.7, 300, 1e9]),
)
case(
    "saturate_cast integers",
    lambda tf, x: [tf.saturate_cast(x, dtype) for dtype in ("int8", "uint16", "int32")],
    np.array([-(2**40), -3, 200, 2**40]),
)
case(
    "bfloat16",
    lambda tf, x: [tf.to_float(f(tf.to_bfloat16(x))) for f in (tf.square, tf.exp, tf.cumsum)],
    floats(2),
    oracle=2,
)

for name in ["cumsum", "cumprod", "math.cumulative_logsumexp"]:

    def scans(tf, x, name=name):
        ways = [(0, False, False), (1, True, False), (-1, False, True), (2, True, True)]
        return [call(name, *way)(tf, x) for way in ways]

    smooth = name != "math.cumulative_logsumexp"
    case(name, scans, floats(3, 4, 7, low=0.5), gradients=smooth, oracle=2 - smooth)
    case(name + " of nothing", call(name), floats(0, 3))
    case(name + " bad axis", call(name, 2), floats(2, 3))
for name in ["cumsum", "cumprod"]:
    case(name + " int32", call(name), ints(3, 70), i32(0))
    case(name + " complex", call(name, 1, True, True), complexes(2, 5))
case("cumulative_logsumexp gradient", call("math.cumulative_logsumexp"), floats(5, 2), gradients=1)
case(
    "cumulative_logsumexp special",
    call("math.cumulative_logsumexp"),
    f32([-INF, -INF, 1, 1000, 1000]),
    oracle=2,
)

for name in ["reduce_prod", "reduce_logsumexp", "math.reduce_std", "math.reduce_variance"]:
    for axis, keep in [(None, False), ([0, -1], False), (1, True)]:
        case(f"{name} {axis}", call(name, axis, keep), floats(2, 3, 4), gradients=1)
case(
    "reduce_prod with zeros", call("reduce_prod"), f32([[0, 2, 3], [0, 0, 4]]), i32(1), gradients=1
)
case("reduce_prod twice", call("reduce_prod", 0), floats(3, 2), gradients=2)
case("reduce_prod of a scalar", call("reduce_prod"), floats(), gradients=1)
case("reduce_prod of nothing", call("reduce_prod", 0), floats(0, 2), gradients=1)
case("reduce_prod complex", call("reduce_prod", 1), complexes(2, 3), gradients=1)
case("reduce_prod int32", call("reduce_prod"), ints(30, low=1))
case(
    "reduce_logsumexp special",
    call("reduce_logsumexp", 1),
    f32([[-INF, -INF], [INF, 1], [1e4, 1e4]]),
)
case("euclidean norm", call("math.reduce_euclidean_norm", 1), floats(3, 4), gradients=1, oracle=2)
case("euclidean norm int32", call("math.reduce_euclidean_norm"), ints(3, 4))
case("euclidean norm complex", call("math.reduce_euclidean_norm", 0, True), complexes(3, 4))

case("count_nonzero", call("count_nonzero", 1), f32([[0, -0.0, NAN], [1, 2, 0]]))
case("count_nonzero of strings", call("count_nonzero", dtype="int32"), strings([b"", b"0"]))
case("count_nonzero of bools", call("count_nonzero", 0, True), bools(5, 2))
case("zero_fraction", call("math.zero_fraction"), ints(4, 5, low=0, high=3))
case("zero_fraction of nothing", call("math.zero_fraction"), floats(0))
case("bincount", call("bincount"), ints(4, 5, low=0))
case(
    "bincount limits",
    lambda tf, x: [tf.bincount(x, minlength=12), tf.bincount(x, maxlength=3, dtype=tf.float32)],
    ints(20, low=0),
)
case("bincount weighted", call("bincount"), ints(9, low=0, high=4), floats(9), gradients=1)
case("bincount of nothing", call("bincount"), ints(0))
case("bincount negative", call("bincount"), i32([1, -1]))
LABELS = ints(12, low=0, high=4), ints(12, low=0, high=4)
case("confusion_matrix", call("confusion_matrix"), *LABELS, names=False)
case(
    "confusion_matrix weighted",
    lambda tf, a, b, w: tf.confusion_matrix(a, b, 5, tf.float32, weights=w),
    *LABELS,
    floats(12),
    names=False,
)
case("confusion_matrix too few", call("confusion_matrix", 2), *LABELS, names=False)
case("confusion_matrix negative", call("confusion_matrix"), i32([1, -1]), i32([0, 1]), names=False)
for name in ["histogram_fixed_width", "histogram_fixed_width_bins"]:
    case(name, call(name, [-1.0, 1.5], 5), floats(6, 5), names=False)
case("histogram of integers", call("histogram_fixed_width", [0, 7], 3), ints(20))
case("histogram of no range", call("histogram_fixed_width"), floats(3), f32([1, 1]))

case("l2_normalize", call("math.l2_normalize", 1), f32([[3, 4], [0, 0]]), gradients=1)
case("clip_by_norm", call("clip_by_norm", 2.0, [1]), f32([[3, 4], [0, 0], [1, -1]]), gradients=1)
case("clip_by_average_norm", call("clip_by_average_norm", 0.1), floats(3, 4), gradients=1)
case(
    "global_norm",
    lambda tf, x, y: tf.global_norm([x, None, y]),
    floats(3),
    floats(2, 2),
    gradients=1,
)
for label, x in [("", floats(3)), (" of infinity", f32([1, INF])), (" of zeros", f32([0, 0]))]:
    case(
        "clip_by_global_norm" + label,
        lambda tf, x: tf.clip_by_global_norm([x, 2 * x], 1),
        x,
        gradients=not label,
    )
fails("global_norm of a tensor", lambda tf: tf.global_norm(tf.ones(3)))


@program
def clipping_slices(tf):
    slices = tf.IndexedSlices(tf.constant([[3.0, 4.0]]), tf.constant([1]), tf.constant([3, 2]))
    (clipped, nothing), norm = tf.clip_by_global_norm([slices, None], 1.0)
    results = [clipped, tf.clip_by_norm(slices, 2.0), tf.scalar_mul(2, slices)]
    with tf.Session() as session:
        return [nothing, session.run(norm), session.run([item.values for item in results])]


for mode in ["MIN_COMBINED", "MIN_FIRST", "SCALED"]:
    for dtype in ["qint8", "quint8", "qint16"]:

        def there_and_back(tf, x, mode=mode, dtype=dtype):
            steps, low, high = tf.quantize(x, -1.1, 1.7, getattr(tf, dtype), mode)
            return [tf.bitcast(steps, dtype[1:]), low, high, tf.dequantize(steps, low, high, mode)]

        case(f"quantize {mode} {dtype}", there_and_back, floats(30))
case("quantize backwards", lambda tf, x: tf.quantize_v2(x, 1, 0, tf.qint8)[1], floats(3))
FAKE = "fake_quant_with_min_max_"
case("fake_quant args", call(FAKE + "args", -1, 1.3, 4, True), floats(30), gradients=1)
case("fake_quant vars", call(FAKE + "vars"), floats(5, 6), f32(-1), f32(1.3), gradients=1)
case("fake_quant of no range", call(FAKE + "vars"), floats(5), f32(0), f32(0), gradients=1)
case(
    "fake_quant channels",
    call(FAKE + "vars_per_channel", 3),
    floats(9, 2),
    f32([-1, 0.2]),
    f32([1.3, 1]),
    gradients=1,
)
case("fake_quant of one bit", call(FAKE + "args", num_bits=1), floats(3))

for suffix in ["", "2d", "3d"]:
    case("fft" + suffix, each("fft" + suffix, "ifft" + suffix), complexes(2, 3, 4), gradients=1)
    slopes = suffix != "3d"
    case("rfft" + suffix, call("signal.rfft" + suffix), floats(2, 3, 6), gradients=slopes)
    case("irfft" + suffix, call("signal.irfft" + suffix), complexes(2, 3, 4), gradients=slopes)
for length in [5, 12]:
    case(
        f"rfft of length {length}",
        call("signal.rfft", [length]),
        floats(2, 8),
        gradients=length > 8,  # TensorFlow has none for a cropped input
        oracle=2,
    )
    case(f"irfft of length {length}", call("signal.irfft", [length]), complexes(2, 3), gradients=1)
case("fft of nothing", call("fft"), complexes(2, 0))
case("fft2d of a vector", call("fft2d"), complexes(4))
