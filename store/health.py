"""Measure whether the store works, and say why when it does not."""

import os
import sqlite3
import tempfile
import time
from contextlib import suppress
from typing import Literal, NamedTuple

from .catalog import Catalog
from .database import OtherFormat
from .errors import FAILURES, explain
from .locations import Location, Offline
from .outside.tracker import check_online
from .phrases import age, count
from .refs import HOME
from .state import count_outside, count_waiting

# An erasure that is noted for longer than this is no longer merely under way.
_ERASING_SECONDS = 60


class LocationHealth(NamedTuple):
    name: str
    layout: str
    path: str
    shared: bool
    reviewed: bool
    project: str
    online: bool
    memories: int
    # For a server: healthy, degraded, offline or wrong token, and why it is not healthy.
    state: str = ""
    why: str = ""

    @property
    def condition(self) -> str:
        return self.state or ("healthy" if self.online else "offline")

    @property
    def holdings(self) -> list[str]:
        """Its state, unless it is a folder that is there, and its count if any is known."""
        state = self.state or "offline" * (not self.online)
        held = count(self.memories, "memory") if self.online or self.memories else ""
        return [it for it in (state, held) if it]


class Health(NamedTuple):
    """`problems` are why it is not healthy. `flagged` memories are broken or read-only."""

    state: Literal["healthy", "degraded", "offline"]
    problems: list[str]
    memories: int
    flagged: int
    waiting: int
    oldest_seconds: float | None
    mode: str
    locations: list[LocationHealth]

    @property
    def review_phrase(self) -> str:
        if self.oldest_seconds is None:
            return "nothing to review"
        oldest = f", oldest {age(self.oldest_seconds)}" * (self.oldest_seconds >= 60)
        return f"{self.waiting:,} to review{oldest}"

    def __str__(self) -> str:
        return (
            f"{self.state} · {count(self.memories, 'memory')} · {self.review_phrase} · {self.mode}"
        )


class LastSync(NamedTuple):
    """`time` is that of the last one to succeed. `problem` is why the latest one stopped."""

    remote: str
    time: float | None
    problem: str


def last_sync(catalog: Catalog) -> LastSync | None:
    """Nothing if the home has never tried to sync. An agent is not told the remote."""
    if catalog.agent or not os.path.isdir(catalog.home.sync):
        return None
    from .sync.address import shown_url
    from .sync.ledger import Ledger

    try:
        ledger = Ledger.load(catalog.home)
    except FAILURES as error:
        ledger = Ledger(problem=explain(error))
    last = LastSync(shown_url(ledger.url), ledger.synced, ledger.problem)
    return last if any(last) else None


def measure(catalog: Catalog, known_problems: list[str]) -> Health:
    problems = [problem for problem in known_problems if problem]
    counts: dict[str, int] = {}
    flagged: dict[str, int] = {}
    waiting, oldest = 0, None
    outside: dict[str, tuple[int, float]] = {}
    try:
        catalog.reload_config()
        catalog.refresh()
    except FAILURES as error:
        problems.append(explain(error))
    try:
        grouped = "SELECT location, count(*) FROM memories {} GROUP BY location"
        counts = dict(catalog.index_rows(grouped.format("")))
        flagged = dict(catalog.index_rows(grouped.format("WHERE problem != ''")))
    except FAILURES as error:
        problems.append(explain(error))
    try:
        _probe(catalog.home.state)
    except OSError as error:
        problems.append(f"The home cannot be written: {error.strerror}: {catalog.home.state}")
    try:
        waiting, oldest = count_waiting(catalog.state)
        outside = count_outside(catalog.state)
    except FAILURES as error:
        problems.append(
            f"The queue and history in {catalog.home.state} cannot be read. {explain(error)}"
        )
    problems += [
        f"The history was damaged and has begun anew. The old one is in {folder}; "
        "move or delete that folder to clear this notice."
        for folder in catalog.home.damaged_copies()
    ]
    with suppress(OSError):
        if time.time() - os.path.getmtime(catalog.home.erasing) > _ERASING_SECONDS:
            problems.append(
                "A purge or a redaction is unfinished. It is tried again at each write."
            )
    locations = [
        LocationHealth(
            it.name,
            it.layout.name,
            it.address,
            it.shared,
            it.reviewed,
            it.project,
            _check(catalog, it, problems),
            counts.get(it.name, 0),
        )
        for it in catalog.visible_locations.values()
    ]
    readable = [it.name for it in locations if it.online]
    if catalog.config.has_servers:
        locations = [_as_server(catalog, it, problems) for it in locations]
    for number, since in (outside[name] for name in readable if name in outside):
        waiting, oldest = waiting + number, min(oldest or since, since)
    return Health(
        "offline" if not locations[0].online else "degraded" if problems else "healthy",
        list(dict.fromkeys(problems)),
        sum(location.memories for location in locations),
        sum(flagged.get(location.name, 0) for location in locations),
        waiting,
        None if oldest is None else max(0, catalog.clock() - oldest),
        catalog.config.gate.mode,
        locations,
    )


def _as_server(catalog: Catalog, place: LocationHealth, problems: list[str]) -> LocationHealth:
    """A server that calls itself degraded is no problem while its copy is kept current."""
    from .servers.location import Server

    if not isinstance(server := catalog.locations.get(place.name), Server):
        return place
    status = server.status
    why = status.why and f"{server.name} {status.why}."
    if status.failures and server.has_copy:
        problems.append(f"{why} Its last copy is shown.")
    online = place.online and status.state in ("healthy", "degraded")
    return place._replace(path=server.url, online=online, state=status.state, why=why)


def _probe(folder: str) -> None:
    """Really write a byte: permissions alone say nothing of a full disk."""
    with tempfile.TemporaryFile(dir=folder) as file:
        os.write(file.fileno(), b".")


def _check(catalog: Catalog, location: Location, problems: list[str]) -> bool:
    try:
        with suppress(sqlite3.Error, OtherFormat):  # reported with the queue
            check_online(catalog, location)
    except Offline as error:
        problems.append(str(error))
        return False
    problems += [f"Left out: {skipped}" for skipped in location.skipped[:3]]
    # An attached folder may be read-only on purpose; the home may not.
    if location.name == HOME and (problem := location.write_problem()):
        problems.append(f"The home cannot be written: {problem}")
    return True
