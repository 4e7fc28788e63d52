"""How a memory looks: as a row, and as a page with its entries and links."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ...store import Store
from ...store.documents.document import Document
from ...store.documents.entries import Entry, fact_of, fenced_lines
from ...store.documents.lines import bare, split_lines
from ...store.documents.links import SUPERSEDING, mentions
from ...store.links import Link
from ...store.loads import cut_in
from ...store.memory import Memory, find_memory
from ...store.phrases import age, ago, count
from ...store.search.find import Found
from ...store.search.highlight import best_line, match_spans
from ...store.search.hits import Hit
from ..ink import MATCH, Run, Span, inked, joined
from ..markdown import hang_of, heading, tinted
from ..widgets.reader import Line, Page
from ..widgets.rows import Row

_MOST_BACKLINKS = 200
_TYPE_INKS = {
    "Decision": "primary",
    "Pattern": "secondary",
    "Insight": "success",
    "Preference": "accent",
    "Style": "accent",
    "Habit": "accent",
    "Context": "muted",
}
_SUMMARY_KEYS = ("description", "type", "tags", "links")


@dataclass(frozen=True)
class Opened:
    memory: Memory
    links: list[Link]
    backlinks: list[Link]
    # The line from which its agent does not load it, and that agent.
    cut: tuple[int, str] | None

    def far_end(self, link: Link) -> str | None:
        return link.to if link.source == self.memory.ref else link.source

    def links_in(self, entry: Entry) -> list[Link]:
        written = {mention.link.target for mention in mentions(entry.text)}
        in_body = (link for link in self.links if link.to and link.written.kind != "typed")
        return [link for link in in_body if link.written.target in written]


def open_memory(store: Store, ref: str) -> Opened | None:
    memory = find_memory(store, ref)
    if not memory:
        return None
    return Opened(
        memory,
        store.links.outgoing(memory),
        store.links.incoming(ref, _MOST_BACKLINKS),
        cut_in(store, ref),
    )


def _matches(text: str, found: Found | None) -> list[Span]:
    return [(start, end, MATCH) for start, end in match_spans(text, found)] if found else []


def ref_runs(ref: str, found: Found | None = None, room: int = 60) -> list[Run]:
    """The name stands out. A long path gives way first, since the name says more."""
    place = max(ref.rfind("/"), ref.rfind(":")) + 1
    folder, name = ref[:place], ref[place:]
    location = folder[: folder.find(":") + 1]
    parts = folder.removeprefix(location).split("/")[:-1]
    while parts and len(folder + name) > room and len(folder) > 14:
        del parts[0]
        folder = f"{location}…/" + "".join(f"{part}/" for part in parts)
    return [(folder, "muted"), *inked(name, _matches(name, found), "bold")]


def age_run(seconds: float) -> Run:
    return f" {age(seconds):>3}", "muted"


def memory_row(hit: Hit, found: Found | None, now: float, room: int = 60) -> Row:
    said = re.sub(" {2,}", " ", fact_of(hit.snippet) or hit.description[:200])
    return Row(
        ref_runs(hit.ref, found, room),
        [("superseded", "warning") if hit.superseded else age_run(now - hit.modified)],
        inked(said, _matches(said, found), "muted")
        if said
        else [(hit.problem or "empty", "muted")],
        ("! ", "warning bold") if hit.problem else ("• ", _TYPE_INKS.get(hit.type, "faint")),
    )


def link_runs(opened: Opened, link: Link) -> list[Run]:
    outgoing, other = link.source == opened.memory.ref, opened.far_end(link)
    ink = "accent" if link.label != "mentions" else "muted"
    arrow = [("→ " if outgoing else "← ", "secondary"), (f"{link.label} ", ink)]
    if other:
        return [*arrow, (other, "primary")]
    return [*arrow, (link.written.target, "muted strike"), (" not found", "muted italic")]


class _Source:
    """A memory's lines, and what is worked out about them before any can be drawn."""

    def __init__(self, data: bytes, dialect: str) -> None:
        memory = Document("", data, dialect=dialect)
        self.entries = memory.entries
        self.lines = split_lines(memory.text.removeprefix("\ufeff"))
        self.fenced = fenced_lines(self.lines)
        # The header is summarised, unless that would leave something out.
        header = memory.header
        head = memory.text[: header.body_start].removeprefix("\ufeff")
        plain = header.problem or " # " in head or "\n#" in head or not head.startswith("---")
        self.summarised = not plain
        self.first = 0 if plain else len(split_lines(head))
        while self.first < len(self.lines) and not self.lines[self.first].strip():
            self.first += 1

    def entry_at(self, number: int) -> int | None:
        place = bisect_right(self.entries, number, key=lambda entry: entry.first) - 1
        return place if place >= 0 and number < self.entries[place].last else None


