"""Signatures: the traces that a server runs, which take and give tensors by name."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from numbatf import ops
from numbatf.eager import ConcreteFunction, Function
from numbatf.graph import nest
from numbatf.graph.specs import TensorSpec
from numbatf.saved_model import functions
from numbatf.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY
from numbatf.tracking import Trackable


class Signatures(Mapping[str, ConcreteFunction], Trackable):
    """Functions by key. Each is made when it is first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], ConcreteFunction]]) -> None:
        self._makers, self._made = makers, dict[str, ConcreteFunction]()

    def __getitem__(self, key: str) -> ConcreteFunction:
        if key not in self._makers:
            raise KeyError(f"There is no signature {key!r}, only {list(self)}")
        if key not in self._made:
            self._made[key] = self._makers[key]()
        return self._made[key]

    def __contains__(self, key: object) -> bool:
        return key in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"_SignatureMap({list(self)})"


def can_serve(function: Any) -> bool:
    """Whether a function has just one trace that could be a signature."""
    is_declared = isinstance(function, Function) and function.input_signature is not None
    return is_declared or isinstance(function, ConcreteFunction)


def normalized(signatures: Any) -> dict[str, ConcreteFunction]:
    """What `save` was given, as traces that take keywords and give a dict."""
    if not isinstance(signatures, Mapping):
        signatures = {DEFAULT_SERVING_SIGNATURE_DEF_KEY: signatures}
    return {key: _by_names(key, function) for key, function in signatures.items()}


def _by_names(key: str, function: Any) -> ConcreteFunction:
    if not can_serve(function):
        raise ValueError(
            f"The signature {key!r} must be a tf.function with an input_signature, or a concrete "
            f"function, but is {function!r}. Use its get_concrete_function(...)."
        )
    concrete = function.get_concrete_function() if isinstance(function, Function) else function
    structure = concrete.structured_input_signature
    specs: dict[str, TensorSpec] = {}
    for leaf in filter(functions.is_spec, nest.flatten(structure)):
        for part in functions.flat_specs(leaf):
            name = part.name or f"args_{len(specs)}"
            specs[name] = functions.spec_of(part, name)

    def serve(**given: Any) -> dict[str, Any]:
        args, kwargs = functions.assembled(structure, (given[name] for name in specs))
        outputs = concrete(*args, **kwargs)
        if not isinstance(outputs, Mapping):
            listed = (
                outputs if isinstance(outputs, list | tuple) else [outputs] * (outputs is not None)
            )
            names = getattr(outputs, "_fields", None) or [
                f"output_{at}" for at in range(len(listed))
            ]
            outputs = dict(zip(names, listed, strict=True))
        for name, output in outputs.items():
            if (
                not isinstance(name, str)
                or not ops.is_tensor(output)
                or functions.is_composite(output)
            ):
                raise ValueError(
                    f"The signature {key!r} gives {output!r} for the key {name!r}. Its outputs "
                    "must be a dense tensor, a sequence of them, or a dict from names to them."
                )
        return dict(outputs)

    return ConcreteFunction.trace(serve, f"signature_wrapper_{concrete.graph.name}", (), specs)
