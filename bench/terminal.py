"""Run a program on a real pseudo-terminal, and time what it prints."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time


class Terminal:
    def __init__(self, command, environment, columns=140, rows=40):
        self._fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            env=environment,
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)

    def _read(self, seconds):
        return os.read(self._fd, 1 << 16) if select.select([self._fd], [], [], seconds)[0] else b""

    def wait_for(self, text, seconds=300):
        """The moment at which the text is printed."""
        seen, deadline = b"", time.perf_counter() + seconds
        while text.encode() not in seen:
            if time.perf_counter() > deadline:
                raise TimeoutError(f"{text!r} never appeared")
            seen = seen[-200:] + self._read(1)
        return time.perf_counter()

    def wait_until_quiet(self, seconds):
        """The moment of the last output, or None if there was none."""
        last = None
        while self._read(seconds):
            last = time.perf_counter()
        return last

    def send(self, keys):
        os.write(self._fd, keys.encode())

    def press(self, keys, quiet):
        """Seconds from the key to the last thing that it causes to be painted."""
        sent = time.perf_counter()
        self.send(keys)
        last = self.wait_until_quiet(quiet)
        return last and last - sent

    def press_until(self, keys, text):
        """Seconds from the key to this text, for when other things are being painted too."""
        sent = time.perf_counter()
        self.send(keys)
        return self.wait_for(text) - sent
