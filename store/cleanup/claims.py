"""When two entries say the same, and when one denies the other.

Most entries of a structured document take their meaning from its subject, so an entry is compared
with those of other memories only if it stands by itself.
"""

import re
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from ..documents.document import Document
from ..documents.entries import BULLET, HEADING, Entry, fact_of, is_template
from ..documents.lines import split_lines
from ..documents.normal import normalized
from ..refs import folder_of, stem_of

# With this many sections, a memory is a document about one subject and not a list of facts.
_STRUCTURED_FROM = 3
# Each memory in these folders is about the one thing that it is named after.
_SUBJECT_FOLDERS = ("people", "areas")
_LEAST_FREE_BYTES = 8
LEAST_TELLING_BYTES = 24
_LONGEST_STATEMENT = 300
_MOST_VALUES = 6

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2019: 0x27}
_FILLERS = frozenset(("a", "an", "the", "please", ""))
_PAUSES = ".,;:!。、"
# Code, paths, flags and quotations, in which letter case and punctuation count.
_LITERAL = re.compile(
    r"(`[^`]+`|\"[^\"]+\"|(?<!\S)(?:[-.]\S*|[^\s`]*?(?:[_/\\=$]|[a-z][A-Z])[^\s`]*))"
)
# Most facts are one plain sentence, which needs none of the slower tests.
_PROSE = re.compile(r"[A-Za-z][a-z ]*+\.?")
_MAY_HOLD_LITERAL = re.compile(r"[`\"_/\\=$]|[a-z][A-Z]| [-.]|^[-.]")
_LINK = r"(?:\[\[[^\]]+\]\]|\[[^\]]+\]\([^)]+\)|https?://\S+)"
_POINTER = re.compile(rf"(?:\[[ xX]\]|(?:\S+ ){{0,2}}{_LINK}(?:\W*$|\s*[-–—:(#]))")
_FIELD = re.compile(
    r"(?:\[\w+\] )?(?:\*\*[^*]{1,60}(?:\*\*\s*[-–—:：]|[:：]\*\*)"
    r"|(?:[^\s:：]{1,20} ?){1,3}+(?::\s|：))"
)
_NO_SUBJECT = re.compile(
    r"(?i)(?:\[\w+\] )?(?:he|she|it|they|his|her|its|their|this|these|that|is|was|has|must|does"
    r"|(?:use|run|own|work|live|need|call|lead|speak|handle|require|return|listen|depend)s"
    r"|(?P<taste>(?:prefer|like|dislike|want)s)|[a-z]{2,}[a-df-z]ed)\b"
)
_NUMBERED = re.compile(r" ?\d+[.)]")

_NEGATIONS = frozenset(
    """not no never don't doesn't isn't aren't can't cannot won't shouldn't mustn't
    nicht nie niemals nunca não pas jamais не нет никогда""".split()  # noqa: SIM905
)
_UNSPACED_NEGATION = re.compile("不要|[不别没勿]")
_AUXILIARIES = frozenset(
    ("always", "do", "does", "is", "are", "can", "will", "should", "must", "ne", "longer")
)
_IGNORED = _NEGATIONS | _AUXILIARIES
_SWITCHES = frozenset(("enabled", "disabled", "true", "false", "allowed", "forbidden"))
_CAPITAL = "A-ZÀ-ÖØ-ÞΑ-ΩЁА-Я"
_VALUE = re.compile(
    rf"(?P<number>-?\d+(?:[.,:/-]\d+)*)|(?P<name>(?<=\w )[{_CAPITAL}]\w*(?: [{_CAPITAL}]\w*)*)"
    rf"|(?P<switch>\b(?:{'|'.join(sorted(_SWITCHES))})\b)"
)
_DIGIT_OR_CAPITAL = re.compile(rf"[\d{_CAPITAL}]")
# What comes before a number that names a thing rather than measures it.
_BEFORE_ID = re.compile(
    r"(?:#|[A-Za-z][-_]?|(?i:\b(?:issue|bug|pr|ticket|task|step|phase|session|chapter) ))$"
)
_BEFORE_VALUE = re.compile(r"(?i)(?:\b(?:is|are|ist|est|es)|[=—]) $")


class Claim(NamedTuple):
    """`setting` is the headings and lead-in above an entry; `free` is whether it needs none."""

    entry: Entry
    fact: str
    form: str
    setting: str
    free: bool
    # Equal for two entries of which one can go; 0 if this one must stay whatever repeats it.
    key: int


def _plain_words(text: str) -> list[str]:
    words = [word.rstrip(_PAUSES) for word in text.replace("**", "").casefold().split()]
    return [word for word in words if word not in _FILLERS]


def normal_form(fact: str) -> str:
    """Equal for facts that differ only in articles, or in the case and punctuation of prose."""
    if _PROSE.fullmatch(fact):
        return (
            " ".join(filterfalse(_FILLERS.__contains__, fact.rstrip(".").lower().split())) or fact
        )
    if "```" in fact or "~~~" in fact:
        return fact
    if not fact.isascii():
        fact = normalized("NFC", fact).translate(_FULL_WIDTH)
    # As a name, the letter is no article.
    fact = fact.replace(" A ", ' "A" ')
    if not _MAY_HOLD_LITERAL.search(fact):
        return " ".join(_plain_words(fact)) + " A" * fact.rstrip(".").endswith(" A") or fact
    words: list[str] = []
    for at, piece in enumerate(_LITERAL.split(fact)):
        if at % 2:
            words.append(piece.strip("`") if piece[0] == "`" else piece.rstrip(".,") or piece)
        else:
            words += _plain_words(piece)
    return " ".join(words)


