"""Judge which entries of a memory bear on a prompt. Silence is better than noise."""

import math
import re
from typing import NamedTuple

from ..documents.document import Document
from ..documents.entries import HEADING, fact_of
from ..documents.lines import split_lines
from ..refs import stem_of
from ..search.find import Finder, phrase_of
from ..search.words import content_terms, identifier_parts, stem

_SHORT_MEMORY = 700
_MOST_ENTRIES = 5
_MOST_TERMS = 120
_QUERY_TERMS = 24
_PROMPT_ENDS = 3000
# Words of asking and working, which say nothing of the subject.
_GENERIC = frozenset(
    map(
        stem,
        """actually add again ahead already always anything back bit change check code come continue
        could do done else everything explain file find fine first fix get give go good great hello
        help hey hi keep know last let like little look make many maybe much need never new next
        nice now ok okay one please project put quick really remember repo right run say see set
        show something start still stuff sure take tell thank thanks thing think time today try
        update us use user want way well without work write yeah yes yet""".split(),  # noqa: SIM905
    )
)


def _terms(text: str) -> set[str]:
    terms = {*content_terms(text), *map(stem, identifier_parts(text))}
    return {term for term in terms if len(term) > 1} - _GENERIC


class Match(NamedTuple):
    score: float
    passages: list[str]


class Prompt:
    def __init__(self, text: str, finder: Finder, memories: int) -> None:
        # What is asked stands at the start or the end; the middle of a long prompt is pasted.
        if len(text) > 2 * _PROMPT_ENDS:
            text = f"{text[:_PROMPT_ENDS]} {text[-_PROMPT_ENDS:]}"
        terms = sorted(_terms(text), key=lambda term: (-len(term), term))[:_MOST_TERMS]
        self._size = len(terms)
        self._rare = max(3, memories // 50)
        self._common = max(50, min(memories // 10, 1000))
        self._counts = {t: n for t, n in finder.frequencies(terms, self._common).items() if n}
        self._weights = {t: math.log(1 + (memories + 1) / n) for t, n in self._counts.items()}

    @property
    def expression(self) -> str:
        """The query for candidates. A term that very many hold costs much and says little."""
        terms = sorted(self._counts, key=self._counts.__getitem__)
        rare = [term for term in terms if self._counts[term] < self._common]
        if rare or len(terms) < 2:
            return " OR ".join(map(phrase_of, rare[:_QUERY_TERMS]))
        return " AND ".join(map(phrase_of, terms[:3]))

    def _score(self, own: set[str], subject: set[str]) -> float:
        """0 unless the shared terms are too many to be chance, for texts of these lengths."""
        shared = (own | subject) & self._counts.keys()
        if len(shared) == 1:
            (term,) = shared
            named = term in subject and self._size <= 8 and len(subject) <= 4
            central = self._size <= 2 or (self._size <= 4 and len(own) <= 4)
            enough = self._counts[term] <= self._rare and (named or central)
        else:
            chance = 0.22 * math.sqrt(self._size * min(len(own | subject), 60))
            enough = len(shared) >= max(2, min(chance, 0.6 * self._size, 0.6 * len(own | subject)))
        return sum(self._weights[term] for term in shared) if enough else 0.0

    def match(self, document: Document) -> Match:
        name = _terms(stem_of(document.ref))
        labels = [document.name, document.header.text("description"), *document.other_names]
        about = _terms(" ".join(labels + [tag for tag in document.tags if ":" not in tag]))
        passages = passages_of(document)
        # Stemming every entry of a long memory is slow, and most hold none of the terms.
        needles = re.compile("|".join(re.escape(term[:4]) for term in self._counts), re.IGNORECASE)
        scored = [
            (self._score(own, name), at)
            for at, passage in enumerate(passages[:5000])
            if (needles.search(passage) or not passage.isascii())
            and (own := _terms(fact_of(passage[:4000]))) & self._counts.keys()
        ]
        best = sorted((it for it in scored if it[0]), key=lambda it: -it[0])[:_MOST_ENTRIES]
        overall = max([self._score(about, name), *(score for score, _ in best)])
        if len(document.body) <= _SHORT_MEMORY:
            return Match(overall, passages)
        chosen = sorted(at for _, at in best or scored[:2])
        return Match(overall, [passages[at] for at in chosen] or passages[:2])


def passages_of(document: Document) -> list[str]:
    """The entries, each under its heading, without which it could mean the opposite."""
    lines = split_lines(document.text.removeprefix("\ufeff"))
    passages: list[str] = []
    heading, at = "", len(split_lines(document.text[: document.header.body_start].lstrip("\ufeff")))
    for entry in document.entries:
        for line in lines[at : entry.first]:
            if HEADING.match(line):
                # A level-one heading is the memory's title, which its ref already gives.
                heading = "" if line.startswith("# ") else line.strip("# \r\n")[:60]
        passages.append(f"{entry.text} (under: {heading})" if heading else entry.text)
        at = entry.last
    return passages or [text for text in [document.header.text("description")] if text]
