"""Bound the history by age and size. What agents were refused is remembered all the same."""

from typing import TYPE_CHECKING

from .state import ONLY_REFUSALS, drop_unused_blobs

if TYPE_CHECKING:
    from .catalog import Catalog

_DAY = 86400


class Retention:
    def __init__(self, catalog: "Catalog") -> None:
        self._catalog = catalog

    def apply_if_due(self) -> None:
        state, limits = self._catalog.state, self._catalog.config.history
        oldest = state.value("SELECT time FROM changes WHERE finished = 1 ORDER BY id LIMIT 1")
        # A day's grace, so that old changes go in batches.
        expired = oldest is not None and oldest < self._catalog.clock() - (limits.days + 1) * _DAY
        # Measuring reads a row for every version, so it waits for growth of a tenth of the limit.
        allowed, used = limits.megabytes << 20, self._bytes_used()
        measured, allowed_then = state.rows("SELECT bytes, allowed FROM measured")[0]
        grown = abs(used - measured) > allowed // 10 or allowed != allowed_then
        if expired or (used > allowed and grown):
            self._apply()

    def _bytes_used(self) -> int:
        pages, free, size = (
            self._catalog.state.value(f"PRAGMA {name}")
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    def _apply(self) -> None:
        limits = self._catalog.config.history
        with self._catalog.state.transaction() as connection:
            aged = "SELECT ifnull(max(id), 0) FROM changes WHERE time < ? AND finished"
            (last,) = connection.execute(
                aged, [self._catalog.clock() - limits.days * _DAY]
            ).fetchone()
            sizes = connection.execute(
                """SELECT max(change), length(data) FROM (SELECT change, before, after FROM steps
                    UNION ALL SELECT change, before, after FROM sightings)
                JOIN blobs ON version IN (before, after) GROUP BY version ORDER BY 1 DESC"""
            )
            room = limits.megabytes << 20
            for change, size in sizes.fetchall():
                if (room := room - size) < 0:
                    last = max(last, change)
                    break
            newest = "SELECT ifnull(max(id), 0) FROM changes WHERE finished"
            (latest,) = connection.execute(newest).fetchone()
            last = min(last, latest - 1)  # the latest change can always be undone
            old = "SELECT id FROM changes WHERE id <= ? AND finished"
            for table in ("steps", "sightings"):
                connection.execute(f"DELETE FROM {table} WHERE change IN ({old})", [last])
            connection.execute(
                f"""DELETE FROM proposals WHERE NOT waiting AND ref != 'profile'
                AND decided_by IN ({old})""",
                [last],
            )
            # A refusal outlives its history.
            retire = "UPDATE changes SET finished = ? WHERE id <= ? AND finished"
            connection.execute(retire, [ONLY_REFUSALS, last])
            connection.execute(
                f"""DELETE FROM changes WHERE finished = {ONLY_REFUSALS}
                AND id NOT IN (SELECT change FROM declined)
                AND id NOT IN (SELECT decided_by FROM proposals WHERE decided_by NOT NULL)"""
            )
            drop_unused_blobs(connection)
            measured = [self._bytes_used(), limits.megabytes << 20]
            connection.execute("UPDATE measured SET bytes = ?, allowed = ?", measured)
