"""`memtui setup semantic`."""

import os
import sys

from ..store.visible import one_line
from . import output
from .parsing import Call


def set_up_meaning(call: Call) -> None:
    args, store = call.args, call.store
    meaning = store.meaning
    if args.remove:
        applied = not args.dry_run and meaning.remove()
    else:
        source = meaning.source_of(args.model)
        applied, is_folder = meaning.needs_install(source), os.path.isabs(source)
        if applied:
            fetch = f"copy {source}" if is_folder else f"download {source} from Hugging Face"
            output.message(one_line(f"{fetch} into {store.home.root}"))
        applied &= not args.dry_run
        if applied:
            call.confirm("Set up search by meaning?")
            store.settings.use_model(source)
        if not args.dry_run:
            meaning.build(output.progress("Reading memories") if sys.stderr.isatty() else None)
    kind = meaning.kind()
    if args.json:
        output.print_json({**kind._asdict(), "applied": applied})
    elif args.dry_run:
        output.lines(["Dry run: nothing was changed."])
    else:
        output.lines([one_line(f"Search is now {kind}.")])
