"""Commands for the queue and the history."""

import re
import time

from ..store.changes.kinds import kind_of
from ..store.history import Record
from ..store.inbox.review import Review
from ..store.outside.decisions import OutsideChange, split_off_late
from ..store.phrases import age, count
from . import output
from .outside import outside_json, print_outside
from .parsing import REF, Call, argument, command, positive


def _complete_id(call: Call, _: str) -> list[str]:
    outside = [name for it in call.store.outside.waiting() for name in (it.key, it.burst) if name]
    return [*(str(proposal.id) for proposal in call.store.inbox.waiting()), *dict.fromkeys(outside)]


def _id(text: str) -> int | str:
    return text if re.fullmatch(r"o\d+|\S+:[a-z]+", text) else positive(text)


_IDS = argument(
    "ids", metavar="ID", nargs="*", type=_id, help="from `pending`", complete=_complete_id
)


def _review_json(review: Review) -> dict[str, object]:
    proposal = review.proposal
    return {
        "id": str(proposal.id),
        "kind": "proposal",
        "ref": review.plan.ref if review.plan else proposal.ref,
        "reasons": proposal.reasons,
        "change": kind_of(review.change),
        "author": proposal.author,
        "time": proposal.time,
        "category": proposal.category,
        "caution": proposal.caution,
        "text": proposal.text,
        "diff": output.diff_lines(review.plan.steps) if review.plan else [],
        "conflict": review.conflict,
        "times_proposed": proposal.times_proposed,
        "rewordings": [{"id": str(it.id), "text": it.text} for it in proposal.rewordings],
    }


def _print_review(review: Review, now: float) -> None:
    proposal = review.proposal
    times = f" · proposed {proposal.times_proposed}×" * (proposal.times_proposed > 1)
    heading = f"{proposal.id}  {review.headline} · {age(now - proposal.time)}{times}"
    notes = [f"held because: {reason}" for reason in proposal.reasons]
    notes += [f"also worded: {other.text}" for other in proposal.rewordings]
    notes += review.notes
    notes += [f"conflict: {review.conflict}"] * bool(review.conflict)
    output.section(heading, notes, review.plan.steps if review.plan else [])


def _split_ids(call: Call) -> tuple[list[int], list[str]]:
    """Proposals have numbers. Outside changes have keys, and bursts have names."""
    ids: list[int | str] = call.args.ids
    return [it for it in ids if isinstance(it, int)], [it for it in ids if isinstance(it, str)]


def _without_late(changes: list[OutsideChange], keys: list[str]) -> list[OutsideChange]:
    changes, late = split_off_late(changes, keys)
    if late:
        output.message(f"Left out: {count(late, 'outside change')} not yet shown.")
    return changes


@command("pending", _IDS)
def pending(call: Call) -> None:
    """Show what waits for you, with diffs: proposals, then changes made outside memtui."""
    store, (numbers, keys) = call.store, _split_ids(call)
    named = bool(call.args.ids)
    reviews = store.inbox.show(store.inbox.select(numbers) if named else store.inbox.waiting())
    changes = store.outside.select(keys) if keys else [] if named else store.outside.waiting()
    outside = store.outside.show(changes)
    if call.args.json:
        output.print_json([*map(_review_json, reviews), *map(outside_json, outside)])
        return
    for review in reviews:
        _print_review(review, store.clock())
    print_outside(outside, store.clock(), fold_bursts=not named)
    if not reviews and not outside:
        output.message("Nothing is waiting.")


