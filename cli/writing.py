"""Commands that change memories."""

from typing import Any

from ..store import Refused
from ..store.changes import kinds
from ..store.documents.document import TYPES
from ..store.documents.links import LINK_TYPES
from ..store.outcome import Outcome
from . import output
from .parsing import REF, TEXT, Call, argument, command, complete_ref

_ALLOW_SECRET = argument(
    "--allow-secret", action="store_true", help="store it though it holds a secret"
)
_DRY_RUN = argument("--dry-run", action="store_true", help="say what would happen, and do nothing")
_IF_VERSION = argument(
    "--if-version", metavar="V", help="only if the memory still has this version"
)
_NAME = argument("--name", default="", help="a name, with a folder if you like: people/dana")
_LABELS = (
    argument(
        "--type", default="", help=", ".join(TYPES), complete=lambda _call, _prefix: list(TYPES)
    ),
    argument("--category", default="", help="such as technical-decision, bug-fix or personal"),
    argument("--tag", action="append", default=[], help="a tag; may be repeated"),
    argument("--importance", metavar="N", type=float, help="from 0 to 1"),
    argument("--description", metavar="LINE", default="", help="one line for listings"),
)
_AGENT = argument("--agent", metavar="NAME", help="write as this agent, through the gate")
_TARGET = argument("to", metavar="OTHER", help="the memory linked to", complete=complete_ref)


def _write(call: Call, *changes: kinds.Change) -> int:
    allow_secrets = getattr(call.args, "allow_secret", False)
    outcome = call.store.write(*changes, allow_secrets=allow_secrets, dry_run=call.args.dry_run)
    return output.report(outcome, as_json=call.args.json, dry_run=call.args.dry_run)


def _labels(call: Call) -> dict[str, Any]:
    names = ("type", "category", "importance", "description")
    return {"tags": call.args.tag, **{name: getattr(call.args, name) for name in names}}


def _new_text(call: Call) -> str:
    return call.text().removeprefix("\ufeff")


def _create(call: Call) -> int:
    return _write(call, kinds.Create(_new_text(call), call.args.name, **_labels(call)))


@command("add", TEXT, _NAME, *_LABELS, _ALLOW_SECRET, _DRY_RUN)
def add(call: Call) -> int:
    """Store a new memory.

    memtui add "Use pnpm in this repo" --type preference --tag project:shop
    """
    return _create(call)


@command(
    "propose",
    TEXT,
    _NAME,
    *_LABELS,
    _AGENT._replace(options={**_AGENT.options, "default": "agent"}),
    _DRY_RUN,
)
def propose(call: Call) -> int:
    """Offer a new memory, as an agent does.

    The gate stores it, queues it for you, or says why it is blocked or a duplicate.

      memtui propose "Staging deploys need a VPN" --agent pi --category tooling-lesson
    """
    return _create(call)


@command("append", REF, TEXT, *_LABELS[:2], _AGENT, _ALLOW_SECRET, _DRY_RUN)
def append(call: Call) -> int:
    """Add an entry to a memory.

    Appends never conflict. profile, preferences, identity and daily/today are
    created when they are missing.
    """
    args = call.args
    return _write(
        call, kinds.Append(args.ref, _new_text(call), type=args.type, category=args.category)
    )


@command(
    "edit",
    REF,
    argument("--file", metavar="F", help="take the whole new text from this file, or - for stdin"),
    argument("--replace", nargs=2, metavar=("OLD", "NEW"), help="replace text that stands once"),
    _IF_VERSION,
    _AGENT,
    _ALLOW_SECRET,
    _DRY_RUN,
)
def edit(call: Call) -> int:
    """Change a memory, in $EDITOR or from a file.

    If the memory changes meanwhile, nothing is overwritten and the exit code is 3.

      memtui edit auth-redesign
      memtui edit auth-redesign --file new.md --if-version 3f2a9c41d07e
      memtui edit auth-redesign --replace "port 8080" "port 8443"
    """
    args = call.args
    if args.file and args.replace:
        call.parser.error("give --file or --replace, not both")
    if args.replace:
        return _write(call, kinds.Patch(args.ref, *args.replace, version=args.if_version))
    if args.file is not None:
        return _write(call, kinds.Replace(args.ref, call.read(args.file), args.if_version))
    if call.store.agent or args.dry_run or args.if_version:
        raise Refused("Give the new text with --file or --replace.")
    return _edit_in_editor(call)


def _edit_in_editor(call: Call) -> int:
    args, editing = call.args, call.store.editing
    draft = editing.begin(args.ref)
    if unsaved := editing.drafts.twin_of(draft):
        draft = unsaved
        if clash := editing.clash(draft):
            draft = editing.resolve(clash, "merge")
        output.message(f"Continuing your unsaved edit{', merged with the latest' * bool(clash)}.")
    draft = editing.in_outside_editor(draft)
    if draft.text == draft.base:
        unchanged = Outcome("duplicate", draft.ref, draft.version, reasons=["Nothing was edited."])
        return output.report(unchanged, as_json=args.json)
    outcome = editing.save(draft, allow_secrets=args.allow_secret)
    code = output.report(outcome, as_json=args.json)
    if outcome.failed and draft.text:
        output.message(f"Your text is kept in {editing.drafts.path(draft)}.")
        output.message(f"`memtui edit {draft.ref}` picks it up, merged with any newer text.")
    return code


