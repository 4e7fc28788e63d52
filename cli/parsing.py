"""The table of commands, and the parser for one of them.

Only the chosen command's module is imported and its parser built. That, and argparse in place
of a larger library, keeps a one-shot search near the cost of starting Python.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from typing import Any, NamedTuple, NoReturn, cast

from ..store import Refused, Store
from ..store.actor import checked_agent_name, shell_agent
from ..store.errors import FAILURES
from ..store.home import Home
from ..store.opening import open_input
from ..store.visible import visible
from . import output

# Module and help heading, most often used first.
_GROUPS = {
    "finding": "Find",
    "writing": "Write",
    "reviewing": "Review",
    "cleaning": "Clean up",
    "places": "Locations",
    "carrying": "Import and export",
    "syncing": "Other machines",
    "connecting": "Agents",
    "managing": "Manage",
}
# Where a command that must start fast is, to save importing the modules before its own.
_FIRST_GUESS = {"": ["managing"], "hook": ["connecting"], "mcp": ["connecting"]}
MAX_INPUT_BYTES = 4 * 1024 * 1024
# Marks a word as text, so that argparse does not take it for an option. No argument can hold it.
_LITERAL = "\0"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(visible(message.replace(_LITERAL, "").replace("\\x00", "")))


class Call:
    """One run of a command."""

    def __init__(self, args: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
        self.args = args
        self.parser = parser

    @cached_property
    def store(self) -> Store:
        named = getattr(self.args, "agent", None)
        # In an agent's shell, --agent cannot pass the write off as someone else's.
        agent = shell_agent() or (None if named is None else checked_agent_name(named))
        is_new = self.names_new_home()
        store = Store.open(self.args.home, agent=agent)
        if is_new:  # a mistyped path must not pass for an empty home
            output.message(
                visible(f"{store.home.root} was not a home, so a new one was made there.")
            )
        store.on_indexing = output.progress("Indexing") if sys.stderr.isatty() else None
        return store

    def names_new_home(self) -> bool:
        home = Home(self.args.home)
        return bool(self.args.home) and not any(
            map(os.path.exists, (home.state, home.memories, home.config))
        )

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()

    def text(self) -> str:
        return self.read("-") if self.args.text == "-" else self.args.text

    def read(self, path: str) -> str:
        with open_input(path) as file:
            data = file.read(MAX_INPUT_BYTES + 1)
        name = "The input" if path == "-" else path
        if len(data) > MAX_INPUT_BYTES:
            raise Refused(f"{name} is larger than 4 MiB.")
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise Refused(f"{name} is not UTF-8 (at byte {error.start:,}).") from None

    def asks(self, question: str) -> bool:
        if self.args.yes or not sys.stdin.isatty():
            return self.args.yes
        print(visible(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def confirm(self, question: str) -> None:
        if not self.asks(question):
            unasked = f"{question} Nobody is at the terminal to answer; add --yes."
            raise Refused("Nothing was changed." if sys.stdin.isatty() else unasked)


class Argument(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]
    complete: Callable[[Call, str], list[str]] | None


class Command(NamedTuple):
    run: Callable[[Call], int | None]
    arguments: tuple[Argument, ...]


COMMANDS: dict[str, Command] = {}


def argument(
    *names: str, complete: Callable[[Call, str], list[str]] | None = None, **options: Any
) -> Argument:
    return Argument(names, options, complete)


def command(name: str, *arguments: Argument) -> Callable[[Callable[[Call], int | None]], Command]:
    """Register a command. Its docstring is its help; the first line is the summary."""

    def register(run: Callable[[Call], int | None]) -> Command:
        COMMANDS[name] = Command(run, arguments)
        return COMMANDS[name]

    return register


def complete_ref(call: Call, prefix: str) -> list[str]:
    return [ref for ref in call.store.find("").refs if ref.startswith(prefix)]


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 1 << 62:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


REF = argument("ref", metavar="REF", help="a ref, or a unique name or alias", complete=complete_ref)
TEXT = argument(
    "text", metavar="TEXT", help="or - to read stdin; put -- first if it begins with a dash"
)

_COMMON = (
    argument(
        "--home", metavar="DIR", help="the home (default: $MEMTUI_HOME, else your data folder)"
    ),
    argument("--json", action="store_true", help="print the result as JSON"),
    argument("--yes", "-y", action="store_true", help="do not ask before acting"),
)
_Formatter = partial(argparse.RawDescriptionHelpFormatter, width=80)


def all_commands() -> dict[str, Command]:
    for module in _GROUPS:
        import_module(f"{__package__}.{module}")
    return COMMANDS


def _fill(parser: argparse.ArgumentParser, arguments: tuple[Argument, ...]) -> None:
    for names, options, complete in (*arguments, *_COMMON):
        action: Any = parser.add_argument(*names, **options)
        if complete:
            action.completer = partial(_completions, complete)


def _completions(
    complete: Callable[[Call, str], list[str]],
    *,
    parser: argparse.ArgumentParser,
    prefix: str,
    parsed_args: argparse.Namespace,
    **_: object,
) -> list[str]:
    call = Call(parsed_args, parser)
    if call.names_new_home():
        return []
    try:
        return [it for it in complete(call, prefix) if it == visible(it)]
    except FAILURES:
        return []  # the command itself will say what is wrong


def _help_of(chosen: Command) -> str:
    text = (chosen.run.__doc__ or "").replace("\n    ", "\n").strip()
    # The formatter takes the indent from examples that stand alone in a docstring.
    return re.sub(r"(?m)^(?=memtui \w)", "  ", text)


def _overview() -> str:
    from textwrap import wrap

    lines: list[str] = []
    for module, heading in _GROUPS.items():
        lines.append(f"\n{heading}:")
        for name, it in all_commands().items():
            if name and it.run.__module__.endswith(module):
                line = f"  {name:<12}{_help_of(it).splitlines()[0]}"
                lines += wrap(line, 80, subsequent_indent=" " * 14)
    return "\n".join([*lines, "\n`memtui COMMAND --help` says more about each."]).lstrip()


def _complete() -> None:
    from argcomplete import autocomplete

    parser = argparse.ArgumentParser("memtui")
    _fill(parser, ())
    commands = parser.add_subparsers()
    for name, it in all_commands().items():
        if name:
            _fill(commands.add_parser(name, help=_help_of(it).splitlines()[0]), it.arguments)
    autocomplete(parser, always_complete_options=False)


def _command_position(words: list[str]) -> int | None:
    for position, word in enumerate(words):
        if not word.startswith("-") and words[position - 1 : position] != ["--home"]:
            return position
    return None


def command_name(words: list[str]) -> str:
    position = _command_position(words)
    return "" if position is None else words[position]


def parse(words: list[str]) -> tuple[Command, Call]:
    if "_ARGCOMPLETE" in os.environ:
        _complete()
    position, name = _command_position(words), command_name(words)
    rest = [word for at, word in enumerate(words) if at != position]
    if name == "help":
        return parse(["--help", *rest])
    for module in _FIRST_GUESS.get(name, _GROUPS):
        if name not in COMMANDS:
            import_module(f"{__package__}.{module}")
    chosen = COMMANDS.get(name, COMMANDS.get(""))
    assert chosen
    parser = Parser(
        f"memtui {name}" if name in COMMANDS and name else "memtui",
        usage=None if name in COMMANDS and name else "memtui [COMMAND] [options]",
        description=_help_of(chosen),
        epilog=_overview() if not name and {"-h", "--help"} & {*rest} else None,
        formatter_class=_Formatter,
        allow_abbrev=False,
    )
    if name not in COMMANDS:
        from difflib import get_close_matches

        near = "".join(f" Did you mean {it}?" for it in get_close_matches(name, COMMANDS, 1))
        parser.error(f"{name} is not a command.{near} `memtui --help` lists them.")
    _fill(parser, chosen.arguments)
    options = {"-h", "--help", *(flag for it in (*chosen.arguments, *_COMMON) for flag in it.names)}
    words = _with_text_marked(rest, options, takes_query=name in ("search", "list"))
    if name == "search":
        # Intermixed parsing formats the usage line first, which a one-shot search need not pay for.
        args, more = parser.parse_known_args(words)
        args.query += more
        if "--" not in rest:
            _refuse_misspelled_options(parser, words, options)
    else:
        args = parser.parse_intermixed_args(words)
    vars(args).update({key: _unmarked(value) for key, value in vars(args).items()})
    return chosen, Call(args, parser)


def _refuse_misspelled_options(parser: Parser, words: list[str], options: set[str]) -> None:
    """`--force` is something to look for, but `--jsno` is a slip."""
    if any(word.startswith(f"{_LITERAL}--") for word in words):
        from difflib import get_close_matches

        for word in (word.removeprefix(_LITERAL) for word in words if word.startswith(_LITERAL)):
            for near in get_close_matches(word, options, 1, 0.8):
                parser.error(
                    f"{word} is not an option. Did you mean {near}? To find it, put -- first."
                )


def _with_text_marked(words: list[str], options: set[str], *, takes_query: bool) -> list[str]:
    """A word that begins with a dash is text after `--`, in a query, or if it holds a space."""
    end = words.index("--") if "--" in words else len(words)

    def is_text(word: str) -> bool:
        unknown = word.startswith("-") and word.partition("=")[0] not in options
        return unknown and (takes_query or len(word.split()) > 1)

    marked = [_LITERAL * is_text(word) + word for word in words[:end]]
    return marked + [_LITERAL * word.startswith("-") + word for word in words[end + 1 :]]


def _unmarked(value: object) -> object:
    if isinstance(value, list):
        return [_unmarked(item) for item in cast("list[object]", value)]
    return value.removeprefix(_LITERAL) if isinstance(value, str) else value
