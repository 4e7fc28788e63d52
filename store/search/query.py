"""Parse what was typed. Nothing is a syntax error: what is not a filter is text to find."""

import re
import time
from itertools import groupby, pairwise
from typing import NamedTuple

from .words import STOP_WORDS, identifier_parts, is_unspaced, words

MAX_CHARACTERS = 20_000
MAX_TERMS = 48
FILTER_KEYS = ("type", "tag", "project", "in", "by", "before", "after", "is")
STATES = ("broken", "daily", "superseded", "untagged")

_PIECE = re.compile(r'(?:(-?)([A-Za-z]+):)?"([^"]*)"(?!\S)|\S+')
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}


class Filter(NamedTuple):
    key: str
    value: str
    negated: bool = False

    def __str__(self) -> str:
        value = f'"{self.value}"' if " " in self.value else self.value
        return f"{'-' * self.negated}{self.key}:{value}"


class Term(NamedTuple):
    """Words that must stand together. The last one may still be being typed."""

    words: tuple[str, ...]
    unfinished: bool = False
    quoted: bool = False
    # The words inside a camelCase name, which may be stored in a longer name or in snake_case.
    inner: tuple[str, ...] = ()

    def parts(self) -> list["Term"]:
        """The smaller terms that still say something when the whole is not found."""
        if self.quoted or len(self.words) == 1:
            return []
        parts: list[Term] = []
        for unspaced, group in groupby(self.words, is_unspaced):
            run = list(group)
            if unspaced and len(run) > 1:
                parts += [Term(pair) for pair in pairwise(run)]
            else:
                telling = (w for w in run if w not in STOP_WORDS and not w.isdigit())
                parts += [Term((word,)) for word in telling]
        return parts


class Query(NamedTuple):
    terms: list[Term]
    filters: list[Filter]
    # Text with no word in it, such as `=>` or an emoji, is looked for as it is.
    literals: list[str]

    @property
    def has_text(self) -> bool:
        return bool(self.terms or self.literals)


def parse_query(text: str) -> Query:
    text = text[:MAX_CHARACTERS].encode(errors="replace").decode()
    query = Query([], [], [])
    for piece in _PIECE.finditer(text):
        if found := _filter(piece):
            if found.value:
                query.filters.append(found)
        elif piece_words := words(piece[0] if piece[3] else _POSSESSIVE.sub("", piece[0])):
            quoted = piece[3] is not None
            unfinished = piece.end() == len(text) and text[-1].isalnum()
            inner = identifier_parts(piece[0]) if len(piece_words) == 1 and not quoted else []
            term = Term(
                tuple(piece_words[:MAX_TERMS]), unfinished, quoted, tuple(inner[:MAX_TERMS])
            )
            query.terms.append(term)
        else:
            query.literals.append(piece[3] or piece[0])
    telling = [term for term in query.terms if term.quoted or not _is_filler(term)]
    terms = list(dict.fromkeys(telling or query.terms))[:MAX_TERMS]
    return Query(terms, query.filters[:MAX_TERMS], [] if terms else query.literals[:MAX_TERMS])


def without_filters(text: str) -> str:
    pieces = _PIECE.finditer(text[:MAX_CHARACTERS].encode(errors="replace").decode())
    return " ".join(piece[0] for piece in pieces if not _filter(piece))


def toggled(text: str, chosen: Filter) -> str:
    """The query with this filter added, or without it if it is there."""
    pieces = list(_PIECE.finditer(text))
    kept = [piece[0] for piece in pieces if str(_filter(piece)).lower() != str(chosen).lower()]
    if len(kept) == len(pieces):
        kept.insert(sum(1 for piece in pieces if _filter(piece)), str(chosen))
    return "".join(f"{piece} " for piece in kept)


def _is_filler(term: Term) -> bool:
    return all(word in STOP_WORDS for word in term.words)


def _filter(piece: re.Match[str]) -> Filter | None:
    if piece[2]:
        key, value, negated = piece[2].lower(), piece[3], bool(piece[1])
    else:
        key, colon, value = piece[0].partition(":")
        key, negated = key.removeprefix("-").lower() * bool(colon), key.startswith("-")
    if key not in FILTER_KEYS:
        return None
    if value and key == "is" and value.lower() not in STATES:
        return None
    if value and key in ("before", "after") and moment_of(value) is None:
        return None
    return Filter(key, value, negated)


def moment_of(text: str) -> float | None:
    """The start of `2026`, `2026-05`, `2026-05-13`, `today` or `yesterday`; or `7d` ago."""
    text = text.lower()
    if span := re.fullmatch(r"([0-9]{1,4})([hdwmy])", text):
        return time.time() - int(span[1]) * _DAYS[span[2]] * 86400
    if text in ("today", "yesterday"):
        text = time.strftime("%Y-%m-%d", time.localtime(time.time() - 86400 * (text != "today")))
    date = re.fullmatch(r"([12][0-9]{3})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?", text)
    if not date:
        return None
    year, month, day = (int(part or 1) for part in date.groups())
    if year < 1971 or not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    return time.mktime((year, month, day, 0, 0, 0, 0, 0, -1))
