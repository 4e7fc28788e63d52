"""Change one key of a header and leave every other byte as it was."""

import re
from collections.abc import Callable, Mapping
from typing import cast

import yaml
from frontmatter.default_handlers import YAMLHandler

from ..errors import Refused
from .header import FREE_TEXT_KEYS, Field, Header, Value, read_header, without_comment
from .lines import bare, line_end_of, split_lines

# YAML reads `project:shop` as plain text even in a list, though its emitter would quote it.
_PREFIXED = re.compile(r"[A-Za-z][\w./-]*+(?::\w[\w./-]*+)+")
# Words that YAML can only read as text. Its emitter takes a tenth of a write to say the same.
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z](?: ?[A-Za-z0-9./-])*+")
_QUOTED_THEN_COMMENT = re.compile(r"""('(?:[^']|'')*+'|"(?:[^"\\]|\\.)*+")[ \t]+#[^\r\n]*""")


def inline(value: object) -> str:
    """The value as YAML on one line."""
    if isinstance(value, list):
        return f"[{', '.join(map(inline, cast('list[object]', value)))}]"
    if isinstance(value, dict):
        pairs = cast("dict[str, object]", value).items()
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in pairs) + "}"
    if isinstance(value, str) and (_PREFIXED.fullmatch(value) or _PLAIN.fullmatch(value)):
        return value
    exported = YAMLHandler().export(
        cast("dict[str, object]", [value]),
        Dumper=yaml.SafeDumper,  # the C emitter escapes emoji
        default_flow_style=True,
        # Only double quotes keep a line break on one line.
        default_style='"' if isinstance(value, str) and not value.isprintable() else None,
        width=1 << 30,
    )
    return exported[1:-1]


def with_values(text: str, values: Mapping[str, object]) -> str:
    for key, value in values.items():
        text = with_value(text, key, value)
    return text


def with_value(text: str, key: str, value: object) -> str:
    header = _editable(text)
    line_end = line_end_of(text)
    if field := header.fields.get(key):
        start, end = _value_span(text, key, field)
        space = "" if text[start - 1] in " \t" else " "
        # In free text it takes two spaces to set a comment off.
        gap = " " * (key in FREE_TEXT_KEYS and text.startswith((" #", "\t#"), end))
        return _checked(text, key, text[:start] + space + inline(value) + gap + text[end:])
    line = f"{key}: {inline(value)}{line_end}"
    if header.present:
        return _checked(text, key, text[: header.closing] + line + text[header.closing :])
    bom, body = text[: header.body_start], text[header.body_start :]
    return f"{bom}---{line_end}{line}---{line_end}{line_end if body else ''}{body}"


def with_item(text: str, key: str, item: object) -> str:
    """Add to a list, in the style that the list already has."""
    header = _editable(text)
    field = header.fields.get(key)
    if not field or not field.value:
        return with_value(text, key, [item])
    if not isinstance(field.value, list):
        if isinstance(field.value, str):
            return with_value(text, key, [*header.items(key), item])
        raise Refused(f"The header's `{key}` is not a list, so nothing can be added to it.")
    sequence, offset = _compose(text, field)
    last = _items(sequence)[-1]
    if sequence.flow_style:
        at = offset + last.end_mark.index
        return _checked(text, key, f"{text[:at]}, {inline(item)}{text[at:]}")
    line = f"{' ' * _dash_column(text, field)}- {inline(item)}{line_end_of(text)}"
    return _checked(text, key, text[: field.end] + line + text[field.end :])


def without_items(text: str, key: str, unwanted: Callable[[Value], bool]) -> str:
    header = _editable(text)
    field = header.fields.get(key)
    if not field or isinstance(field.value, dict):
        return text
    items = field.value if isinstance(field.value, list) else header.items(key)
    positions = [at for at, item in enumerate(items) if unwanted(item)]
    if not positions:
        return text
    source = text[field.start : field.end]
    if len(positions) == len(items) and not re.search(r"#\s", source):
        return _without_empty_header(text[: field.start] + text[field.end :])
    if not isinstance(field.value, list):
        return with_value(text, key, [item for item in items if not unwanted(item)])
    sequence, _ = _compose(text, field)
    if sequence.flow_style:
        for position in reversed(positions):
            source = _without_flow_item(source, _items(sequence)[position])
    else:
        spans = _block_item_spans(source, _dash_column(text, field))
        for start, end in (spans[position] for position in reversed(positions)):
            source = source[:start] + source[end:]
    return _checked(text, key, text[: field.start] + source + text[field.end :])


