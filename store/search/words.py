"""How text becomes terms. The index, queries, highlights and similarity all use this."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import cast

from Stemmer import Stemmer  # pyright: ignore

from ..documents.normal import normalized

# Scripts that put no space between words, or join particles to them. Each character is one
# term, and a word is found as a phrase, whatever its length.
_UNSPACED = (
    "\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46\u0e81-\u0eb0\u1000-\u102a\u1780-\u17b3\u3005\u3041-\u3096"
    "\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
_SIGNED_LETTER = r"[a-zA-Z](?:\+\+|#(?!\w))"  # C++ and C# are not C
_ASCII_WORD = re.compile(rf"{_SIGNED_LETTER}|[a-zA-Z0-9]+")
_ACCENT = "[\u0300-\u036f]"
# Unicode does not treat these as a letter with an accent, but people type them so.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between
    both but by can could d did do does doing during each for from had has have having he her here
    hers him his how i if in into is it its just ll m me more most my no nor not of on once only or
    other our ours own re s same she should so some such t than that the their theirs them then
    there these they this those through to too until ve very was we were what when where which
    while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)

# Forms that no suffix rule joins. Those that are also other words (left, led, saw) are not here.
_IRREGULAR = """become became,begin began begun,break broke broken,bring brought,build built,
    buy bought,catch caught,child children,choose chose chosen,come came,draw drew drawn,
    drive drove driven,eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,
    forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,go went gone goes,
    grow grew grown,hang hung,hear heard,hide hid hidden,hold held,index indices,keep kept,
    know knew known,learn learnt,lose lost,make made,man men,mean meant,meet met,mouse mice,
    override overrode overridden,pay paid,person people,rebuild rebuilt,rerun reran,
    rewrite rewrote rewritten,ride rode ridden,run ran,say said,see seen,sell sold,send sent,
    show shown,sing sang sung,sleep slept,speak spoke spoken,spend spent,stand stood,
    steal stole stolen,swim swam,take took taken,teach taught,tell told,think thought,
    throw threw thrown,understand understood,wake woke woken,wear wore worn,win won,
    woman women,write wrote written"""
_BASE_FORMS = {form: it[0] for it in map(str.split, _IRREGULAR.split(",")) for form in it[1:]}
_without_suffix = cast("Callable[[str], str]", Stemmer("english", 0).stemWord)  # pyright: ignore


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return _without_suffix(_BASE_FORMS.get(word, word))


@cache
def _any_word() -> re.Pattern[str]:
    letter = rf"[^\W_{_UNSPACED}]"
    return re.compile(rf"[{_UNSPACED}]|{_SIGNED_LETTER}|(?:{letter}++{_ACCENT}*+)++")


def word_pattern(text: str) -> re.Pattern[str]:
    # The full pattern takes milliseconds to compile, which most queries need not pay.
    return _ASCII_WORD if text.isascii() else _any_word()


def is_unspaced(word: str) -> bool:
    return len(word) == 1 and word >= "\u0e01" and bool(_any_word().fullmatch(word * 2) is None)


def fold(text: str) -> str:
    """Without letter case, accents or width variants."""
    if text.isascii():
        return text.lower()
    plain = normalized("NFC", re.sub(_ACCENT, "", normalized("NFKD", text))).casefold()
    for letter, typed in _PLAIN_LETTERS.items():
        plain = plain.replace(letter, typed)
    return plain


def words(text: str) -> list[str]:
    folded = fold(text)
    return word_pattern(folded).findall(folded)


def identifier_parts(text: str) -> list[str]:
    """The words inside camelCase names."""
    names = re.findall(r"(?<![A-Za-z0-9])[A-Za-z][a-z0-9]{0,40}[A-Z][A-Za-z0-9]*", text)
    parts = re.findall(
        r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", " ".join(n for n in names if not n.isupper())
    )
    return [part.lower() for part in parts]


def content_terms(text: str) -> list[str]:
    """The stems that carry meaning. In unspaced scripts, each pair of characters is one."""
    found = words(text)
    if text.isascii():
        return [stem(word) for word in found if word not in STOP_WORDS]
    terms: list[str] = []
    for word, following in zip(found, [*found[1:], ""], strict=False):
        if not is_unspaced(word):
            terms += [] if word in STOP_WORDS else [stem(word)]
        elif is_unspaced(following):
            terms.append(word + following)
    return terms