def headings_in(document: Document) -> dict[int, str]:
    """By line number. A comment in a code block is none."""
    if "# " not in document.body and "#\t" not in document.body:
        return {}
    lines = split_lines(document.text.removeprefix("\ufeff"))
    taken = {number for it in document.entries for number in range(it.first, it.last)}
    first = len(lines) - len(split_lines(document.body))
    return {
        number: line.strip()
        for number, line in enumerate(lines)
        if number >= first and number not in taken and HEADING.match(line)
    }


def subject_of(document: Document) -> str:
    folder = folder_of(document.ref).rpartition("/")[2]
    return stem_of(document.ref) if folder in _SUBJECT_FOLDERS else ""


def is_pointer(fact: str) -> bool:
    """A link with a word or two, or a box to tick."""
    return ("[" in fact or "://" in fact) and bool(_POINTER.match(fact))


def _is_statement(fact: str, *, catch_all: bool, about_one_thing: bool) -> bool:
    if is_pointer(fact) or ((":" in fact or "：" in fact or "**" in fact) and _FIELD.match(fact)):
        return False
    if found := _NO_SUBJECT.match(fact):
        return not about_one_thing if found["taste"] else catch_all
    return True


def claims_in(document: Document, *, catch_all: bool) -> list[Claim]:
    """A `catch_all` memory gathers facts on any subject, however many sections it has."""
    headings = list(headings_in(document).items())
    structured = (
        not catch_all and sum(it.startswith("##") for _, it in headings) >= _STRUCTURED_FROM
    )
    about_one_thing = bool(subject_of(document))
    claims: list[Claim] = []
    above: list[str] = []
    lead_in, introduced = "", False
    for entry in document.entries:
        while headings and headings[0][0] < entry.first:
            heading = headings.pop(0)[1]
            above = [*(it for it in above if _depth(it) < _depth(heading)), heading]
            lead_in, introduced = "", False
        fact, listed = fact_of(entry.text), bool(BULLET.match(entry.text))
        form, step = normal_form(fact), _NUMBERED.match(entry.text)
        setting = "\n".join([*above, lead_in * (listed or introduced), step[0] if step else ""])
        introduces = fact.rstrip("*").endswith((":", "：")) or (
            fact.startswith("**") and fact.endswith("**")
        )
        size = len(form.encode())
        movable = not (
            step
            or introduces
            or fact.startswith(("|", ">", "<"))
            or "```" in fact
            or "~~~" in fact
            or (fact.endswith((")", "_")) and is_template(fact))
        )
        free = (
            movable
            and not (structured or introduced)
            and size >= _LEAST_FREE_BYTES
            and _is_statement(fact, catch_all=catch_all, about_one_thing=about_one_thing)
        )
        bound = movable and listed and size >= LEAST_TELLING_BYTES
        key = hash(form) if free else hash((document.ref, setting, form)) if bound else 0
        claims.append(Claim(entry, fact, form, setting.strip(), free, key))
        if introduces or not listed:
            lead_in, introduced = form, introduces
    return claims


def _depth(heading: str) -> int:
    return len(heading) - len(heading.lstrip("#"))


class Stance(NamedTuple):
    """Two statements that give different answers to one question contradict each other."""

    question: int
    answer: str
    # "negation", "number", "name" or "switch"; a name after "is" counts as an "identity".
    kind: str


def stances_of(claim: Claim) -> Iterator[Stance]:
    fact, form = claim.fact, claim.form
    if not claim.free or len(fact) > _LONGEST_STATEMENT:
        return
    unspaced = 0
    if not form.isascii():
        form, unspaced = _UNSPACED_NEGATION.subn("", form)
    words = form.split()
    negated = bool(unspaced) or not _NEGATIONS.isdisjoint(words)
    # "Runs" and "does not run" must meet.
    asked = " ".join(filterfalse(_IGNORED.__contains__, words)) + " "
    yield Stance(
        hash(asked.replace("ies ", "y ").replace("s ", " ").replace("e ", " ")),
        "no" if negated else "yes",
        "negation",
    )
    has_value = _DIGIT_OR_CAPITAL.search(fact, 1) or not _SWITCHES.isdisjoint(words)
    # Many things can be ruled out, or have happened, side by side.
    if negated or not has_value or _is_event(fact):
        return
    values = list(_VALUE.finditer(fact))
    for value in values if len(values) <= _MOST_VALUES else ():
        kind, before = value.lastgroup or "", fact[: value.start()]
        assigned = bool(_BEFORE_VALUE.search(before))
        # What comes first is the subject, and another subject is another fact.
        is_subject = before.isascii() and len(_plain_words(before)) < 2 and kind != "name"
        is_subject |= not _plain_words(before) or (kind == "name" and len(before.split()) < 2)
        is_id = kind == "number" and (_BEFORE_ID.search(before) and not before.endswith(" v"))
        if assigned or not (is_subject or is_id):
            question = hash((kind, normal_form(f"{before}\0{fact[value.end() :]}")))
            yield Stance(question, value[0].casefold(), "identity" if assigned else kind)


def _is_event(fact: str) -> bool:
    return fact[0].isdigit() or fact.partition(" ")[0].endswith("ed")
