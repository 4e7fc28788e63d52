"""The command that keeps several machines' memories the same."""

import sys

from ..store.visible import one_line
from . import output
from .parsing import Call, argument, command


@command(
    "sync",
    argument("--remote", metavar="URL", help="a git URL or a path, which is then remembered"),
    argument(
        "--missing",
        choices=("restore", "delete"),
        help="when most files here are gone: bring them back, or delete them everywhere",
    ),
    argument("--allow-secret", action="store_true", help="push though a memory holds a secret"),
)
def sync(call: Call) -> int:
    """Exchange the home's memories with a git remote.

    Appends on both sides merge, and a conflict waits in the Inbox. A secret stops
    the push. The queue, history, index and settings are never sent.
    """
    from ..store.sync.syncing import Choices

    args = call.args
    choices = Choices(args.missing, args.allow_secret, attended=sys.stdin.isatty())
    report = call.store.sync.run(args.remote, choices)
    if args.json:
        output.print_json(
            {
                "status": "blocked" if report.problems else "synced",
                "remote": report.remote,
                "received": report.received,
                "deleted": report.deleted,
                "sent": report.sent,
                "conflicts": report.conflicts,
                "skipped": [{"path": it, "reason": why} for it, why in report.left_alone.items()],
                "reasons": report.problems,
                "change": report.change,
            }
        )
    elif report.received or not report.problems:
        lead = "" if report.problems else f"synced with {report.remote}: "
        output.lines([one_line(lead + report.summary)])
    for note in [] if args.json else report.notes:
        output.message(one_line(note))
    if report.problems:
        output.message("memtui: " + "\n  ".join(map(one_line, report.problems)))
    return output.REFUSED if report.problems else output.DONE
