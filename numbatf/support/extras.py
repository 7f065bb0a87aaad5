"""Packages that only an extra installs."""

import importlib
from typing import Any


def distributed(name: str) -> Any:
    """A module of the `distributed` extra."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"Work on several machines needs {error.name}: pip install 'numbatf[distributed]'",
            name=error.name,
        ) from None
