"""Signatures, which give names to the inputs and outputs of a saved graph."""

from collections.abc import Mapping
from typing import Any

from numbatf.formats import messages
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.tensor import Tensor
from numbatf.saved_model import signature_constants as keys
from numbatf.saved_model.utils import build_tensor_info

__all__ = [
    "build_signature_def",
    "classification_signature_def",
    "is_valid_signature",
    "predict_signature_def",
    "regression_signature_def",
]

# The two methods that take serialized Examples, and the outputs that each may have.
_OUTPUTS: dict[str, dict[str, DType]] = {
    keys.REGRESS_METHOD_NAME: {keys.REGRESS_OUTPUTS: dtypes.float32},
    keys.CLASSIFY_METHOD_NAME: {
        keys.CLASSIFY_OUTPUT_CLASSES: dtypes.string,
        keys.CLASSIFY_OUTPUT_SCORES: dtypes.float32,
    },
}


def build_signature_def(
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    method_name: str | None = None,
) -> Any:
    """A SignatureDef, from dicts of TensorInfos."""
    signature = messages.SignatureDef(method_name=method_name)
    for given, infos in (inputs, signature.inputs), (outputs, signature.outputs):
        for key, info in (given or {}).items():
            infos[key].CopyFrom(messages.accept(info, "TensorInfo", f"The signature's {key!r}"))
    return signature


def _of_tensors(inputs: Mapping[str, Any], outputs: Mapping[str, Any], method: str) -> Any:
    infos = ({key: build_tensor_info(x) for key, x in side.items()} for side in (inputs, outputs))
    return build_signature_def(next(infos), next(infos), method)


def predict_signature_def(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """The signature of any computation, from dicts of tensors."""
    if not inputs or not outputs:
        raise ValueError("A prediction needs at least one input and one output")
    return _of_tensors(inputs, outputs, keys.PREDICT_METHOD_NAME)


def _of_examples(examples: Any, outputs: Mapping[str, Any], method: str) -> Any:
    if not isinstance(examples, Tensor) or examples.dtype is not dtypes.string:
        raise ValueError(f"examples must be a string Tensor, not {examples!r}")
    outputs = {key: tensor for key, tensor in outputs.items() if tensor is not None}
    signature = _of_tensors({keys.CLASSIFY_INPUTS: examples}, outputs, method)
    if not is_valid_signature(signature):
        wanted = " or ".join(f"{kind.name} {key}" for key, kind in _OUTPUTS[method].items())
        raise ValueError(f"A signature for {method} must have {wanted}")
    return signature


def regression_signature_def(examples: Any, predictions: Any) -> Any:
    """The signature of a model that gives float32 predictions for serialized Examples."""
    return _of_examples(examples, {keys.REGRESS_OUTPUTS: predictions}, keys.REGRESS_METHOD_NAME)


def classification_signature_def(examples: Any, classes: Any, scores: Any) -> Any:
    """The signature of a model that gives string classes, float32 scores or both for Examples."""
    outputs = {keys.CLASSIFY_OUTPUT_CLASSES: classes, keys.CLASSIFY_OUTPUT_SCORES: scores}
    return _of_examples(examples, outputs, keys.CLASSIFY_METHOD_NAME)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether TensorFlow Serving can serve a signature."""
    if signature_def is None or not signature_def.inputs or not signature_def.outputs:
        return False
    if signature_def.method_name not in _OUTPUTS:
        return bool(signature_def.method_name == keys.PREDICT_METHOD_NAME)

    def kinds(infos: Any) -> set[tuple[str, int]]:
        return {(key, info.dtype) for key, info in infos.items()}

    allowed = {(key, x.as_datatype_enum) for key, x in _OUTPUTS[signature_def.method_name].items()}
    examples = {(keys.CLASSIFY_INPUTS, dtypes.string.as_datatype_enum)}
    return kinds(signature_def.inputs) == examples and kinds(signature_def.outputs) <= allowed
