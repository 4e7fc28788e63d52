import json

import pytest


@pytest.fixture(autouse=True)
def connected(model, person, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    monkeypatch.setenv("DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("DISABLE_AUTOUPDATER", "1")
    person("setup", "claude")


def test_the_whole_loop(whole_loop, run_host):
    whole_loop("claude", lambda prompt: run_host("claude", "-p", prompt))


def test_the_person_is_told_what_waits_and_the_model_is_not(run_host, model, person):
    person("propose", "Prefers green tea", "--category", "personal")
    done = run_host("claude", "-p", "Hello", "--output-format", "stream-json", "--verbose")
    assert "memtui: 1 proposal to review" in done.stdout
    assert "to review, the oldest" not in model.heard


def test_the_stop_hook_carries_the_answer(run_host, model, person):
    person("config", "recall.capture", "true")
    model.script = ["Use the quokka fixture."]
    run_host("claude", "-p", "How do I fake the clock?")
    (hit,) = json.loads(person("search", "quokka", "--json"))
    note = "claude in shop. Asked: How do I fake the clock? Answered: Use the quokka fixture."
    assert note in person("show", hit["ref"])


def test_a_prompt_goes_on_when_the_settings_are_broken(run_host, home):
    (home / "config.toml").write_text("[gate]\nmode = 'loud'\n")
    assert run_host("claude", "-p", "Hello").stdout == "Done.\n"


def test_a_continued_conversation_is_not_given_its_recall_again(run_host, model, put):
    put("profile", "- [stated] Breeds axolotls\n")
    run_host("claude", "-p", "First question")
    run_host("claude", "--continue", "-p", "Second question")
    assert ("First question" in model.heard, model.heard.count("Breeds axolotls")) == (True, 1)
