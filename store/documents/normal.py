"""Unicode normalisation in linear time."""

import re
import unicodedata
from typing import Literal

_POSSIBLE_MARK = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])"


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """For comparing only: a run of more than 30 marks or symbols is broken by spaces."""
    if text.isascii():
        return text
    # Python sorts a run of combining marks in quadratic time.
    return unicodedata.normalize(form, re.sub(rf"{_POSSIBLE_MARK}{{30}}", r"\g<0> ", text))
