"""The model that `setup semantic` has put in the home."""

import os
from typing import NamedTuple

from ..opening import read_json

WEIGHTS, TOKENIZER = "model.onnx", "tokenizer.json"
FACTS = "model.json"
_LIBRARIES = ("numpy", "onnxruntime", "tokenizers")
NEEDS_EXTRA = "needs an extra: install memtui[semantic]"


class Model(NamedTuple):
    name: str
    # Of its files. Vectors are kept under it, so those of two models never meet.
    digest: str
    # The cosine of unrelated sentences, which differs widely between models.
    baseline: float
    # Whether it reads scripts other than Latin.
    multilingual: bool


def has_extra() -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, _LIBRARIES))


def installed_model(folder: str) -> Model | None:
    if not os.path.exists(path := os.path.join(folder, FACTS)):
        return None
    try:
        return Model(**read_json(path))
    except (OSError, ValueError, TypeError):
        return None
