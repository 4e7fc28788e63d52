"""End the app when its terminal has gone."""

import os
import sys
import threading
import time

_POLL_SECONDS = 1
_HUNG_UP = 129


def end_with_terminal() -> None:
    """Only a terminal's own session gets SIGHUP. Textual would read the closed one for ever."""
    terminal = sys.stdin.fileno()

    def wait() -> None:
        while os.isatty(terminal):
            time.sleep(_POLL_SECONDS)
        # As abruptly as that signal: Textual's own exit writes to the terminal, and can hang.
        os._exit(_HUNG_UP)

    threading.Thread(target=wait, name="memtui-hangup", daemon=True).start()