@command(
    "approve",
    _IDS,
    argument("--all", action="store_true", help="all the proposals that may go together"),
    argument(
        "--drop",
        metavar="PART",
        type=positive,
        action="append",
        help="of one outside change, take back this part; may be repeated",
    ),
)
def approve(call: Call) -> int:
    """Apply proposals, or keep outside changes, exactly as `pending` last showed them.

    Several are one change, which one `undo` takes back; those for a server are another.
    Personal, financial, private and identity proposals, and possible injections, are
    approved one at a time.
    """
    store, args, (numbers, keys) = call.store, call.args, _split_ids(call)
    if bool(args.ids) == args.all:
        call.parser.error("give the IDs, or --all")
    changes = store.outside.select(keys) if keys else []
    if args.drop:
        if numbers or len(changes) != 1:
            call.parser.error("--drop takes one outside change")
        return output.report([store.outside.keep_without(changes[0], args.drop)], as_json=args.json)
    if args.all:
        numbers, left_out = store.inbox.split_for_bulk(store.inbox.waiting())
        if left_out:
            output.message(f"Left out: {count(left_out, 'proposal')} to approve one at a time.")
        if numbers:
            call.confirm(f"Approve {count(len(numbers), 'proposal')}?")
        if others := len(store.outside.waiting()):
            output.message(f"Left out: {count(others, 'outside change')} to keep or revert by ID.")
        elif not numbers and not left_out:
            output.message("Nothing is waiting.")
    changes = _without_late(changes, keys)
    kept = store.outside.keep(changes) if changes else []
    return output.report([*store.inbox.approve(numbers, bulk=args.all), *kept], as_json=args.json)


@command(
    "reject",
    _IDS._replace(options={**_IDS.options, "nargs": "+"}),
    argument("--reason", metavar="R", default="", help="told to an agent that proposes it again"),
)
def reject(call: Call) -> int:
    """Turn proposals down, or revert outside changes.

    A rejected text is not queued again. A burst, such as claude-shop:deleted, is
    reverted as one change.
    """
    store, (numbers, keys) = call.store, _split_ids(call)
    reverted = store.outside.revert(_without_late(store.outside.select(keys), keys)) if keys else []
    return output.report(
        [*store.inbox.reject(numbers, call.args.reason), *reverted], as_json=call.args.json
    )


@command(
    "undo", argument("change", metavar="CHANGE", nargs="?", type=positive, help="from `history`")
)
def undo(call: Call) -> int:
    """Take back the latest change, whoever made it, or a given one.

    Repeat it to go further back. Later changes to other lines of the memory are kept.
    """
    return output.report(call.store.undo(call.args.change), as_json=call.args.json)


def _record_json(call: Call, record: Record) -> dict[str, object]:
    steps = [
        {"ref": ref, "before": before, "after": after}
        for ref, before, after in call.store.history.step_versions(record.id)
    ]
    return {**record._asdict(), "summary": record.summary, "steps": steps}


@command(
    "history",
    REF._replace(options={**REF.options, "nargs": "?"}),
    argument("--diff", action="store_true", help="show what each change did"),
    argument("--trash", action="store_true", help="list forgotten memories"),
    argument("--limit", metavar="N", type=positive, default=-1, help="only the latest N"),
)
def history(call: Call) -> None:
    """List who changed what and when, newest first."""
    args, journal = call.args, call.store.history
    call.store.require_person("read the history")
    call.store.refresh()  # outside changes that need no review are recorded when they are noticed
    if args.trash:
        ref, records = None, journal.trash()[: args.limit if args.limit > 0 else None]
    else:
        ref = args.ref and journal.resolve(args.ref)
        records = journal.records(ref, args.limit)
    if args.json:
        output.print_json([_record_json(call, record) for record in records])
        return
    if not records:
        output.message("The trash is empty." if args.trash else "No changes yet.")
    rows = [
        (
            str(record.id),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(record.time)),
            (journal.versions_in(record, ref)[1] or "")[:8],
            record.author,
            record.summary + " (undone)" * record.undone,
        )
        for record in records
    ]
    colours = ["yellow", "dim", "dim", "cyan", ""]
    if not args.diff:
        output.table(rows, colours)
        return
    for record, row in zip(records, rows, strict=True):
        output.table([row], colours)
        output.print_diff(journal.steps(record.id))
        output.lines([""])


@command("restore", REF, argument("--version", metavar="V", help="a version from `history REF`"))
def restore(call: Call) -> int:
    """Bring back a forgotten memory, or an earlier version.

    With no --version, a memory that exists goes back to the version before this one.
    """
    return output.report(
        call.store.restore(call.args.ref, call.args.version), as_json=call.args.json
    )
