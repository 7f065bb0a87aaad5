"""TextVectorization."""

from typing import Any, Self

from numbatf import ops, strings
from numbatf.graph import dtypes
from numbatf.keras.engine.symbols import traceable
from numbatf.keras.layers.builtin import is_ragged, positive
from numbatf.keras.layers.preprocessing.adapting import PreprocessingLayer, as_tensor
from numbatf.keras.layers.preprocessing.lookups import StringLookup
from numbatf.keras.serialization import Family
from numbatf.layers.specs import sizes_of
from numbatf.tables.maps import on_values

__all__ = ["TextVectorization"]

_CHOICES = {
    "standardize": (None, "lower_and_strip_punctuation", "lower", "strip_punctuation"),
    "split": (None, "whitespace", "character"),
}
_LOOKED_UP = ("max_tokens", "pad_to_max_tokens", "vocabulary", "idf_weights", "sparse", "encoding")
_LEARNED = ("vocabulary_size", "has_input_vocabulary")
_FUNCTIONS = Family("function")


class TextVectorization(PreprocessingLayer):
    """Cleans texts, splits them into tokens and n-grams, and looks those up in a vocabulary.

    In the "int" output, 0 is padding and 1 is any unknown token.
    """

    _config_omits = _LOOKED_UP
    _batch_size = 4096

    def __init__(
        self,
        max_tokens: int | None = None,
        standardize: Any = "lower_and_strip_punctuation",
        split: Any = "whitespace",
        ngrams: Any = None,
        output_mode: str | None = "int",
        output_sequence_length: int | None = None,
        pad_to_max_tokens: bool = False,
        vocabulary: Any = None,
        idf_weights: Any = None,
        sparse: bool = False,
        ragged: bool = False,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        given = locals()
        options = {key: given[key] for key in _LOOKED_UP}
        options |= {key: kwargs.pop(key) for key in _LEARNED if key in kwargs}
        if dtypes.as_dtype(kwargs.setdefault("dtype", "string")) != dtypes.string:
            raise ValueError(f"TextVectorization's dtype is string, not {kwargs['dtype']}")
        super().__init__(**kwargs)
        for key, known in _CHOICES.items():
            if not (callable(given[key]) or given[key] in known):
                raise ValueError(f"{key} must be a function or one of {known}, not {given[key]!r}")
        length = output_sequence_length
        if output_mode != "int" and (ragged or length is not None):
            raise ValueError("ragged and output_sequence_length need output_mode 'int'")
        if ragged and length is not None:
            raise ValueError("A ragged output cannot have an output_sequence_length")
        self._lookup_layer = StringLookup(
            mask_token="", output_mode=output_mode or "int", **options
        )
        self._standardize, self._split, self._ngrams = standardize, split, ngrams
        self._output_mode, self._ragged = output_mode and self._lookup_layer.output_mode, ragged
        self._output_sequence_length = length and positive(length, "output_sequence_length")

    def _preprocess(self, inputs: Any) -> Any:
        texts, cleaning = as_tensor(inputs, dtypes.string), self._standardize
        if callable(cleaning):
            texts, cleaning = traceable(cleaning)(texts), None
        if "lower" in (cleaning or ""):
            texts = on_values(strings.lower, texts)
        if "punctuation" in (cleaning or ""):
            texts = on_values(lambda x: strings.regex_replace(x, "[[:punct:]]", ""), texts)
        if self._split is not None:
            if texts.shape.ndims > 1:
                if texts.shape.as_list()[-1] not in (1, None):
                    raise ValueError(
                        f"Layer {self.name} splits one text for each example, so its input's last "
                        f"size must be 1 if the rank is above 1, but the shape is {texts.shape}"
                    )
                texts = ops.squeeze(texts, [-1])
            if self._split == "whitespace":
                texts = strings.split(texts, result_type="RaggedTensor")
            elif self._split == "character":
                texts = strings.unicode_split(texts, "UTF-8")
            else:
                texts = traceable(self._split)(texts)
        if self._ngrams is None:
            return texts
        is_limit = isinstance(self._ngrams, int)
        return strings.ngrams(texts, list(range(1, self._ngrams + 1) if is_limit else self._ngrams))

    def call(self, inputs: Any) -> Any:
        tokens = self._preprocess(inputs)
        if self._output_mode is None:
            return tokens
        found, length = self._lookup_layer(tokens), self._output_sequence_length
        if self._output_mode != "int" or self._ragged:
            return found
        found = found.to_tensor() if is_ragged(found) else found
        if length is None:
            return found
        found = found[..., :length]
        *front, last = sizes_of(found)
        padded = ops.pad(found, [[0, 0]] * len(front) + [[0, length - last]])
        return ops.reshape(padded, [*front, length])

    def update_state(self, data: Any) -> None:
        self._lookup_layer.update_state(self._preprocess(data))

    def reset_state(self) -> None:
        self._lookup_layer.reset_state()

    def finalize_state(self) -> None:
        self._lookup_layer.finalize_state()

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[str]:
        """The tokens, in the order of their numbers."""
        return self._lookup_layer.get_vocabulary(include_special_tokens)

    def vocabulary_size(self) -> int:
        """How many tokens there are, with the padding and the unknown one."""
        return self._lookup_layer.vocabulary_size()

    def set_vocabulary(self, vocabulary: Any, idf_weights: Any = None) -> None:
        """Sets the tokens, from a list or from a file with one in each line."""
        self._lookup_layer.set_vocabulary(vocabulary, idf_weights)

    def get_weights(self) -> list[Any]:
        return self._lookup_layer.get_weights()

    def set_weights(self, weights: Any) -> None:
        self._lookup_layer.set_weights(weights)

    def save_own_variables(self, store: Any) -> None:
        self._lookup_layer.save_own_variables(store)

    def load_own_variables(self, store: Any) -> None:
        self._lookup_layer.load_own_variables(store)

    def load_assets(self, dir_path: str) -> None:
        """Reads the file in which TensorFlow keeps an adapted vocabulary."""
        self._lookup_layer.load_assets(dir_path)

    def get_config(self) -> dict[str, Any]:
        inner = self._lookup_layer.get_config()
        kept = {key: inner[key] for key in (*_LOOKED_UP, *_LEARNED) if key in inner}
        return super().get_config() | kept | {"vocabulary_size": self.vocabulary_size()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        named = [key for key, known in _CHOICES.items() if config.get(key) not in known]
        return cls(**config | {key: _FUNCTIONS.deserialize(config[key]) for key in named})
