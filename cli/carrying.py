"""Commands that carry memories in and out."""

from ..store.layouts import LAYOUTS
from ..store.phrases import count
from ..store.refs import HOME
from ..store.visible import one_line
from . import output
from .parsing import Call, argument, command


@command(
    "import",
    argument(
        "source", metavar="SOURCE", help="a folder, a location's name, a file, or - for stdin"
    ),
    argument(
        "--into", metavar="NAME", default=HOME, help="the location to copy to (default: the home)"
    ),
    argument("--layout", metavar="L", choices=list(LAYOUTS), help="a folder's format: %(choices)s"),
    argument("--allow-secret", action="store_true", help="import memories that hold a secret too"),
    argument("--revive", action="store_true", help="import what you have since forgotten too"),
    argument("--dry-run", action="store_true", help="say what would happen, and do nothing"),
)
def import_memories(call: Call) -> None:
    """Copy in a folder, a memtui export, or an AutoMem or agentmemory file.

    A file is recognised by its content. The source is not changed. It is one change,
    which one `undo` takes back, and repeating it brings only what is new.

      memtui import claude-shop --dry-run
      memtui import automem-backup.tar.gz
    """
    args = call.args
    job = call.store.importer(
        args.source, args.layout, args.into, allow_secrets=args.allow_secret, revive=args.revive
    )
    report = job.run(dry_run=args.dry_run or not args.yes)
    amount = _amount(len(report.imported), report.links)
    if (report.imported or report.links) and not (args.dry_run or args.yes):
        call.confirm(f"Import {amount} into {args.into}?")
        report = job.run()
    if args.json:
        imported = [{"path": path, "ref": ref} for path, ref in report.imported.items()]
        skipped = [{"path": path, "reason": why} for path, why in report.skipped.items()]
        details = {"imported": imported, "skipped": skipped, "links": report.links}
        output.print_json(
            {**output.outcome_json(report.outcome), **details, "dry_run": args.dry_run}
        )
        return
    output.lines(one_line(f"{path} → {ref}") for path, ref in report.imported.items())
    output.lines(one_line(f"{path} skipped: {why}") for path, why in sorted(report.skipped.items()))
    for note in report.outcome.reasons:
        output.message(one_line(note))
    verb = "would import" if args.dry_run else "imported"
    amount = _amount(len(report.imported), report.links)
    output.lines([f"{verb} {amount}, skipped {len(report.skipped):,}"])


def _amount(memories: int, links: int) -> str:
    return count(memories, "memory") + f" and {count(links, 'link')}" * bool(links)


@command(
    "export",
    argument("file", metavar="FILE", nargs="?", default="-", help="where to (default: stdout)"),
    argument(
        "--location",
        metavar="NAME",
        action="append",
        help="export this location instead of the home; may be repeated",
    ),
    argument("--all", action="store_true", help="export every location"),
)
def export(call: Call) -> None:
    """Write the memories as JSON Lines, which `import` reads back exactly.

    Whatever cannot be exported is named on stderr. The history stays behind.

      memtui export ~/backups/memories.jsonl
    """
    from ..store.exporting import Export

    args = call.args
    if args.all and args.location:
        call.parser.error("give --all or --location, not both")
    made = Export(call.store, None if args.all else args.location or [HOME])
    if args.file == "-":
        output.write(made.data)
    else:
        made.save(args.file)
    omitted = (f"{ref} was not exported: {why}" for ref, why in made.omitted.items())
    for line in [*omitted, *made.notes]:
        output.message(one_line(line))
    if args.file == "-":
        return
    if args.json:
        counts = {"memories": made.memories, "links": made.links}
        omitted = [{"ref": ref, "reason": why} for ref, why in made.omitted.items()]
        output.print_json({"path": args.file, **counts, "omitted": omitted, "notes": made.notes})
    else:
        output.lines([one_line(f"exported {_amount(made.memories, made.links)} to {args.file}")])
