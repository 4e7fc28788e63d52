"""Commands for locations."""

from ..store.health import LocationHealth
from ..store.layouts import LAYOUTS, SERVER_LAYOUTS
from ..store.loads import Meter, meters
from ..store.phrases import count
from ..store.refs import HOME
from ..store.visible import one_line
from . import output
from .parsing import Call, argument, command

_LAYOUT = argument(
    "--layout",
    metavar="L",
    choices=[*LAYOUTS, *SERVER_LAYOUTS],
    help="whose conventions it follows: %(choices)s",
)
_MOST_NAMED = 30


def _meter_json(meter: Meter) -> dict[str, object]:
    load = meter.load
    return {
        "ref": meter.ref,
        "used": load.used,
        "limit": load.limit,
        "unit": load.unit,
        "unloaded": meter.unloaded,
    }


def _meter_lines(found: list[Meter]) -> list[str]:
    lines = [f"{'!' if it.load.over else ' '} {it.ref}: {it.load} in every session" for it in found]
    unloaded = next((meter.unloaded for meter in found if meter.unloaded), list[str]())
    lines += [f"  not loaded: {line[:100]}" for line in unloaded[:_MOST_NAMED]]
    if len(unloaded) > _MOST_NAMED:
        lines.append(f"  and {count(len(unloaded) - _MOST_NAMED, 'more line')}")
    return lines


@command("locations")
def locations(call: Call) -> None:
    """List the home and the other locations, with what each one's agent loads."""
    store = call.store
    found: list[tuple[LocationHealth, list[Meter]]] = [
        (it, meters(store, store.locations[it.name]) if it.online else [])
        for it in store.health().locations
    ]
    if call.args.json:
        output.print_json(
            [{**it._asdict(), "loads": list(map(_meter_json, loads))} for it, loads in found]
        )
        return
    for it, loads in found:
        facts = [
            *it.holdings,
            it.layout,
            it.project and f"project {it.project}",
            "shared with agents" if it.shared else "hidden from agents",
            "not reviewed" * (not it.reviewed),
        ]
        name = output.paint(one_line(it.name), "cyan")
        output.lines([f"{name}  {one_line(' · '.join(filter(None, facts)))}"])
        lines = [f"  {it.path}", *[f"! {it.why}"] * bool(it.why), *_meter_lines(loads)]
        output.lines(map(one_line, lines))


@command(
    "attach",
    argument(
        "path",
        metavar="PATH|URL",
        nargs="?",
        help="a folder of Markdown files, or a server (default: $AGENTMEMORY_URL)",
    ),
    argument("--as", dest="name", metavar="NAME", help="its name in refs (default: the folder's)"),
    _LAYOUT,
    argument("--share", action="store_true", help="let agents read it"),
    argument("--token-variable", metavar="VAR", default="", help="where a server's token is"),
)
def attach(call: Call) -> None:
    """Show a folder's Markdown files, or a server's memories, where they are.

    Attaching changes nothing in the folder or on the server. Agents see it only
    with --share. Attach it again with --as to rename it.

      memtui attach ~/notes --as notes
      memtui attach https://memory.example.com --as team --share
    """
    from ..store.discovery import layout_hint

    args, store = call.args, call.store
    if args.path is None or "://" in args.path:
        name = store.settings.attach_server(
            args.path or "",
            args.name,
            args.layout,
            share=args.share,
            token_variable=args.token_variable,
        )
    elif args.token_variable:
        call.parser.error("--token-variable is for a server's URL")
    else:
        name = store.settings.attach(args.path, args.name, args.layout, share=args.share)
    store.rescan()
    attached = next(it for it in store.health().locations if it.name == name)
    if args.json:
        output.print_json(attached._asdict())
    else:
        output.lines(
            [one_line(f"attached {name}: {count(attached.memories, 'memory')} in {attached.path}")]
        )
        if hint := not args.layout and layout_hint(attached.layout, attached.path):
            output.message(hint)
        if not attached.shared:
            share = f"memtui config locations.{name}.share true"
            output.message(f"It is hidden from agents. To share it: {share}")


def _attached_names(call: Call, _: str) -> list[str]:
    return [name for name in call.store.visible_locations if name != HOME]


@command(
    "detach",
    argument("name", metavar="NAME", help="from `locations`", complete=_attached_names),
)
def detach(call: Call) -> None:
    """Stop showing a location until you attach it again. None of its memories is touched."""
    call.store.settings.detach(call.args.name)
    call.store.rescan()
    if call.args.json:
        output.print_json({"name": call.args.name, "detached": True})
    else:
        output.lines([one_line(f"detached {call.args.name}")])
