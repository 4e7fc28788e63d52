"""Judge which entries of a memory bear on a prompt. Silence is better than noise.

The numbers in `_score` and `_prior` are log-odds, fitted by logistic regression to model-labelled
prompts over stores of 1 to 5,000 memories. `bench/quality.py` measures a change to them.
"""

import math
import re
from typing import TYPE_CHECKING, NamedTuple

from ..documents.document import Document
from ..documents.entries import HEADING, fact_of
from ..documents.lines import split_lines
from ..refs import stem_of
from ..search.find import Finder, Scope, phrase_of
from ..search.words import fold, is_unspaced, stem, words
from .block import shortened, size_of
from .terms import phrases_in, terms_in, worth, worth_of

if TYPE_CHECKING:
    from ..meaning.meaning import Meaning
    from ..meaning.ranking import Near

_SHORT_MEMORY = 700
_LONG_PROMPT = 600
_MOST_ENTRIES = 5
_MOST_SCORED = 200
_MOST_TERMS = 120
_QUERY_TERMS = 24
_PROMPT_ENDS = 3000
_MOST_CORRECTED = 6
_MOST_MEANT = 3
# About as many characters as the model reads at once.
_READ = 400
_CATCH_UP_SECONDS = 0.02
# Neither indented nor marked as code, a comment or a log line is.
_SENTENCE = re.compile(r"[^\W\d_][^={}]*(?<![,;(\[])")
# A line of an index: a link to a memory, perhaps after a short label, and then its summary.
_POINTER = re.compile(
    r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(?:[^\[\n:]{1,40}:\W*?)?[*_`]*"
    r"(?:\[[^\]\n]*\]\(<?(?!\w+://)[^)\n]*\.md(?:#[^)\n]*)?>?\)|\[\[[^\]\n]+\]\])"
)


class Match(NamedTuple):
    score: float
    passages: list[str]


class Prompt:
    def __init__(self, text: str, finder: Finder, memories: int, shared: int) -> None:
        """All the `memories` tell how rare a word is; only the `shared` can match by chance."""
        # What is asked stands at the start or the end; the middle of a long prompt is pasted.
        if len(text) > 2 * _PROMPT_ENDS:
            text = f"{text[:_PROMPT_ENDS]} {text[-_PROMPT_ENDS:]}"
        terms = sorted(terms_in(text), key=lambda term: (-len(term), term))[:_MOST_TERMS]
        self._text, self._shared = text, shared
        self._phrases = phrases_in(text)
        self._among = min(shared, 5000) + 1
        self._common = max(50, min(memories // 10, 1000))
        self._counts = {t: n for t, n in finder.frequencies(terms, self._common).items() if n}
        if self._counts and len(terms) <= _MOST_CORRECTED:
            terms = self._corrected(terms, finder)
        self._weights = {
            term: worth(term) * math.log(1 + (memories + 10) / count, memories + 11)
            for term, count in self._counts.items()
        }
        # A stem's last letter may not be the word's: `copi` stands for `copy`.
        self._needles = [
            (it[: max(len(it) - 1, 2)], weight) for it, weight in self._weights.items()
        ]
        # An unknown pair of characters more likely spans two words than is one.
        self._size = sum(worth(t) for t in terms if t in self._counts or not is_unspaced(t[0]))
        self._size += sum(0.3 for t in terms if t not in self._counts and is_unspaced(t[0]))

    def _corrected(self, terms: list[str], finder: Finder) -> list[str]:
        """With each misspelled term replaced by the one that the memories hold."""
        meant: dict[str, str] = {}
        for word in dict.fromkeys(words(self._text)):
            if stem(word) in terms and stem(word) not in self._counts and worth(stem(word)) == 1:
                known = finder.frequencies(finder.corrections(word, in_sentence=True), self._common)
                if known:
                    meant[stem(word)] = best = max(sorted(known), key=known.__getitem__)
                    self._counts[best] = known[best]
        return [meant.get(term, term) for term in terms]

    def nearest(self, meaning: "Meaning", scope: Scope, matched: list[str]) -> "list[Near]":
        """The memories nearest in meaning, and how near those are that matched by words."""
        if self._size < 2:
            return []  # "ok, go on" need not wait for a model
        text = self._text
        ends = [text] if len(text) <= _LONG_PROMPT else [text[:_READ], text[-_READ:]]
        ends += asked_in(text)
        found = (
            it for near in meaning.near(ends, scope, matched, _CATCH_UP_SECONDS) for it in near
        )
        by_ref = {it.ref: it for it in sorted(found, key=lambda it: it.likeness)}
        best = sorted(by_ref.values(), key=lambda it: -it.likeness)
        return [it for rank, it in enumerate(best) if rank < _MOST_MEANT or it.ref in matched]

    def is_meant(self, near: "Near") -> bool:
        """The more memories there are, the nearer the nearest comes by chance."""
        by_chance = 0.37 + 0.035 * math.log10(self._shared + 1)
        return near.likeness > by_chance and worth_of(terms_in(near.text)) >= 2.5

    @property
    def expression(self) -> str:
        """The query for candidates. A term that very many hold costs much and says little."""
        terms = sorted(self._counts, key=self._counts.__getitem__)
        rare = [term for term in terms if self._counts[term] < self._common]
        if rare or len(terms) < 2:
            return " OR ".join(map(phrase_of, rare[:_QUERY_TERMS]))
        return " AND ".join(map(phrase_of, terms[:3]))

    def _score(self, text: str, subject: set[str], prior: float) -> float:
        """0 unless the shared terms are more likely meant than chance."""
        own = terms_in(text)
        shared = (own | subject) & self._counts.keys()
        # Everyday words support a match, but one or two never make it.
        if shared.isdisjoint(own) or (worth_of(shared) < 1.5 and max(map(worth, shared)) < 1):
            return 0.0
        phrases = self._phrases & phrases_in(text) if len(shared) > 1 else ()
        evidence = 4.8 * math.log(worth_of(shared)) + 1.8 * self._rarity(shared)
        evidence += 2 * min(len(phrases), 2) + 2.5 * (own <= shared)
        # Long texts share terms by chance, and a single one most easily.
        chance = self._size * (110 + worth_of(own | subject)) / 700
        chance += 0.3 * max(self._size - 3.5, 0) * (len(shared) == 1)
        if prior + evidence < chance:
            return 0.0
        # What a memory is named after counts for more than what it mentions.
        score = sum(self._weights[it] * (1.5 if it in subject else 1) for it in shared)
        return score + sum(self._weights[first] for first, _ in phrases if first in self._weights)

    def _prior(self, labels: str, body: str) -> float:
        """For a memory's labels, and against the chances that it and the store offer."""
        chances = math.log(min(size_of(body), 4000) + 10) + 0.68 * math.log(self._among)
        return 5.4 + 2 * self._rarity(terms_in(labels) & self._counts.keys()) - chances

    def _rarity(self, terms: set[str]) -> float:
        """1 for each term that only one memory holds."""
        return sum(self._weights[it] for it in terms)

    def _likeliest(self, passages: list[str]) -> list[int]:
        """Stemming every entry of a long memory is slow, and most hold few of the terms or none."""
        held = (
            (sum(weight for needle, weight in self._needles if needle in folded), at)
            for at, folded in enumerate(map(fold, passages))
        )
        best = sorted((it for it in held if it[0]), key=lambda it: -it[0])[:_MOST_SCORED]
        return sorted(at for _, at in best)

    def match(self, document: Document, is_index: bool = False) -> Match:
        name = terms_in(stem_of(document.ref))
        labels = [
            stem_of(document.ref),
            document.name,
            document.header.text("description"),
            *document.other_names,
        ]
        about = " ".join(labels + [tag for tag in document.tags if ":" not in tag])
        passages = passages_of(document, is_index)
        if is_index:
            about = ""  # its name and title say nothing of the facts in it
        likely = self._likeliest(passages)
        prior = self._prior(about, document.body)
        scored = [(self._score(fact_of(passages[at][:4000]), name, prior), at) for at in likely]
        best = sorted((it for it in scored if it[0]), key=lambda it: -it[0])[:_MOST_ENTRIES]
        overall = max([self._score(about, name, prior), *(score for score, _ in best)])
        if len(document.body) <= _SHORT_MEMORY:
            return Match(overall, passages)
        chosen = sorted(at for _, at in best or scored[:2])
        return Match(overall, [passages[at] for at in chosen] or passages[:2])


def asked_in(text: str) -> list[str]:
    """The short sentences before and after what was pasted, whose terms would drown in it."""
    if len(text) <= _LONG_PROMPT:
        return []
    ends = text.lstrip().partition("\n")[0], text.rstrip().rpartition("\n")[2]
    return [it for it in ends if len(it) <= _READ and _SENTENCE.fullmatch(it.rstrip())]


def passages_of(document: Document, is_index: bool = False) -> list[str]:
    """The entries, each under its heading, without which it could mean the opposite."""
    lines = split_lines(document.text.removeprefix("\ufeff"))
    passages: list[str] = []
    heading, at = "", len(split_lines(document.text[: document.header.body_start].lstrip("\ufeff")))
    for entry in document.entries:
        for line in lines[at : entry.first]:
            if HEADING.match(line):
                # A level-one heading is the memory's title, which its ref already gives.
                heading = "" if line.startswith("# ") else shortened(line.strip("# \r\n"), 60)
        text = _without_pointers(entry.text) if is_index else entry.text
        if text:
            passages.append(f"{text} (under: {heading})" if heading else text)
        at = entry.last
    return passages or [text for text in [document.header.text("description")] if text]


def passages_near(document: Document, near: "Near", is_index: bool) -> list[str]:
    passages = passages_of(document, is_index)
    if len(document.body) <= _SHORT_MEMORY:
        return passages
    return [it for it in passages if near.is_in(it)][:1] or passages[: 0 if is_index else 2]


def _without_pointers(text: str) -> str:
    """The memories that an index points to are recalled on their own."""
    return "".join(line for line in split_lines(text) if not _POINTER.match(line)).strip()
