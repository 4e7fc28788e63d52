"""Results go to stdout and messages to stderr. Memory text reaches neither unescaped."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ..store.visible import one_line, visible

if TYPE_CHECKING:
    from ..store.changes.plan import Step
    from ..store.outcome import Outcome

DONE, REFUSED, CONFLICT = 0, 1, 3  # argparse exits with 2

_COLOURS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_STATUS_COLOURS = {"queued": "yellow", "duplicate": "yellow", "rejected": "red"}


class ReaderLeft(Exception):
    """Nobody reads stdout any more."""


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def paint(text: str, colour: str) -> str:
    plain = not colour or "NO_COLOR" in os.environ or not sys.stdout.isatty()
    return text if plain else f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"


def write(text: str | bytes) -> None:
    """If stdout is a terminal, `text` must already be safe for one."""
    try:
        if isinstance(text, bytes):
            sys.stdout.buffer.write(text)
        else:
            sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise ReaderLeft from None


def lines(texts: Iterable[str]) -> None:
    write("".join(f"{text}\n" for text in texts))


def message(text: str) -> None:
    print(visible(text), file=sys.stderr)


def progress(label: str) -> Callable[[int, int], None]:
    shown = ""

    def show(done: int, total: int) -> None:
        nonlocal shown
        text = f"{label} {done:,} of {total:,}" if done < total else ""
        if text != shown:
            print(f"\r{text:<40}\r", end="", file=sys.stderr, flush=True)
        shown = text

    return show


def print_json(value: object) -> None:
    import json

    text = json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    if not text.isascii() or "\x7f" in text:
        # JSON escapes only the lowest control characters, and terminals obey others too.
        unsafe = "[\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
        text = re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", text)
    lines([text])


def failure(text: str, *, as_json: bool, code: int) -> None:
    message(f"memtui: {text}")
    if as_json:
        status = "conflict" if code == CONFLICT else "blocked"
        print_json({"status": status, "ref": None, "version": None, "id": None, "reasons": [text]})


def table(rows: Sequence[Sequence[str]], colours: Sequence[str]) -> None:
    """Aligned columns. On a terminal, the last is cut to fit."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [min(max(map(_width, column)), 56) for column in zip(*cells, strict=True)]
    room = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    printed: list[str] = []
    for *leading, last in cells:
        padded = [
            it + " " * (width - _width(it)) for it, width in zip(leading, widths, strict=False)
        ]
        spare = max(room - sum(_width(it) + 2 for it in padded) - 1, 20)
        if room and _width(last) > spare:
            last = last[:spare]
            while _width(last) >= spare:
                last = last[:-1]
            last += "…"
        painted = (paint(it, colour) for it, colour in zip([*padded, last], colours, strict=True))
        printed.append("  ".join(painted).rstrip())
    lines(printed)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import east_asian_width

    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def diff_lines(steps: "Sequence[Step]") -> list[str]:
    """The steps as a plain diff, not yet escaped."""
    from ..store.changes.plan import with_renames_joined
    from ..store.documents.diff import diff

    return [
        line
        for step in with_renames_joined(steps)
        for line in [
            f"@ {step.ref}" + f" (was {step.origin})" * bool(step.origin),
            *(f"{it.mark} {it.text}" for it in diff(step.old_text, step.new_text)),
        ]
    ]


def print_diff(steps: "Sequence[Step]") -> None:
    colours = {"+": "green", "-": "red", "@": "cyan", "…": "dim"}
    lines(paint(visible(line), colours.get(line[0], "")) for line in diff_lines(steps))


def section(heading: str, notes: Iterable[str], steps: "Sequence[Step]") -> None:
    lines([paint(one_line(heading), "bold"), *(f"   {one_line(note)}" for note in notes)])
    print_diff(steps)
    lines([""])


def outcome_json(outcome: "Outcome") -> dict[str, object]:
    return {
        "status": outcome.status,
        "ref": outcome.ref,
        "version": outcome.version,
        "id": None if outcome.id is None else str(outcome.id),
        "reasons": outcome.reasons,
        "change": outcome.change,
    }


def _headline(outcome: "Outcome", *, dry_run: bool) -> str:
    """One line whose first word says what happened."""
    status, ref, number = outcome.status, outcome.ref or "", outcome.id
    if status == "duplicate":
        return "duplicate, so nothing was written"
    if dry_run:
        return f"would change {ref}" if status == "stored" else f"would be {status}: {ref}"
    if number is None:
        return outcome.summary or f"{status} {ref}"
    if status == "queued":
        return f"queued for review as proposal {number}: {ref}"
    if isinstance(number, str):
        return f"{'kept part of' if status == 'stored' else status} outside change {number}: {ref}"
    return f"{'approved' if status == 'stored' else status} proposal {number}: {ref}"


def _print_outcome(outcome: "Outcome", *, dry_run: bool) -> None:
    if outcome.failed:
        hint = ["To store it anyway, add --allow-secret."] * outcome.overrulable
        message(f"{outcome.status}: " + "\n  ".join(map(one_line, [*outcome.reasons, *hint])))
        return
    verb, space, rest = one_line(_headline(outcome, dry_run=dry_run)).partition(" ")
    headline = paint(verb, _STATUS_COLOURS.get(outcome.status, "green")) + space + rest
    lead = "held because: " * (outcome.status == "queued")
    lines([headline, *(f"  {lead}{one_line(reason)}" for reason in outcome.reasons)])


def report(result: "Outcome | list[Outcome]", *, as_json: bool, dry_run: bool = False) -> int:
    """Print one outcome or several, and return the exit code."""
    outcomes = result if isinstance(result, list) else [result]
    if as_json:
        print_json(
            list(map(outcome_json, result)) if isinstance(result, list) else outcome_json(result)
        )
    for outcome in outcomes:
        if outcome.failed or not as_json:
            _print_outcome(outcome, dry_run=dry_run)
    statuses = {outcome.status for outcome in outcomes}
    return CONFLICT if "conflict" in statuses else REFUSED if "blocked" in statuses else DONE
