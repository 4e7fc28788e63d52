"""Commands that read memories."""

import sys

from ..store import Refused
from ..store.phrases import superseded_by
from ..store.search.find import SORTS
from ..store.search.hits import Hit
from ..store.search.query import parse_query
from ..store.visible import one_line, visible
from . import output
from .parsing import REF, Call, argument, command, positive

_SORT = argument("--sort", choices=list(SORTS), help="the order")


def _said(hit: Hit, successor: str | None) -> str:
    mark = "" if successor is None else f"({superseded_by(successor)}) "
    if hit.problem:
        return f"{mark}! {hit.problem}" + f" · {hit.snippet}" * bool(hit.snippet)
    return mark + (hit.snippet or hit.description)


def _print_hits(call: Call, hits: list[Hit], when_empty: str) -> None:
    later = {it.ref: call.store.links.successor(it.ref) for it in hits if it.superseded}
    if call.args.json:
        output.print_json([{**it._asdict(), "successor": later.get(it.ref, "")} for it in hits])
    elif hits:
        output.table([(it.ref, _said(it, later.get(it.ref))) for it in hits], ["cyan", ""])
    else:
        output.message(when_empty)


@command(
    "search",
    argument("query", metavar="QUERY", nargs="*", help="words, a question, filters"),
    argument("--limit", metavar="N", type=positive, default=10, help="how many (default: 10)"),
    _SORT,
)
def search(call: Call) -> None:
    """Find memories, best first.

    Typos, word endings and accents do not matter. "Quotes" keep words together.
    Filters: type: tag: project: in: by: before: after: is:

      memtui search how do we deploy
      memtui search auth type:decision after:2026-05
    """
    hits = call.store.search(" ".join(call.args.query), call.args.limit, call.args.sort)
    _print_hits(call, hits, "No memory matches.")


@command("list", argument("filters", metavar="FILTER", nargs="*", help="such as in:topics"), _SORT)
def list_memories(call: Call) -> None:
    """List every memory.

    memtui list
    memtui list is:broken
    """
    filters = " ".join(call.args.filters)
    if parse_query(filters).has_text:
        call.parser.error(f"not a filter: {filters}. `memtui search --help` lists the filters.")
    empty = "No memories yet. Add one with `memtui add TEXT`, or `memtui attach FOLDER`."
    hits = call.store.search(filters, None, call.args.sort or "name")
    _print_hits(call, hits, "No memory matches." if filters else empty)


@command(
    "show",
    REF,
    argument("--entries", action="store_true", help="number the entries, for `forget --entry`"),
    argument("--raw", action="store_true", help="the exact bytes, to redirect to a file"),
)
def show(call: Call) -> None:
    """Print a memory, with its links and backlinks.

    Control and hidden characters are spelled out. --json and --raw are exact.
    """
    store = call.store
    memory = store.read(call.args.ref)
    if call.args.raw and not sys.stdout.isatty():
        if memory.read_only and not memory.data:
            raise Refused(f"{memory.ref}: {memory.read_only}.")
        output.write(memory.data)
        return
    store.refresh()
    outgoing, incoming = store.links.outgoing(memory), store.links.incoming(memory.ref)
    links = [link for link in outgoing if link.to]
    if call.args.json:
        output.print_json(
            {
                "ref": memory.ref,
                "path": memory.path,
                "version": memory.version,
                "text": memory.text,
                "entries": [entry.text for entry in memory.entries],
                "links": [{"to": it.to, **it.facts} for it in links],
                "backlinks": [{"from": it.source, **it.facts} for it in incoming],
                "name": memory.name,
                "description": memory.description,
                "location": memory.location,
                "type": memory.type,
                "tags": memory.tags,
                "read_only": bool(memory.read_only),
                "problem": memory.problem,
            }
        )
        return
    if call.args.entries:
        numbered = enumerate(memory.entries, 1)
        output.lines(f"{n:>3}  " + visible(it.text).replace("\n", "\n     ") for n, it in numbered)
    else:
        output.lines([visible(memory.text.removeprefix("\ufeff")).rstrip("\r\n")])
    notes = [f"{memory.ref} · version {memory.version[:12]}"]
    notes += [f"! {memory.problem}"] * bool(memory.problem)
    notes += [f"→ {link.label} {link.to}" for link in links]
    notes += [f"← {link.label} {link.source}" for link in incoming]
    output.message("\n" + "\n".join(map(one_line, notes)))
