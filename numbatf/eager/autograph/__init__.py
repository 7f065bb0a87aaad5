"""tf.autograph: turns Python's control flow on tensors into the graph's."""

from numbatf.eager.autograph.calls import converted, do_not_convert, set_loop_options
