"""How a location looks, with what its agent loads against its limit."""

from ...store.health import LocationHealth
from ...store.loads import Meter
from ...store.phrases import count, short_path
from ...store.refs import HOME
from ..ink import Run, joined, key_hint
from ..markdown import heading, text_lines
from ..widgets.bars import STATE_INKS
from ..widgets.reader import Line, Page, page_of
from ..widgets.rows import Row


def gauge(used: int, limit: int, cells: int = 24) -> list[Run]:
    full = min(-(-cells * used // max(limit, 1)), cells)
    ink = "error" if used > limit else "warning" if used > 0.85 * limit else "primary"
    return [("━" * full, ink), ("━" * (cells - full), "faint")]


def location_row(location: LocationHealth, meters: list[Meter]) -> Row:
    word, glyph, ink = ("shared", "● ", "success") if location.shared else ("hidden", "○ ", "muted")
    limited = [(meter.load.used / meter.load.limit) for meter in meters if meter.load.limit]
    share = round(100 * max(limited, default=0))
    load = [*gauge(share, 100, 5), (f"{share:>4}%  ", "error" if share > 100 else "muted")] * bool(
        limited
    )
    held = [(f"  {location.memories:,}", "muted")] * bool(location.online or location.memories)
    state = location.condition
    held += [(f"  {state}", STATE_INKS[state])] * (state != "healthy")
    return Row([(location.name, ""), *held], [*load, (word, ink)], glyph=(glyph, ink))


def _setting(text: str, key: str = "", does: str = "") -> Line:
    return Line([(text, ""), *key_hint(key, does)], hang=2)


def location_page(location: LocationHealth, meters: list[Meter], send_to: str) -> Page:
    facts = [
        *((it, f"{STATE_INKS[it]} bold" if it in STATE_INKS else "") for it in location.holdings),
        (location.layout, "accent"),
        (location.project and f"project {location.project}", "secondary"),
    ]
    lines = [Line(joined(facts)), Line([(short_path(location.path), "muted")])]
    lines += [*[Line([(location.why, "warning")])] * bool(location.why), Line([])]
    if location.name == HOME:
        lines.append(_setting("Agents can always read the home."))
    elif location.shared:
        how = "read it, and prompts go to its search" if location.state else "search and recall it"
        lines.append(_setting(f"Shared: agents can {how}.", "enter", "hides it"))
    else:
        lines.append(_setting("Hidden: memtui gives it to no agent.", "enter", "shares it"))
    where = "wait in the Inbox" if location.reviewed else "go straight to the History"
    switch = "stops reviewing them" if location.reviewed else "reviews them"
    lines.append(_setting(f"Outside changes {where}.", "v", switch))
    if location.name == send_to:
        lines.append(_setting("Agents' new memories are sent here, except personal ones."))
    elif location.state:
        command = f"memtui config gate.send_to {location.name}"
        lines.append(_setting(f"To send agents' new memories here: {command}"))
    if meters:
        lines += heading("Loaded into every session")
    for meter, earlier in zip(meters, [None, *meters], strict=False):
        load = meter.load
        lines += [Line([(meter.ref, "primary")])] * (not earlier or earlier.ref != meter.ref)
        bar = [*gauge(load.used, load.limit), ("  ", "")] if load.limit else []
        lines.append(Line([*bar, (str(load), "error" if load.over else "")]))
    if unloaded := next((meter.unloaded for meter in meters if meter.unloaded), None):
        lines += heading("Never loaded", count(len(unloaded), "line"))
        lines += text_lines("\n".join(unloaded[:500]), ("✂ ", "warning"))
    return page_of(location.name, location.name, lines)
