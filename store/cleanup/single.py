"""What can be found by looking at one memory alone."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ..catalog import Catalog
from ..documents.document import Document
from ..documents.entries import Entry, fact_of, is_template
from ..documents.header import read_header
from ..documents.header_edit import with_value
from ..documents.lines import line_end_of, split_lines
from ..gate.screening import SKIPS_APPROVAL, find_instructions
from ..gate.secrets import find_secrets
from ..phrases import count
from ..refs import is_daily
from ..search.query import moment_of
from ..visible import hidden_characters, without_hidden
from . import repairs
from .findings import Finding, Fix, quoted

REDACTED = "[redacted]"
_EXPIRY_KEYS = ("expires", "expires_at", "expiry", "valid_until")
# A shorter memory is described well enough by its own first line.
_NEEDS_DESCRIPTION_FROM = 1000


def findings_in(catalog: Catalog, document: Document) -> list[Finding]:
    if document.read_only:
        return []
    checks = (_secrets, _injections, _hidden, _header, partial(_substance, catalog))
    return [finding for check in checks for finding in check(document)]


def _finding(kind: str, document: Document, message: str, *fixes: Fix, saves: int = 0) -> Finding:
    return Finding(kind, {document.ref: document.version}, message, fixes, saves=saves)


def _rewriting(label: str, document: Document, change: Callable[[Document], str]) -> Fix:
    return Fix(label, partial(repairs.rewrite, ref=document.ref, change=change), document.ref)


def _secrets(document: Document) -> Iterator[Finding]:
    if not (found := find_secrets(document.text)):
        return
    values = sorted(
        {secret.value for secret in found if secret.value in document.text}, key=len, reverse=True
    )
    # A private key is found by its first line, and goes with all its others.
    values = [
        *re.findall(
            r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:END [A-Z ]*KEY-----|\Z)", document.text
        ),
        *values,
    ]

    def redacted(now: Document) -> str:
        return re.sub("|".join(map(re.escape, values)), REDACTED, now.text)

    kinds = ", ".join(dict.fromkeys(secret.kind for secret in found))
    fixes = [_rewriting("redact it, here and in the history", document, redacted)] * bool(values)
    message = f"It holds a secret ({kinds}). Replace the secret itself too."
    yield Finding("secret", {document.ref: document.version}, message, fixes, secrets=values)


def _reasons_against(text: str) -> list[str]:
    return [reason for reason in find_instructions(text) if reason != SKIPS_APPROVAL]


def _injections(document: Document) -> Iterator[Finding]:
    if not (reasons := _reasons_against(document.text)):
        return

    def suspects(entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if _reasons_against(entry.text)]

    found = suspects(document.entries)
    fix = Fix(
        f"remove {count(len(found), 'entry')}",
        partial(repairs.drop_entries, ref=document.ref, unwanted=suspects),
        document.ref,
    )
    message = f"It reads like an injected instruction: {reasons[0]}."
    yield _finding(
        "injection",
        document,
        message,
        *[fix] * bool(found),
        saves=sum(len(it.text) for it in found),
    )


def _hidden(document: Document) -> Iterator[Finding]:
    # A lone carriage return is only an old line end.
    hidden = [
        it for it in hidden_characters(document.text.removeprefix("\ufeff")) if it != "U+000D"
    ]
    if hidden:
        fix = _rewriting("remove them", document, lambda now: without_hidden(now.text))
        yield _finding(
            "hidden", document, f"It holds hidden characters ({', '.join(hidden[:5])}).", fix
        )


def _closed(document: Document) -> str:
    """The text with a closing line after the keys that it begins with."""
    lines = split_lines(document.text)
    is_key = re.compile(r"[\w-]+:|[ \t]+\S|- ").match
    end = next((n for n in range(1, len(lines)) if not is_key(lines[n])), len(lines))
    return "".join([*lines[:end], f"---{line_end_of(document.text)}", *lines[end:]])


def _header(document: Document) -> Iterator[Finding]:
    if problem := document.header.problem:
        mended = read_header(_closed(document))
        closable = not document.header.present and mended.present and not mended.problem
        fixes = [_rewriting("close the header", document, _closed)] * closable
        yield _finding("broken-header", document, f"Its header is broken: {problem}.", *fixes)


def _substance(catalog: Catalog, document: Document) -> Iterator[Finding]:
    ref, header = document.ref, document.header
    if repairs.has_fixed_place(catalog, ref) and not is_daily(ref):
        return
    forgetting = Fix("forget it", partial(repairs.forget, ref=ref))
    if all(is_template(entry.text) for entry in document.entries) and not header.text(
        "description"
    ):
        what = "only a template" if document.entries else "no entry"
        yield _finding("empty", document, f"It holds {what}.", forgetting, saves=len(document.data))
        return
    # These products choose what to read by the description alone.
    listed = catalog.location_for(ref).layout.name in ("claude", "mythic")
    ours = catalog.location_for(ref).owns_headers and len(document.body) > _NEEDS_DESCRIPTION_FROM
    if (listed or ours) and not (header.text("description") or header.problem or is_daily(ref)):
        line = fact_of(document.description).replace("**", "")[:150]
        fix = _rewriting(
            f"describe it as {quoted(line, 50)}",
            document,
            lambda now: with_value(now.text, "description", line),
        )
        yield _finding(
            "no-description", document, "It has no description for agents to choose it by.", fix
        )


def expiry_of(document: Document) -> float | None:
    """The end of the last day on which the memory holds, if it says."""
    written = next((text for key in _EXPIRY_KEYS if (text := document.header.text(key))), "")
    date = re.match(r"\d{4}[-/.]\d\d?[-/.]\d\d?", written)
    start = moment_of(date[0]) if date else None
    return start and start + 86400
