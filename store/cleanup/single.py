"""What can be found by looking at one memory alone."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from ..catalog import Catalog
from ..documents.document import Document
from ..documents.entries import HEADING, Entry, fact_of, fenced_lines, is_template, without_entry
from ..documents.header import read_header
from ..documents.header_edit import with_value
from ..documents.lines import BOM, bare, ended, line_end_of, split_lines
from ..erasing.redaction import redacted, secrets_in
from ..phrases import count
from ..refs import is_daily
from ..search.query import moment_of
from . import repairs
from .findings import Finding, Fix, quoted
from .injections import injection_in, spelled_in_tags, suspicions, without_needless_hidden

_EXPIRY_KEYS = ("expires", "expires_at", "expiry", "valid_until")
# A shorter memory is described well enough by its own first line.
_NEEDS_DESCRIPTION_FROM = 1000
_LONGEST_DESCRIPTION = 150
# A longer heading states something.
_LONGEST_LABEL = 40
# Any other key in a header may be what the memory has to say.
_BOOKKEEPING = re.compile(
    r"name|title|type|category|tags|aliases|sources|permalink|metadata|importance|id|date"
    r"|(?:created|updated|modified)(?:_at)?"
)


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
    if secrets := secrets_in(document.text):
        fix = _rewriting(
            "redact it, here and in the history", document, lambda now: redacted(now.text, secrets)
        )
        kinds = ", ".join(dict.fromkeys(secrets.values()))
        message = f"It holds a secret ({kinds}). Replace the secret itself too."
        versions = {document.ref: document.version}
        yield Finding("secret", versions, message, [fix], secrets=list(secrets))


def _planted(document: Document) -> list[Entry]:
    """Entries, and also headings and header lines, which an agent reads just as well."""
    covered = {n for entry in document.entries for n in range(entry.first, entry.last)}
    lines = enumerate(split_lines(document.text.removeprefix(BOM)))
    others = [Entry(bare(line), n, n + 1) for n, line in lines if n not in covered]
    found = (it for it in [*document.entries, *others] if injection_in(it.text))
    return sorted(found, key=lambda it: it.first)


def _without_planted(document: Document) -> str:
    text = document.text
    for passage in reversed(_planted(document)):
        if passage in document.entries:
            text = without_entry(text, passage)
        else:
            lines = split_lines(text.removeprefix(BOM))
            del lines[passage.first]
            text = BOM * text.startswith(BOM) + "".join(lines)
    return text


def _injections(document: Document) -> Iterator[Finding]:
    if suspicions(document.text) and (found := _planted(document)):
        text = "\n".join(it.text for it in found)
        yield Finding(
            "injection",
            {document.ref: document.version},
            f"It reads like an injected instruction: {injection_in(found[0].text)}.",
            [_rewriting(f"remove {count(len(found), 'passage')}", document, _without_planted)],
            [(document.ref, text)],
            saves=len(text.encode()),
        )


def _hidden(document: Document) -> Iterator[Finding]:
    if (cleared := without_needless_hidden(document.text)) == document.text:
        return
    gone = list(Counter(document.text) - Counter(cleared))
    codes = ", ".join(f"U+{ord(it):04X}" for it in gone[:5])
    spelled = spelled_in_tags(document.text) if spelled_in_tags("".join(gone)) else ""
    message = f"It holds hidden characters ({codes})."
    message += f" They spell {quoted(spelled, 200)}." * bool(spelled)
    fix = _rewriting("remove them", document, lambda now: without_needless_hidden(now.text))
    yield _finding("hidden", document, message, fix)


def _closed(document: Document) -> str:
    """The text with a closing line after the keys that it begins with."""
    # A bullet belongs to the header only under a key that has no value on its own line.
    field = (
        r"[a-z_][\w-]*:(?:[ \t]*(?:\r?\n-[ \t][^\r\n]*)+|(?=\s|\Z)[^\r\n]*)"
        r"(?:\r?\n[ \t]+\S[^\r\n]*)*(?:\r?\n|\Z)"
    )
    text, line_end = document.text, line_end_of(document.text)
    keys = re.match(rf"\ufeff?\s*---+[ \t]*\r?\n(?:{field})+", text)
    return f"{ended(keys[0], line_end)}---{line_end}{text[keys.end() :]}" if keys else text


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
    if _says_nothing(document):
        what = "only a template" if document.entries else "no entry"
        yield _finding("empty", document, f"It holds {what}.", forgetting, saves=len(document.data))
        return
    # These products choose what to read by the description alone.
    listed = catalog.location_for(ref).layout.name in ("claude", "mythic")
    ours = catalog.location_for(ref).owns_headers and len(document.body) > _NEEDS_DESCRIPTION_FROM
    if (listed or ours) and not (header.text("description") or header.problem or is_daily(ref)):
        fix = _rewriting(
            f"describe it as {quoted(_summary(document))}",
            document,
            lambda now: with_value(now.text, "description", _summary(now)),
        )
        yield _finding(
            "no-description", document, "It has no description for agents to choose it by.", fix
        )


def _says_nothing(document: Document) -> bool:
    if document.header.problem or not all(is_template(entry.text) for entry in document.entries):
        return False
    filled = (key for key, field in document.header.fields.items() if field.value)
    return all(map(_BOOKKEEPING.fullmatch, filled)) and all(
        len(text.encode()) <= _LONGEST_LABEL for _, text in _headings(document)
    )


def _headings(document: Document) -> list[tuple[int, str]]:
    lines = split_lines(document.body)
    fenced = fenced_lines(lines)
    found = (it.strip() for n, it in enumerate(lines) if n not in fenced and HEADING.match(it))
    return [(len(it) - len(it.lstrip("#")), it.lstrip("#").strip()) for it in found]


def _summary(document: Document) -> str:
    """The title and the topics under it, or else the title and the first sentence."""
    # A secret that was cut short here could not be found again.
    document = Document(document.ref, redacted(document.text, secrets_in(document.text)).encode())
    headings = [(level, text) for level, text in _headings(document) if text]
    title = headings.pop(0)[1] if headings and headings[0][0] == 1 else ""
    top = min((level for level, _ in headings), default=0)
    topics = [re.split(r" \(| [—–-] ", text)[0] for level, text in headings if level == top]
    if len(topics) < 2:
        first = next((it.text for it in document.entries if not is_template(it.text)), "")
        prose = " ".join(fact_of(first).lstrip("> ").split())
        topics = [re.split(r"(?<=[.!?]) (?=[A-Z])|(?<=。)", prose)[0].rstrip(":")]
    line = ": ".join(filter(None, [title, topics[0]]))
    for topic in list(dict.fromkeys(topics))[1:]:
        if len(line) + len(topic) + 2 > _LONGEST_DESCRIPTION:
            break
        line += f", {topic}"
    line = without_needless_hidden(line).replace("**", "") or document.name
    if len(line) > _LONGEST_DESCRIPTION:
        line = f"{line[: _LONGEST_DESCRIPTION - 1].rsplit(' ', 1)[0]}…"
    return line


def expiry_of(document: Document) -> float | None:
    """The end of the last day on which the memory holds, if it says."""
    written = next((text for key in _EXPIRY_KEYS if (text := document.header.text(key))), "")
    date = re.match(r"\d{4}[-/.]\d\d?[-/.]\d\d?", written)
    start = moment_of(date[0]) if date else None
    return start and start + 86400
