"""Secrets, odd remotes, odd git settings and odd trees."""

import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memtui.store import MemtuiError, Refused, Store
from memtui.store.changes.kinds import Append, Forget
from memtui.store.sync import git as running
from memtui.store.sync.address import checked_url, shown_url

SECRET = "AKIA" + "Q7ZP4M2XW9KD3LRT"


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def holders(root, text):
    return [it for it in root.rglob("*") if it.is_file() and text.encode() in it.read_bytes()]


@pytest.mark.parametrize("where", ["body", "name"])
def test_a_secret_stops_the_push_and_no_commit_ever_holds_it(a, b, remote, share, converge, where):
    share({"m": "- one\n"})
    b.write(Append("m", "- two")), b.sync()
    ref = "keys" if where == "body" else f"keys {SECRET}"
    a.put(ref, f"- {SECRET if where == 'body' else 'id'}\n"), a.put("fine", "- fine\n")
    report = a.attempt()
    assert "keys" in report.problems[0] and "AWS access key id" in report.problems[0]
    assert SECRET not in repr(report) and holders(a.root / "state" / "sync", SECRET) == []
    assert report.received == ["m"] and remote.paths() == ["m.md"]
    a.write(Forget(ref))
    assert sorted(converge(a, b)) == ["fine.md", "m.md"]
    assert SECRET.encode() not in remote.everything()


def test_an_allowed_secret_stops_no_later_push(a, b, converge):
    a.put("keys", f"- {SECRET}\n")
    a.sync(allow_secrets=True), b.sync()
    b.write(Append("keys", "- rotated in May"))
    converge(b, a)


def test_purge_reaches_the_copy_here_and_says_what_it_cannot(a, b, remote, share, converge):
    share({"m": "- a private matter\n"})
    (note,) = a.store.purge("m").reasons
    assert f"git history of {remote.path}" in note and "out of memtui's reach" in note
    assert sorted(os.listdir(a.root / "state" / "sync")) == ["ledger.json", "sync.lock"]
    assert converge(a, b) == {} and holders(a.root, "private matter") == []


@pytest.mark.parametrize(
    "url",
    [
        "--upload-pack=x",
        "ext::sh -c x",
        "fd::3",
        "ssh://-oX/r",
        "me@-oX:r",
        "odd://h/r",
        "",
        "a\nb",
    ],
)
def test_a_remote_that_is_no_address_is_refused(url):
    with pytest.raises(Refused):
        checked_url(url)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:p@s/s@example.com/r.git", "https://example.com/r.git"),
        ("https://token@example.com/r.git?key=1", "https://example.com/r.git"),
        ("ssh://me:pass@example.com/r", "ssh://example.com/r"),
        ("git@example.com:me/r.git", "git@example.com:me/r.git"),
    ],
)
def test_credentials_are_left_out(url, shown):
    assert shown_url(checked_url(url)) == shown


@pytest.fixture
def locked_server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.logins.append(self.headers["Authorization"])
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.logins = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("login", ["", "me:hunter2x@"])
def test_a_refused_login_neither_hangs_nor_shows_the_password(
    memtui, locked_server, login, tmp_path, monkeypatch
):
    monkeypatch.setenv("SSH_ASKPASS", str(script(tmp_path / "dialog", "echo typed")))
    done = memtui(
        "sync", "--json", "--remote", f"http://{login}127.0.0.1:{locked_server.server_port}/r"
    )
    assert done.returncode == 1 and "Cannot reach http://127.0.0.1" in done.stderr
    assert "hunter2x" not in done.stdout + done.stderr
    assert any(locked_server.logins) == bool(login)


def test_the_persons_credential_helper_and_ssh_are_used(a, remote, tmp_path, locked_server):
    ssh = script(tmp_path / "ssh", 'for last; do :; done; exec sh -c "git ${last#git-}"')
    helper = script(tmp_path / "helper", "echo username=me; echo password=pw")
    (tmp_path / "user" / ".gitconfig").write_text(
        f"[core]\nsshCommand = {ssh}\n[credential]\nhelper = {helper}\n"
    )
    a.put("m", "- one\n")
    assert a.store.sync.run(f"me@localhost:{remote.path}").sent == ["m"]
    with pytest.raises(MemtuiError, match="Cannot reach"):
        a.store.sync.run(f"http://127.0.0.1:{locked_server.server_port}/r")
    assert "Basic bWU6cHc=" in locked_server.logins
    assert a.store.sync.run().remote == f"me@localhost:{remote.path}"  # a failed one is not kept


