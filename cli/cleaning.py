"""The cleanup command."""

import sys

from ..store import NotFound
from ..store.cleanup.findings import KINDS, Finding, split_for_bulk
from ..store.outcome import Outcome
from ..store.phrases import count, some
from ..store.visible import one_line
from . import output
from .parsing import Call, argument, command, positive

_MOST_FIXES = 3


def _finding_json(finding: Finding) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "refs": finding.refs,
        "message": finding.message,
        "id": finding.key,
        "fixes": [fix.label for fix in finding.fixes],
        "saves": finding.saves,
    }


def _print_finding(finding: Finding, *, whole: bool) -> None:
    fixes = [f"fix {number}: {fix.label}" for number, fix in enumerate(finding.fixes, 1)]
    heading = output.paint(
        one_line(f"{finding.key}  {finding.kind}  {some(finding.refs, 3)}"), "bold"
    )
    if len(fixes) > _MOST_FIXES + 1 and not whole:
        fixes[_MOST_FIXES:] = [f"and {len(fixes) - _MOST_FIXES:,} more; give its id to see them"]
    output.lines([heading, *(f"   {one_line(it)}" for it in [finding.message, *fixes])])


@command(
    "cleanup",
    argument(
        "ids", metavar="ID", nargs="*", help="only these findings, each with the diff of its fix"
    ),
    argument("--kind", choices=list(KINDS), metavar="KIND", help="only this kind: %(choices)s"),
    argument("--fix", action="store_true", help="apply their fixes, as one change"),
    argument(
        "--choose", metavar="N", type=positive, default=1, help="which fix (default: the first)"
    ),
    argument("--dismiss", action="store_true", help="hide them until their memories change"),
)
def cleanup(call: Call) -> int | None:
    """List what is wrong in every location, worst first, with a fix for each.

    memtui cleanup
    memtui cleanup --kind duplicate --fix
    """
    args, cleaner = call.args, call.store.cleanup
    if args.fix and args.dismiss:
        call.parser.error("give --fix or --dismiss, not both")
    found = cleaner.findings(output.progress("Scanning") if sys.stderr.isatty() else None)
    if unknown := set(args.ids) - {finding.key for finding in found}:
        raise NotFound(f"There is no finding {min(unknown)}. Its memory may have changed.")
    found = [
        it for it in found if args.kind in (None, it.kind) and (not args.ids or it.key in args.ids)
    ]
    if (args.fix or args.dismiss) and not found and args.json:
        return output.report(Outcome("duplicate", reasons=["Nothing to clean up."]), as_json=True)
    if args.dismiss and found:
        if not args.ids:
            call.confirm(f"Dismiss {count(len(found), 'finding')}?")
        return output.report(cleaner.dismiss(found), as_json=args.json)
    if args.fix and found:
        return _fix(call, found)
    if args.json:
        return output.print_json(list(map(_finding_json, found)))
    for finding in found:
        _print_finding(finding, whole=bool(args.ids))
        if args.ids and finding.fixes:
            output.print_diff(cleaner.preview((finding, args.choose - 1)).steps)
    output.message(f"{count(len(found), 'finding')}." if found else "Nothing to clean up.")
    if not args.ids and any(finding.fixes for finding in found):
        output.message("`memtui cleanup ID` shows what a fix changes, and --fix applies it.")
    return None


def _fix(call: Call, found: list[Finding]) -> int:
    args = call.args
    found, guesses = (found, 0) if args.ids else split_for_bulk(found)
    if guesses:
        output.message(f"Left out: {count(guesses, 'likely rewording')}. Fix each by its ID.")
        if not found:
            return output.report(Outcome("duplicate"), as_json=args.json)
    fixable = [it for it in found if args.choose <= len(it.fixes)]
    # A finding that was named is never passed over; asking for its fix says why it has none.
    for finding in found if args.ids or not fixable else ():
        finding.fix_at(args.choose - 1)
    choices = [(it, args.choose - 1) for it in fixable]
    lasting = " Secrets are erased for good." * any(it.secrets for it in fixable)
    if lasting or not args.ids:
        call.confirm(f"Fix {count(len(choices), 'finding')}?{lasting}")
    if left := len(found) - len(fixable):
        output.message(f"Left out, with no fix {args.choose}: {count(left, 'finding')}.")
    return output.report(call.store.cleanup.fix(choices), as_json=args.json)
