"""Carry text through an editor widget that rewrites line ends and would run control codes."""

from ..visible import visible
from .diff import hunks
from .lines import BOM, bare, ended, line_end_of, split_lines, with_line_ends


def to_buffer(text: str) -> str:
    lines = split_lines(text.removeprefix(BOM))
    return "".join(visible(bare(line)) + "\n" * (line != bare(line)) for line in lines)


def from_buffer(original: str, buffer: str) -> str:
    """The edited text, in which every untouched line has its original bytes."""
    lines, line_end = split_lines(original.removeprefix(BOM)), line_end_of(original)
    edited = split_lines(buffer)
    for hunk in reversed(hunks(split_lines(to_buffer(original)), edited)):
        typed = edited[hunk.new_start : hunk.new_end]
        lines[hunk.old_start : hunk.old_end] = [with_line_ends(it, line_end) for it in typed]
    text = "".join(ended(line, line_end) for line in lines[:-1]) + "".join(lines[-1:])
    return BOM * original.startswith(BOM) + text
