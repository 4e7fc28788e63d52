"""The Agents tab: who is connected, what they may write and read, and what they are given."""

import os
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from ...store import Refused
from ...store.config import MODES
from ...store.health import LocationHealth
from ...store.loads import Meter, meters
from ...store.phrases import count
from ...store.refs import HOME
from ..desk import Desk
from ..markdown import heading, text_lines
from ..pages.location import gauge, location_page, location_row
from ..pages.notice import notice
from ..widgets.field import ListBox
from ..widgets.reader import Line, Page, page_of
from ..widgets.rows import HEADING, Row, Rows
from .hosts import HostState, host_page, host_row, switch_host
from .pane import SHARED_BINDINGS, Pane

if TYPE_CHECKING:
    from ...store.recall import Recalled


class AgentsPane(Pane):
    LABEL = "Agents"
    ROOMY = False
    AT_ONCE = ("change", "review")
    BINDINGS = [
        Binding(
            "enter,space",
            "change",
            "change",
            tooltip="Change the setting you are on; connect a host; share a location",
        ),
        Binding("p", "prompt", "try a prompt", tooltip="Type a prompt, and see what is recalled"),
        Binding("n", "attach", "attach a folder", tooltip="Attach a folder of Markdown"),
        Binding("P", "project", "project", tooltip="Pick the project to preview"),
        Binding(
            "v", "review", "review", tooltip="Turn the review of a location's changes on or off"
        ),
        Binding("d", "detach", "detach", tooltip="Detach a location; its files stay"),
        Binding("enter", "read", show=False),
        Binding("escape", "back", show=False),
        *SHARED_BINDINGS,
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.box = ListBox(self.rows, "p to try a prompt")
        self._project: str | None = None
        self._projects: list[str] = []
        self._hosts: dict[str, HostState] = {}
        self._meters: dict[str, list[Meter]] = {}
        self._locations: dict[str, LocationHealth] = {}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        location = self._locations.get(self.rows.key or "")
        attached = bool(location and location.name != HOME)
        host = self._hosts.get(self.rows.key or "")
        is_setting = self.rows.key in ("prompt", "project", "mode", "capture")
        return {
            "change": attached or is_setting or bool(host and host.plan),
            "review": bool(location),
            "detach": attached,
        }.get(action, True)

    def page_shown(self) -> None:
        self.refresh_bindings()

    def compose(self) -> ComposeResult:
        with Container(id="list"):
            yield self.box
            yield self.rows
        yield self.reader

    async def reload(self, *, settling: bool = False) -> None:
        from ...store.projects import detect_project

        store, read = self.store, self.desk.read
        self._hosts = {f"host:{it.name}": it for it in await read(self.desk.app.hosts)}
        self._locations = {f"location:{it.name}": it for it in (await read(store.health)).locations}
        online = [
            store.locations[it.name]
            for it in self._locations.values()
            if it.online and it.name in store.locations
        ]
        self._meters = await read(lambda: {it.name: meters(store, it) for it in online})
        self._projects = await read(store.projects)
        if self._project is None:
            self._project = await read(lambda: detect_project(store.config, os.getcwd()))
        groups = {
            "What an agent is given": ["start", "prompt", "project"],
            "Hosts": list(self._hosts),
            "What an agent may write": ["mode", "capture"],
            "Locations, and who may read them": list(self._locations),
        }
        keys = [
            key for name, keys in groups.items() if keys for key in (HEADING, HEADING + name, *keys)
        ]
        self.show_rows("Agents", keys[1:])
        await self.show_page()

    def row(self, key: str) -> Row:
        if host := self._hosts.get(key):
            return host_row(host)
        if location := self._locations.get(key):
            return location_row(location, self._meters.get(location.name, []))
        config = self.store.config
        label, value = {
            "start": ("At the start", "" if config.recall.at_start else "off"),
            "prompt": ("With a prompt", "" if config.recall.on_prompt else "off"),
            "project": ("In project", self._project or "none"),
            "mode": ("Mode", config.gate.mode),
            "capture": ("Turn capture", "on" if config.recall.capture else "off"),
        }.get(key, ("", ""))
        return Row([(label, "")], [(value, "primary")], glyph=("  ", ""))

    async def page(self) -> Page:
        key, store, project, prompt = (
            self.rows.key or "start",
            self.store,
            self._project or "",
            self.box.value,
        )
        if host := self._hosts.get(key):
            activity = await self.desk.read(store.history.activity)
            return host_page(host, activity.get(host.name), store.clock())
        if location := self._locations.get(key):
            loads = self._meters.get(location.name, [])
            return location_page(location, loads, store.config.gate.send_to)
        if key == "mode":
            return self._policy_page()
        if key == "capture":
            what = "A short note of each exchange goes to the daily log, where search finds it. "
            what += "An exchange with a secret or personal details in it leaves no note."
            return notice(key, "Turn capture", what, ("enter", "turn it on or off"))
        if prompt.strip() and key != "start":
            recalled = await self.desk.read(lambda: store.recall.for_prompt(prompt, project))
            others = " Other projects have memories of their own; P picks one."
            nothing = "Nothing is relevant, so nothing is given."
            nothing += others * any(it != project for it in self._projects)
            if any(it.memories and not it.shared for it in self._locations.values()):
                nothing += " Hidden locations are left out; enter on one shares it."
            return _recall_page("With this prompt", project, recalled, nothing)
        if key == "prompt":
            return notice(
                key,
                "Try a prompt",
                "See exactly what an agent is given with it.",
                ("p", "type one"),
            )
        recalled = await self.desk.read(lambda: store.recall.at_start(project))
        return _recall_page("At the start", project, recalled, "Nothing is given.")

    def _policy_page(self) -> Page:
        gate = self.store.config.gate
        lines = [
            Line(
                [
                    ("● " if on else "  ", "primary"),
                    (f"{mode:<13}", "primary bold" if on else "muted"),
                    (what, "" if on else "muted"),
                ],
                hang=15,
            )
            for mode, what in MODES.items()
            for on in [mode == gate.mode]
        ]
        for title, categories in {
            "May be stored at once": gate.auto_categories,
            "Approved one at a time": gate.confirm_categories,
            "Never stored": gate.blocked_categories,
        }.items():
            lines += [*heading(title), Line([(", ".join(categories) or "none", "secondary")])]
        limits = (
            f"Importance of at least {gate.min_importance:g}; up to {gate.max_length:,} characters."
        )
        lines += [*heading("Limits", "memtui config changes these"), Line([(limits, "")])]
        return page_of("mode", "Write policy", lines, "enter changes the mode")

    def on_input_changed(self) -> None:
        if self.box.value and self.has_rows:
            self.rows.show(self.rows.keys, "prompt")
        self.follow_cursor()

    def on_rows_clicked(self, message: Rows.Clicked) -> None:
        if message.twice:
            self.action_change()

    def action_prompt(self) -> None:
        self.box.take_focus()

    def action_project(self) -> None:
        async def choose() -> None:
            from ..screens.picker import pick

            choices = {name: Row([(name or "no project", "")]) for name in [*self._projects, ""]}
            if (project := await pick(self.desk, "Preview in project", choices)) is not None:
                self._project = project
                await self.reload()

        self.desk.start(choose)

    def action_change(self) -> None:
        key = self.rows.key or ""
        if key == "mode":
            self.desk.start(self._choose_mode)
        elif host := self._hosts.get(key):
            self.desk.start(lambda: switch_host(self.desk, host))
        elif key == "capture":
            self.desk.start(
                lambda: self._set("recall.capture", not self.store.config.recall.capture)
            )
        elif (location := self._locations.get(key)) and location.name != HOME:
            self.desk.start(
                lambda: self._set(f"locations.{location.name}.share", not location.shared)
            )
        else:
            {"project": self.action_project, "prompt": self.action_prompt}.get(
                key, self.action_read
            )()

    def action_review(self) -> None:
        location = self._locations[self.rows.key or ""]
        section = HOME if location.name == HOME else f"locations.{location.name}"
        self.desk.start(lambda: self._set(f"{section}.review", not location.reviewed))

    def action_attach(self) -> None:
        store = self.store

        async def attach() -> None:
            from ...store.discovery import layout_hint
            from ..screens.dialogs import Ask

            path, name = "", ""
            detail = "It is shown where it is, and hidden from agents until you share it."
            while not name:
                if not (
                    path := await self.desk.ask(Ask("Attach a folder", detail, path, "~/notes"))
                ):
                    return
                try:
                    if "://" in path:
                        raise Refused("A server is attached from the shell: memtui attach URL")
                    name = await self.desk.write(partial(store.settings.attach, path))
                except Refused as refusal:
                    detail = str(refusal)
            place = store.location_for(f"{name}:")
            hint = await self.desk.read(lambda: layout_hint(place.layout.name, place.address))
            await self.desk.write(store.rescan, "reading")
            await self.desk.app.reload()
            self.rows.show(self.rows.keys, f"location:{name}")
            self.follow_cursor()
            if hint:
                self.desk.tell(hint)

        self.desk.start(attach)

    def action_detach(self) -> None:
        name = self._locations[self.rows.key or ""].name

        async def detach() -> None:
            detail = "Its memories stay as they are. memtui hides them until you attach it again."
            if await self.confirm(f"Detach {name}?", detail, "detach"):
                await self.desk.write(lambda: self.store.settings.detach(name))
                await self.desk.app.reload()

        self.desk.start(detach)

    async def _choose_mode(self) -> None:
        from ..screens.picker import pick

        choices = {
            mode: Row([(f"{mode:<13}", "primary"), (what, "muted")]) for mode, what in MODES.items()
        }
        if mode := await pick(self.desk, "Mode", choices):
            await self._set("gate.mode", mode)

    async def _set(self, key: str, value: object) -> None:
        await self.desk.write(lambda: self.store.settings.update({key: value}))
        self.desk.app.health_bar.flash([])  # its offer to undo is for an earlier change
        await self.desk.app.reload()


def _recall_page(when: str, project: str, recalled: "Recalled", when_empty: str) -> Page:
    lines = [
        Line(
            [
                *gauge(recalled.size, recalled.budget),
                (f"  {recalled.size:,} of {recalled.budget:,} bytes", ""),
            ]
        )
    ]
    lines += [
        Line([(f"Withheld from {ref}: text that {why}", "warning")])
        for ref, why in recalled.withheld
    ]
    lines += [Line([]), *(list(text_lines(recalled.text)) or [Line([(when_empty, "muted")])])]
    title = f"{when}, in {project}" if project else f"{when}, outside any project"
    given = count(len(recalled.refs), "memory") * bool(recalled.refs)
    return page_of(f"{title} {recalled.refs}", title, lines, given)
