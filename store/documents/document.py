"""What a memory's bytes say about it."""

import re
from functools import cached_property

from ..errors import Refused
from ..phrases import count
from ..refs import stem_of
from .entries import HEADING, RULE, Entry, fact_of, find_entries
from .header import read_header
from .lines import split_lines
from .links import WrittenLink, mentions, relations, typed_links
from .versions import version_of

TYPES = ("Decision", "Pattern", "Preference", "Style", "Habit", "Insight", "Context")
PROJECT_TAG = "project:"
_TITLE = re.compile(r"\ufeff?\s*# +([^\r\n]{1,300})")


def checked_type(name: str) -> str:
    if name.strip().capitalize() not in TYPES:
        raise Refused(f"{name} is not a type. Use one of {', '.join(TYPES)}.")
    return name.strip().capitalize()


def project_of(tags: list[str] | tuple[str, ...]) -> str:
    return next(
        (tag[len(PROJECT_TAG) :] for tag in tags if tag.lower().startswith(PROJECT_TAG)), ""
    )


class Document:
    def __init__(self, ref: str, data: bytes, unreadable: str = "", dialect: str = "") -> None:
        """The dialect `sections` has only `§` entries; `relations` has typed links in bullets."""
        self.dialect = dialect
        self.ref = ref
        self.data = data
        # Why the text cannot be edited, if it cannot.
        self.read_only = unreadable
        try:
            self.text = data.decode()
        except UnicodeDecodeError as error:
            self.text = data.decode(errors="replace")
            line = data.count(b"\n", 0, error.start) + 1
            self.read_only = f"not UTF-8 (byte 0x{data[error.start]:02X} on line {line})"
        if "\0" in self.text and not self.read_only:
            self.read_only = "not UTF-8 text (it holds NUL bytes)"
        self.header = read_header(self.text)

    @cached_property
    def version(self) -> str:
        return version_of(self.data)

    @property
    def problem(self) -> str:
        return self.read_only or self.header.problem

    @property
    def body(self) -> str:
        return self.text[self.header.body_start :]

    @cached_property
    def entries(self) -> list[Entry]:
        return find_entries(self.text, self.header, sectioned=self.dialect == "sections")

    def entry_at(self, number: int) -> Entry:
        """Counted from 1."""
        if not 1 <= number <= len(self.entries):
            held = count(len(self.entries), "entry")
            raise Refused(f"There is no entry {number}: {self.ref} holds {held}.")
        return self.entries[number - 1]

    def entry_holding(self, text: str) -> Entry:
        found = [entry for entry in self.entries if entry.text == text.strip()]
        found = found[:1] or [entry for entry in self.entries if text.strip() in entry.text]
        if len(found) != 1:
            raise Refused(f"That text must stand in exactly one entry, but is in {len(found)}.")
        return found[0]

    @property
    def name(self) -> str:
        return self.header.text("name") or self.header.text("title") or stem_of(self.ref)

    @property
    def other_names(self) -> list[str]:
        """The title, permalink and aliases, by which links also reach it."""
        heading = _TITLE.match(self.text) or _TITLE.match(self.text, self.header.body_start)
        names = [self.header.text("title"), self.header.text("permalink")]
        names += [*self.header.items("aliases"), heading[1].strip() if heading else ""]
        return [name for name in names if name]

    @property
    def description(self) -> str:
        """The header's description, or else the first line that says something."""
        if described := self.header.text("description"):
            return described
        lines = [line.strip() for line in split_lines(self.body.lstrip()[:2000])]
        lines = [line for line in lines if line and not line.startswith(("<!--", "```"))]
        prose = (line for line in lines if not HEADING.match(line) and not RULE.match(line))
        return fact_of(next(prose, lines[0].lstrip("# ") if lines else ""))[:300]

    @property
    def type(self) -> str:
        nested = self.header.value("metadata")
        written = self.header.text("type") or (isinstance(nested, dict) and nested.get("type"))
        if not isinstance(written, str):
            return ""
        return written.capitalize() if written.capitalize() in TYPES else written

    @property
    def category(self) -> str:
        return self.header.text("category")

    @cached_property
    def tags(self) -> list[str]:
        tags = (" ".join(tag.lstrip("#").split()) for tag in self.header.items("tags"))
        return list(dict.fromkeys(filter(None, tags)))

    @property
    def project(self) -> str:
        return project_of(self.tags)

    @property
    def sources(self) -> list[str]:
        return self.header.items("sources")

    @property
    def importance(self) -> float | None:
        written = self.header.text("importance").replace(",", ".")
        return float(written) if re.fullmatch(r"\d{1,9}(\.\d*)?|\.\d+", written) else None

    @cached_property
    def links(self) -> list[WrittenLink]:
        mentioned = (mention.link for mention in mentions(self.text, self.header.body_start))
        related = relations(self.body) if self.dialect == "relations" else []
        typed = {link.target for link in related}
        plain = (link for link in mentioned if link.target not in typed)
        return list(dict.fromkeys([*typed_links(self.header), *related, *plain]))
