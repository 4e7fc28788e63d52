import pytest

from memtui.store.recall import Conversation


@pytest.fixture
def note(put):
    """Write a memory of bullets, with the keywords as its header."""

    def write(ref, *facts, **header):
        lines = [f"{key}: {value}" for key, value in header.items()]
        lines = ["---", *lines, "---", ""] if header else []
        return put(ref, "\n".join([*lines, *(f"- {fact}" for fact in facts), ""]))

    return write


@pytest.fixture
def attach(configure, tmp_path):
    """Attach a folder as `work`, and return it."""

    def write(*, share):
        folder = tmp_path / "work"
        folder.mkdir(exist_ok=True)
        configure(f'[locations.work]\npath = "{folder}"\nshare = {str(share).lower()}\n')
        return folder

    return write


@pytest.fixture
def chat(agent):
    """One turn of a conversation that is saved in between, as hooks do. No prompt starts it."""

    def turn(prompt=None, project=""):
        conversation = Conversation(agent.home, "chat", afresh=prompt is None)
        if prompt is None:
            recalled = agent.recall.at_start(project, conversation)
        else:
            recalled = agent.recall.for_prompt(prompt, project, conversation)
        conversation.save()
        return recalled

    return turn
