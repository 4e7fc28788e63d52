"""Run `$VISUAL` or `$EDITOR`."""

import os
import shlex
import shutil
import subprocess
import sys

from ..errors import MemtuiError


def chosen_editor() -> str:
    if named := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        return named
    if not os.isatty(0):
        raise MemtuiError("There is no terminal for an editor. Give the new text with --file.")
    if editor := next(filter(shutil.which, ("nano", "vi", "notepad")), None):
        return editor
    raise MemtuiError("No editor was found. Set $EDITOR.")


def run_editor(editor: str, path: str) -> str:
    """Waits for it. Returns why it failed, or nothing."""
    try:
        code = subprocess.call([*_command(editor), path])
    except (OSError, ValueError) as error:
        return f"Cannot start {editor} ({getattr(error, 'strerror', error)})"
    return f"{editor} ended with status {code}" if code else ""


def _command(line: str) -> list[str]:
    if sys.platform != "win32":
        return shlex.split(line)
    # There a backslash is part of a path, and `code` is found only as `code.cmd`.
    words = [line] if os.path.isfile(line) else shlex.split(line, posix=False)
    program, *rest = (word.strip('"') for word in words)
    return [shutil.which(program) or program, *rest]
