"""Memories whose time has passed."""

import time
from collections.abc import Iterator, Mapping
from functools import partial

from ..catalog import Catalog
from ..changes.linking import add_link, remove_links
from ..changes.plan import Workspace
from ..documents.links import SUPERSEDING, WrittenLink
from ..errors import Refused
from ..phrases import age
from ..refs import is_daily
from . import repairs
from .findings import Finding, Fix
from .survey import Survey

_DAY = 86400
# Before recall has run for this long, "never recalled" is true of nearly everything.
_RECALL_DAYS = 30


def superseded(catalog: Catalog) -> dict[str, str]:
    """Each superseded memory, with its successor."""
    sql = """SELECT source, target, type, strength, kind FROM links
        WHERE type IN (?, ?) AND kind = 'typed'"""
    links = ((source, WrittenLink(*link)) for source, *link in catalog.index_rows(sql, SUPERSEDING))
    later = {source: to for source, link in links if (to := catalog.links.resolve(source, link))}
    # In a ring each memory claims that another stands, so none of them can go.
    return {source: to for source, to in later.items() if _line_from(source, later)[-1] != source}


def _line_from(ref: str, later: Mapping[str, str]) -> list[str]:
    """Its successors in order, up to the one that stands or that closes a ring."""
    line: dict[str, None] = {}
    while ref in later and (ref := later[ref]) not in line:
        line[ref] = None
    return list(line)


def _forget_superseded(ref: str, successors: Mapping[str, str], workspace: Workspace) -> None:
    catalog, standing = workspace.catalog, _line_from(ref, successors)[-1]
    if not catalog.exists(standing):
        raise Refused(f"{standing}, which superseded {ref}, is gone.")
    # What this memory superseded would otherwise count as true again.
    for link in catalog.links.incoming(ref):
        written, source = link.written, link.source
        if written.type in SUPERSEDING and source in successors and workspace.data(source):
            remove_links(workspace, source, lambda it, old=written: it == old)
            add_link(workspace, source, written._replace(target=standing))
    repairs.forget(workspace, ref)


def stale_findings(
    catalog: Catalog,
    surveys: Mapping[str, Survey],
    expiries: Mapping[str, float],
    successors: Mapping[str, str],
) -> Iterator[Finding]:
    now, limit = catalog.clock(), catalog.config.cleanup.stale_days * _DAY
    first_recall = catalog.state.value("SELECT min(time) FROM recalled") or now
    recalled = set(catalog.state.column("SELECT ref FROM recalled"))
    judged = now - first_recall >= _RECALL_DAYS * _DAY
    for ref, survey in surveys.items():
        if expiries.get(ref, now) < now:
            message = (
                f"It expired on {time.strftime('%Y-%m-%d', time.localtime(expiries[ref] - _DAY))}."
            )
        elif ref in successors:
            message = f"It was superseded by {successors[ref]}."
        elif judged and now - survey.modified > limit and ref not in recalled and not is_daily(ref):
            if not catalog.locations[survey.location].shared:
                continue
            message = f"It is {age(now - survey.modified)} old, and memtui has never recalled it."
        else:
            continue
        if not repairs.has_fixed_place(catalog, ref):
            forget = partial(repairs.forget, ref=ref)
            if ref in successors:
                forget = partial(_forget_superseded, ref, successors)
            fix = Fix("forget it", forget)
            yield Finding("stale", {ref: survey.version}, message, [fix], saves=survey.size)
