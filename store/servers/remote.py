"""Everything that goes over the network for one server: pulls, writes and its own search."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from ..documents.document import Document
from ..documents.links import WrittenLink
from ..errors import explain
from ..locations import Moved, Offline, Unconfirmed
from ..phrases import count
from ..refs import path_of, ref_of
from .api import Api, Entry, Listing, api_of, incomplete, readable, token_variable_of
from .client import Client, Failure, Unanswered, Unreachable, load_library
from .copy import Busy, Copy, links_in, rendered
from .records import Relation, from_markdown
from .starting import note_running, start_once
from .status import Status
from .values import Malformed

if TYPE_CHECKING:
    from .location import Server

PULL_SECONDS = 120
# Other writers wait ten seconds for the home's lock, which is held meanwhile.
WRITE_SECONDS = 6
# For a small question, whose answer shows whether the server is there at all.
HEALTH_SECONDS = 2
_SEARCH_REST_SECONDS = 30
_JUST_NOW = 1


class Remote:
    def __init__(self, server: "Server") -> None:
        self._server, self._copy = server, Copy(server)
        self.kind = api_of(server.layout.name)
        self._pulled = 0.0
        # Links whose target is a later step of the same change.
        self._unsent: list[tuple[str, WrittenLink]] = []

    @contextmanager
    def _asking(self, seconds: float) -> Generator[Api]:
        variable = token_variable_of(self._server.attachment)
        try:
            with closing(Client(self._server.url, variable, seconds)) as client:
                yield self.kind(client)
        except Malformed as error:
            raise Failure(f"sent an answer that memtui cannot read: {error}") from None

    def _failed(self, failure: Failure, began: float) -> Offline:
        self._pulled, now, old = 0, time.time(), self._server.status
        self._server.status = old._replace(
            state=failure.state,
            why=str(failure),
            asked=now,
            took=now - began,
            failures=old.failures + 1,
        )
        return Offline(f"{self._server.name} {failure}.")

    def pull(self, seconds: float | None = None, *, may_be_empty: bool = False) -> None:
        """Make the copy equal to the server, or leave it as it is and raise `Offline`.

        `seconds` is given when someone is waiting.
        """
        load_library()
        first = min(seconds, HEALTH_SECONDS) if seconds else WRITE_SECONDS
        seconds = seconds or PULL_SECONDS
        server, began, generation = self._server, time.time(), self._copy.generation()
        try:
            with self._asking(first) as api:
                weakness = api.weakness()
                api.client.allow(round(max(seconds - (time.time() - began), 0), 1))
                listing = api.listing()
                self._doubt_deletions(api, listing, may_be_empty)
        except Failure as failure:
            if isinstance(failure, Unreachable) and server.attachment.autostart:
                failure.args = (f"{failure}{start_once(server, self.kind.program)}",)
            raise self._failed(failure, began) from None
        note_running(server)
        try:
            with suppress(Busy), self._copy.held(0.5 if server.has_copy else seconds):
                # Otherwise another process has changed the copy meanwhile, and may know better.
                if self._copy.generation() == generation:
                    self._copy.take(listing)
                    self._pulled = time.monotonic()
        except OSError as error:
            raise self._failed(Failure(f"cannot be copied: {explain(error)}"), began) from None
        if listing.unreadable:
            weakness = f"holds {count(listing.unreadable, 'record')} that memtui cannot read"
        state, took = "degraded" if weakness else "healthy", time.time() - began
        rests = server.status.search_rests
        server.status = Status(state, weakness, began + took, took, took, 0, rests)

    def _doubt_deletions(self, api: Api, listing: Listing, may_be_empty: bool) -> None:
        """A server that has lost its storage, or lists badly, must not empty the copy."""
        listed = {it for entry in listing.entries for it in (entry.record.id, *entry.earlier)}
        missing = sorted({*self._copy.saved_ids().values()} - listed)
        if len(missing) > 1 and not listed and not may_be_empty:
            raise Failure("lists no memories; if it was emptied on purpose, attach it again")
        sample = {*missing[:: len(missing) // 4 + 1], *missing[-1:]}
        if any(readable(sample, lambda it: api.get(str(it)))):
            raise incomplete()

    def pull_awaited(self) -> None:
        """A large server is given the time that its listing is known to need."""
        self.pull(max(WRITE_SECONDS, 3 * self._server.status.listing_took))

    def _pull_unless_fresh(self) -> None:
        with self._copy.held(WRITE_SECONDS):
            if time.monotonic() > self._pulled + _JUST_NOW:
                self.pull_awaited()

    @property
    def _is_up(self) -> bool:
        return not self._server.status.failures

    def catch_up(self) -> None:
        """Learn what became of an interrupted write. During an outage, fail at once."""
        if not self._is_up and not self._server.status.is_due():
            raise Offline(f"{self._server.name} {self._server.status.why}.")
        self._pull_unless_fresh()

    @contextmanager
    def writing(self, paths: Sequence[str]) -> Generator[None]:
        server, status = self._server, self._server.status
        # Waiting for it once more would hold up the keys, and every other writer.
        if server.followed and status.state == "offline" and status.took >= HEALTH_SECONDS:
            raise Offline(f"{server.name} {status.why}. Nothing was written.")
        with self._copy.held(WRITE_SECONDS):
            self._unsent = []
            # A new memory may be there already, from a write whose answer was lost.
            if not self._is_up or not self._copy.ids.keys() >= {*paths}:
                self._pull_unless_fresh()
            yield

    def swap(self, path: str, before: bytes | None, after: bytes | None) -> None:
        with self._copy.held(WRITE_SECONDS):
            if self._copy.data(path) != before:
                raise Moved
            if before is not None:
                self._compare(path, before)
            began = time.time()
            try:
                with self._asking(WRITE_SECONDS) as api:
                    self._send(api, path, before, after)
            except Failure as failure:
                self._settle(path, (before, after), failure, began)

    def _compare(self, path: str, before: bytes) -> None:
        """Neither server checks versions, so this is as close to the write as a check can be."""
        began = time.time()
        try:
            with self._asking(HEALTH_SECONDS) as api:
                record = api.get(self._copy.ids[path]) if path in self._copy.ids else None
        except Failure as failure:
            raise Offline(f"{self._failed(failure, began)} Nothing was written.") from None
        if not record or rendered(record, links_in(before)) != before:
            self.pull_awaited()
            if self._copy.data(path) == before:
                raise Offline(f"{self._server.name} gives two answers for {path}; try again.")
            raise Moved

    def _send(self, api: Api, path: str, before: bytes | None, after: bytes | None) -> None:
        ids = self._copy.ids
        if after is None:
            api.delete(ids[path])
            self._copy.remove(path)
            return
        record_id = ids.get(path, "")
        old, new = (from_markdown(Document("", it or b""), record_id) for it in (before, after))
        if before is None:
            record_id = api.create(new, path.removesuffix(".md"))
        elif new != old:
            record_id = api.update(old, new)
        known, held = {**ids, path: record_id}, links_in(before)
        self._unsent += [(path, link) for link in links_in(after) if link not in held]
        for source, link in list(self._unsent):
            if target := known.get(path_of(link.target)):
                self._unsent.remove((source, link))
                api.relate(Relation(known[source], target, link.type, link.strength))
        self._copy.put(path, record_id, after)

    def _settle(
        self, path: str, sides: tuple[bytes | None, bytes | None], failure: Failure, began: float
    ) -> None:
        """A write that seemed to fail may have been made, so the server is asked."""
        (before, after), error = sides, self._failed(failure, began)
        try:
            self.pull_awaited()
        except Offline:
            in_doubt = not (isinstance(failure, Unreachable) or 0 < failure.status < 500)
        else:
            if self._copy.data(path) == after:
                return
            if self._copy.data(path) != before:
                ref = ref_of(self._server.name, path)
                raise Offline(f"{error} Look at {ref}: it has changed, but not quite as asked.")
            in_doubt, self._pulled = isinstance(failure, Unanswered), 0
        if in_doubt:
            raise Unconfirmed(
                f"{error} It may have taken the change; memtui finds out when it answers again, "
                "and it is safe to repeat."
            ) from None
        raise Offline(f"{error} The change was not made.") from None

    def path_of_id(self, record_id: str) -> str | None:
        return next((path for path, it in self._copy.saved_ids().items() if it == record_id), None)

    def search(self, query: str, limit: int, seconds: float) -> list[str]:
        """The refs that the server finds in this time, each now current in the copy."""
        server, generation = self._server, self._copy.generation()
        entries: list[Entry] = []
        try:
            with self._asking(seconds) as api:
                for entry in api.search(query, limit):
                    entries.append(entry)  # what came in time counts
        except Unanswered:
            server.status = server.status._replace(search_rests=time.time() + _SEARCH_REST_SECONDS)
        except Failure:
            pass  # the next pull reports it
        with suppress(Busy, OSError), self._copy.held(0.05):
            if self._copy.generation() == generation and server.has_copy:
                return [ref_of(server.name, path) for path in self._copy.take_some(entries)]
        return []
