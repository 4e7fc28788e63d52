"""Find credentials in text. The scan is offline, and a finding never repeats the secret."""

import re
import threading
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner


class Secret(NamedTuple):
    kind: str
    value: str


# What the scanner misses: passwords in prose, and keys it accepts only in full or in pairs.
_FORMS = {
    "AWS access key id": r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    "private key": r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY)",
    "API key": r"\b((?:sk-|sk_live_|rk_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza)"
    r"(?=[\w-]{0,200}[A-Z0-9])(?![a-z0-9]{1,12}(?:-[a-z0-9]{1,12}){2,}\b(?!-))[\w-]{20,})",
    "bearer token": r"(?i:\bbearer) +((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{20,})",
}
_ASSIGNED = re.compile(
    r"""(?ix) (?: (?P<password> pass(?:word|wd|phrase|code) | \bpwd | 密码 | パスワード | 비밀번호 )
    | api[ _-]?key | (?:access|secret|private)[ _-]?key | secret | token )
    (?: ["'`*]{0,2} [ \t]* (?P<sign> [:=：] | 是 | は ) [*]{0,2} [ \t]*
      | (?: [ ](?:for|of|to|on) (?:[ ][\w.@-]{1,40}){1,4}? )? [ ](?:is|was) :? [ ] )
    (?P<quote> ["'`]? ) (?P<value> [!#-&(-+\--_a-~]{6,200} )"""
)
# Names of secrets, and stand-ins for them.
_NOT_A_VALUE = re.compile(
    r"""(?x) [$<{\[(%*~/.] | .*[(\[<] | .*(?:\.\.\.|://) | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$
    | [A-Za-z_]+(?:[./:][A-Za-z_][\w-]*)+$
    | (?i: .*(?:x{4}|\*{3}|example|placeholder|redacted|your[_-]) )
    | (?i: (?:bcrypt|argon2|sha|pbkdf2|scrypt|base64|utf|aes|md5)[\w-]{0,8}$ )"""
)
# Text without any of these holds nothing that the scanner looks for, and need not load it.
_TOKEN_LIKE = re.compile(
    r"[A-Za-z0-9]{16}|[=:]\s*[\"'`]|=|://|(?<![\w+/.-])(?=[\w+/.-]{0,200}\d)[\w+/.-]{12}"
    r"|(?<![\w+/.-])(?=[\w+/.-]{0,200}[a-z][A-Z])[\w+/.-]{16}",
    re.ASCII,
)
_loading = threading.Lock()


@cache
def _load_scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner()


def scanner() -> "Scanner":
    with _loading:
        return _load_scanner()


def prepare_for(text: str) -> None:
    """Load the scanner if this text needs it. Loading is too slow to do under the write lock."""
    if _TOKEN_LIKE.search(text):
        scanner()


def find_secrets(text: str) -> list[Secret]:
    found = [Secret(kind, it[1]) for kind, form in _FORMS.items() for it in re.finditer(form, text)]
    for match in _ASSIGNED.finditer(text):
        value = match["value"].rstrip(".;)")
        if not _NOT_A_VALUE.match(value) and _could_be_secret(match, value):
            found.append(Secret("password" if match["password"] else "key or token", value))
    if _TOKEN_LIKE.search(text):
        findings = [finding for finding in scanner().scan(text) if finding.visible]
        found += [Secret(it.rule_id.rpartition(".")[2], it.secret) for it in findings]
    return list({secret.value: secret for secret in found}.values())


def _could_be_secret(match: re.Match[str], value: str) -> bool:
    has_digit = any(map(str.isdigit, value))
    if not match["password"]:
        return len(value) >= 12 and has_digit and any(map(str.isalpha, value))
    # `password: required` and `the password is rotated` are prose.
    is_word = bool(re.fullmatch(r"[A-Za-z][a-z]*(?:[-/][a-z]+)*[!?:]?", value))
    return len(value) >= 6 and (not is_word or bool(match["quote"]) or match["sign"] == "=")


def new_secrets(before: str, after: str) -> list[Secret]:
    return [secret for secret in find_secrets(after) if secret.value not in before]
