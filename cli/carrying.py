"""Commands that carry memories in and out."""

from ..store.layouts import LAYOUTS
from ..store.phrases import count
from ..store.refs import HOME
from ..store.visible import one_line
from . import output
from .parsing import Call, argument, command


@command(
    "import",
    argument("folder", metavar="FOLDER", help="a folder, or a location's name"),
    argument(
        "--into", metavar="NAME", default=HOME, help="the location to copy to (default: the home)"
    ),
    argument("--layout", metavar="L", choices=list(LAYOUTS), help="a folder's format: %(choices)s"),
    argument("--dry-run", action="store_true", help="say what would happen, and do nothing"),
)
def import_folder(call: Call) -> int:
    """Copy a folder's memories, converted to the target's format.

    The folder is not changed. It is one change, which one `undo` takes back, and
    repeating it brings only what is new.

      memtui import claude-shop --dry-run
    """
    args = call.args
    job = call.store.importer(args.folder, args.layout, args.into)
    report = job.run(dry_run=args.dry_run or not args.yes)
    if report.imported and not (args.dry_run or args.yes):
        call.confirm(f"Import {count(len(report.imported), 'memory')} into {args.into}?")
        report = job.run()
    if args.json:
        imported = [{"path": path, "ref": ref} for path, ref in report.imported.items()]
        skipped = [{"path": path, "reason": why} for path, why in report.skipped.items()]
        details = {"imported": imported, "skipped": skipped, "dry_run": args.dry_run}
        output.print_json({**output.outcome_json(report.outcome), **details})
        return output.DONE
    output.lines(one_line(f"{path} → {ref}") for path, ref in report.imported.items())
    output.lines(one_line(f"{path} skipped: {why}") for path, why in sorted(report.skipped.items()))
    for note in report.outcome.reasons:
        output.message(one_line(note))
    verb = "would import" if args.dry_run else "imported"
    output.lines(
        [f"{verb} {count(len(report.imported), 'memory')}, skipped {len(report.skipped):,}"]
    )
    return output.DONE
