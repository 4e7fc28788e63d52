"""How outside changes are printed."""

from itertools import groupby

from ..store.outside.decisions import OutsideReview, where_made
from ..store.outside.parts import Part
from ..store.phrases import age, count, some
from ..store.visible import one_line
from . import output


def _part_json(part: Part) -> dict[str, str | None]:
    return {"before": part.old and part.old.text, "after": part.new and part.new.text}


def outside_json(review: OutsideReview) -> dict[str, object]:
    change = review.change
    return {
        "id": change.key,
        "kind": "outside",
        "ref": change.ref,
        "reasons": [change.headline, *review.warnings],
        "change": change.kind,
        "from": change.origin,
        "time": change.time,
        "burst": change.burst or None,
        "diff": output.diff_lines(review.steps),
        "parts": list(map(_part_json, review.parts)),
    }


def print_outside(reviews: list[OutsideReview], now: float, *, fold_bursts: bool) -> None:
    def burst_of(review: OutsideReview) -> str:
        return review.change.burst * (fold_bursts and not review.warnings)

    for burst, members in groupby(sorted(reviews, key=burst_of), burst_of):
        group = list(members)
        if not burst:
            for review in group:
                _print_one(review, now)
            continue
        first, where = group[0].change, where_made([it.change for it in group])
        heading = f"{burst}  {count(len(group), 'memory')} {first.kind} {where}"
        notes = [some([it.change.ref for it in group]), f"`memtui pending {burst}` shows each."]
        output.section(f"{heading} · {age(now - first.time)}", notes, [])


def _print_one(review: OutsideReview, now: float) -> None:
    change, notes = review.change, [f"! {warning}" for warning in review.warnings]
    if len(review.parts) > 1:
        notes += [
            f"part {n}: {part.mark} {one_line(part.text)[:70]}"
            for n, part in enumerate(review.parts, 1)
        ]
    output.section(
        f"{change.key}  {change.headline} · {age(now - change.time)}", notes, review.steps
    )
