"""The dark and light themes, and the named inks that widgets draw with."""

from functools import cache

from rich.style import Style
from textual.theme import Theme

_DARK = Theme(
    name="memtui-dark",
    primary="#82aaff",
    secondary="#6fcfd6",
    accent="#c6a0f6",
    success="#8fd19e",
    warning="#f0c674",
    error="#f58a92",
    foreground="#d7dbe4",
    background="#15171d",
    surface="#15171d",
    panel="#1f232c",
    variables={
        "muted": "#8a93a8",
        "faint": "#3b4252",
        "cursor": "#28344f",
        "added": "#1a2b22",
        "added-word": "#27593a",
        "removed": "#301d23",
        "removed-word": "#6b2c37",
    },
)
_LIGHT = Theme(
    name="memtui-light",
    primary="#2457c5",
    secondary="#0b7079",
    accent="#7a3fc0",
    success="#1d7437",
    warning="#8f5b00",
    error="#c02a3a",
    foreground="#23272f",
    background="#fbfaf7",
    surface="#fbfaf7",
    panel="#efede7",
    dark=False,
    variables={
        "muted": "#646b7a",
        "faint": "#c9c7c0",
        "cursor": "#dbe5fa",
        "added": "#e6f4e8",
        "added-word": "#b0e3bb",
        "removed": "#fbe9ea",
        "removed-word": "#f5bcc1",
    },
)
THEMES = {"dark": _DARK, "light": _LIGHT}


@cache
def style_of(dark: bool, inks: str) -> Style:
    """The style for ink names such as `muted bold`. A name that begins `on-` is a background."""
    theme = _DARK if dark else _LIGHT
    colours = {
        **theme.variables,
        **{name: getattr(theme, name) for name in ("primary", "secondary", "accent", "panel")},
        **{name: getattr(theme, name) for name in ("success", "warning", "error", "background")},
        "text": theme.foreground,
    }
    style = Style(color=theme.foreground, bgcolor=theme.background)
    for ink in inks.split():
        if ink.startswith("on-"):
            style += Style(bgcolor=colours[ink[3:]])
        else:
            style += Style(color=colours[ink]) if ink in colours else Style.parse(ink)
    return style
