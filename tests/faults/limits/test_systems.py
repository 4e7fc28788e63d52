"""The code for Windows and macOS, switched on here. It is no stand-in for a run on them."""

import errno
import json
import os
import stat
import subprocess
import sys
from importlib import import_module

import pytest
from faults.limits.ignoring_case import ignore_case

from memtui.store import Refused
from memtui.store.actor import shell_agent
from memtui.store.changes.kinds import Append, Create, Forget, Rename, Replace
from memtui.store.locations import exchange, swap

_KNOWING = """actor catalog database editing.external opening disk.durable
    locations.exchange locations.folder locations.swap"""


@pytest.fixture
def pretend(monkeypatch):
    def switch(system):
        other = type("sys", (), {"platform": system})
        for name in _KNOWING.split():
            monkeypatch.setattr(import_module(f"memtui.store.{name}"), "sys", other)
        exchange._renameat2.cache_clear()

    yield switch
    exchange._renameat2.cache_clear()


@pytest.fixture
def windows(pretend, monkeypatch):
    """With its rule that an open file can be neither replaced nor deleted."""
    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("open files are found through /proc")
    pretend("win32")

    def strict(act):
        def checked(*paths, **options):
            held = {os.path.realpath(it) for it in os.scandir("/proc/self/fd")}
            if held & {*map(str, paths)}:
                raise PermissionError(errno.EACCES, "The file is in use")
            return act(*paths, **options)

        return checked

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, strict(getattr(os, name)))


@pytest.fixture
def case_ignored(monkeypatch, tmp_path):
    ignore_case(monkeypatch, tmp_path)


def everyday(store, home, put):
    assert store.write(Create("- one", "a")).status == "stored"
    for change in (Append("a", "- two"), Rename("a", "b"), Forget("b")):
        assert store.write(change).status == "stored"
    assert store.undo().status == "stored"
    for word in ("alpha", "gamma", "delta", "sigma"):
        put("c", word)
        assert [hit.ref for hit in store.search(word)] == ["c"]
    assert store.purge("c").status == "purged"
    assert [it.name for it in (home / "memories").rglob("*") if it.is_file()] == ["b.md"]
    assert store.read("b").body.split() == ["-", "one", "-", "two"]


def test_everyday_work_on_macos(pretend, case_ignored, store, home, put):
    pretend("darwin")
    everyday(store, home, put)


def test_everyday_work_on_windows(windows, case_ignored, store, home, put):
    everyday(store, home, put)


@pytest.mark.parametrize("theirs", [b"", b"- theirs\n"])
def test_windows_waits_for_a_program_that_has_the_file_open(
    windows, store, put, monkeypatch, theirs
):
    path = put("a", "- one\n")
    with open(path, "ab") as other:
        monkeypatch.setattr(
            swap.time, "sleep", lambda _: other.write(theirs) + (other.close() or 0)
        )
        assert store.write(Append("a", "- two")).status == "stored"
    assert path.read_bytes() == b"- one\n" + theirs + b"- two\n"


@pytest.mark.parametrize(
    "path", ["aux.md", "NUL.a.md", "com1/a.md", "a?.md", "a./b.md", "..\\a.md"]
)
def test_names_that_windows_misreads_are_no_memories_there(pretend, store, path):
    pretend("win32")
    assert not store.locations["home"].holds(path)
    assert store.locations["home"].holds("console/auxiliary v1.2.md")


@pytest.mark.parametrize(
    "line, words",
    [
        (r'"C:\Program Files\Ed\ed.exe" --wait', [r"C:\Program Files\Ed\ed.exe", "--wait"]),
        (r"C:\Tools\ed.exe", [r"C:\Tools\ed.exe"]),
    ],
)
def test_the_editor_command_on_windows(pretend, store, put, monkeypatch, line, words):
    put("a", "one")
    pretend("win32")
    started = []
    monkeypatch.setenv("EDITOR", line)
    monkeypatch.setattr(subprocess, "call", started.append)
    store.editing.in_outside_editor(store.editing.begin("a"))
    assert started[0][:-1] == words


