"""What an exported model takes and gives, and the signatures that join the two."""

import collections
from collections.abc import Callable, Mapping
from typing import Any, Self

from numbatf import ops, parsing, saved_model
from numbatf.graph import dtypes
from numbatf.support import logs

__all__ = [
    "ClassificationOutput",
    "ExportOutput",
    "PredictOutput",
    "RegressionOutput",
    "ServingInputReceiver",
    "TensorServingInputReceiver",
    "build_parsing_serving_input_receiver_fn",
    "build_raw_serving_input_receiver_fn",
]

DEFAULT = saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY


def _named(tensors: Any, lone_name: str) -> dict[Any, Any]:
    """Tensors by name. One alone has `lone_name`."""
    named = dict(tensors) if isinstance(tensors, Mapping) else {lone_name: tensors}
    for name, tensor in named.items():
        if not (ops.is_tensor(tensor) or isinstance(tensor, ops.SparseTensor)):
            raise ValueError(f"The {lone_name} {name!r} must be a tensor, not {tensor!r}")
    return named


class ServingInputReceiver(
    collections.namedtuple(
        "ServingInputReceiver", "features receiver_tensors receiver_tensors_alternatives"
    )
):
    """The tensors that a server feeds, and the features that are made of them."""

    _features = staticmethod(lambda features: _named(features, "feature"))

    def __new__(
        cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None
    ) -> Self:
        others = receiver_tensors_alternatives
        others = others and {name: _named(group, "input") for name, group in others.items()}
        receivers = _named(receiver_tensors, "input")
        return super().__new__(cls, cls._features(features), receivers, others)


class TensorServingInputReceiver(ServingInputReceiver):
    """A ServingInputReceiver for a model whose features are one tensor."""

    _features = staticmethod(lambda features: _named({"": features}, "feature")[""])


def build_parsing_serving_input_receiver_fn(
    feature_spec: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """For a model that is fed serialized Examples."""

    def receive() -> ServingInputReceiver:
        examples = ops.placeholder(dtypes.string, [default_batch_size], "input_example_tensor")
        features = parsing.parse_example(examples, feature_spec)
        return ServingInputReceiver(features, {"examples": examples})

    return receive


def build_raw_serving_input_receiver_fn(
    features: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """For a model that is fed tensors like these."""

    def like(x: Any) -> Any:
        name = None if x.graph.is_eager else x.op.name
        return ops.placeholder(x.dtype, [default_batch_size, *x.shape.as_list()[1:]], name)

    def receive() -> ServingInputReceiver:
        fed = {name: like(tensor) for name, tensor in features.items()}
        return ServingInputReceiver(fed, fed)

    return receive


class ExportOutput:
    """What one signature of an exported model gives."""

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        """The signature from these inputs. ValueError means that they do not suit it."""
        raise NotImplementedError


def _examples(receiver_tensors: Mapping[str, Any]) -> Any:
    if len(receiver_tensors) != 1:
        raise ValueError(f"It takes one string tensor, not {list(receiver_tensors)}")
    return next(iter(receiver_tensors.values()))


def _is_float(tensor: Any) -> bool:
    return bool(ops.is_tensor(tensor) and tensor.dtype.is_floating)


class ClassificationOutput(ExportOutput):
    """Float scores, string classes, or both."""

    def __init__(self, scores: Any = None, classes: Any = None) -> None:
        has_names = ops.is_tensor(classes) and classes.dtype is dtypes.string
        is_valid = [_is_float(scores)] * (scores is not None) + [has_names] * (classes is not None)
        if not is_valid or not all(is_valid):
            raise ValueError(f"Give float scores or string classes, not {scores!r}, {classes!r}")
        self.scores, self.classes = scores, classes

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        examples = _examples(receiver_tensors)
        return saved_model.classification_signature_def(examples, self.classes, self.scores)


class RegressionOutput(ExportOutput):
    """Predicted floats."""

    def __init__(self, value: Any) -> None:
        if not _is_float(value):
            raise ValueError(f"A regression's output must be a tensor of floats, not {value!r}")
        self.value = value

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return saved_model.regression_signature_def(_examples(receiver_tensors), self.value)


class PredictOutput(ExportOutput):
    """Any tensor, or a dict of them."""

    def __init__(self, outputs: Any) -> None:
        named = _named(outputs, "output").items()
        self.outputs = {"/".join(k) if isinstance(k, tuple) else k: x for k, x in named}

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return saved_model.predict_signature_def(receiver_tensors, self.outputs)


def with_default(outputs: Any, predictions: Any) -> dict[str, ExportOutput]:
    """A model's outputs by signature, with one that is served by default."""
    if outputs is None:
        return {DEFAULT: PredictOutput(predictions)}
    if not isinstance(outputs, Mapping) or not all(
        isinstance(item, ExportOutput) for item in outputs.values()
    ):
        raise TypeError(f"export_outputs must be a dict of ExportOutputs, not {outputs!r}")
    if DEFAULT not in outputs and len(outputs) != 1:
        raise ValueError(f"One of the export_outputs {list(outputs)} must be named {DEFAULT!r}")
    return {DEFAULT: next(iter(outputs.values())), **outputs}


def signatures(receiver: Any, outputs: Mapping[str, ExportOutput]) -> dict[str, Any]:
    """A signature for each group of inputs and each output that suits it."""
    groups = {f"{k}:": x for k, x in (receiver.receiver_tensors_alternatives or {}).items()}
    found = {}
    for prefix, tensors in {"": receiver.receiver_tensors, **groups}.items():
        for name, output in outputs.items():
            try:
                found[f"{prefix}{name}"] = output.as_signature_def(tensors)
            except ValueError as error:
                logs.info("The signature %s%s is left out: %s", prefix, name, error)
    if DEFAULT not in found:
        logs.warning("Export includes no default signature!")
    return found
