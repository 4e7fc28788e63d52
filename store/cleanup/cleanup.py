"""List findings, and fix or dismiss them. Nothing is fixed unasked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..catalog import Catalog
from ..changes.adding import require_text
from ..changes.commit import Commit
from ..changes.plan import Plan, Workspace
from ..editing.drafts import Draft, Drafts
from ..erasing.erasure import Erasure, commit_and_erase
from ..erasing.redaction import masked
from ..errors import Conflict, Refused
from ..gate.refusals import secrets_added
from ..outcome import Outcome, outcome_of
from ..phrases import count, some
from ..writer import Writer
from .findings import KINDS, Finding
from .scanner import Scanner

# A finding, and which of its fixes to apply, counted from 0.
Choice = tuple[Finding, int]


class Cleanup:
    def __init__(self, catalog: Catalog, writer: Writer) -> None:
        catalog.require_person("clean up")
        self._catalog, self._writer, self._scanner = catalog, writer, Scanner(catalog)
        # For each memory, the secrets that the last scan found in it.
        self._secrets: dict[str, Sequence[str]] = {}

    def findings(self, progress: Callable[[int, int], None] | None = None) -> list[Finding]:
        found = self._scanner.scan(progress)
        sql = """SELECT fingerprint FROM declined JOIN changes c ON c.id = change
            WHERE kind = 'dismiss' AND finished AND NOT undone"""
        dismissed = set(self._catalog.state.column(sql))
        self._secrets = {it.refs[0]: it.secrets for it in found if it.secrets}
        return [self._masked(finding) for finding in found if finding.key not in dismissed]

    def _secrets_of(self, refs: Iterable[str]) -> set[str]:
        return {value for ref in refs for value in self._secrets.get(ref, ())}

    def _masked(self, finding: Finding) -> Finding:
        """A finding of any kind may quote a memory that holds a secret."""
        if not (values := self._secrets_of(finding.versions)):
            return finding
        return replace(
            finding,
            message=masked(finding.message, values),
            fixes=[replace(fix, label=masked(fix.label, values)) for fix in finding.fixes],
            sides=[(ref, masked(text, values)) for ref, text in finding.sides],
        )

    def saved_bytes(self) -> int:
        """By all the fixes that stand in the history."""
        sql = """SELECT sum(ifnull(length(old.data), 0) - ifnull(length(new.data), 0))
            FROM changes c JOIN steps ON change = c.id
            LEFT JOIN blobs old ON old.version = before LEFT JOIN blobs new ON new.version = after
            WHERE kind = 'cleanup' AND finished AND NOT undone"""
        return max(self._catalog.state.value(sql) or 0, 0)

    def preview(self, choice: Choice) -> Plan:
        """For showing only: secrets are masked in it."""
        plan = self._plan([choice])[0]
        values = {*choice[0].secrets} | self._secrets_of(step.ref for step in plan.steps)

        def shown(data: bytes | None) -> bytes | None:
            return data and masked(data.decode(errors="replace"), values).encode()

        steps = (replace(it, before=shown(it.before), after=shown(it.after)) for it in plan.steps)
        return replace(plan, steps=list(steps)) if values else plan

    def fixed_text(self, choice: Choice, ref: str) -> str | None:
        """What a memory would hold after the fix, to edit. None if the fix leaves it alone."""
        steps = self._plan([choice])[0].steps
        return next((step.new_text for step in steps if step.ref == ref), None)

    def _plan(self, choices: Sequence[Choice]) -> tuple[Plan, list[Finding]]:
        """The plan, and the findings that it fixes. Why any other is left out is in its notes."""
        workspace, on_disk = (Workspace(self._catalog, self._catalog.author) for _ in range(2))
        fixed: list[Finding] = []
        failures: list[Refused | Conflict] = []
        for finding, number in choices:
            try:
                fix = finding.fix_at(number)
                for ref, version in finding.versions.items():
                    on_disk.document(ref, version)
                with workspace.all_or_nothing():
                    fix.apply(workspace)
                    workspace.check_owners()
                fixed.append(finding)
            except (Refused, Conflict) as error:
                failures.append(error)
        if not fixed:
            raise failures[0] if failures else Refused("There is nothing to fix.")
        if failures:
            reasons = some(list(dict.fromkeys(map(str, failures))), 2)
            workspace.notes.append(
                f"{count(len(failures), 'finding')} could not be fixed: {reasons}"
            )
        kinds = {finding.kind for finding in fixed}
        what = KINDS[fixed[0].kind] if len(kinds) == 1 else "finding"
        detail = f"({what})" if len(fixed) == 1 else f"and more ({len(fixed):,} × {what})"
        return Plan("cleanup", fixed[0].refs[0], workspace.steps(), detail, workspace.notes), fixed

    def fix(
        self,
        choices: Sequence[Choice],
        edits: Mapping[str, str] | None = None,
        *,
        allow_secrets: bool = False,
    ) -> Outcome:
        """Apply fixes as one change. `edits` gives the person's own text for memories in it."""

        def work() -> Outcome:
            plan, fixed = self._plan(choices)
            if edits:
                plan = self._edited(plan, edits)
                if not allow_secrets and (refusal := secrets_added(plan)):
                    return refusal
            commit = partial(self._writer.commit, Commit(plan, self._catalog.author))
            if not (secrets := [value for finding in fixed for value in finding.secrets]):
                return commit()
            erasure = Erasure(secrets=secrets)
            outcome, notes = commit_and_erase(self._catalog, plan, commit, erasure)
            return replace(outcome, reasons=[*outcome.reasons, *notes])

        try:
            return self._writer.attempt(work)
        except (Refused, Conflict) as error:
            return outcome_of(error)

    def fix_edited(self, choice: Choice, draft: Draft, allow_secrets: bool) -> Outcome:
        outcome = self.fix([choice], {draft.ref: draft.text}, allow_secrets=allow_secrets)
        if not outcome.failed:
            Drafts(self._catalog.home).discard(draft)
        return outcome

    def _edited(self, plan: Plan, edits: Mapping[str, str]) -> Plan:
        workspace = Workspace(self._catalog, self._catalog.author)
        for step in plan.steps:
            workspace.put(step.ref, step.after)
        for ref, text in edits.items():
            require_text(text)
            workspace.write(ref, text)
        workspace.check_owners()
        return replace(plan, steps=workspace.steps())

    def dismiss(self, findings: Sequence[Finding]) -> Outcome:
        """Hide findings until one of their memories changes."""
        if not findings:
            return outcome_of(Refused("There is nothing to dismiss."))
        detail = (
            f"({KINDS[findings[0].kind]})"
            if len(findings) == 1
            else f"and {len(findings) - 1:,} more"
        )
        plan = Plan("dismiss", findings[0].refs[0], [], detail)
        commit = Commit(
            plan, self._catalog.author, declines=[(it.refs[0], it.key, "") for it in findings]
        )
        return self._writer.attempt(lambda: self._writer.commit(commit))
