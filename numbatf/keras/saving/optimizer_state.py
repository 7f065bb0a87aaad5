"""An optimizer's variables, as the HDF5 formats list them."""

from collections.abc import Sequence
from typing import Any

from numbatf.keras.saving import hdf5
from numbatf.support import logs


def variables_of(holder: Any) -> list[Any]:
    """The variables of an optimizer or a metric."""
    found = holder.variables
    return list(found() if callable(found) else found)


def build(model: Any) -> None:
    """Has a model's optimizer make its state now, and not at its first step."""
    if model.built and hasattr(model.optimizer, "build"):
        model.optimizer.build(model.trainable_variables)


def pairs(model: Any, datasets: Sequence[Any], path: str) -> list[tuple[Any, Any]]:
    """The optimizer's variables with their datasets. There are none if those do not fit."""
    # Keras 3 keeps the learning rate in second place. The config has it too.
    choices = [list(datasets), [*datasets[:1], *datasets[2:]]]
    if any(getattr(dataset, "shape", ()) for dataset in datasets):
        build(model)
    variables = variables_of(model.optimizer)
    for choice in choices:
        if hdf5.misfit(variables, choice) is None:
            return list(zip(variables, choice, strict=True))
    if not any(getattr(dataset, "shape", ()) for dataset in datasets):  # it keeps only its count
        return list(zip(variables[:1], datasets[:1], strict=False))
    cause = hdf5.misfit(variables, datasets)
    logs.warning("The optimizer starts afresh, and not from its state in %s: %s", path, cause)
    return []
