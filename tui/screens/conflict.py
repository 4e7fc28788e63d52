"""Mine, theirs and the merge, when a memory changed while it was being edited."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from ...store.documents.threeway import DIVIDER, MINE, THEIRS
from ...store.editing.editing import Clash
from ...store.phrases import count
from ...store.visible import one_line
from ..markdown import diff_lines
from ..widgets.bars import KeyBar
from ..widgets.reader import Line, Reader, page_of


class ConflictScreen(ModalScreen[str]):
    """Answers with `merge`, `edit`, `mine` or `theirs`, or with nothing to go on editing."""

    BINDINGS = [
        Binding("m,ctrl+s", "dismiss('merge')", "save the merge"),
        Binding("e", "dismiss('edit')", "edit the merge"),
        Binding("1", "dismiss('mine')", "keep mine"),
        Binding("2", "dismiss('theirs')", "keep theirs"),
        Binding("escape", "dismiss", "back"),
    ]

    def __init__(self, clash: Clash) -> None:
        super().__init__()
        self._clash = clash

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return parameters != ("merge",) or not self._clash.merged.clashes

    def compose(self) -> ComposeResult:
        draft, theirs, merged = self._clash.draft, self._clash.theirs, self._clash.merged
        base = draft.base or ""
        what = "was deleted" if theirs is None else "changed"
        warning = f"! {one_line(draft.ref)} {what} while you edited. History keeps both texts."
        yield Static(Content(warning), id="banner")
        with Container(id="sides"):
            yield Reader(page_of("mine", "1 Mine", diff_lines(base, draft.text, 2)))
            yield Reader(
                page_of(
                    "theirs",
                    "2 Theirs",
                    diff_lines(base, theirs or "", 2),
                    "deleted" * (theirs is None),
                )
            )
        verdict = (
            f"{count(merged.clashes, 'overlap')} to settle: press e"
            if merged.clashes
            else "your text, as a new file"
            if theirs is None
            else "both changes fit"
        )
        lines = [_marked(line) for line in diff_lines(base, merged.text, 2)]
        yield Reader(page_of("merged", f"Merged · {verdict}", lines), id="merged")
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_focus(self.query_one("#merged"))


def _marked(line: Line) -> Line:
    text = "".join(text for text, _ in line.runs)
    return Line([(text, "warning bold")], ("  ", "")) if text in (MINE, DIVIDER, THEIRS) else line
