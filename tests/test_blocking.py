"""Narrow nets on many rows, which are swept block by block, against the same plans unfused."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import numbatf as tf
from numbatf_kernels import debug
from numbatf_kernels.codegen import target

LAYERS = {
    "tanh": lambda h, first: tf.tanh(h),
    "residual": lambda h, first: tf.sin(h) + first,
    "normalised": lambda h, first: h * tf.rsqrt(tf.reduce_mean(h * h, 1, True) + 1),
    "centred": lambda h, first: h - tf.reduce_mean(h, 0),
    "swapped": lambda h, first: tf.concat([h[:, 3:], h[:, :3]], 1),
    "reversed": lambda h, first: h[::-1] * first,
    "from a row": lambda h, first: h + h[5],
    "softmax": lambda h, first: tf.nn.softmax(h),
}


@settings(max_examples=12)
@given(st.lists(st.sampled_from(list(LAYERS)), max_size=3), st.integers(1728, 2100), st.booleans())
def test_swept_plans_equal_plain_ones(kinds, rows, twice):
    random, found = np.random.RandomState(rows), []
    arrays = [random.randn(rows, 8), *random.randn(5 + len(kinds), 8, 8) / 3]
    with tf.Graph().as_default(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(target, "LEVEL2_BYTES", 32 * 1024)
        x, *weights = inputs = [tf.placeholder(tf.float64, array.shape) for array in arrays]
        h, layers = x, []
        for w, kind in zip(weights, ["tanh"] * 5 + kinds, strict=True):
            layers.append(h := LAYERS[kind](tf.matmul(h, w) + w[0], x))
        loss = tf.reduce_mean(tf.square(tf.gradients(h * h, x)[0] if twice else h))
        fetches = [loss, layers[2], layers[2][:, 1], *tf.gradients(loss, inputs)]
        for fuses in False, True:
            patch.setattr(debug, "fuses", fuses)
            session = tf.Session()
            found.append(session.run(fetches, dict(zip(inputs, arrays, strict=True))))
        ((stage,),) = [plan.stages.values() for plan in session._plans.values()]
    assert any(title.startswith("sweep") for title in stage._program.titles)
    for plain, swept in zip(*found, strict=True):
        np.testing.assert_allclose(swept, plain, 1e-9, 1e-13)
