"""Start a server's installed program when it is down, once for each outage."""

import os
import shutil
import subprocess
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from ..config.urls import is_loopback

if TYPE_CHECKING:
    from .location import Server


def _marker(server: "Server") -> str:
    return f"{server.address}.started"


def start_once(server: "Server", program: str) -> str:
    """Returns what to add to the reason that it is offline."""
    if not program or not is_loopback(server.url):
        return ""
    if not (installed := shutil.which(program)):
        return f"; {program} is not installed, so it was not started"
    try:
        os.makedirs(os.path.dirname(server.address), 0o700, exist_ok=True)
        # Only one process can create the file, and it stays until the server has answered.
        with suppress(FileExistsError), open(_marker(server), "xb"):
            process = subprocess.Popen(
                [installed],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.path.expanduser("~"),
                start_new_session=True,
            )
            threading.Thread(target=process.wait, daemon=True).start()
    except OSError as error:
        return f"; {installed} could not be started: {error.strerror}"
    return f"; {program} has been started once"


def note_running(server: "Server") -> None:
    with suppress(OSError):
        os.unlink(_marker(server))
