"""The links around a memory, to walk through and to add to."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.screen import ModalScreen

from ...store.changes.kinds import Link, Unlink
from ...store.link_tree import Branch, surroundings
from ...store.search.find import Found
from ..desk import Desk
from ..pages.memory import memory_page, open_memory, ref_runs
from ..pages.notice import notice
from ..widgets.bars import KeyBar
from ..widgets.reader import Reader
from ..widgets.rows import HEADING, Row, Rows


def _branch_row(branch: Branch) -> Row:
    lines = "".join("   " if last else "│  " for last in branch.lasts[:-1]) + (
        "└─" if branch.lasts[-1] else "├─"
    )
    label = (f"{branch.link.label} ", "muted" if branch.link.label == "mentions" else "accent")
    name = (
        ref_runs(branch.ref, room=36)
        if branch.ref
        else [(branch.link.written.target, "muted strike")]
    )
    return Row([(lines, "faint"), ("→ " if branch.outgoing else "← ", "secondary"), label, *name])


class LinksScreen(ModalScreen[str]):
    """Answers with a memory to open."""

    BINDINGS = [
        Binding("enter", "centre", "centre on it"),
        Binding("a", "accept", "link it"),
        Binding("d", "unlink", "unlink"),
        Binding("o", "open", "open"),
        Binding("u", "undo", "undo"),
        Binding("backspace", "retrace", "back", key_display="bksp"),
        Binding("escape,L,q", "dismiss", "close"),
    ]

    def __init__(self, desk: Desk, ref: str) -> None:
        super().__init__()
        self._desk, self._trail = desk, [ref]
        self._items: dict[str, tuple[str | None, Row]] = {}
        self._branches: dict[str, Branch] = {}
        self._rows = Rows(lambda key: self._items[key][1], id="rows")
        self._reader = Reader(id="reader")

    def compose(self) -> ComposeResult:
        with Container(id="around"):
            with Container(id="list"):
                yield self._rows
            yield self._reader
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_focus(self._rows)
        self._desk.start(self._load)

    @property
    def _ref(self) -> str | None:
        return self._items[self._rows.key][0] if self._rows.key else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        key = self._rows.key or ""
        return {
            "accept": key.startswith("suggested"),
            "unlink": key in self._branches and self._branches[key].link.written.kind == "typed",
            "retrace": len(self._trail) > 1,
            "centre": self._ref not in (None, self._trail[-1]),
            "open": self._ref is not None,
        }.get(action, True)

    async def _load(self, *, to_top: bool = False) -> None:
        centre = self._trail[-1]
        around = await self._desk.read(lambda: surroundings(self._desk.store, centre))
        self._branches = {f"branch {n}": it for n, it in enumerate(around.branches)}
        sections: dict[str, dict[str, tuple[str | None, Row]]] = {
            "": {
                "centre": (centre, Row(ref_runs(centre), glyph=("● ", "primary"))),
                **{key: (it.ref, _branch_row(it)) for key, it in self._branches.items()},
            },
            "Corrections, oldest first": {
                f"chain {ref}": (
                    ref,
                    Row(
                        ref_runs(ref),
                        [
                            ("stands", "success")
                            if ref == around.chain[-1]
                            else ("superseded", "muted")
                        ],
                        glyph=("↓ " if n else "  ", "secondary"),
                    ),
                )
                for n, ref in enumerate(around.chain)
            },
            "Suggested": {
                f"suggested {it.ref}": (
                    it.ref,
                    Row(ref_runs(it.ref), [(it.why, "muted")], glyph=("+ ", "success")),
                )
                for it in around.suggestions
            },
        }
        self._items = {key: item for items in sections.values() for key, item in items.items()}
        keys = [
            key
            for title, items in sections.items()
            if items
            for key in (*[HEADING, HEADING + title] * bool(title), *items)
        ]
        self._rows.title = "Links"
        self._rows.show(keys, to_top=to_top)
        await self._preview()

    async def _preview(self) -> None:
        store, ref = self._desk.store, self._ref
        opened = await self._desk.read(lambda: open_memory(store, ref) if ref else None)
        self._reader.show(
            memory_page(opened, Found([]), store.clock(), link_hint="")
            if opened
            else notice("none", "No memory has this name")
        )
        self.refresh_bindings()

    def on_rows_moved(self) -> None:
        self._desk.start(self._preview, replacing="link preview")

    def action_centre(self) -> None:
        self._trail.append(self._ref or self._trail[-1])
        self._desk.start(lambda: self._load(to_top=True))

    def action_retrace(self) -> None:
        self._trail.pop()
        self._desk.start(lambda: self._load(to_top=True))

    def action_open(self) -> None:
        self.dismiss(self._ref)

    def _write(self, change: Link | Unlink) -> None:
        async def write() -> None:
            await self._desk.change(lambda: self._desk.store.write(change))
            await self._load()

        self._desk.start(write)

    def action_accept(self) -> None:
        self._write(Link(self._trail[-1], "RELATES_TO", self._ref or ""))

    def action_unlink(self) -> None:
        link = self._branches[self._rows.key or ""].link
        self._write(Unlink(link.source, link.written.type, link.to or link.written.target))

    def action_undo(self) -> None:
        async def undo() -> None:
            await self._desk.undo()
            await self._load()

        self._desk.start(undo)