def _without_empty_header(text: str) -> str:
    """Take back the header that `with_value` adds, once its last key is gone."""
    bare_text = re.sub(r"\A(\ufeff?)---(\r\n|\r|\n)---\2(?:\2|\Z)", r"\1", text)
    return bare_text if read_header(bare_text).body_start <= 1 else text


def with_link_targets(text: str, targets: Mapping[str, str]) -> str:
    """Point the header's links at new targets, given as old text to new text."""
    field = _editable(text).fields.get("links")
    if field and isinstance(field.value, str):
        old = read_header(text).items("links")
        new = [targets.get(target, target) for target in old]
        return text if new == old else with_value(text, "links", new)
    if not field or not isinstance(field.value, list):
        return text
    sequence, offset = _compose(text, field)
    edited = text
    for item in reversed(_items(sequence)):
        pairs = cast("list[tuple[yaml.Node, yaml.Node]]", item.value)
        named = isinstance(item, yaml.MappingNode)
        for node in [v for k, v in pairs if str(k.value).lower() == "to"] if named else [item]:
            if isinstance(node, yaml.ScalarNode) and node.value in targets:
                start, end = offset + node.start_mark.index, offset + node.end_mark.index
                edited = edited[:start] + inline(targets[node.value]) + edited[end:]
    return _checked(text, "links", edited)


def _editable(text: str) -> Header:
    header = read_header(text)
    if header.problem:
        raise Refused(f"The header cannot be changed until it is repaired ({header.problem}).")
    return header


def _checked(before: str, key: str, after: str) -> str:
    def others(header: Header) -> dict[str, Value]:
        return {name: field.value for name, field in header.fields.items() if name != key}

    header = read_header(after)
    if header.problem or others(header) != others(read_header(before)):
        raise _by_hand(key)
    return after


def _by_hand(key: str) -> Refused:
    return Refused(f"`{key}` is written in a form that cannot be changed safely; edit the memory.")


def _value_span(text: str, key: str, field: Field) -> tuple[int, int]:
    """Where the value stands, without the comment and line end after it."""
    source = text[field.value_start : field.end]
    if quoted := _QUOTED_THEN_COMMENT.fullmatch(bare(source)):
        return field.value_start, field.value_start + quoted.end(1)
    if len(split_lines(source)) > 1 or (source[:1] in "\"'" and source.rstrip()[-1:] in "\"'"):
        return field.value_start, field.value_start + len(bare(source))
    value = without_comment(key, bare(source))
    # An empty value takes the space before its comment with it, and needs one back.
    start = field.value_start - (not value and source.startswith("#"))
    return start, start + len(value)


def _compose(text: str, field: Field) -> tuple[yaml.SequenceNode, int]:
    """The list's nodes, and what to add to their marks to get places in the text."""
    refusal = _by_hand(text[field.start : field.value_start].strip(": \t"))
    try:
        root = cast("yaml.Node", yaml.compose(text[field.start : field.end], yaml.BaseLoader))  # pyright: ignore
    except yaml.YAMLError:
        raise refusal from None
    sequence = root.value[0][1] if isinstance(root, yaml.MappingNode) else None
    if not isinstance(sequence, yaml.SequenceNode) or len(sequence.value) != len(field.value):
        raise refusal
    return sequence, field.start


def _items(sequence: yaml.SequenceNode) -> list[yaml.Node]:
    return sequence.value


def _dash_column(text: str, field: Field) -> int:
    lines = split_lines(text[field.start : field.end])[1:]
    return next(line.index("-") for line in lines if line.lstrip().startswith("-"))


def _without_flow_item(source: str, item: yaml.Node) -> str:
    before, after = source[: item.start_mark.index], source[item.end_mark.index :]
    if comma := re.match(r"\s*,[ \t]*", after):
        return before + after[comma.end() :]
    trimmed = before.rstrip(" \t")
    return (trimmed[:-1] if trimmed.endswith(",") else before) + after


def _block_item_spans(source: str, dash_column: int) -> list[tuple[int, int]]:
    dash = " " * dash_column + "-"
    spans: list[tuple[int, int]] = []
    at = 0
    for line in split_lines(source):
        if line.startswith(dash):
            spans.append((at, at + len(line)))
        elif spans and line.strip() and not line.lstrip().startswith("#"):
            spans[-1] = (spans[-1][0], at + len(line))
        at += len(line)
    return spans
