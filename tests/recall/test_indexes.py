import pytest


@pytest.fixture
def claude(configure, tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    (folder / "deploys.md").write_text("- Staging deploys need the zebra token\n")
    (folder / "fonts.md").write_text("- Prefers Iosevka\n")
    (folder / "MEMORY.md").write_text(
        "# Memory index\n\n- [Deploys](deploys.md) — staging deploys need the zebra token\n"
        "- **[Fonts](fonts.md)**: Iosevka\n- The walrus cluster restarts on Sundays\n"
    )
    configure(f'[locations.cc]\npath = "{folder}"\nlayout = "claude"\nshare = true\n')


def test_pointer_lines_are_not_recalled(claude, agent):
    assert agent.recall.for_prompt("which token do staging deploys need?").refs == ["cc:deploys"]


def test_other_facts_in_an_index_come_without_its_pointers(claude, agent):
    recalled = agent.recall.for_prompt("when does the walrus cluster restart?")
    assert recalled.refs == ["cc:MEMORY"]
    assert "Sundays" in recalled.text
    assert ".md" not in recalled.text