# While a query is typed, the same few memories are shown again and again.
_source_of = lru_cache(maxsize=3)(_Source)


def memory_page(opened: Opened, found: Found, now: float, link_hint: str = "o to follow") -> Page:
    memory = opened.memory
    source = _source_of(memory.data, memory.dialect)
    links = [*opened.links, *opened.backlinks]
    searched = found if found.stems or found.literals else None
    best = best_line(memory.text, found) if searched else None
    summary = list(_summary(opened, searched, with_header=source.summarised))
    numbers = range(source.first, len(source.lines))

    def body(number: int) -> Line:
        text = bare(source.lines[number])
        matches = _matches(text, searched)
        if opened.cut and number >= opened.cut[0]:
            runs = inked(text, matches, "muted")
        else:
            runs = tinted(text, matches, code=number in source.fenced or text.startswith("```"))
        return Line(runs, stop=source.entry_at(number), hang=hang_of(text))

    # A number stands for a line of the text, which is drawn only when it is scrolled to.
    parts: list[Line | int] = [*summary, *numbers]
    if opened.cut and opened.cut[0] in numbers:
        said = f"✂ {opened.cut[1]} loads nothing below this line"
        parts.insert(parts.index(opened.cut[0]), Line([(said, "warning bold")], fill="on-removed"))
    parts += heading("Links", link_hint) if links else []
    parts += [
        Line(link_runs(opened, link), stop=stop, hang=2)
        for stop, link in enumerate(links, len(source.entries))
    ]
    facts = [
        count(len(source.entries), "entry"),
        count(len(links), "link") if links else "",
        ago(now - memory.modified),
    ]
    return Page(
        f"{memory.ref} {best}",
        memory.ref,
        lambda first: (body(it) if isinstance(it, int) else it for it in parts[first:]),
        " · ".join(filter(None, facts)),
        [*source.entries, *links],
        len(parts),
        parts.index(best) if best is not None and best in numbers else 0,
        opened,
        memory.version,
    )


def _summary(opened: Opened, found: Found | None, *, with_header: bool) -> Iterator[Line]:
    memory, header = opened.memory, opened.memory.header
    lines: list[Line] = []
    if memory.problem:
        what = "Read-only" if memory.read_only else "Broken header"
        lines.append(Line([(f"! {what}: {memory.problem}", "warning")], hang=2))
    if opened.cut:
        unloaded = sum(bool(line.strip()) for line in split_lines(memory.text)[opened.cut[0] :])
        lines.append(
            Line([(f"! {opened.cut[1]} never sees the last {count(unloaded, 'line')}", "warning")])
        )
    for link in opened.links:
        if link.to and link.written.type in SUPERSEDING:
            lines.append(Line([("Superseded by ", "warning"), (link.to, "primary")]))
    if with_header:
        if described := header.text("description"):
            lines.append(Line(inked(described, _matches(described, found), "italic")))
        labels = [
            (memory.type, f"{_TYPE_INKS[memory.type]} bold")
            if memory.type in _TYPE_INKS
            else (memory.type and f"type: {memory.type}", "muted"),
            *((f"#{tag}", "secondary") for tag in memory.tags),
        ]
        for key, field in header.fields.items():
            value = " ".join(memory.text[field.value_start : field.end].split()).strip("[]")
            obvious = key == "name" and memory.ref.endswith(value)
            obvious |= key == "metadata" and value == f"type: {memory.type}"
            if key not in _SUMMARY_KEYS and not obvious:
                labels.append((f"{key}: {value}", "muted"))
        if runs := joined(labels):
            lines.append(Line(runs))
    yield from lines
    if lines:
        yield Line([])
