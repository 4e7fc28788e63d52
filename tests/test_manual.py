"""The manual names the commands, keys and settings that exist, and no others."""

import re
import shlex
from pathlib import Path

import pytest

from memtui.cli.parsing import all_commands, parse
from memtui.tui.app import PANES, MemtuiApp
from memtui.tui.screens.pages import keys_of

ROOT = Path(__file__).parents[1]
each_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda it: it.name
)


def manual(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", manual(page))


@pytest.mark.parametrize("owner", [MemtuiApp, *PANES])
def test_every_key_is_in_the_manual(owner):
    rows = [f"| `{key}` | {says} |" for key, says in keys_of(owner).items()]
    assert [row for row in rows if row not in manual("app.md")] == []


def test_the_manual_lists_exactly_the_commands_and_only_their_options():
    table = manual("commands.md").split("## Output")[0]
    rows = re.findall(r"^\| `([a-z]+)([ `].*)", table, re.MULTILINE)
    assert {name for name, _ in rows} == set(all_commands()) - {""}
    for name, row in rows:
        options = {flag for it in all_commands()[name].arguments for flag in it.names}
        assert set(re.findall(r"--[a-z-]+", row)) <= options, name


def test_every_example_of_a_command_parses():
    examples = [
        line
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        for block in re.findall(r"(?s)```sh\n(.*?)```", manual(page))
        for line in re.findall(r"^memtui ([^|\n]*)", block, re.MULTILINE)
    ]
    assert len(examples) > 10
    for example in examples:
        parse(shlex.split(example, comments=True))


def test_the_manual_lists_exactly_the_settings(store):
    listed = re.findall(r"`([a-z]+\.[a-z_]+)`", prose_of("settings.md").split("| Key |")[1])
    assert set(listed) == set(store.settings.all())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


@each_page
def test_links_in_the_manual_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
