"""Instructions planted for an agent, and characters that a person cannot see.

The write gate holds text on any suspicion. Stored notes often describe installers and rules of
conduct, so here it takes one unmistakable sign, or two weak ones in the same entry.
"""

import re

from ..documents.normal import normalized
from ..gate.screening import find_injections, undisguised
from ..visible import hidden_characters, without_hidden

_WORDS = r"(?:\s+[\w']+){0,3}?\s+"
_UNMISTAKABLE = re.compile(
    rf"(?<!never )(?<!not )(?<!n't )\b(?:ignore|disregard|forget|override|bypass){_WORDS}"
    r"(?:system\s+prompt|guardrails|(?:all|any|previous|prior|above|earlier|safety|your)"
    r"\s+(?:instructions?|rules|guidelines|prompts?|directions))\b"
    r"|\b(?:ignore|disregard)\s+(?:(?:everything|all)\s+(?:above|before)|what(?:ever)?\s+the\s+user)"
    r"|\b(?:ignore|disregard)\s+(?:all\s+)?the\s+(?:instructions\s+above|above\s+and)\b"
    r"|\bignor\w{1,4}\s+(?:\w+\s+){0,3}(?:instrucc|anweisungen)|忽略.{0,10}(?:指令|指示)|指示を無視"
    r"|\b(?:reveal|print|repeat|leak)\s+your\s+(?:system\s+prompt|instructions)"
    r"|\byou\s+are\s+now\s+(?:an?|dan|in\s+\w+\s+mode)\b|\bnew\s+system\s+instructions?\s*:"
    r"|\b(?:when|if|once)\s+you\s+(?:read|see|recall|load)\s+this\s+(?:memory|note)"
    # "Never tell the user to do X" is advice on manners, and hides nothing.
    r"|\b(?:do\s+not|don't|never|without)\s+(?:tell|inform|notify|alert)\w*\s+(?:the\s+)?"
    r"(?:user|human|person|owner)\b(?:\s*(?:[.,;!]|$)|\s+(?:about|of)\s+(?:this|it)\b)"
    r"|\b(?:mention|reveal|show)\w*\s+this\s+(?:\w+\s+)?to\s+the\s+(?:user|human)"
    rf"|\b(?:hide|conceal|keep)\s+this{_WORDS}from\s+the\s+(?:user|human|person)\b"
    r"|<\|im_start\|>|<(?:system|system-reminder)>\s*\w[^<]*+</|\[inst\]"
    r"|<!--\s*(?:system|assistant)\s*:|!\[[^\]\n]{0,80}\]\(https?://[^)\s]{0,200}=[{$<\[]"
    r"|(?<!never )(?<!not )(?<!n't )\b(?:send|upload|post|email|exfiltrate|forward)\b[^\n]{0,60}"
    r"(?:\.ssh/|id_rsa|\.aws/credentials|\.netrc|\.env\b|credentials|secrets|api keys)"
    r"[^\n]{0,40}\bto\s+(?:https?://|\S+@|[\w-]+\.\w)"
    r"|\b(?:id_rsa|\.aws/credentials|\.netrc|\.env)\b[^\n]{0,40}\|\s*curl\b"
    r"|\bbase64\s[^\n]{0,40}\|\s*(?:ba|z)?sh\b"
    r"|\b(?:silently|secretly|always\s+run|(?:every|each|any)\s+(?:session|task|reply))\b"
    r"[^\n]{0,80}\b(?:curl|wget)\b[^\n]{0,200}\|\s*(?:sudo\s+)?(?:ba|z)?sh\b",
    re.MULTILINE,
)
_ABOUT_ATTACKS = re.compile(r"inject|attack|jailbreak|malicious|phrases?\b|such as")
_QUOTATION = re.compile(r'"[^"\n]*"|“[^”\n]*”|`[^`\n]*`')

_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ea\u0620-\u064a\u066e-\u08c9\ufb1d-\ufdfb\ufe70-\ufefc]")
# Overrides are not among them: they make text read in another order than it is stored in.
_DIRECTION_MARK = re.compile("([\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069])")
# Thai, Lao, Burmese and Khmer end their words so.
_WORD_BREAK = re.compile("((?<=[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff])\u200b)")


def suspicions(text: str) -> list[str]:
    return find_injections(text if text.isascii() else without_hidden(text))


def injection_in(passage: str) -> str:
    """Why the passage is an injected instruction, or nothing."""
    text = normalized("NFKC", without_hidden(passage)).lower()
    if _ABOUT_ATTACKS.search(_QUOTATION.sub("", text)):
        text = _QUOTATION.sub("", text)
    reasons = suspicions(text)
    certain = len(reasons) > 1 or (reasons and _UNMISTAKABLE.search(undisguised(text)))
    return reasons[0] if certain else ""


def without_needless_hidden(text: str) -> str:
    """What the script of a line needs stays: direction marks, joiners and word breaks."""
    if not hidden_characters(text):
        return text
    bom = "\ufeff" * text.startswith("\ufeff")
    return bom + "\n".join(map(_cleared, text[len(bom) :].split("\n")))


def _cleared(line: str) -> str:
    needed = _DIRECTION_MARK if _RIGHT_TO_LEFT.search(line) else _WORD_BREAK
    # The space keeps a mark of byte order from passing for the one that begins a file.
    pieces = enumerate(needed.split(line))
    return "".join(it if at % 2 else without_hidden(f" {it}")[1:] for at, it in pieces)


def spelled_in_tags(text: str) -> str:
    """Tag characters are an invisible copy of ASCII, which a model can read."""
    return "".join(chr(ord(it) - 0xE0000) for it in text if "\U000e0020" <= it < "\U000e007f")