def test_a_remote_that_never_answers_is_given_up(a, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", str(script(tmp_path / "ssh", "exec sleep 600")))
    monkeypatch.setattr(running, "TIMEOUT_SECONDS", 1)
    with pytest.raises(MemtuiError, match="did not finish"):
        a.store.sync.run("localhost:r")


def test_the_persons_git_settings_change_nothing(a, b, remote, tmp_path, monkeypatch, converge):
    user, own = tmp_path / "user", a.memories / ".git"
    remote.git("init", a.memories)
    before = {it: it.read_bytes() for it in own.rglob("*") if it.is_file()}
    for hook in ("pre-push", "pre-commit", "post-checkout"):
        script(user / "hooks" / hook, "exit 1")
    (user / "attributes").write_text("* text eol=crlf filter=upper ident\n")
    (user / "ignored").write_text("*.md\n")
    (user / ".gitconfig").write_text(f"""
        [core]\nautocrlf = true\nhooksPath = {user}/hooks\nattributesFile = {user}/attributes
        excludesFile = {user}/ignored\n[filter "upper"]\nclean = tr a-z A-Z\nsmudge = tr a-z A-Z
        [commit]\ngpgSign = true\n[push]\ngpgSign = true\npushOption = x\n[gpg]\nprogram = false
        [init]\ndefaultBranch = mine\n[user]\nuseConfigOnly = true
        [safe]\nbareRepository = explicit\n[clone]\ndefaultRemoteName = up\n""")
    for name in ("GIT_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE", "GIT_NAMESPACE"):
        monkeypatch.setenv(name, str(own))
    a.put("m", text := b"- one\r\n- $Id$\n"), b.put("n", b"- two\n")
    assert converge(a, b) == {"m.md": text, "n.md": b"- two\n"}
    assert remote.git("show", "trunk:m.md") == text
    assert before == {it: it.read_bytes() for it in own.rglob("*") if it.is_file()}


def test_odd_entries_are_reported_and_stay_on_the_remote(a, remote):
    def blob(data):
        return remote.git("hash-object", "-w", "--stdin", given=data).strip()

    def tree(*rows):
        return remote.git("mktree", "-z", "--missing", given=b"\0".join([*rows, b""])).strip()

    file = b"100644 blob %s\t" % blob(b"- text\n")
    folder = b"040000 tree %s\t" % tree(file + b"x.md")
    root = tree(
        *(file + it for it in (b"fine.md", b"run.sh", b".gitattributes", b"\xff.md", b"a\nb.md")),
        *(folder + it for it in (b"..", b".hidden", b"node_modules", b"n" * 300)),
        b"100644 blob %s\thuge.md" % blob(b"x" * (4 << 20) + b"x"),
        b"120000 blob %s\tlink.md" % blob(b"../config.toml"),
        b"160000 commit %s\tsub" % (b"1" * 40),
    )
    remote.git("branch", "trunk", remote.git("commit-tree", "-m", "Odd", root).strip())
    theirs = remote.paths()
    a.put("link", "- mine\n"), a.put("sub/inner", "- mine\n"), a.put("new", "- mine\n")
    report = a.sync()
    assert sorted(report.left_alone) == sorted({*theirs, "sub/inner.md"} - {"fine.md"})
    assert sorted(a.files()) == ["fine.md", "link.md", "new.md", "sub/inner.md"]
    assert remote.paths() == sorted([*theirs, "new.md"], key=remote.paths().index)
    assert not (a.root / "x.md").exists() and a.text("link") == "- mine\n"


@pytest.mark.parametrize("obstacle", ["symlink", "huge", "linked folder"])
def test_a_file_out_of_reach_is_not_deleted_and_catches_up(
    a, b, remote, share, converge, tmp_path, obstacle
):
    share({"topics/m": "- one\n"})
    path, outside = a.memories / "topics" / "m.md", tmp_path / "outside"
    shutil.move(path.parent, outside)
    if obstacle == "linked folder":
        path.parent.symlink_to(outside)
    else:
        path.parent.mkdir()
        path.symlink_to(outside / "m.md") if obstacle == "symlink" else a.put(
            "topics/m", "x" * (5 << 20)
        )
    b.write(Append("m", "- two")), b.sync()
    assert list(a.sync().left_alone) == ["topics/m.md"] and a.sync().sent == []
    path.parent.unlink() if obstacle == "linked folder" else shutil.rmtree(path.parent)
    shutil.move(outside, path.parent)
    assert converge(a, b) == {"topics/m.md": b"- one\n- two\n"}


def test_an_agent_cannot_sync_or_see_the_remote(a, b, memtui, remote):
    a.put("m", "- mine\n"), b.put("m", "- theirs\n")
    b.sync(), a.sync()
    shell = {"CLAUDECODE": "1", "MEMTUI_HOME": str(a.root)}
    for words in (["sync"], ["sync", "--remote", remote.path], ["approve", "1"]):
        done = memtui(*words, env=shell)
        assert done.returncode == 1 and "Only the person" in done.stderr
    assert "remote.git" not in memtui("status", env=shell).stdout
    with Store.open(a.root, agent="sync") as agent:
        assert agent.inbox.waiting() == []


def test_the_commands_from_first_sync_to_decision(a, b, memtui, remote):
    def on(it, *words):
        return memtui(*words, "--home", it.root)

    assert "--remote URL" in on(a, "sync").stderr
    a.put("m", "- theirs\n"), b.put("m", "- mine\n")
    said = on(a, "sync", "--remote", os.path.relpath(remote.path)).stdout
    assert said == f"synced with {remote.path}: sent 1 change\n"
    assert json.loads(on(b, "sync", "--json", "--remote", remote.path).stdout)["conflicts"] == ["m"]
    (item,) = json.loads(on(b, "pending", "--json").stdout)
    assert item["diff"] == ["@ m", "- - mine", "+ - theirs"]
    assert on(b, "approve", item["id"]).returncode == 0 and b.files() == a.files()
    assert f"last sync: just now, with {remote.path}" in on(b, "status").stdout
    shutil.rmtree(remote.path)
    assert on(b, "sync").returncode == 1 and "stopped: Cannot reach" in on(b, "status").stdout
