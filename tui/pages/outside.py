"""Outside changes in the Inbox: their rows and pages. A burst is one row until it is opened."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from ...store.phrases import ago, count, some
from ...store.refs import stem_of
from ..ink import key_hint
from ..markdown import heading
from ..widgets.reader import Line, Page
from ..widgets.rows import Row
from .memory import age_run, ref_runs
from .review import step_lines

if TYPE_CHECKING:
    from ...store.outside.decisions import OutsideChange, OutsideReview

_KIND_INKS = {
    "created": "success",
    "changed": "primary",
    "renamed": "secondary",
    "deleted": "error",
}
_MOST_SCREENED = 200


@dataclass(frozen=True)
class ShownOutside:
    reviews: "list[OutsideReview]"


def grouped(
    changes: "list[OutsideChange]", opened: Collection[str]
) -> "dict[str, list[OutsideChange]]":
    groups: dict[str, list[OutsideChange]] = {}
    for change in changes:
        folded = change.burst and change.burst not in opened
        groups.setdefault(change.burst if folded else change.key, []).append(change)
    return groups


def outside_row(changes: "list[OutsideChange]", now: float) -> Row:
    first, ink = changes[0], _KIND_INKS[changes[0].kind]
    synced = all(change.synced for change in changes)
    by = "on another machine" if synced else "by another program"
    main, detail = ref_runs(first.ref), f"from {first.origin}" if first.origin else by
    if len(changes) > 1:
        main = [(f"{count(len(changes), 'memory')} ", "bold"), (f"in {first.location}", "muted")]
        detail = some([stem_of(change.ref) for change in changes])
    return Row(
        main,
        [("sync" if synced else "outside", "muted"), age_run(now - first.time)],
        [(first.kind + (": " if len(changes) > 1 else " "), ink), (detail, "muted")],
        ("↯ ", f"{ink} bold"),
    )


def outside_page(
    key: str, reviews: "list[OutsideReview]", dropped: Collection[int], now: float
) -> Page:
    """Call it off the interface's thread: it screens the new text."""
    from ...store.outside.decisions import where_made

    first, several = reviews[0], len(reviews) > 1
    change = first.change
    warnings = [
        f"{it.change.ref}: " * several + why
        for it in reviews[:_MOST_SCREENED]
        for why in it.warnings
    ]
    parts = [] if several or len(first.parts) < 2 else first.parts

    def lines() -> Iterator[Line]:
        yield from (Line([(warning, "error")], ("! ", "error bold")) for warning in warnings[:20])
        opening = key_hint("x", "decide one by one") * several
        opening += key_hint("enter", "keep only some") * bool(parts)
        since = f"Noticed {ago(now - change.time)} · already in effect"
        yield Line([(since, "muted"), *opening])
        for review in reviews:
            yield from step_lines(review.steps, "" if several else change.ref)
        if parts:
            yield from heading("Entry by entry", "space drops one; a keeps the rest")
        for stop, part in enumerate(parts):
            gone = stop + 1 in dropped
            state = ("drop ", "error bold") if gone else ("keep ", "success")
            said = part.text.partition("\n")[0][:200]
            yield Line(
                [state, (f"{part.mark} ", "bold"), (said, "muted strike" if gone else "")],
                stop=stop,
                hang=7,
            )

    where = where_made([review.change for review in reviews])
    title = f"{count(len(reviews), 'memory')} in {change.location} {change.kind} {where}"
    return Page(
        key,
        title if several else change.headline,
        lambda first: islice(lines(), first, None),
        "" if several else f"outside change {change.key}",
        range(1, len(parts) + 1),
        2 * len(reviews),
        subject=ShownOutside(reviews),
        version=[review.shown for review in reviews],
    )
