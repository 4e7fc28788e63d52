"""Run the system's git, so that nothing in the person's set-up can change bytes or hang it."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import IO

from ..errors import MemtuiError
from .address import PROTOCOLS

TIMEOUT_SECONDS = 300
MAX_OUTPUT_BYTES = 512 << 20
_NEARLY_FULL_BYTES = 256 << 10
# What reaches a remote. Any other variable of git's would point it at another repository.
_KEPT = (
    *("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_CONFIG_"),
    *("GIT_EXEC_PATH", "GIT_TERMINAL_PROMPT"),
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsync=committed",
    "core.ignoreCase=false",
    "core.precomposeUnicode=false",
    "fetch.fsckObjects=false",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "init.defaultBranch=main",
    "push.pushOption=",
)


class GitFailed(MemtuiError):
    """The message is git's own."""


def run_git(
    folder: str, *words: str, given: bytes = b"", online: bool = False, attended: bool = False
) -> bytes:
    """Only a command that is `online` reads the person's configuration, for their credentials."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT)}
    if not online:
        env = {name: value for name, value in env.items() if not name.startswith("GIT_CONFIG_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    env |= {"GIT_ALLOW_PROTOCOL": ":".join(PROTOCOLS), **({} if attended else _UNATTENDED)}
    if not attended:
        env.pop("SSH_ASKPASS", None)  # git would open this dialog for an HTTP password too
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    # Files, since an ssh connection that is kept open would hold a pipe open too.
    with (
        tempfile.TemporaryFile(dir=folder) as stdin,
        tempfile.TemporaryFile(dir=folder) as stdout,
        tempfile.TemporaryFile(dir=folder) as stderr,
    ):
        stdin.write(given)
        stdin.seek(0)
        try:
            # In a session of its own, ssh has no terminal to ask on.
            process = subprocess.Popen(
                ["git", *settings, *words],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=env,
                start_new_session=not attended,
            )
        except FileNotFoundError:
            raise MemtuiError("Sync needs git, which is not on the PATH.") from None
        try:
            _wait(process, stdout, attended)
        finally:
            _end(process, attended)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            said = stderr.read(1 << 16)
            # On a full disk, git's complaint found no room either.
            died_silently = process.returncode != 1 and not said  # 1 is how git says "no"
            if died_silently and shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)
            raise GitFailed(_complaint(said, process.returncode))
        return stdout.read()


def _wait(process: "subprocess.Popen[bytes]", output: IO[bytes], attended: bool) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while process.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.02)
        if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
            raise MemtuiError(f"The remote holds more than {MAX_OUTPUT_BYTES >> 20} MiB to read.")
        if not attended and process.returncode is None and time.monotonic() > deadline:
            raise MemtuiError(f"git did not finish in {TIMEOUT_SECONDS:g} s.")


def _end(process: "subprocess.Popen[bytes]", attended: bool) -> None:
    if process.poll() is None:
        if attended or sys.platform == "win32":
            process.terminate()
        else:
            os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        process.kill()


def _complaint(said: bytes, code: int) -> str:
    lines = (line.strip() for line in said.decode(errors="replace").splitlines())
    telling = [it.removeprefix("fatal: ") for it in lines if it and not it.startswith("hint:")]
    return " ".join(telling[:3]) or f"git ended with status {code}"
