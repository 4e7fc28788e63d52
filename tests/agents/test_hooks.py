"""Hooks as the hosts run them: a process, with the event on stdin."""

import json
import re
import subprocess
import sys

import pytest

from memtui.store.changes.kinds import Create
from memtui.store.gate.secrets import scanner

HOSTS = ["pi", "claude", "codex", "cursor"]
EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "end": "Stop"}
CURSOR_EVENTS = {
    "start": "sessionStart",
    "prompt": "beforeSubmitPrompt",
    "end": "afterAgentResponse",
}
COMMAND = [sys.executable, "-m", "memtui.cli", "hook"]
FACT = "The cart tests are flaky because they share one Redis database"
QUESTION = "Why are the cart tests flaky?"


@pytest.fixture(autouse=True)
def memories(put):
    put("profile", "- [stated] Writes Go\n")
    put("topics/cart", f"---\ndescription: A lesson\ntags: [project:shop]\n---\n- {FACT}\n")


def run(*args, stdin):
    done = subprocess.run([*COMMAND, *args], input=stdin, capture_output=True, timeout=60)
    assert done.returncode == 0
    assert b"Traceback" not in done.stderr
    return json.loads(done.stdout or "{}")


@pytest.fixture
def hook(project, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # the project must come from the event

    def send(host, moment, **fields):
        if host == "cursor":
            event = {"conversation_id": "one", "workspace_roots": [str(project)]}
        else:
            event = {"session_id": "one", "cwd": str(project)}
        name = (CURSOR_EVENTS if host == "cursor" else EVENTS)[moment]
        return run(host, stdin=json.dumps({"hook_event_name": name, **event, **fields}).encode())

    return send


def given(reply):
    plain = reply.get("context") or reply.get("additional_context")
    return plain or reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_replies_to_claude_code_and_codex(hook, host):
    start, prompt = hook(host, "start"), hook(host, "prompt", prompt=QUESTION)
    for reply, name in [(start, "SessionStart"), (prompt, "UserPromptSubmit")]:
        inner = {"hookEventName": name, "additionalContext": given(reply)}
        assert reply == {"hookSpecificOutput": inner}
    assert ("Writes Go" in given(start), FACT in given(start)) == (True, False)
    assert ("Writes Go" in given(prompt), FACT in given(prompt)) == (False, True)
    assert hook(host, "prompt", prompt=QUESTION) == {}
    assert hook(host, "end", last_assistant_message="Done.") == {}


def test_replies_to_cursor(hook):
    start, prompt = hook("cursor", "start"), hook("cursor", "prompt", prompt=QUESTION)
    assert start == {"additional_context": given(start)}
    assert prompt == {"continue": True, "additional_context": given(prompt)}
    assert ("Writes Go" in given(start), FACT in given(prompt)) == (True, True)
    assert hook("cursor", "prompt", prompt=QUESTION) == {"continue": True}


def test_replies_to_pi(hook):
    status = "healthy · 2 memories · nothing to review"
    assert hook("pi", "start") == {"state": "healthy", "status": status}
    prompt = hook("pi", "prompt", prompt=QUESTION)
    assert (prompt["refs"], prompt["display"]) == (["profile", "topics/cart"], "summary")
    assert ("Writes Go" in given(prompt), FACT in given(prompt)) == (True, True)
    assert "[inferred]" in prompt["instructions"]
    assert given(hook("pi", "prompt", prompt=QUESTION)) == ""


@pytest.mark.parametrize(
    ("source", "again"), [("clear", True), ("compact", True), ("resume", False)]
)
def test_recall_comes_again_once_the_conversation_has_lost_it(hook, source, again):
    assert FACT in given(hook("claude", "prompt", prompt=QUESTION))
    assert ("Writes Go" in given(hook("claude", "start", source=source))) == again
    assert (FACT in given(hook("claude", "prompt", prompt=QUESTION))) == again


def test_conversations_and_projects_are_kept_apart(hook, tmp_path):
    hook("claude", "prompt", prompt=QUESTION)
    assert FACT in given(hook("claude", "prompt", prompt=QUESTION, session_id="two"))
    elsewhere = given(hook("claude", "prompt", prompt=QUESTION, session_id="3", cwd=str(tmp_path)))
    assert ("Writes Go" in elsewhere, FACT in elsewhere) == (True, False)


def test_start_up_and_prompt_recall_together_fit_in_what_a_host_passes_on(hook, put, configure):
    configure("[recall]\nstart_bytes = 8000\nmax_bytes = 10000\n")
    put("preferences", "".join(f"- Likes option {n} of the editor\n" for n in range(400)))
    put("flaky", "".join(f"- Cart tests are flaky for reason {n}\n" for n in range(400)))
    text = given(hook("claude", "prompt", prompt=QUESTION))
    assert 8000 < len(text) <= 10_000
    assert text.endswith("</memtui-recall>")


def test_the_person_is_told_of_waiting_proposals_once_and_when_there_are_more(hook, agent):
    agent.write(Create("Likes tea", category="personal"))
    assert hook("claude", "start")["systemMessage"].startswith("memtui: 1 proposal to review")
    assert hook("claude", "prompt", prompt="ok") == {}
    agent.write(Create("Owns a bicycle", category="personal"))
    assert hook("claude", "end")["systemMessage"].startswith("memtui: 2 proposals to review")


def test_turns_are_not_captured_by_default(hook, home):
    hook("claude", "prompt", prompt="How do I fake the wombat clock?")
    hook("claude", "end", last_assistant_message="Use the quokka fixture.")
    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert (b"wombat" in kept, b"quokka" in kept) == (False, False)


@pytest.mark.parametrize(("host", "field"), [("pi", "last_assistant_message"), ("cursor", "text")])
def test_a_captured_turn_is_found_by_search(hook, store, configure, host, field):
    scanner()  # as set-up does
    configure("[recall]\ncapture = true\n")
    hook(host, "prompt", prompt="How do I fake the clock?")
    hook(host, "end", **{field: "Use the quokka fixture."})
    (hit,) = store.search("quokka")
    note = f"{host} in shop. Asked: How do I fake the clock? Answered: Use the quokka fixture."
    assert note in store.read(hit.ref).text


@pytest.mark.parametrize("tail", [" lorem ipsum" * 90_000, " \ud83d \0"], ids=["1 MB", "not text"])
def test_an_odd_prompt_still_gets_its_recall(hook, tail):
    assert "Writes Go" in given(hook("claude", "prompt", prompt=QUESTION + tail))


@pytest.mark.parametrize(
    "stdin", [b"", b"{oops}", b"[{}]", b"\xff\xfe", b"[" * 100_000 + b"}"], ids=len
)
def test_input_that_is_no_event_is_reported(stdin):
    assert run("claude", stdin=stdin)["systemMessage"].startswith("memtui is offline: ")


@pytest.mark.parametrize("args", [[], ["emacs"], ["claude", "--new-option"], ["claude", "--home"]])
def test_a_usage_error_does_not_block_the_prompt(args):
    assert run(*args, stdin=b"{}") == {}


@pytest.mark.parametrize("host", HOSTS)
def test_bad_settings_are_reported_in_each_hosts_way(hook, configure, host):
    configure("[gate]\nmode = 'loud'\n")
    reply = hook(host, "prompt", prompt=QUESTION)
    if host == "cursor":
        assert reply == {"continue": True}
    else:
        assert re.search("offline.*gate.mode", reply["status" if host == "pi" else "systemMessage"])


def test_a_home_that_cannot_be_made_is_reported(home):
    reply = run("pi", "--home", home / "memories" / "profile.md" / "home", stdin=b"{}")
    assert reply["status"].startswith("offline · Not a directory")


def test_recall_needs_no_writable_state(hook, home):
    (home / "state").write_text("A file where the folder should be")
    assert FACT in given(hook("claude", "prompt", prompt=QUESTION))


def test_recall_does_not_wait_for_a_writer(hook, store):
    with store.writer.committer.locked():
        assert FACT in given(hook("claude", "prompt", prompt=QUESTION))


@pytest.mark.parametrize(("sent", "said"), [(b"{}", "Writes Go"), (b"{", "no answer within 3 s")])
def test_stdin_need_not_be_closed(sent, said):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "claude"], bufsize=0, **pipes) as process:
        process.stdin.write(sent)
        assert process.wait(60) == 0
        assert said in process.stdout.read().decode()


def test_a_hook_imports_nothing_heavy(memtui, project):
    event = json.dumps({"session_id": "one", "prompt": QUESTION})
    done = memtui("hook", "claude", stdin=event, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert FACT in done.stdout
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "sqlite3" in imported
    assert imported & {"textual", "rich", "mcp", "pydantic", "tomlkit", "watchfiles"} == set()
