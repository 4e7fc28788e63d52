"""When the attached servers are asked: for their memories, and about a prompt."""

import re
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING

from ..errors import FAILURES
from ..refs import location_of, path_of, ref_of
from .location import Server

if TYPE_CHECKING:
    from ..catalog import Catalog

SEARCH_SECONDS = 1
# Enough to load the secret scanner, though not to compile its rules for the first time.
_SCAN_SECONDS = 0.8
# A hook has three seconds in all, so it leaves a slow server's copy to other processes.
_AGENT_SECONDS = 1.5
_LEAST_REST, _LONGEST_BACKOFF = 3, 30
_TICK = 0.5
_HITS = 8
_QUERY_WORDS = 60
_QUERY_SOURCE = 2000
# Such a run is more likely a key than a subject, though no rule may know it.
_KEY_LIKE = re.compile(r"[!-~]{20}")


def _start(work: Callable[[], object]) -> threading.Thread:
    def run() -> None:
        with suppress(*FAILURES):  # the server's status says why
            work()

    thread = threading.Thread(target=run, name="memtui-server", daemon=True)
    thread.start()
    return thread


def _wait(threads: Iterable[threading.Thread], deadline: float) -> None:
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))


class Servers:
    def __init__(self, catalog: "Catalog") -> None:
        self._catalog = catalog
        self._stop = threading.Event()
        self._reporting = threading.Lock()
        self._no_wait_until = 0.0

    @property
    def _visible(self) -> list[Server]:
        return [it for it in self._catalog.visible_locations.values() if isinstance(it, Server)]

    def freshen(self) -> None:
        """Pull each stale copy. A command waits for that only once, and not for long."""
        if time.monotonic() < self._no_wait_until:
            return
        stale = [it for it in self._visible if it.status.is_due() or _is_lost(it)]
        if self._catalog.agent:
            quick = [it for it in stale if it.status.listing_took < _AGENT_SECONDS / 2]
            pulls = [_start(lambda it=it: it.remote.pull(_AGENT_SECONDS)) for it in quick]
            _wait(pulls, time.monotonic() + _AGENT_SECONDS + 0.5)
        else:
            for pull in [_start(lambda it=it: it.remote.pull_awaited()) for it in stale]:
                pull.join()
        self._skip_pulls(_LEAST_REST)

    def _skip_pulls(self, seconds: float) -> None:
        self._no_wait_until = max(self._no_wait_until, time.monotonic() + seconds)

    def current(self, address: str) -> str:
        """The address, after a stale copy was pulled. A server's own id leads to its memory too."""
        ref = self._catalog.normal_ref(address)
        server = self._catalog.visible_locations.get(location_of(ref))
        if not isinstance(server, Server):
            return address
        if not self._catalog.watched:
            self.freshen()
        if server.holds(path_of(ref)) and not server.read(path_of(ref)):
            found = server.remote.path_of_id(path_of(ref).removesuffix(".md"))
            return ref_of(server.name, found) if found else address
        return address

    def follow(self, on_pull: Callable[[], None]) -> None:
        """Keep pulling from a thread, until `stop`. From now on nothing waits for a pull."""
        self._skip_pulls(float("inf"))

        def pull(server: Server) -> None:
            before = server.status[:2]
            with suppress(*FAILURES):
                server.remote.pull()
            with self._reporting:
                if not self._stop.is_set() and server.status[:2] != before:
                    on_pull()

        def run() -> None:
            pulls: dict[Server, threading.Thread] = {}
            while True:
                pulls = {it: thread for it, thread in pulls.items() if thread.is_alive()}
                for server in self._visible:
                    server.followed = True
                    if server not in pulls and _is_due_in_background(server):
                        pulls[server] = _start(lambda it=server: pull(it))
                if self._stop.wait(_TICK):
                    return

        _start(run)

    def stop(self) -> None:
        """A pull may go on, but `on_pull` has ended, so the databases can be closed."""
        with self._reporting:
            self._stop.set()

    def search(self, prompt: str) -> list[str]:
        """What the shared servers find, best first. A prompt waits for this, but for no pull."""
        asked = [it for it in self._visible if it.shared and _is_worth_asking(it)]
        query = _query_for(prompt) if asked else ""
        deadline = time.monotonic() + SEARCH_SECONDS
        self._skip_pulls(SEARCH_SECONDS + _LEAST_REST)
        found: list[list[str]] = []

        def ask(server: Server) -> None:
            remote = server.remote
            found.append(remote.search(query, _HITS, deadline - time.monotonic() - 0.1))

        _wait([_start(lambda it=it: ask(it)) for it in asked if query], deadline)
        refs = [ref for rank in zip_longest(*found) for ref in rank if ref]
        self._catalog.reindex(refs)
        return refs


def _query_for(prompt: str) -> str:
    """A server may log its queries, so a prompt must be known to hold no secret."""
    from ..gate.secrets import find_secrets

    is_clean = threading.Event()

    def scan() -> None:
        # It reads past the cut, where a secret that begins before it ends.
        if not find_secrets(prompt[: 2 * _QUERY_SOURCE]):
            is_clean.set()

    _start(scan).join(_SCAN_SECONDS)
    words = [it for it in prompt[:_QUERY_SOURCE].split() if not _KEY_LIKE.search(it)]
    query = " ".join(words[:_QUERY_WORDS])[:600].encode(errors="replace").decode()
    return query if is_clean.is_set() else ""


def _is_lost(server: Server) -> bool:
    """Whether the cache was deleted since a pull that worked."""
    return not server.status.failures and not server.has_copy


def _is_due_in_background(server: Server) -> bool:
    status = server.status
    if status.failures:
        return status.is_older(min(status.failures, _LONGEST_BACKOFF))
    return _is_lost(server) or (status.is_due() and status.is_older(_LEAST_REST))


def _is_worth_asking(server: Server) -> bool:
    status = server.status
    is_out = status.state == "offline" and not status.is_due()
    return not is_out and time.time() > status.search_rests
