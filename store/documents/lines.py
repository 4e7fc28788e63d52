"""Lines with their own line ends."""

import io
import re

BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")


def split_lines(text: str) -> list[str]:
    # str.splitlines would also split at form feeds and U+2028.
    return io.StringIO(text, newline="").readlines()


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def line_end_of(text: str) -> str:
    found = _LINE_END.search(text)
    return found[0] if found else "\n"


def with_line_ends(text: str, line_end: str) -> str:
    return _LINE_END.sub(line_end, text)


def ended(text: str, line_end: str) -> str:
    return text if not text or text.endswith(("\n", "\r")) else text + line_end
