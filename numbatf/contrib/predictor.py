"""tf.contrib.predictor: a trained model as a function from a dict of arrays to another."""

from collections.abc import Callable, Mapping
from typing import Any

from numbatf import saved_model, train
from numbatf.estimator import Estimator, ModeKeys
from numbatf.graph.graph import Graph
from numbatf.runtime.session import Session


class Predictor:
    """A Session, with the tensors that it feeds and fetches by name."""

    def __init__(self, session: Session, inputs: Mapping[str, Any], outputs: Any) -> None:
        def tensors(names: Mapping[str, Any]) -> dict[str, Any]:
            return {
                key: self.graph.get_tensor_by_name(item)
                if isinstance(item, str)
                else saved_model.get_tensor_from_tensor_info(item, self.graph)
                for key, item in names.items()
            }

        self.session, self.graph = session, session.graph
        self.feed_tensors, self.fetch_tensors = tensors(inputs), tensors(outputs)

    def __call__(self, input_dict: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := sorted(input_dict.keys() - self.feed_tensors.keys()):
            raise ValueError(f"The model has no inputs {unknown}. It has {list(self.feed_tensors)}")
        feeds = {self.feed_tensors[key]: x for key, x in input_dict.items() if x is not None}
        return self.session.run(self.fetch_tensors, feeds)


def _signature(known: Mapping[str, Any], key: str | None) -> Any:
    key = key or saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY
    if key not in known:
        raise ValueError(f"The model has no signature {key!r}. It has {sorted(known)}")
    return known[key]


def from_saved_model(
    export_dir: Any,
    signature_def_key: str | None = None,
    signature_def: Any = None,
    input_names: Mapping[str, str] | None = None,
    output_names: Mapping[str, str] | None = None,
    tags: str | None = None,
    graph: Graph | None = None,
    config: Any = None,
) -> Predictor:
    """The Predictor of a signature, or of tensors by name. `tags` are separated by commas."""
    if (input_names is None) != (output_names is None):
        raise ValueError("Give both input_names and output_names, or neither")
    if sum(x is not None for x in (signature_def_key, signature_def, input_names)) > 1:
        raise ValueError("Give only one of signature_def_key, signature_def and input_names")
    with (graph or Graph()).as_default():
        session = Session(config=config)
        meta = saved_model.load(session, (tags or saved_model.SERVING).split(","), export_dir)
    if input_names is not None:
        return Predictor(session, input_names, output_names)
    signature = signature_def or _signature(meta.signature_def, signature_def_key)
    return Predictor(session, signature.inputs, signature.outputs)


def from_estimator(
    estimator: Estimator,
    serving_input_receiver_fn: Callable[[], Any],
    output_key: str | None = None,
    graph: Graph | None = None,
    config: Any = None,
) -> Predictor:
    """The Predictor of an estimator's latest checkpoint."""
    with (graph or Graph()).as_default():
        receiver = serving_input_receiver_fn()
        spec = estimator.model_fn(receiver.features, None, ModeKeys.PREDICT, estimator.config)
        output = _signature(spec.export_outputs, output_key)
        signature = output.as_signature_def(receiver.receiver_tensors)
        creator = train.ChiefSessionCreator(spec.scaffold, "", config, estimator.model_dir)
        return Predictor(creator.create_session(), signature.inputs, signature.outputs)
