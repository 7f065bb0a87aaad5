"""tf.contrib.distribute: the strategies, with the arguments that they had at first."""

from typing import Any

from numbatf import distribute

OneDeviceStrategy = distribute.OneDeviceStrategy
CollectiveAllReduceStrategy = distribute.MultiWorkerMirroredStrategy


class MirroredStrategy(distribute.MirroredStrategy):
    """A replica for each of `devices`, or of the first `num_gpus` GPUs."""

    def __init__(
        self,
        devices: Any = None,
        num_gpus: int | None = None,
        num_gpus_per_worker: int | None = None,
        cross_device_ops: Any = None,
        auto_shard_dataset: bool = False,
        cross_tower_ops: Any = None,
    ) -> None:
        count = num_gpus or num_gpus_per_worker or 0
        if devices and count:
            raise ValueError("Give `devices` or `num_gpus`, but not both")
        super().__init__(devices or [f"/gpu:{at}" for at in range(count)])
