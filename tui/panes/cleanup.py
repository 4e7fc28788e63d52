"""The Cleanup tab: what is wrong, worst first, and one key to mend each."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.binding import Binding

from ...store import Conflict, Refused
from ...store.cleanup.findings import split_for_bulk
from ...store.phrases import count
from ..desk import Desk
from ..pages.cleanup import (
    finding_page,
    finding_row,
    fixes_listed,
    is_pair_of_statements,
    size_text,
)
from ..pages.notice import notice
from ..widgets.reader import Page
from ..widgets.rows import Row
from .pane import SELECTING, SHARED_BINDINGS, Pane

if TYPE_CHECKING:
    from ...store.cleanup.cleanup import Choice
    from ...store.cleanup.findings import Finding


class CleanupPane(Pane):
    LABEL = "Cleanup"
    AT_ONCE = ("fix", "fix_kind", "dismiss")
    BINDINGS = [
        Binding("a", "fix", "fix", tooltip="Apply the fix that is shown"),
        Binding("r", "dismiss", "dismiss", tooltip="Dismiss it until its memory changes"),
        Binding("x", "other_fix", "other fix", tooltip="Pick another fix"),
        Binding("e", "edit", "edit first", tooltip="Edit the result, then save it"),
        Binding("A", "fix_kind", "fix all of this kind", tooltip="Fix every finding of this kind"),
        *SELECTING,
        Binding("f", "filter", "filter", tooltip="Show only one kind"),
        Binding("o", "open", "open", False, tooltip="Open the memory"),
        Binding("enter", "read", show=False),
        Binding("escape", "back", show=False),
        *SHARED_BINDINGS,
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._findings: dict[str, Finding] = {}
        self._labels: dict[str, str] = {}
        self._chosen: dict[str, Choice] = {}
        self._kind: str | None = None
        self._most = self._saved = 0
        self._scanned = self._scanning = self._stale = False
        self._undone: str | None = None

    @property
    def _shown(self) -> "Choice | None":
        page = self.reader.page
        return cast("Choice | None", page.subject) if page.key == self.rows.key else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        shown, several = self._shown, bool(self.rows.selected)
        fixes = shown[0].fixes if shown else ()
        return {
            "fix": several or bool(fixes),
            "fix_kind": bool(fixes) and not several,
            "dismiss": several or bool(shown),
            "other_fix": len(fixes) > 1,
            "edit": bool(shown) and not several,
            "open": bool(shown),
            "select": self.has_rows,
            "filter": bool(self._findings),
        }.get(action, True)

    def page_shown(self) -> None:
        self.refresh_bindings()

    def row(self, key: str) -> Row:
        finding = self._findings[key]
        return finding_row(finding, self._labels[finding.kind])

    async def reload(self, *, settling: bool = False) -> None:
        """The scan runs behind the list, which stays usable meanwhile."""
        self._stale = True
        if not self._scanning:
            self._scanning = True
            self.desk.start(self._scan, background=True)
        await self._list()

    async def _scan(self) -> None:
        from ...store.cleanup.findings import KINDS

        app, self._labels = self.desk.app, KINDS

        def scan() -> "tuple[list[Finding], int]":
            return self.store.cleanup.findings(
                app.progress_of("scanning")
            ), self.store.cleanup.saved_bytes()

        try:
            while self._stale:
                self._stale = False
                found, saved = await self.desk.at_length(scan)
                # A scan that a change has overtaken would bring back rows that were just fixed.
                if not (self._stale and self._scanned):
                    self._findings, self._saved = {it.key: it for it in found}, saved
                    self._scanned, self._most = True, max(self._most, len(found))
                    await self._list()
        finally:
            self._scanning = False
            app.health_bar.show_progress("")

    async def _list(self) -> None:
        if not any(it.kind == self._kind for it in self._findings.values()):
            self._kind = None
        keys = [key for key, it in self._findings.items() if self._kind in (None, it.kind)]
        done = self._most - len(self._findings)
        facts = [
            self._labels.get(self._kind or "", "Findings"),
            f"{done:,} of {self._most:,} done" * bool(done),
        ]
        facts.append(f"{size_text(self._saved)} saved" * bool(self._saved))
        back = next((key for key in keys if self._undone in self._findings[key].versions), None)
        self._undone = None if back or not self._scanning else self._undone
        self.show_rows(" · ".join(filter(None, facts)), keys, back)
        self.deselect(self.rows.selected.difference(self._findings))
        bar = self.desk.app.tab_bar
        bar.counts[self.LABEL] = len(self._findings)
        bar.redraw()
        await self.show_page()

    def point_at(self, ref: str) -> None:
        self._undone = ref

    async def page(self) -> Page:
        if not (key := self.rows.key):
            if not self._scanned:
                return notice("scanning", "Looking through every location…")
            saved = f" Fixes have saved {size_text(self._saved)} of context." * bool(self._saved)
            return notice(
                "clean",
                "✓ Nothing to clean up",
                f"No secrets, duplicates, contradictions or broken links.{saved}",
            )
        finding, chosen = self._choice(self._findings[key])

        def read() -> Page:
            dated = self.store.hits(finding.refs) if is_pair_of_statements(finding) else []
            ages = {hit.ref: self.store.clock() - hit.modified for hit in dated}
            try:
                plan = self.store.cleanup.preview((finding, chosen)) if finding.fixes else None
            except (Refused, Conflict) as error:
                return finding_page(finding, chosen, None, str(error), ages)
            return finding_page(finding, chosen, plan, "", ages)

        return await self.desk.read(read)

    def _choice(self, finding: "Finding") -> "Choice":
        """The fix that was picked, though others may have come or gone with other memories."""
        earlier, number = self._chosen.get(finding.key, (finding, 0))
        was, now = ([fix.label for fix in it.fixes] for it in (earlier, finding))
        if was != now:
            number = now.index(was[number]) if was[number] in now else 0
        return finding, number

    def _targets(self) -> "list[Finding]":
        shown = self._shown
        if self.rows.selected:
            return [self._findings[key] for key in self.rows.chosen]
        return [shown[0]] if shown else []

    def _remove(self, findings: "list[Finding]") -> None:
        gone = {finding.key for finding in findings}
        self._findings = {key: it for key, it in self._findings.items() if key not in gone}
        self.rows.show([key for key in self.rows.keys if key not in gone])
        self.select(set())

    def _fix(self, findings: "list[Finding]") -> None:
        choices = [self._choice(it) for it in findings if it.fixes]

        async def fix() -> None:
            secret = any(finding.secrets for finding in findings)
            undo = (
                "Secrets are erased from the history too, so undo cannot bring them back."
                if secret
                else "One undo takes it all back."
            )
            if secret or len(findings) > 1:
                title = f"Fix {count(len(choices), 'finding')}?"
                detail = f"{fixes_listed(choices)}\n\n{undo}"
                if not await self.confirm(title, detail, "fix", dangerous=secret):
                    return
            outcome = await self.desk.write(lambda: self.store.cleanup.fix(choices), "fixing")
            self.desk.report(outcome)
            if not outcome.failed:
                self._remove([finding for finding, _ in choices])
            await self.desk.app.reload()

        self.desk.start(fix)

    def action_fix(self) -> None:
        self._fix(self._targets())

    def action_fix_kind(self) -> None:
        kind = self._targets()[0].kind
        sure, _ = split_for_bulk([it for it in self._findings.values() if it.kind == kind])
        if sure:
            self._fix(sure)
        else:
            self.desk.tell(
                "Only a model finds these alike. Press a on each one that you agree with."
            )

    def action_dismiss(self) -> None:
        findings = self._targets()

        async def dismiss() -> None:
            self.desk.report(await self.desk.write(lambda: self.store.cleanup.dismiss(findings)))
            self._remove(findings)
            await self.desk.app.reload()

        self.desk.start(dismiss)

    def action_other_fix(self) -> None:
        if shown := self._shown:
            finding, chosen = shown
            self._chosen[finding.key] = finding, (chosen + 1) % len(finding.fixes)
            self.follow_cursor()

    def action_edit(self) -> None:
        async def edit_first(choice: "Choice") -> None:
            from ..editing import edit

            finding, chosen = choice
            ref = finding.fixes[chosen].editable if finding.fixes else ""
            draft = await self.desk.read(lambda: self.store.editing.begin(ref or finding.refs[0]))
            if not ref:
                await edit(self.desk, draft)
                return
            fixed = await self.desk.read(lambda: self.store.cleanup.fixed_text(choice, ref))
            save = partial(self.store.cleanup.fix_edited, choice)
            await edit(self.desk, replace(draft, text=fixed or draft.text), save=save)

        if shown := self._shown:
            self.desk.start(partial(edit_first, shown))

    def action_filter(self) -> None:
        async def choose() -> None:
            from ..screens.picker import pick

            kinds = Counter(finding.kind for finding in self._findings.values())
            rows = {
                kind: Row([(self._labels[kind], "")], [(f"{n:,}", "muted")])
                for kind, n in kinds.items()
            }
            if kind := await pick(self.desk, "Filter by", rows):
                self._kind = kind
                await self._list()

        self.desk.start(choose)

    def action_open(self) -> None:
        ref = self._targets()[0].refs[0]
        self.desk.start(lambda: self.desk.app.show_memory(ref))

    def action_back(self) -> None:
        if not self.step_back():
            self._kind = None
            self.desk.start(self._list)
