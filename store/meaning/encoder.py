"""Turn text into vectors, with a sentence model in ONNX form."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from ..errors import MemtuiError
from ..search.words import STOP_WORDS
from .installed import TOKENIZER, WEIGHTS

Floats = NDArray[np.float32]

_MOST_TOKENS = 128
_THREADS = min(4, os.cpu_count() or 1)
_UNRELATED = (
    "The release is built from the main branch.",
    "She planted tomatoes along the garden wall.",
    "Invoices are due within thirty days.",
    "A cold front will bring snow to the mountains.",
    "The orchestra rehearses on weekday evenings.",
)
_OTHER_SCRIPTS = "数据库缓存配置测试"
_NOT_LATIN = re.compile(r"[^\W\d_\0-\u024f\u1e00-\u1eff]+")


class Reading(NamedTuple):
    vector: Floats
    ids: list[int]
    # One vector for each id, in its context.
    tokens: Floats


def unit(vectors: Any) -> Floats:
    lengths = cast("Floats", np.linalg.norm(vectors, axis=-1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-9)).astype(np.float32)


def latin_part(text: str) -> str:
    """To an English model all text in another script looks alike, so it is not shown any."""
    other = sum(map(len, _NOT_LATIN.findall(text)))
    # A character of such a script says about as much as three letters.
    return _NOT_LATIN.sub(" ", text) if 3 * other < sum(map(str.isalpha, text)) - other else ""


class Encoder:
    def __init__(self, folder: str, name: str) -> None:
        self._name = name
        # Read on import. ONNX Runtime otherwise keeps a device id, and reports to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        runtime: Any = import_module("onnxruntime")  # it has no type annotations
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        # Short texts run faster side by side than spread over threads.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._threads = ThreadPoolExecutor(_THREADS, "memtui-model")
        try:
            tokenizer = self._threads.submit(
                lambda: Tokenizer.from_file(os.path.join(folder, TOKENIZER)).compile()
            )
            self._session = runtime.InferenceSession(
                os.path.join(folder, WEIGHTS), options, ["CPUExecutionProvider"]
            )
            self._tokenizer = tokenizer.result()
        except Exception as error:  # both libraries raise plain exceptions
            raise self._failure(error) from None
        self._inputs: list[str] = [it.name for it in self._session.get_inputs()]
        self.read = lru_cache(maxsize=128)(self._read)

    def _failure(self, error: Exception) -> MemtuiError:
        cause = str(error).strip().partition("\n")[0][:200]
        return MemtuiError(f"The model {self._name} does not run: {cause}")

    def _read(self, text: str) -> Reading:
        # One at a time: in a batch, an int8 model's result depends on the other texts.
        ids = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS)).ids
        row = np.array([ids], np.int64)
        known = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
        try:
            outputs = self._session.run(None, {name: known[name] for name in self._inputs})
            tokens: Floats = outputs[0].reshape(len(ids), outputs[0].shape[-1])
        except Exception as error:
            raise self._failure(error) from None
        inner = slice(1, -1) if len(ids) > 2 else slice(None)  # without the start and end marks
        return Reading(unit(tokens.mean(axis=0)), ids[inner], unit(tokens[inner]))

    def read_all(self, texts: Sequence[str]) -> list[Reading]:
        return list(self._threads.map(self.read, texts))

    def is_telling(self, token: int) -> bool:
        word = (self._tokenizer.id_to_token(token) or "").strip("#▁Ġ").lower()
        return word.isalnum() and word not in STOP_WORDS

    def measure(self) -> tuple[float, bool]:
        """The cosine of unrelated sentences, and whether it reads other scripts."""
        vectors = np.array([it.vector for it in self.read_all(_UNRELATED)])
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        known = self._tokenizer.decode(self.read(_OTHER_SCRIPTS).ids)
        return float(cosines.mean()), set(_OTHER_SCRIPTS) <= set(known)
