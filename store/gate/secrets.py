"""Find credentials in text. The scan is offline, and a finding never repeats the secret."""

import re
import threading
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..documents.normal import normalized

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner


class Secret(NamedTuple):
    kind: str
    value: str


# What the scanner misses: passwords in prose, and keys it accepts only in full or in pairs.
_FORMS = {
    "AWS access key id": r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    "private key": r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY)",
    "API key": r"(?<![\w-])((?:sk-|[rs]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-"
    r"|AIza)(?=[\w-]{0,200}[A-Z0-9])(?![a-z0-9]{1,12}(?:-[a-z0-9]{1,12}){2,40}\b(?!-))[\w-]{20,})",
    "bearer token": r"(?i:\bbearer) +((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{20,})",
    "basic credentials": r"(?i:\bauthorization: ?basic) +([A-Za-z0-9+/]{16,})",
    "bot token": r"\b(\d{8,10}:AA[\w-]{33})",
    "password": r"\bmysql\w{0,5} [^\n]{0,80}? -p(?![$<{])(\w{6,})",
    "PIN": r"\bPIN(?: code| number)?(?: is|:| =) ?(\d{4,8})\b",
}
# Every match of a form holds one of its cues in some letter case. They are far quicker to look for.
_CUES = {
    "AWS access key id": ("akia", "asia"),
    "private key": ("-----begin",),
    "API key": ("sk-", "_", "glpat-", "xox", "aiza"),
    "bearer token": ("bearer",),
    "basic credentials": ("author",),
    "bot token": (":aa",),
    "password": ("mysql",),
    "PIN": ("pin",),
}
_ASSIGNED_CUES = ("pass", "pwd", "key", "secret", "token", "密码", "パスワード", "비밀번호")
_ASSIGNED = re.compile(
    r"""(?ix) (?: (?P<password> pass(?:word|wd|phrase|code) | \bpwd | _pass | _pwd
        | 密码 | パスワード | 비밀번호 )
    | api[ _-]?key | (?:access|secret|private)[ _-]?key (?:_base)? | secret | token )
    (?: ["'`*]{0,2} [ \t]{0,40} (?P<sign> [:=] | 是 | は ) [*]{0,2} [ \t]{0,40}
      | (?: [ ](?:for|of|to|on) (?:[ ][\w.@-]{1,40}){1,4}? )? [ ](?:is|was) :? [ ]
      | (?P<bare> [ ] ) )
    (?= (?P<quote> ["'`]? ) (?P<value> [!#-&(-+\--_a-~]{6,200} ) )"""
)
# Names of secrets, and stand-ins for them.
_NOT_A_VALUE = re.compile(
    r"""(?x) [<{\[(%*~/.] | \$(?:[{(]|[A-Z_][A-Z0-9_]*$|[a-z_:]+$) | [\w.]*[(\[<]
    | .*(?:\.\.\.|://) | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$ | [A-Za-z_]+(?:[./:][A-Za-z_][\w-]*)+$
    | (?i: .*(?:x{4}|\*{3}|example|placeholder|redacted|your[_-]) )
    | (?i: (?:bcrypt|argon2|sha|pbkdf2|scrypt|base64|utf|aes|md5)[\w-]{0,8}$ )
    | (?i: 1password | (?:secret|optional)(?:str|string)?$ )"""
)
_STAND_INS = ("password", "passwd", "pass", "secret")
# Each rule of the scanner needs an unbroken run of 14 characters or one of these marks, so plain
# prose need not load it.
_TOKEN_LIKE = re.compile(r"\S{14}|=|://|(?i:key|token|secret|passw|curl|xox|xapp)")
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
    # Full-width letters spell the same secret, and the scanner takes only valid UTF-8.
    text = _plain(text)
    holds = text.lower().__contains__
    forms = [(kind, form) for kind, form in _FORMS.items() if any(map(holds, _CUES[kind]))]
    found = [Secret(kind, it[1]) for kind, form in forms for it in re.finditer(form, text)]
    for match in _ASSIGNED.finditer(_lines_with(text, list(filter(holds, _ASSIGNED_CUES)))):
        value = match["value"].rstrip(".;)")
        if not _NOT_A_VALUE.match(value) and _could_be_secret(match, value):
            found.append(Secret("password" if match["password"] else "key or token", value))
    if _TOKEN_LIKE.search(text):
        found += [
            Secret(it.rule_id.rpartition(".")[2], it.secret)
            for it in scanner().scan(text)
            if it.visible and not _is_stand_in(it.secret)
        ]
    return list({secret.value: secret for secret in found}.values())


def _lines_with(text: str, cues: list[str]) -> str:
    lines = text.split("\n") if cues else []
    return "\n".join([line for line in lines if any(map(line.lower().__contains__, cues))])


def _plain(text: str) -> str:
    return normalized("NFKC", text.encode(errors="replace").decode())


def _is_stand_in(found: str) -> bool:
    """Such as the word in `postgres://user:password@host`."""
    in_address = re.match(r"[\w+]{1,30}://[^:@/]{0,100}:([^@]{1,100})@", found)
    return (in_address[1] if in_address else found).lower() in _STAND_INS


def _looks_random(value: str) -> bool:
    """Whether it switches between digits, capitals and small letters more than a name does."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return len(pieces) >= 4 and sum(map(len, pieces)) / len(pieces) < 3.4


def _could_be_secret(match: re.Match[str], value: str) -> bool:
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    is_name = bool(re.fullmatch(r"[a-z]+(?:[-_](?:[a-z]+|v?\d{1,4}))+", value))
    if match["bare"]:
        # Nothing says that a value follows, so it must look like one.
        long_enough = len(value) >= (8 if match["password"] else 20)
        return long_enough and not is_name and "/" not in value and mixed and _looks_random(value)
    if not match["password"]:
        return len(value) >= 12 and not is_name and (mixed or _looks_random(value))
    # `password: required` and `the password is rotated` are prose; no such word is this long.
    is_word = bool(re.fullmatch(r"[A-Za-z][a-z]{0,15}(?:[-/][a-z]+)*[!?:]?", value))
    return len(value) >= 6 and (not is_word or bool(match["quote"]) or match["sign"] == "=")


def new_secrets(before: str, after: str) -> list[Secret]:
    found = find_secrets(after)
    known = _plain(before) if found else ""
    return [secret for secret in found if secret.value not in known]
