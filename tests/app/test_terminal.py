"""The installed command on a real pseudo-terminal, where the app can hand over to an editor."""

import os
import select
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

pty = pytest.importorskip("pty")


def wait_for(terminal, text):
    seen, deadline = b"", time.monotonic() + 60
    while text.encode() not in seen:
        assert time.monotonic() < deadline, seen[-2000:]
        if select.select([terminal], [], [], 0.2)[0]:
            seen += os.read(terminal, 1 << 16)
    return seen


@contextmanager
def running(*words, **environment):
    """Yields the app's terminal. Afterwards `q` must end it cleanly."""
    terminal, child = pty.openpty()
    app = subprocess.Popen(
        [sys.executable, "-m", "memtui.cli", *words],
        env={**os.environ, "TERM": "xterm-256color", **environment},
        stdin=child,
        stdout=child,
        stderr=child,
        start_new_session=True,
    )
    try:
        yield terminal
        os.write(terminal, b"q")
        wait_for(terminal, "\x1b[?1049l")
        assert app.wait(60) == 0
    finally:
        app.kill()
        os.close(terminal)
        os.close(child)


@pytest.mark.parametrize("environment", [{}, {"NO_COLOR": "1"}], ids=["colour", "no colour"])
def test_edit_in_an_outside_editor_and_quit(put, environment):
    note = put("topics/note", "- one \x1b]0;retitled\x07\n")
    editor = [sys.executable, "-c", "import sys; print('- two', file=open(sys.argv[1], 'a'))"]
    with running(EDITOR=shlex.join(editor), **environment) as terminal:
        assert b"\x1b]0;retitled" not in wait_for(terminal, "1 entry")
        os.write(terminal, b"E")
        wait_for(terminal, "2 entries")
    assert note.read_text().endswith("- two\n")


def test_the_app_ends_when_its_terminal_vanishes_without_a_signal(put):
    put("topics/note", "- one\n")
    terminal, child = pty.openpty()
    streams = {"stdin": child, "stdout": child, "stderr": child}
    app = subprocess.Popen([sys.executable, "-m", "memtui.cli"], start_new_session=True, **streams)
    os.close(child)
    try:
        wait_for(terminal, "1 entry")
        os.close(terminal)
        assert app.wait(30) != 0
    finally:
        app.kill()


@pytest.mark.parametrize("command, offered", [([], True), (["demo"], False)])
def test_the_demo_does_not_offer_to_connect_the_real_hosts(command, offered):
    with running(*command, COLUMNS="140", LINES="40") as terminal:
        wait_for(terminal, "safe-auto")
        os.write(terminal, b"5")
        assert (b"Cursor" in wait_for(terminal, "Turn capture")) == offered
