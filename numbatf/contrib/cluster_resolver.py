"""tf.contrib.cluster_resolver"""

from typing import Any

from numbatf.contrib.tpu import refuse


class TPUClusterResolver:
    """Would find a TPU on the network. It raises an error that says to run without one."""

    def __init__(self, tpu: Any = None, *args: Any, **kwargs: Any) -> None:
        refuse(f"TPUClusterResolver({tpu!r})")
