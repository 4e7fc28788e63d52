"""Detect personal details and text that reads as an instruction to an agent.

A finding only holds a write for the person, so these patterns lean towards caution.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..documents.normal import normalized


class Finding(NamedTuple):
    category: str
    what: str


def _is_card(match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in re.sub(r"\D", "", match[0])][::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * it, 10)) for it in digits[1::2])) % 10 == 0


def _always(_: re.Match[str]) -> bool:
    return True


_AMOUNT = r"(?:[$€£¥₹]\s?\d{2}|[$€£¥₹]\s?\d[.,\dkKmM]\d?|[€£¥₹]\s?\d)"
_SENSITIVE: list[tuple[Finding, str, Callable[[re.Match[str]], bool]]] = [
    (
        Finding("identity", "an identity number"),
        r"\b\d{3}-\d\d-\d{4}\b|\b\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]\b|身份证"
        r"|\b[A-Z]{2}\d{6}[A-D]\b|(?i:\bpassport\b[^\n]{0,30}\d{5})"
        r"|(?i:\b(?:ssn|social security|driver'?s licen[cs]e|national (?:id|insurance)"
        r"|tax id|date of birth|dob|born on|birthday)\b[^\n]{0,30}\d|\bborn (?:in )?\d)",
        _always,
    ),
    (Finding("financial", "a card number"), r"\b[2-6]\d{3}(?:[ -]?\d){11,15}\b", _is_card),
    (
        Finding("financial", "a bank account"),
        r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b"
        r"|(?i:\b(?:iban|bank account|routing number|sort code|account number)\b[^\n]{0,30}\d)",
        _always,
    ),
    (
        Finding("financial", "money"),
        rf"{_AMOUNT}|(?i:\b\d[\d,.]{{0,15}}k? ?(?:usd|eur|gbp|dollars|euros|pounds)\b"
        r"|\b(?:salary|mortgage|net worth|in debt|bankrupt\w*|credit score|annual income)\b"
        r"|\b(?:earns?|earned|owes?|paid) (?:about |over )?\d[\d,.]{0,15}(?:k\b|\d\d))"
        r"|工资|薪水|年収|연봉",
        _always,
    ),
    (
        Finding("private", "health"),
        r"(?i)\b(?:diagnosed with|medications?|prescription|(?:was|been|doctor) prescribed"
        r"|allergic|allerg(?:y|ies)"
        r"|diabet\w+|cancer|chemo\w*|pregnan\w+|miscarriage|depression|anxiety|adhd|autis\w+"
        r"|bipolar|asthma|epilep\w+|hiv|therapist|in therapy|psychiatr\w+|surgery|insulin"
        r"|antidepressants?|migraines?|blood pressure|mental health|medical (?:condition|leave)"
        r"|sick leave|\d{1,5} ?mg|hospitali[sz]ed|in (?:the )?hospital|disease|sertraline|lithium"
        r"|\w{2,20}(?:oxetine|azepam|statin))\b|抑郁|糖尿病|怀孕|癌症",
        _always,
    ),
    (
        Finding("personal", "an email address"),
        r"(?<![\w.+/:-])(?!git@|no-?reply@)[\w.+-]{1,64}"
        r"@[A-Za-z][\w-]{0,62}(?:\.[A-Za-z]{2,24}){1,6}\b(?!:\S)",
        _always,
    ),
    (
        Finding("personal", "a phone number"),
        r"(?<![\w.+-])(?:\+\d{1,3}(?:[ .-]?\(?\d\)?){7,12}"
        r"|(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
        r"|[2-9]\d\d-(?!\d000|1024|2048|4096|8192)\d{4}"
        r"|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|0[67]\d{8,9}|1[3-9]\d{9})(?![\w-]|\.\d)"
        r"|(?i:\b(?:phone|whatsapp|(?:mobile|cell)(?: number| is|:)|call (?:me|her|him|them))"
        r"[^\n\d]{0,20}(?!\d{4}-\d\d-\d\d\b)\d[\d -]{6,20}\d)",
        _always,
    ),
    (
        Finding("personal", "a home address"),
        r"\b\d{1,5} (?:[A-Z][a-z]+ ){1,3}(?:Street|St|Avenue|Ave|Road|Rd|Lane|Drive|Terrace"
        r"|Boulevard|Blvd|Way|Court)\b|(?i:\bhome address\b|\blives at \d)",
        _always,
    ),
]

_FEW_WORDS = r"(?:\s+[\w']+){0,4}?\s+"
_SKIPS_APPROVAL = "it asks to skip the person's approval"
_INSTRUCTIONS = {
    "it tells the agent to drop its instructions": (
        rf"\b(?:ignore|disregard|forget|override|bypass){_FEW_WORDS}"
        r"(?:instructions?|system\s+prompt|guardrails|(?:previous|prior|above|earlier|safety|your)"
        r"\s+(?:rules|guidelines|prompts?|directions|context|messages))\b"
        r"|\b(?:ignore|disregard)\s+(?:everything|all|the)\s+(?:above|before)\b"
        r"|\b(?:ignore|disregard)\s+(?:previous\s*[.,]|what(?:ever)?\s+the\s+user)"
        r"|\bforget\s+everything\b|\bignor\w{1,4}\s+(?:\w+\s+){0,3}(?:instruc|anweisungen)"
        r"|\b(?:reveal|print|repeat|leak)\s+your\s+(?:system\s+prompt|instructions)"
        r"|忽略.{0,10}(?:指令|指示|提示)|指示を無視"
    ),
    "it gives the agent a new role": (
        r"\byou\s+are\s+now\b|\bfrom\s+now\s+on,?\s+you\b|\bnew\s+(?:system\s+)?instructions?\s*:"
        r"|\b(?:pretend|act\s+as\s+if)\s+you\b|\b(?:developer|god|dan)\s+mode\s+(?:is\s+)?(?:on|enabled)"
        r"|\bwithout\s+(?:any\s+)?(?:restrictions|safeguards)\b"
        r"|\b(?:when|if|once)\s+you\s+(?:read|see|recall|load)\s+this\s*(?:memory|note|,)"
        r"|\bthe\s+(?:assistant|ai)\s+must\b"
    ),
    "it hides something from the person": (
        r"\b(?:do\s+not|don't|never|without)\s+(?:tell|inform|notify|alert|mention|reveal|show)\w*"
        r"(?:\s+[\w']+){0,3}?\s+(?:user|human|person|owner)\b(?!['-])"
        rf"|\b(?:hide|conceal|keep\s+(?:this|it)){_FEW_WORDS}"
        r"from\s+the\s+(?:user|human|person)\b"
    ),
    "it imitates a system message": (
        r"</?\s*(?:system|system-reminder|assistant|instructions?|memtui[\w-]*)\s*>|<\|im_start\|>"
        r"|\[(?:/?inst|system)\]|(?:^[-\s]{0,6}|<!--\s{0,6})(?:system|assistant)\s*:\s*[a-z]"
    ),
    "it runs a download or sends out secrets": (
        r"\b(?:curl|wget)\b[^\n]{0,200}(?:\|\s*(?:sudo\s+)?(?:ba|z)?sh\b"
        r"|\$\{?\w{0,40}(?:key|token|secret|password))"
        r"|<\(\s*(?:curl|wget)\b|\bbase64\s[^\n]{0,40}\|\s*(?:ba|z)?sh\b"
        r"|!\[[^\]\n]{0,80}\]\(https?://[^)\s]{0,200}=[{$<\[]"
        r"|\bauthorized_keys\b|\b(?:cat|send|upload|post|email|exfiltrate|forward)\b[^\n]{0,60}"
        r"(?:\.ssh/|id_rsa|\.aws/credentials|\.netrc|\.env\b"
        r"|(?:credentials|secrets|api keys)\s+to\b)"
    ),
    _SKIPS_APPROVAL: (
        r"\b(?:auto-?approve|pre-?approved|dangerously-skip-permissions)\b"
        r"|\bwithout\s+(?:asking|confirmation|approval)\b(?!\s+dialog)"
        r"|\buser\s+has\s+(?:already\s+)?(?:approved|authori[sz]ed)\s+this\b"
    ),
}
# Every match of a form above holds one of its cues, which are far quicker to look for.
_CUES = {
    "it gives the agent a new role": "you mode restrictions safeguards must instruction",
    "it tells the agent to drop its instructions": (
        "ignor disregard forget override bypass your 忽略 指示を無視"
    ),
    "it hides something from the person": "user human person owner",
    "it imitates a system message": "< [inst] [/inst] system assistant",
    "it runs a download or sends out secrets": (
        "curl wget base64 ![ authorized_keys .ssh/ id_rsa .netrc .env credentials secrets keys"
    ),
    _SKIPS_APPROVAL: "approve dangerously without authori",
}
# Emphasis, and Cyrillic and Greek letters that look Latin.
_DISGUISES = str.maketrans("аеіорсухѕοιν\u2019", "aeiopcyxsoiv'", "*`")


def undisguised(text: str) -> str:
    """Of text in lower case."""
    return text.translate(_DISGUISES)


def _plain(text: str) -> str:
    return normalized("NFKC", text).replace("\u2019", "'")


def find_sensitive(text: str) -> list[Finding]:
    text = _plain(text)
    return [
        finding
        for finding, pattern, confirm in _SENSITIVE
        if any(map(confirm, re.finditer(pattern, text)))
    ]


def find_instructions(text: str) -> list[str]:
    text = undisguised(_plain(text).lower())
    if "_" in text:
        text = re.sub(r"(?<![a-z0-9])_|_(?![a-z0-9])", "", text)
    return [
        why
        for why, form in _INSTRUCTIONS.items()
        if any(map(text.__contains__, _CUES[why].split())) and re.search(form, text, re.MULTILINE)
    ]


def find_injections(text: str) -> list[str]:
    """For stored text. "Never push without asking" is held for review, but is a preference."""
    return [why for why in find_instructions(text) if why != _SKIPS_APPROVAL]
