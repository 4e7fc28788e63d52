"""What is wrong with the files that an agent loads: dead lines, missing lines and too many."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ..catalog import Catalog
from ..changes.listing import add_to_index, listed_by
from ..changes.plan import Workspace
from ..documents.document import Document
from ..documents.entries import BULLET, HEADING, fact_of, fenced_lines
from ..documents.lines import BOM, bare, ended, line_end_of, split_lines
from ..documents.links import mentions
from ..erasing.redaction import held_in, secrets_in
from ..errors import Refused
from ..loads import Meter, meters
from ..locations import Location
from ..phrases import count, some
from ..refs import path_of, ref_of, stem_of
from ..search.words import words
from . import repairs
from .findings import Finding, Fix

_SHORT_LINE = 140

DocumentOf = Callable[[str], Document]


def index_findings(
    catalog: Catalog, location: Location, versions: Mapping[str, str], document_of: DocumentOf
) -> Iterator[Finding]:
    if not (listing := location.layout.index_file):
        return
    index = ref_of(location.name, listing)
    sql = "SELECT ref FROM memories WHERE location = ? ORDER BY ref"
    held = [ref for (ref,) in catalog.index_rows(sql, [location.name])]
    # An index that cannot be read cannot be judged.
    if index in held and index not in versions:
        return
    text = document_of(index).text if index in held else ""
    if dead := _dead_lines(location, text):
        missing = some(sorted({path for line in dead.values() for path in listed_by(line)}), 3)
        change = partial(_without_dead, location)
        fix = Fix(
            f"remove {count(len(dead), 'line')}",
            partial(repairs.rewrite, ref=index, change=change),
            index,
        )
        message = f"It lists files that do not exist: {missing}."
        saves = sum(len(line.encode()) for line in dead.values())
        yield Finding(
            "dead-index", {index: versions[index]}, message, [fix], saves=saves, detail=missing
        )
    is_named = _named_in(text)
    if refs := [ref for ref in held if ref != index and ref in versions and not is_named(ref)]:
        fix = Fix(
            f"add {count(len(refs), 'line')} to {listing}",
            partial(_list_all, refs),
            index * (index in versions),
        )
        message = f"{location.layout.owner} is never told of {some(list(map(path_of, refs)), 3)}."
        about = {ref: versions[ref] for ref in [index, *refs] if ref in versions}
        yield Finding("unlisted", about, message, [fix])


def _named_in(text: str) -> Callable[[str], bool]:
    """A file that the index names in any way can be found from it."""
    names = {posixpath.basename(it.link.target) for it in mentions(text)}
    names |= {name.rstrip(".") for name in re.findall(r"[\w.-]+", text) if "." in name[1:-1]}
    return lambda ref: posixpath.basename(path_of(ref)) in names or stem_of(ref) in names


def _dead_lines(location: Location, text: str) -> dict[int, str]:
    """A line that begins with anything but its link states a fact of its own, and stays."""
    lines = split_lines(text.removeprefix(BOM))
    fenced = fenced_lines(lines)

    def is_missing(path: str) -> bool:
        outside = path.startswith(("..", "/", "~"))
        return not outside and not os.path.lexists(os.path.join(location.address, path))

    return {
        number: line
        for number, line in enumerate(lines)
        if number not in fenced
        and BULLET.match(line.lstrip())
        and fact_of(line).lstrip("*_").startswith("[")
        and (paths := listed_by(line))
        and all(map(is_missing, paths))
    }


def _without_dead(location: Location, document: Document) -> str:
    location.check()
    text = document.text
    dead, lines = _dead_lines(location, text), split_lines(text.removeprefix(BOM))
    return BOM * text.startswith(BOM) + "".join(it for n, it in enumerate(lines) if n not in dead)


def _list_all(refs: list[str], workspace: Workspace) -> None:
    present = [ref for ref in refs if workspace.data(ref) is not None]
    for ref in present:
        document = workspace.document(ref)
        if held_in(f"{document.name}\n{document.description}", secrets_in(document.text)):
            raise Refused(f"The line for {ref} would repeat a secret. Redact that first.")
    add_to_index(workspace, *present)


def over_limit(
    catalog: Catalog, location: Location, versions: Mapping[str, str], document_of: DocumentOf
) -> Iterator[Finding]:
    for meter in {it.ref: it for it in meters(catalog, location) if it.load.over}.values():
        if not (about := {ref: versions[ref] for ref in meter.ref.split(", ") if ref in versions}):
            continue
        if (cut := meter.load.cut) is None:
            yield Finding("over-limit", about, f"It holds {meter.load}, and must be shortened.")
        else:
            yield _cut_off(location, meter, cut, document_of(meter.ref), about)


def _cut_off(
    location: Location, meter: Meter, cut: int, document: Document, about: dict[str, str]
) -> Finding:
    ref, (short, _) = meter.ref, _shortened(document)
    moving = partial(repairs.rewrite, ref=ref, change=partial(_moved_up, location))
    fixes = [Fix("move those lines to the top, so that others are left out", moving, ref)]
    saves = 0
    if _cut_in(location, short) is None:
        fixes.insert(0, Fix("shorten it until all of it loads", partial(_shorten, ref), ref))
        saves = len(document.data) - len(short.encode())
    titles = [re.sub(r"^\W+|\].*", "", line) for line in meter.unloaded]
    unseen = some([title[:30] + "…" * (len(title) > 30) for title in titles], 3)
    lost = count(len(meter.unloaded), "line")
    message = f"{location.layout.owner} never sees its last {lost}: {unseen}."
    sides = [(f"{ref}, from line {cut + 1}", "\n".join(meter.unloaded))]
    return Finding("over-limit", about, message, fixes, sides, saves)


def _cut_in(location: Location, text: str) -> int | None:
    loads = location.layout.loads(location.address, lambda _: text)
    return next((load.cut for load in loads if load.cut is not None), None)


def _shortened(document: Document) -> tuple[str, list[tuple[str, str]]]:
    """Without spare blank lines and with long hints cut; and each such hint, with its file."""
    lines, hints = split_lines(document.body), list[tuple[str, str]]()
    fenced, kept = fenced_lines(lines), [document.text[: document.header.body_start]]
    secrets = secrets_in(document.text)
    for number, line in enumerate(lines):
        following = "".join(lines[number + 1 : number + 2])
        if number in fenced:
            kept.append(line)
        elif not line.strip():
            parts_prose = following.strip() and not (
                BULLET.match(following) or HEADING.match(following)
            )
            kept += [line] * bool(parts_prose)
        elif (
            len(bare(line)) > _SHORT_LINE
            and len(links := list(mentions(line))) == 1
            and links[0].link.kind == "markdown"
            and not links[0].link.target.startswith(("..", "/", "~"))
            and not held_in(line, secrets)
        ):
            link_end = line.index(")", links[0].end) + 1
            start = line[: max(_SHORT_LINE, link_end)]
            start = start[: max(start.rfind(" "), link_end, len(start) - 20)].rstrip()
            if len(start) + 3 < len(bare(line)):
                hints.append((min(listed_by(line)), line[link_end:].strip(" —–-:\r\n")))
                line = f"{start}…{line[len(bare(line)) :]}"
            kept.append(line)
        else:
            kept.append(line)
    return "".join(kept), hints


def _shorten(index: str, workspace: Workspace) -> None:
    """A hint that says more than its memory does is added to the memory, so nothing is lost."""
    location = workspace.catalog.location_for(index)
    text, hints = _shortened(workspace.editable(index))
    for path, hint in hints:
        ref = ref_of(location.name, path)
        if workspace.data(ref) is None:
            raise Refused(f"{index} lists {path}, which does not exist. Remove that line first.")
        memory = workspace.editable(ref)
        if not set(words(hint)) <= set(words(memory.text)):
            now = workspace.catalog.clock()
            workspace.write(ref, location.layout.extended(memory.text, hint, now, by_person=True))
    workspace.put(index, text)


def _moved_up(location: Location, document: Document) -> str:
    if (cut := _cut_in(location, document.text)) is None:
        return document.text
    # An entry that the limit cuts in two moves as a whole.
    cut = next((it.first for it in document.entries if it.first <= cut < it.last), cut)
    head, line_end = document.text[: document.header.body_start], line_end_of(document.text)
    lines = [ended(line, line_end) for line in split_lines(document.body)]
    cut -= len(split_lines(head.removeprefix(BOM)))
    top = next((n for n, line in enumerate(lines) if line.strip() and line[:2] != "# "), 0)
    return head + "".join([*lines[:top], *lines[cut:], *lines[top:cut]])