@command("rename", REF, argument("name", metavar="NAME", help="the new name"), _AGENT, _DRY_RUN)
def rename(call: Call) -> int:
    """Rename or move a memory; links to it follow.

    memtui rename auth areas/sign-in
    """
    return _write(call, kinds.Rename(call.args.ref, call.args.name))


@command("correct", REF, TEXT, _NAME, *_LABELS, _AGENT, _ALLOW_SECRET, _DRY_RUN)
def correct(call: Call) -> int:
    """Store what is true now, and mark the old memory as replaced by it."""
    return _write(
        call, kinds.Correct(call.args.ref, _new_text(call), call.args.name, **_labels(call))
    )


@command(
    "link",
    REF,
    argument(
        "type",
        complete=lambda _call, _prefix: list(LINK_TYPES),
        metavar="TYPE",
        help="one of the 11",
    ),
    _TARGET,
    argument("--strength", metavar="N", type=float, help="from 0 to 1 (default: 0.5)"),
    _AGENT,
    _DRY_RUN,
)
def link(call: Call) -> int:
    """Link one memory to another.

    Types: RELATES_TO, LEADS_TO, OCCURRED_BEFORE, PREFERS_OVER, EXEMPLIFIES,
    CONTRADICTS, REINFORCES, INVALIDATED_BY, EVOLVED_INTO, DERIVED_FROM, PART_OF

      memtui link auth-redesign DERIVED_FROM passkeys
    """
    return _write(call, kinds.Link(call.args.ref, call.args.type, call.args.to, call.args.strength))


@command(
    "unlink",
    REF,
    argument("type", nargs="?", metavar="TYPE", help="only this type"),
    _TARGET,
    _AGENT,
    _DRY_RUN,
)
def unlink(call: Call) -> int:
    """Remove a link; with no type, every typed link between the two."""
    return _write(call, kinds.Unlink(call.args.ref, call.args.type, call.args.to))


@command(
    "tag",
    REF._replace(options={**REF.options, "nargs": "+"}),
    argument("--add", metavar="TAG", action="append", default=[], help="may be repeated"),
    argument("--remove", metavar="TAG", action="append", default=[], help="may be repeated"),
    _AGENT,
    _DRY_RUN,
)
def tag(call: Call) -> int:
    """Add or remove tags on one memory or several."""
    args = call.args
    if not (args.add or args.remove):
        call.parser.error("give --add or --remove")
    return _write(call, *(kinds.Tag(ref, args.add, args.remove) for ref in args.ref))


@command(
    "merge",
    REF._replace(options={**REF.options, "nargs": "+"}),
    argument("--into", metavar="REF", required=True, help="the one to keep", complete=complete_ref),
    _AGENT,
    _DRY_RUN,
)
def merge(call: Call) -> int:
    """Move memories into another one, with their tags and links."""
    return _write(call, kinds.Merge(call.args.into, call.args.ref))


_COPYING = (
    REF,
    argument(
        "to",
        metavar="TO",
        help="a location, for a new memory there; or a memory to add to",
        complete=lambda call, prefix: [*call.store.locations, *complete_ref(call, prefix)],
    ),
    argument("--entry", metavar="N", type=int, help="only this entry, from 1"),
    _ALLOW_SECRET,
    _DRY_RUN,
)


@command("copy", *_COPYING)
def copy(call: Call) -> int:
    """Copy a memory or an entry to another location, in that one's format.

    memtui copy claude-shop:flaky-tests home
    memtui copy claude-shop:testing pi:MEMORY --entry 2
    """
    return _write(call, kinds.Copy(call.args.ref, call.args.to, call.args.entry))


@command("move", *_COPYING)
def move(call: Call) -> int:
    """Like copy, but the original is forgotten and links to it follow."""
    return _write(call, kinds.Copy(call.args.ref, call.args.to, call.args.entry, move=True))


@command(
    "forget",
    REF,
    argument(
        "--entry", metavar="N", type=int, help="only this entry, from 1; see `show --entries`"
    ),
    _IF_VERSION,
    _AGENT,
    _DRY_RUN,
)
def forget(call: Call) -> int:
    """Forget a memory or one entry. `undo` or `restore` brings it back."""
    return _write(call, kinds.Forget(call.args.ref, call.args.entry, call.args.if_version))


@command("purge", REF)
def purge(call: Call) -> int:
    """Erase a memory and all its history. This cannot be undone."""
    store = call.store
    store.require_person("purge")
    ref = store.history.resolve(call.args.ref)
    call.confirm(f"Erase {ref} and all its history for good?")
    return output.report(store.purge(ref), as_json=call.args.json)
