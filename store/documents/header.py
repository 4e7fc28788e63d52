"""Read frontmatter one key at a time, so that one bad line never hides the others.

Values are strings as written: `01234`, `no` and `1.10` are not numbers or booleans.
"""

import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias, cast

from .lines import split_lines

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

MAX_HEADER_CHARACTERS = 64 * 1024
MAX_NESTING = 32
FREE_TEXT_KEYS = ("name", "title", "description")
_KNOWN_KEYS = {*FREE_TEXT_KEYS, "type", "tags", "category", "aliases", "links", "sources"}

# Nothing here gives back what it took: blank CRLF lines would otherwise backtrack exponentially.
_END = r"[ \t]*+(?>\r\n|\r|\n)"
_OPENING = re.compile(
    rf"\ufeff?(?:{_END})*+(?P<title>(?:[^\r\n]++(?:{_END})++){{1,3}}?)??---++{_END}"
)
_MISWRITTEN_KEY = re.compile(rf"\s*(?:{'|'.join(sorted(_KNOWN_KEYS))})[ \t]*[:=：]", re.IGNORECASE)
_CLOSING = re.compile(rf"(?<=[\r\n])(?:---+|\.\.\.)(?:{_END}|[ \t]*\Z)")
_KEY = re.compile(r"""(["']?)([\w$@][^:"'\r\n]{0,80}?)\1[ \t]*:(?:[ \t]+|(?=[\r\n])|\Z)""")
_SIMPLE_LIST = re.compile(r"\[((?:[\w ./+@,-]|:(?=\w))*)\]")
_SIMPLE_ITEMS = re.compile(r"(?=([ \t]*))(?:\1- \w(?:[\w ./+@-]|:(?=\w))*+(?:[\r\n]++|\Z))++")
# `PR #762` is text; a comment has a space after its mark.
_COMMENT = re.compile(r"(?:^|(?<=\s))#(?:\s.*)?$")
_SET_OFF_COMMENT = re.compile(r"(?:^|(?<=\s\s))#(?:\s.*)?$")


class Field(NamedTuple):
    """One key. Its lines run from `start` to `end` in the whole text."""

    value: Value
    start: int
    value_start: int
    end: int


class Header(NamedTuple):
    fields: dict[str, Field]
    opening: int = 0
    closing: int = 0
    body_start: int = 0
    problem: str = ""

    @property
    def present(self) -> bool:
        return self.closing > 0

    def value(self, key: str) -> Value:
        return self.fields[key].value if key in self.fields else ""

    def text(self, key: str) -> str:
        value = self.value(key)
        return " ".join(value.split()) if isinstance(value, str) else ", ".join(self.items(key))

    def items(self, key: str) -> list[str]:
        """A list, or a string split at commas."""
        value = self.value(key)
        items = re.split(r",|\s(?=#)", value) if isinstance(value, str) else value
        return [item.strip() for item in items if isinstance(item, str) and item.strip()]


# One write reads the same text many times over.
@lru_cache(maxsize=2)
def read_header(text: str) -> Header:
    absent = Header({}, body_start=int(text.startswith("\ufeff")))
    opening = _OPENING.match(text, 0, 2048)
    if not opening:
        return absent
    closing = _CLOSING.search(text, opening.end(), MAX_HEADER_CHARACTERS)
    if not closing:
        if opening["title"] or not _KEY.match(text, opening.end()):
            return absent
        return absent._replace(problem="the header has no closing --- line in its first 64 KiB")
    fields, problems = _read_fields(text, opening.end(), closing.start())
    # Otherwise the dashes are rules or underlines in ordinary Markdown.
    if opening["title"] and (problems or not _KNOWN_KEYS & fields.keys()):
        return absent
    if problems and not fields and not _MISWRITTEN_KEY.match(text, opening.end()):
        return absent
    start = opening.end("title") if opening["title"] else absent.body_start
    return Header(fields, start, closing.start(), closing.end(), next(iter(problems), ""))


def _read_fields(text: str, start: int, end: int) -> tuple[dict[str, Field], list[str]]:
    spans: list[tuple[re.Match[str], int]] = []
    problems: list[tuple[int, str]] = []
    at = start
    for line in split_lines(text[start:end]):
        content = line.strip()
        if key := _KEY.match(text, at, at + len(line)):
            spans.append((key, at + len(line)))
        elif spans and content and line[0] in " \t-]}":
            spans[-1] = (spans[-1][0], at + len(line))
        elif content and not content.startswith("#"):
            cause = ", but found a no-break space" * (":\xa0" in line)
            problems.append((at, f"expected `key: value`{cause}"))
        at += len(line)
    fields: dict[str, Field] = {}
    for key, field_end in spans:
        name = key[2].lower()
        try:
            value = _read_value(name, text[key.end() : field_end])
        except ValueError as error:
            value = text[key.end() : field_end].strip()
            problems.append((key.start(), f"{name}: {error}"))
        if name in fields:
            problems.append((key.start(), f"{name} is given twice"))
        else:
            fields[name] = Field(value, key.start(), key.end(), field_end)
    return fields, [
        f"header line {len(split_lines(text[:offset])) + 1}: {problem}"
        for offset, problem in sorted(problems)[:1]
    ]


def without_comment(key: str, line: str) -> str:
    if "#" in line:
        line = (_SET_OFF_COMMENT if key in FREE_TEXT_KEYS else _COMMENT).sub("", line)
    return line.rstrip()


def _read_value(key: str, source: str) -> Value:
    first, *rest = split_lines(source) or [""]
    first = without_comment(key, first.strip())
    # The common forms are read without YAML, which is thirty times slower.
    if first and first[0] not in "[{\"'" and not re.fullmatch(r"[|>][-+\d]{0,2}", first):
        more = (without_comment(key, line.strip()) for line in rest)
        return " ".join(filter(None, [first, *more]))
    if not rest and not first:
        return ""
    if not rest and key not in FREE_TEXT_KEYS and (simple := _SIMPLE_LIST.fullmatch(first)):
        return [item.strip() for item in simple[1].split(",") if item.strip()]
    if not first and _SIMPLE_ITEMS.fullmatch("".join(rest).rstrip()):
        return [line.strip()[2:].strip() for line in rest if line.strip()]
    if key in FREE_TEXT_KEYS and not rest and first[0] in "[{":
        return first
    try:
        return _read_yaml(source)
    except ValueError:
        if key in FREE_TEXT_KEYS and not rest and first.count(first[0]) > 1:
            return first  # `"Fast" means under 50 ms` only begins with a quote
        raise


def _read_yaml(source: str) -> Value:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    source = f"key: {source}"
    try:
        depth = 0
        # The parser is iterative, but building the value recurses and expands aliases.
        for event in yaml.parse(source, loader):  # pyright: ignore
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise ValueError(f"nested more than {MAX_NESTING} levels deep")
            if isinstance(event, yaml.AliasEvent):
                return source.removeprefix("key: ").strip()
        return cast("Value", YAMLHandler().load(source, Loader=loader)["key"])
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", None) or "not valid YAML") from None
