"""The terms of a text that say what it is about, and how much each one says."""

from itertools import pairwise

from ..search.words import STOP_WORDS, content_terms, identifier_parts, stem, words

# Words of asking and working, which say nothing of the subject.
_GENERIC = """actually again ahead already always anything bit come continue could do done else
    everything explain fine get give go going good got great hello help hey hi idea know let like
    little look make many maybe much need never nice now ok okay one please put quick really
    remember right say see something still stuff sure take tell thank thanks thing think today try
    us use want way well without yeah yes yet doesn don isn didn won wasn aren
    agree alright almost anyway appreciate awesome cheers cool definitely exactly excellent hmm huh
    lgtm nah nope oh oops perhaps probably proceed quite rather seem sorry totally wow yep
    up down out off vs versus"""
# What any pasted code is full of.
_KEYWORDS = "self def elif init len none null nil true false const var str int args kwargs"
# Words that turn up in talk about anything. They support a match, but never make one.
_EVERYDAY = """add answer back bad best better big call case change check code create day decide
    difference different easy empty end error example fail fast few file find first fix function
    handle hard high implement include issue keep large last line list long low mean miss month move
    name new next number old open part point problem project question read remove repo result
    return run second set short show simple slow small start step stop three time two type update
    user value week work write wrong year
    approach correct fair hold later moment option perfect ready sense skip sound wait worry
    four five six ten follow morning evening
    apply clean convert copy edit load print rename replace save send ship sort summarise summarize
    今天 现在 问题 可以 需要 时候 使用 代码 文件 今日 問題 方法 오늘 문제 방법"""
_GENERIC_STEMS = {*map(stem, f"{_GENERIC} {_KEYWORDS}".split())}
_EVERYDAY_STEMS = {*map(stem, _EVERYDAY.split())}
# Particles, pronouns and endings. A pair of characters with one of these seldom is a word.
_GRAMMAR = frozenset(
    "的了吗呢吧啊是在我你他她它们这那个么怎什请帮把给和与还也就都很一些哪"
    "のはがをにへとでもかてたしますいるれなっだ"
    "은는을를에의해줘요어"
)


def terms_in(text: str) -> set[str]:
    terms = {*content_terms(text), *map(stem, identifier_parts(text))} - _GENERIC_STEMS
    return {term for term in terms if len(term) > 1 and _GRAMMAR.isdisjoint(term)}


def phrases_in(text: str) -> set[tuple[str, str]]:
    """Telling words that stand side by side, as in `connection pool`."""
    pairs = pairwise(map(stem, words(text)))
    return {it for it in pairs if all(map(_names_something, it))}


def _names_something(term: str) -> bool:
    common = term in STOP_WORDS or term in _GENERIC_STEMS or term in _EVERYDAY_STEMS
    return len(term) > 1 and not common


def worth(term: str) -> float:
    """1 for a word that names a subject."""
    if term in _EVERYDAY_STEMS or (term.isdigit() and len(term) < 3):
        return 0.5
    # A word in katakana is long, so it gives several pairs of characters.
    return 0.4 if "\u30a1" <= term[0] <= "\u30fc" else 1.0


def worth_of(terms: set[str]) -> float:
    return sum(map(worth, terms))
