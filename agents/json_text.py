"""Give a JSON text a new value, keeping the spelling of every part that did not change."""

import json
import re
from typing import Any, NamedTuple, cast

from ..store.documents.lines import line_end_of

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """An item of a list or a table. `lead` is the space before it, `label` its key and colon."""

    lead: str
    label: str
    key: str | None
    text: str
    value: Any
    trail: str = ""


def respelled(text: str, value: Any) -> str:
    """`text` must be valid JSON."""
    core = text.strip()
    indent = re.search(r"\n([ \t]+)\S", core)
    style = _Style(indent[1] if indent else "  ", line_end_of(text))
    return text.replace(core, style.rewrite(core, json.loads(core), value, style.line_end), 1)


def _members(text: str) -> list[_Member]:
    def space(at: int) -> int:
        found = _SPACE.match(text, at)
        return found.end() if found else at

    members: list[_Member] = []
    at = 1
    while (start := space(at)) < len(text) - 1:
        key, begin = None, start
        if text[0] == "{":
            key, end = _DECODER.raw_decode(text, start)
            begin = space(space(end) + 1)
        value, end = _DECODER.raw_decode(text, begin)
        trail = text[end : space(end)] if text[space(end)] == "," else ""
        members.append(
            _Member(text[at:start], text[start:begin], key, text[begin:end], value, trail)
        )
        at = space(end) + 1
    return members


class _Style(NamedTuple):
    indent: str
    line_end: str

    def fresh(self, value: Any, lead: str) -> str:
        text = json.dumps(value, indent=self.indent if "\n" in lead else None)
        return text.replace("\n", self.line_end + lead.rpartition("\n")[2])

    def rewrite(self, text: str, old: Any, new: Any, lead: str) -> str:
        if old == new:
            return text
        if not (old and new and type(old) is type(new) and text[0] in "[{"):
            return self.fresh(new, lead)
        members = _members(text)
        usual = members[-1].lead
        wanted: list[tuple[str | None, Any]] = (
            list(cast("dict[str, Any]", new).items())
            if isinstance(new, dict)
            else [(None, item) for item in new]
        )
        # A list of the same length was changed in place. In any other, items came or went.
        in_place = text[0] == "{" or len(wanted) == len(members)
        parts: list[str] = []
        for key, value in wanted:
            kept = next(
                (it for it in members if it.key == key and (in_place or it.value == value)), None
            )
            if kept:
                members.remove(kept)
                spelled = self.rewrite(kept.text, kept.value, value, kept.lead)
                parts.append(kept.lead + kept.label + spelled + kept.trail)
            else:
                label = "" if key is None else f"{json.dumps(key)}: "
                parts.append(usual + label + self.fresh(value, usual))
        return text[0] + ",".join(parts) + text[len(text[:-1].rstrip()) :]
