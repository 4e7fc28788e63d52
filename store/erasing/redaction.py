"""Where the secrets in a text stand, and the text without them."""

import re
import unicodedata
from collections.abc import Iterable

from ..documents.header import read_header
from ..gate.secrets import find_secrets
from ..visible import without_hidden

REDACTED = "[redacted]"
# Stands for a secret that is still stored, in what is shown.
MASK = "[secret not shown]"
# A shorter value, such as a PIN, stands in other texts by chance.
DISTINCTIVE = 12

_BREAK = r"(?:[\s>]|\\[rn])++"
# A key that was pasted without its last line ends where its lines of base64 do.
_PRIVATE_KEY = re.compile(
    rf"-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY[A-Z ]{{0,10}}-*+(?P<body>(?:(?:{_BREAK})?"
    r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]*+|[A-Za-z0-9+/=]{20,}+))*+)"
    rf"(?:(?:(?:{_BREAK})?[A-Za-z0-9+/=.…]++){{0,3}}(?:{_BREAK})?-----END [A-Z ]++-*+)?"
)


def secrets_in(text: str) -> dict[str, str]:
    """Each value, both plain and as the text spells it, with its kind."""
    if not (found := find_secrets(text if text.isascii() else without_hidden(text))):
        return {}
    blocks = list(_PRIVATE_KEY.finditer(text))
    secrets: dict[str, str] = {}
    for block in blocks:
        # Older copies may have other line ends, so each line is a secret of its own too.
        if lines := re.findall(r"(?<!\\)[A-Za-z0-9+/=]{20,}", block["body"]):
            secrets |= dict.fromkeys([block[0], *lines], "private key")
    for secret in found:
        is_key = "PRIVATE KEY" in secret.value or any(secret.value in it[0] for it in blocks)
        if not is_key and (value := _as_written(secret.value, text)):
            secrets |= dict.fromkeys([value, secret.value], secret.kind)
    return secrets


def _as_written(value: str, text: str) -> str:
    """The detector reports a value in plain letters, and without hidden characters."""
    if value in text:
        return value
    plain = [unicodedata.normalize("NFKC", without_hidden(f" {it}")[1:]) for it in text]
    places = [at for at, piece in enumerate(plain) for _ in piece]
    start = "".join(plain).find(value)
    return text[places[start] : places[start + len(value) - 1] + 1] if start >= 0 else ""


def held_in(text: str, values: Iterable[str]) -> list[str]:
    """Those of the values that are secrets in this text too."""
    present = [value for value in values if value in text]
    secrets = secrets_in(text) if any(len(it) < DISTINCTIVE for it in present) else {}
    return [value for value in present if len(value) >= DISTINCTIVE or value in secrets]


def redacted(text: str, values: Iterable[str], mark: str = REDACTED) -> str:
    for value in sorted(values, key=len, reverse=True):
        if value in text:
            new = _replaced(text, value, mark)
            # At the start of a header's value, a square bracket would open a list.
            if read_header(new).problem and not read_header(text).problem:
                new = _replaced(text, value, f"({mark[1:-1]})")
            text = new
    return text


def _replaced(text: str, value: str, mark: str) -> str:
    if len(value) >= DISTINCTIVE:
        return text.replace(value, mark)
    # `mysql -pVALUE` is the one form that joins a value to a letter.
    return re.sub(rf"(?:(?<![A-Za-z0-9])|(?<= -p)){re.escape(value)}(?![A-Za-z0-9])", mark, text)


def masked(text: str, values: Iterable[str]) -> str:
    """For showing. A quotation may have been cut short in the middle of a value."""
    values = list(values)
    text = redacted(text, values, MASK)
    for value in values if "…" in text else ():
        for length in range(min(len(value), 200), 3, -1):
            text = text.replace(f"{value[:length]}…", f"{MASK}…")
    return text
