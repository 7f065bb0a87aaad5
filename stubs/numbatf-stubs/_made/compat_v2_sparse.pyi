# Written by `python -m tools.stubs`.
def segment_mean(data, indices, segment_ids, num_segments=None, name=None, sparse_gradient=False):
    """`segment_mean` of the rows of `data` that `indices` name."""
def segment_sqrt_n(data, indices, segment_ids, num_segments=None, name=None, sparse_gradient=False):
    """`sparse_segment_sum`, over the square root of each segment's number of rows."""
def segment_sum(data, indices, segment_ids, num_segments=None, name=None, sparse_gradient=False):
    """`segment_sum` of the rows of `data` that `indices` name."""
