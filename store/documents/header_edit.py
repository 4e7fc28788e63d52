"""Change one key of a header and leave every other byte as it was."""

import re
from collections.abc import Callable, Mapping
from typing import cast

import yaml
from frontmatter.default_handlers import YAMLHandler

from ..errors import Refused
from .header import Field, Header, Value, read_header, without_comment
from .lines import bare, line_end_of, split_lines


def inline(value: object) -> str:
    """The value as YAML on one line."""
    exported = YAMLHandler().export(
        {"k": value}, default_flow_style=True, sort_keys=False, width=1 << 30
    )
    return exported.removeprefix("{k: ").removesuffix("}")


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
        return _checked(text, key, text[:start] + space + inline(value) + text[end:])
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
        if isinstance(item, str) and isinstance(field.value, str):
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
    while True:
        header = _editable(text)
        field = header.fields.get(key)
        if not field:
            return text
        items = field.value if isinstance(field.value, list) else header.items(key)
        position = next((at for at, item in enumerate(items) if unwanted(item)), None)
        if position is None:
            return text
        if len(items) == 1 and "#" not in text[field.start : field.end]:
            return text[: field.start] + text[field.end :]
        if not isinstance(field.value, list):
            return with_value(text, key, [item for item in items if not unwanted(item)])
        start, end = _item_span(text, field, position)
        text = _checked(text, key, text[:start] + text[end:])


def with_link_targets(text: str, targets: Mapping[str, str]) -> str:
    """Point the header's links at new targets, given as old text to new text."""
    field = _editable(text).fields.get("links")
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
    if len(split_lines(source)) > 1 or (source[:1] in "\"'" and source.rstrip()[-1:] in "\"'"):
        return field.value_start, field.value_start + len(bare(source))
    value = without_comment(key, bare(source))
    # An empty value takes the space before its comment with it, and needs one back.
    start = field.value_start - (not value and source.startswith("#"))
    return start, start + len(value)


def _compose(text: str, field: Field) -> tuple[yaml.SequenceNode, int]:
    """The list's nodes, and what to add to their marks to get places in the text."""
    try:
        root = cast("yaml.Node", yaml.compose(text[field.start : field.end], yaml.BaseLoader))  # pyright: ignore
    except yaml.YAMLError:
        raise _by_hand(text[field.start : field.value_start].strip(": ")) from None
    return root.value[0][1], field.start


def _items(sequence: yaml.SequenceNode) -> list[yaml.Node]:
    return sequence.value


def _dash_column(text: str, field: Field) -> int:
    lines = split_lines(text[field.start : field.end])[1:]
    return next(line.index("-") for line in lines if line.lstrip().startswith("-"))


def _item_span(text: str, field: Field, position: int) -> tuple[int, int]:
    sequence, offset = _compose(text, field)
    if sequence.flow_style:
        spans = [(node.start_mark.index, node.end_mark.index) for node in _items(sequence)]
        start, end = (offset + index for index in spans[position])
        if comma := re.compile(r"[ \t]*,[ \t]*").match(text, end):
            return start, comma.end()
        before = re.search(r",[ \t]*\Z", text[field.start : start])
        return start - len(before[0] if before else ""), end
    dash = " " * _dash_column(text, field) + "-"
    spans: list[tuple[int, int]] = []
    at = field.start
    for line in split_lines(text[field.start : field.end]):
        if line.startswith(dash):
            spans.append((at, at + len(line)))
        elif spans and line.strip() and not line.lstrip().startswith("#"):
            spans[-1] = (spans[-1][0], at + len(line))
        at += len(line)
    return spans[position]
