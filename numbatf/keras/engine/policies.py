"""Policies: the dtypes in which a layer keeps its weights and computes."""

from __future__ import annotations

from typing import Any

from numbatf.graph import dtypes
from numbatf.keras.defaults import floatx

__all__ = ["Policy", "global_policy", "set_global_policy"]


class Policy:
    """A dtype's name, or "mixed_float16" or "mixed_bfloat16", which keep weights in float32."""

    _public_module = "keras.mixed_precision"

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"A policy's name must be a string, such as 'float32', not {name!r}")
        mixed = name in ("mixed_float16", "mixed_bfloat16")
        try:
            self.compute_dtype = dtypes.as_dtype(name.removeprefix("mixed_" * mixed)).name
        except TypeError:
            raise ValueError(
                f"Unknown policy '{name}': use 'mixed_float16', 'mixed_bfloat16' or a dtype's name"
            ) from None
        self.name, self.variable_dtype = name, "float32" if mixed else self.compute_dtype

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Policy:
        return cls(config["name"])

    def __repr__(self) -> str:
        return f'<Policy "{self.name}">'


_global: Policy | None = None


def policy_of(given: Any) -> Policy:
    """The policy that `given` is, names or describes. A dtype stands for its name."""
    if isinstance(given, dict):
        return Policy.from_config(given["config"])
    if isinstance(given, Policy):
        return given
    return Policy(given if isinstance(given, str) else dtypes.as_dtype(given).base_dtype.name)


def global_policy() -> Policy:
    """The policy of new layers: the one that was set, or else that of `backend.floatx()`."""
    return _global or Policy(floatx())


def set_global_policy(policy: Any) -> None:
    """Sets the policy of the layers that are made from now on. None goes back to the default."""
    global _global
    chosen = None if policy is None else policy_of(policy)
    if chosen is not None and not dtypes.as_dtype(chosen.compute_dtype).is_floating:
        raise ValueError(f"The global policy must be of floats, not {chosen.name}")
    _global = chosen
