"""Commands that connect agents. Each imports what it needs, since a hook must start fast."""

import os

from ..store import Refused
from ..store.actor import checked_agent_name, shell_agent
from ..store.visible import one_line, visible
from . import output
from .parsing import Call, argument, command

_HOSTS = ("pi", "claude", "codex", "cursor")


@command(
    "setup",
    argument("host", choices=(*_HOSTS, "semantic"), help="an agent, or search by meaning"),
    argument("--remove", action="store_true", help="undo the set-up"),
    argument("--model", metavar="NAME", help="for semantic: a name on the hub, or a folder"),
    argument("--dry-run", action="store_true", help="show the changes, and make none"),
    argument("--no-automem", action="store_true", help="do not offer settings from automem.json"),
)
def setup(call: Call) -> None:
    """Connect an agent, with tools and recall, or add search by meaning.

    It shows what it will change and asks first. The rest of the host's settings
    stay as they are, and it is safe to repeat.

      memtui setup claude

    `setup semantic` adds search by meaning. It downloads a small model once.
    """
    if call.args.host == "semantic":
        from .semantic import set_up_meaning

        return set_up_meaning(call)
    if call.args.model:
        call.parser.error("--model is for `setup semantic`")
    from ..agents.hosts import HOSTS, plan_setup
    from ..agents.settings_files import apply_all
    from ..store.gate.secrets import scanner

    args, store, host = call.args, call.store, HOSTS[call.args.host]
    store.require_person("set up a host")
    edits = plan_setup(args.host, store.home.root, remove=args.remove)
    for edit in edits:
        output.message("\n  ".join(map(one_line, [f"{edit.verb} {edit.path}", *edit.summary])))
    applied = bool(edits) and not args.dry_run
    if applied:
        call.confirm(f"{'Disconnect' if args.remove else 'Connect'} {host.label}?")
        apply_all(edits)
    carried = {} if args.remove or args.no_automem else _carry_over(call)
    if applied and not args.remove:
        # The first scan and the first index take seconds, which a hook does not have.
        output.message("Preparing the index and the secret scanner…")
        store.refresh()
        scanner()
    if args.json:
        paths = [edit.path for edit in edits]
        output.print_json(
            {"host": args.host, "files": paths, "applied": applied, "settings": carried}
        )
    elif edits and args.dry_run:
        output.lines(["Dry run: nothing was changed."])
    elif not edits:
        output.lines([f"{host.label} is {'not' if args.remove else 'already'} connected."])
    else:
        output.lines([host.next_step(removed=args.remove)])


def _carry_over(call: Call) -> dict[str, object]:
    import json

    from ..agents.automem import automem_path, automem_settings

    path, settings = automem_path(), call.store.settings
    try:
        found = automem_settings(path)
    except Refused as refusal:
        output.message(f"No settings were carried over: {refusal}")
        return {}
    values: dict[str, object] = {}
    for key, value in found.items():
        if problem := settings.problem_with(key, value):
            output.message(f"Left out of {path}: {problem}")
        elif not settings.is_written(key):
            values[key] = value
    if not values:
        return {}
    output.message(f"{path} has settings that memtui can take over:")
    for key, value in values.items():
        output.message(f"  {key} = {json.dumps(value, ensure_ascii=False)}")
    if call.args.dry_run or not call.asks("Carry them over?"):
        return {}
    settings.update(values)
    output.message(f"Carried over to {call.store.home.config}.")
    return values


@command(
    "context",
    argument(
        "--prompt",
        metavar="TEXT",
        help="a prompt, or - for stdin (default: the start of a session)",
    ),
    argument("--project", metavar="NAME", help="(default: the project of this folder)"),
)
def context(call: Call) -> None:
    """Print exactly what an agent would be given.

    memtui context
    memtui context --prompt "why are the cart tests flaky?"
    """
    from ..store.projects import detect_project

    args, store = call.args, call.store
    project = detect_project(store.config, os.getcwd()) if args.project is None else args.project
    if args.prompt is None:
        recalled = store.recall.at_start(project)
    else:
        recalled = store.recall.for_prompt(
            call.read("-") if args.prompt == "-" else args.prompt, project
        )
    if args.json:
        withheld = [{"ref": ref, "reason": reason} for ref, reason in recalled.withheld]
        facts = {"bytes": recalled.size, "project": project, "withheld": withheld}
        output.print_json({**recalled._asdict(), **facts})
        return
    output.lines([visible(recalled.text)] * bool(recalled.text))
    for ref, reason in recalled.withheld:
        output.message(one_line(f"Withheld from {ref}: text that {reason}."))
    if not recalled.text:
        output.message("Nothing would be recalled.")


@command("hook", argument("host", metavar="HOST", choices=_HOSTS, help="%(choices)s"))
def hook(call: Call) -> None:
    """Answer a host's hook, given as JSON on stdin. `setup` installs it.

    It always exits 0, and answers within 3 seconds.
    """
    from ..agents.hooks import run_hook

    run_hook(call.args.host, call.args.home)


@command("mcp", argument("--agent", metavar="NAME", help="the name that writes are recorded under"))
def mcp(call: Call) -> None:
    """Serve the memory tools over stdio. `setup` installs it."""
    from ..agents.server import serve

    serve(call.args.home, checked_agent_name(call.args.agent or shell_agent() or "agent"))