def test_a_drive_that_cannot_sync_a_folder(store, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert store.write(Create("A fact")).status == "stored"


@pytest.mark.parametrize("ignored", [False, True])
def test_one_file_has_one_ref_whether_or_not_case_is_ignored(request, store, put, ignored):
    if ignored:
        request.getfixturevalue("case_ignored")
    put("topics/auth", "- one\n"), put("profile", "- Likes tea\n"), put("Cafe\u0301", "- one\n")
    assert store.write(Append("caf\xe9", "- two")).ref == "Cafe\u0301"
    assert store.write(Append("Topics/AUTH", "- two")).ref == "topics/auth"
    assert store.write(Create("More", "TOPICS/more")).ref == "topics/more"
    too_long = Replace("PROFILE", "word " * 301, store.read("profile").version)
    assert "limit is 300" in store.write(too_long).reasons[0]
    assert sorted(store.find("").refs) == ["Cafe\u0301", "profile", "topics/auth", "topics/more"]


def test_a_name_that_differs_only_in_case_overwrites_nothing(case_ignored, store, put, home):
    put("dana", "- old\n")
    store.write(Forget("dana"))
    put("Dana", "- new\n"), put("Identity", "- mine\n")
    for outcome in (
        store.restore("dana"),
        store.write(Rename("Identity", "identity")),
        store.write(Append("identity", "- more")),
    ):
        assert "This file system takes" in outcome.reasons[0]
    files = {it.name: it.read_text() for it in (home / "memories").iterdir()}
    assert files == {"Dana.md": "- new\n", "Identity.md": "- mine\n"}
    assert sorted(store.find("").refs) == ["Dana", "Identity"]


def test_another_program_changes_only_the_case_of_a_name(case_ignored, store, put):
    path = put("auth", "- one\n")
    store.refresh()
    path.rename(path.with_name("Auth.md"))
    (change,) = store.outside.waiting()
    assert (change.kind, change.origin, change.ref) == ("renamed", "auth", "Auth")
    with pytest.raises(Refused, match="This file system takes"):
        store.outside.revert([change])
    assert (store.find("").refs, path.read_text()) == (["Auth"], "- one\n")


def test_an_export_from_where_case_counts(case_ignored, store, put, tmp_path):
    put("topics/a", "here")
    lines = [{"kind": "memory", "ref": it, "text": it} for it in ("z/b", "Z/B", "TOPICS/A")]
    lines = [{"format": "memtui", "version": 1}, *lines, {"kind": "end"}]
    (tmp_path / "export").write_text("\n".join(map(json.dumps, lines)))
    store.importer(str(tmp_path / "export")).run()
    texts = {ref: store.read(ref).text for ref in store.find("").refs}
    assert texts == {"topics/a": "here", "topics/a-2": "TOPICS/A", "z/b": "z/b", "z/b-2": "Z/B"}
    assert store.outside.waiting() == []


def test_the_null_device_is_no_person_on_windows(pretend, monkeypatch):
    pretend("win32")
    monkeypatch.setattr(os, "isatty", lambda _: True)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.fstat(-1))
    monkeypatch.setenv("CLAUDECODE", "1")
    assert shell_agent() == "claude"


def test_windows_waits_to_replace_settings_that_are_being_read(windows, store, home, monkeypatch):
    store.settings.set("gate.mode", "off")
    with open(home / "config.toml") as reader:
        monkeypatch.setattr(swap.time, "sleep", lambda _: reader.close())
        store.settings.set("gate.mode", "propose")
    assert "propose" in (home / "config.toml").read_text()


def test_no_file_is_read_or_written_in_the_systems_own_encoding(home):
    script = """
import sys
from memtui.cli import main
for words in (["add", "caf\\xe9 \\u8a18", "--name", "a"], ["config", "app.theme", "light"],
              ["context"], ["cleanup"], ["export"], ["setup", "pi", "--yes"], ["show", "a"]):
    sys.argv[1:] = words
    assert main() == 0, words
"""
    strict = ["-X", "warn_default_encoding", "-W", "always::EncodingWarning"]
    plain = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = subprocess.run([sys.executable, *strict, "-c", script], env=plain, capture_output=True)
    warned = [it for it in done.stderr.splitlines() if b"EncodingWarning" in it]
    assert (done.returncode, [it for it in warned if b"site-packages" not in it]) == (0, [])
    assert "café 記".encode() in done.stdout
