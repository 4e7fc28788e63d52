"""Commands for the queue and the history."""

import time

from ..store.changes.kinds import kind_of
from ..store.history import Record
from ..store.inbox.review import Review
from ..store.phrases import age, count
from ..store.visible import one_line
from . import output
from .parsing import REF, Call, argument, command, positive


def _complete_id(call: Call, _: str) -> list[str]:
    return [str(proposal.id) for proposal in call.store.inbox.waiting()]


_IDS = argument(
    "ids", metavar="ID", nargs="*", type=positive, help="from `pending`", complete=_complete_id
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
    output.lines([output.paint(one_line(heading), "bold"), *(f"   {one_line(it)}" for it in notes)])
    if review.plan:
        output.print_diff(review.plan.steps)
    output.lines([""])


@command("pending", _IDS)
def pending(call: Call) -> None:
    """Show the proposals that wait for you, each with its diff."""
    store = call.store
    reviews = store.inbox.show(store.inbox.select(call.args.ids) or store.inbox.waiting())
    if call.args.json:
        output.print_json([_review_json(review) for review in reviews])
        return
    for review in reviews:
        _print_review(review, store.clock())
    if not reviews:
        output.message("Nothing is waiting.")


@command("approve", _IDS, argument("--all", action="store_true", help="all that may go together"))
def approve(call: Call) -> int:
    """Apply proposals, exactly as `pending` last showed them.

    Several are one change, which one `undo` takes back. Personal, financial, private
    and identity proposals, and possible injections, are approved one at a time.
    """
    store, numbers = call.store, call.args.ids
    if bool(numbers) == call.args.all:
        call.parser.error("give the IDs, or --all")
    if call.args.all:
        numbers, left_out = store.inbox.split_for_bulk(store.inbox.waiting())
        if left_out:
            output.message(f"Left out: {count(left_out, 'proposal')} to approve one at a time.")
        if numbers:
            call.confirm(f"Approve {count(len(numbers), 'proposal')}?")
        elif not left_out:
            output.message("Nothing is waiting.")
    return output.report(store.inbox.approve(numbers, bulk=call.args.all), as_json=call.args.json)


@command(
    "reject",
    _IDS._replace(options={**_IDS.options, "nargs": "+"}),
    argument("--reason", metavar="R", default="", help="told to an agent that proposes it again"),
)
def reject(call: Call) -> int:
    """Turn proposals down. The same text is not queued again."""
    return output.report(
        call.store.inbox.reject(call.args.ids, call.args.reason), as_json=call.args.json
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
    if args.trash:
        records = journal.trash()[: args.limit if args.limit > 0 else None]
    else:
        records = journal.records(args.ref and journal.resolve(args.ref), args.limit)
    if args.json:
        output.print_json([_record_json(call, record) for record in records])
        return
    if not records:
        output.message("The trash is empty." if args.trash else "No changes yet.")
    rows = [
        (
            str(record.id),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(record.time)),
            next(
                (it[2] or "" for it in journal.step_versions(record.id) if it[0] == record.ref), ""
            )[:8],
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
