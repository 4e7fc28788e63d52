"""Make control and hidden characters visible, so that memory text cannot drive a terminal."""

import re
import unicodedata
from functools import cache

_JOINERS = "\u200c\u200d"
_PRESENTATION = "\ufe0e\ufe0f"
# England, Scotland and Wales are the only emoji spelled with tag characters.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)


@cache
def _suspects() -> re.Pattern[str]:
    return re.compile(
        f"(?P<flag>{_FLAGS})|\r(?!\n)|"
        "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e"
        "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
        "\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    )


def _has_a_purpose(match: re.Match[str]) -> bool:
    """Whether the character shapes the emoji or script beside it."""
    if match["flag"]:
        return True
    character, text, at = match[0], match.string, match.start()
    before, after = text[at - 1 : at] if at else "", text[at + 1 : at + 2]
    if not before or before in _JOINERS:
        return False
    kind = unicodedata.category(before)
    if character in _PRESENTATION:
        return after == "\u20e3" or (not before.isascii() and kind != "Mn")
    if character in _JOINERS:
        # Latin, Greek and Cyrillic end below U+0590, and never need a joiner.
        return before >= "\u0590" and (kind[0] in "LMS" or kind == "Cn")
    return character >= "\U000e0100" and kind == "Lo"


def _shown(match: re.Match[str]) -> str:
    if _has_a_purpose(match):
        return match[0]
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def visible(text: str) -> str:
    """The text with tabs and line ends kept and every other unprintable character spelled out."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    return _suspects().sub(_shown, text)


def one_line(text: str) -> str:
    return visible(text).replace("\r\n", " ").replace("\n", " ").replace("\t", " ")


def without_hidden(text: str) -> str:
    """Line ends, and a mark of byte order at the start, stay."""

    def kept(match: re.Match[str]) -> str:
        stays = match[0] == "\r" or (match.span() == (0, 1) and match[0] == "\ufeff")
        return match[0] if stays or _has_a_purpose(match) else " " * match[0].isspace()

    return _suspects().sub(kept, text)


def hidden_characters(text: str) -> list[str]:
    """The distinct code points that `visible` would spell out."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return []
    found = (match[0] for match in _suspects().finditer(text) if not _has_a_purpose(match))
    return [f"U+{ord(character):04X}" for character in dict.fromkeys(found)]
