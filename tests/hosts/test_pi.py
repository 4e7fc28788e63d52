import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

OPTIONS = ["--provider", "scripted", "--model", "m1"]
FACT = "The cart tests are flaky because they share one Redis database"
QUESTION = "Why are the cart tests flaky?"


@pytest.fixture(autouse=True)
def folder(model, person, put, monkeypatch):
    folder = Path(os.environ["HOME"], ".pi", "agent")
    folder.mkdir(parents=True)
    provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": "none"}
    models = {"providers": {"scripted": {**provider, "models": [{"id": "m1"}]}}}
    (folder / "models.json").write_text(json.dumps(models))
    monkeypatch.setenv("PI_OFFLINE", "1")
    monkeypatch.setenv("PI_TELEMETRY", "0")
    put("topics/cart", f"---\ndescription: A testing lesson\n---\n- {FACT}\n")
    person("setup", "pi")
    return folder


class Rpc:
    def __init__(self, process):
        self.process, self.events = process, []

    def send(self, command, until):
        """The events up to and including the first of the type `until`."""
        print(json.dumps(command), file=self.process.stdin, flush=True)
        start = len(self.events)
        for line in self.process.stdout:
            self.events.append(json.loads(line))
            if self.events[-1]["type"] == until:
                return self.events[start:]
        raise AssertionError(f"pi ended early: {self.process.stderr.read()}")

    def prompt(self, text):
        until = "response" if text.startswith("/") else "agent_settled"
        return self.send({"type": "prompt", "message": text}, until)

    @property
    def footer(self):
        return [it["statusText"] for it in self.events if it.get("statusKey") == "memtui"][-1]


def notices(events):
    return [it["message"] for it in events if it.get("method") == "notify"]


@pytest.fixture
def rpc(programs, project):
    @contextmanager
    def start():
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [programs / "pi", *OPTIONS, "--no-session", "--mode", "rpc"]
        with subprocess.Popen(command, cwd=project, encoding="utf-8", **pipes) as process:
            watchdog = threading.Timer(90, process.kill)
            watchdog.start()
            try:
                yield (pi := Rpc(process))
                assert (process.communicate()[1], process.returncode) == ("", 0)
                assert [it for it in pi.events if it["type"] == "extension_error"] == []
            finally:
                watchdog.cancel()
                process.kill()

    return start


def test_the_whole_loop(whole_loop, run_host):
    def converse(prompt):
        done = run_host("pi", *OPTIONS, "--no-session", "-p", prompt)
        assert (done.stdout, done.stderr) == ("Done.\n", "")

    whole_loop("pi", converse)


def test_the_footer_follows_the_store(rpc, model):
    with rpc() as pi:
        pi.prompt("Hello")
        assert pi.footer == "● memtui healthy · 1 memory · nothing to review"
        model.script = [("memory_append", {"ref": "profile", "content": "- [stated] Writes Go"})]
        pi.prompt("I write Go")
        assert pi.footer == "● memtui healthy · 1 memory · 1 to review"


@pytest.mark.parametrize("display", ["hidden", "summary", "full"])
def test_display_modes(rpc, model, person, display):
    person("config", "recall.display", display)
    with rpc() as pi:
        events = pi.prompt(QUESTION)
    ended = [it["message"] for it in events if it["type"] == "message_end"]
    (recall,) = [it for it in ended if it.get("customType") == "memtui"]
    assert recall["display"] == (display == "full")
    assert notices(events) == ["memtui recalled topics/cart"] * (display == "summary")
    assert FACT in model.heard


def test_commands_answer_without_the_model(rpc, model):
    with rpc() as pi:
        assert "healthy" in notices(pi.prompt("/memory-status"))[0]
        assert FACT in notices(pi.prompt(f"/memory-recall {QUESTION}"))[0]
        assert "topics/cart: A testing lesson" in notices(pi.prompt("/memory-recall"))[0]
        assert notices(pi.prompt("/memory-recall zebra")) == ["Nothing would be recalled."]
    assert model.requests == []


def test_nothing_is_given_twice_until_a_new_session(rpc, model):
    with rpc() as pi:
        pi.prompt(QUESTION)
        pi.prompt(QUESTION)
        assert model.heard.count(FACT) == 1
        assert model.heard.count("`- [inferred]` you concluded it") == 1
        pi.send({"type": "new_session"}, "response")
        pi.prompt(QUESTION)
        assert (model.heard.count(QUESTION), model.heard.count(FACT)) == (1, 1)


def test_a_continued_session_is_not_given_its_recall_again(run_host, model):
    run_host("pi", *OPTIONS, "-p", QUESTION)
    run_host("pi", *OPTIONS, "--continue", "-p", QUESTION)
    assert (model.heard.count(QUESTION), model.heard.count(FACT)) == (2, 1)


def test_recall_comes_again_after_a_compaction(rpc, model, folder):
    (folder / "settings.json").write_text('{"compaction": {"keepRecentTokens": 1}}')
    with rpc() as pi:
        pi.prompt(QUESTION)
        pi.prompt("Thanks")
        assert pi.send({"type": "compact"}, "response")[-1]["success"]
        pi.prompt(QUESTION)
    assert (model.heard.count(QUESTION), model.heard.count(FACT)) == (1, 1)


def test_turn_capture(run_host, model, person):
    person("config", "recall.capture", "true")
    model.script = ["Use the quokka fixture."]
    run_host("pi", *OPTIONS, "--no-session", "-p", QUESTION)
    (hit,) = json.loads(person("search", "quokka", "--json"))
    note = f"pi in shop. Asked: {QUESTION} Answered: Use the quokka fixture."
    assert note in person("show", hit["ref"])


def stand_in(folder, program, script=None):
    """Point the extension at another program in memtui's place."""
    extension, pinned = folder / "extensions" / "memtui.js", json.dumps([str(program)])
    extension.write_text(re.sub(r"(?<=LEADING\] = ).*", lambda _: pinned, extension.read_text()))
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)


def test_a_command_that_hangs_is_given_up(rpc, folder, tmp_path):
    script = 'trap "" TERM; [ "$1" = status ] || exit; sleep 8; echo late'
    stand_in(folder, tmp_path / "memtui", script)
    with rpc() as pi:
        assert "memtui is offline." in notices(pi.prompt("/memory-status"))


@pytest.mark.parametrize("fault", ["missing", "crashing", "misconfigured"])
def test_pi_carries_on_without_memtui(rpc, run_host, model, folder, home, tmp_path, fault):
    if fault == "misconfigured":
        (home / "config.toml").write_text("[gate]\nmode = 'loud'\n")
    else:
        crash = "echo nonsense; echo Traceback >&2; exit 1"
        stand_in(folder, tmp_path / "memtui", crash if fault == "crashing" else None)
    with rpc() as pi:
        pi.prompt(QUESTION)
        assert pi.footer.startswith("○ memtui offline")
        assert any("memtui is offline" in it for it in notices(pi.prompt("/memory-recall")))
    assert QUESTION in model.heard
    assert FACT not in model.heard
    done = run_host("pi", *OPTIONS, "--no-session", "-p", QUESTION)
    assert (done.stdout, done.stderr) == ("Done.\n", "")
