"""Input past a limit is refused with its cause, within little time and memory."""

import gzip
import json
import os
import subprocess

import pytest
from faults.rig import STRESS

from memtui.store.changes.kinds import Create
from memtui.store.search.schema import FORMAT

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
DEEP = "[" * 30_000
PROMPT = "where is the zeppelin moored " * 36_000


def gigabyte(path):
    with open(path, "wb") as file:
        file.truncate(1 << 30)


def loop(path):
    os.symlink(path, path)


def nested(path):
    path.write_text(DEEP)


ODD = [gigabyte, os.mkfifo, loop]


def test_odd_memories_are_listed_with_the_reason_and_hide_no_other(command, put, home):
    indented = "".join(f"  {line}\n" for line in BOMB.splitlines())
    put("plain", "- The zeppelin is moored at the pier\n")
    put("bomb", f"---\n{BOMB}tags: *a11\nlinks:\n{indented}---\nzeppelin\n")
    put("deep", f"---\ntags: {DEEP}\n---\nzeppelin\n")
    put("stairs", "---\nlinks:\n" + "".join(f"{' ' * n}- a:\n" for n in range(2, 200, 4)) + "---\n")
    for make in ODD:
        make(home / f"memories/{make.__name__}.md")
    (home / "memories/round").symlink_to(".")
    listed = {it["ref"]: it["problem"] for it in json.loads(command("list", "--json")[1])}
    assert "nest" in listed.pop("deep")
    assert listed == {
        "plain": "",
        "bomb": "",
        "stairs": "header line 2: links: nested more than 32 levels deep",
        "gigabyte": "too large to read (1,073,741,824 bytes; the limit is 4 MiB)",
        "mkfifo": "not a regular file",
        "loop": "cannot be read: Too many levels of symbolic links",
    }
    for words in (["cleanup"], ["export"], ["context", "--prompt", "zeppelin pier"]):
        assert command(*words)[1]
    for ref in ("gigabyte", "mkfifo", "loop"):
        code, said = command("append", ref, "- more")
        assert (code, listed[ref] in said) == (1, True)
    said = command("--home", home.with_name("other"), "import", home / "memories", "--yes")[1]
    assert "plain.md → topics/plain" in said and "the limit is 4 MiB" in said


def test_folders_as_deep_as_a_path_can_be(command, put, home):
    folder = str(put("d/" * 64 + "a", "- zeppelin\n").parent)
    try:
        for _ in range(1200):
            os.mkdir(folder := f"{folder}/d")
        with open(f"{folder}/b.md", "w") as file:
            file.write("- zeppelin\n")
        assert [it["name"] for it in json.loads(command("list", "--json")[1])] == ["a"]
        assert "more than 64 folders deep" in command("status")[1]
        assert "more than 64 folders deep" in command("export")[1]
    finally:
        subprocess.run(["rm", "-rf", home], check=True)  # too deep for Python's own removal


@pytest.mark.parametrize(
    "make, cause",
    [
        (gigabyte, "larger than 1 MiB"),
        (os.mkfifo, "not a regular file"),
        (loop, "symbolic links"),
        (lambda path: path.write_text(f"a = {DEEP}"), "nested too deeply"),
        (lambda path: path.write_text("a" + ".a" * 400_000 + " = 1"), "nested too deeply"),
        (lambda path: path.write_text("[a" + ".a" * 400_000 + "]"), "nested too deeply"),
    ],
)
def test_odd_settings(command, home, make, cause):
    home.mkdir()
    make(home / "config.toml")
    for words in (["list"], ["config", "gate.mode", "off"]):
        code, said = command(*words)
        assert (code, cause in said, "config.toml" in said) == (1, True, True), said[:500]


def test_an_alias_bomb_in_another_products_settings(command, store, tmp_path):
    (folder := tmp_path / "hermes/memories").mkdir(parents=True)
    (folder / "MEMORY.md").write_text("one")
    (tmp_path / "hermes/config.yaml").write_text(f"{BOMB}memory:\n  memory_char_limit: *a11\n")
    store.settings.attach(str(folder), "hermes", "hermes")
    code, said = command("append", "hermes:MEMORY", "long " * 500)
    assert (code, "2,200" in said) == (1, True)


@pytest.mark.parametrize(
    "make, cause",
    [
        (gigabyte, "more than 256 MiB"),
        (os.mkfifo, "a pipe that nothing was written to"),
        (loop, "symbolic links"),
        (lambda path: path.write_text('{"nodes": ' + DEEP), "more than 100 levels deep"),
        (lambda path: path.write_bytes(gzip.compress(bytes(1 << 20)) * 1024), "more than 256 MiB"),
    ],
)
def test_odd_imports(command, tmp_path, make, cause):
    make(tmp_path / "odd")
    code, said = command("import", tmp_path / "odd", "--yes")
    assert (code, cause in said) == (1, True), said


def test_a_pipe_is_read_only_if_something_writes_to_it(command, put, tmp_path):
    path, pipe = put("a", "old\n"), tmp_path / "pipe"
    os.mkfifo(pipe)
    assert (command("edit", "a", "--file", pipe)[0], path.read_text()) == (1, "old\n")
    with subprocess.Popen(["sh", "-c", 'echo new > "$0"', pipe]):
        assert (command("edit", "a", "--file", pipe)[0], path.read_text()) == (0, "new\n")


@pytest.mark.parametrize(
    "words, code, cause",
    [
        ("add -", 1, "larger than 4 MiB"),
        ("context --prompt -", 1, "larger than 4 MiB"),
        ("import - --yes", 1, "more than 256 MiB"),
        ("hook claude", 0, "larger than 8 MiB"),
    ],
)
def test_endless_input(command, words, code, cause):
    with open("/dev/zero", "rb") as endless:
        answer = command(*words.split(), stdin=endless)
    assert (answer[0], cause in answer[1]) == (code, True), answer


OWN_FILES = [
    *("memories/.links.jsonl", "state/state.db", "state/write.lock", "state/writing"),
    *(
        "state/drafts/a.json",
        "state/sync/ledger.json",
        "model/model.json",
        f"cache/index-{FORMAT}.db",
    ),
    *("state/write.pulse", "state/erasing.json", "state/suspect"),
]
EVERYDAY = """
import sys
from memtui.cli import main
for words in ("list", "status", "append a more", "link a PART_OF b", "context", "undo", "show a"):
    sys.argv[1:] = words.split()
    print(words, "->", main())
"""


@pytest.mark.parametrize("make", [*ODD, nested] if STRESS else [os.mkfifo])
@pytest.mark.parametrize("name", OWN_FILES)
def test_an_odd_file_among_memtuis_own_stops_no_reading(capped, put, home, name, make):
    put("a", "- zeppelin\n"), put("b", "- pier\n")
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    make(home / name)
    said = capped("-c", EVERYDAY)[1]
    assert "list -> 0" in said and "show a -> 0" in said, said
    assert "-> 1" not in said or os.path.basename(name) in said or str(home) in said, said


@pytest.mark.parametrize("make", ODD)
def test_odd_settings_of_a_host(command, tmp_path, make):
    (tmp_path / "user/.claude").mkdir()
    make(tmp_path / "user/.claude/settings.json")
    code, said = command("setup", "claude", "--yes")
    assert (code, "settings.json" in said) == (1, True), said


@pytest.fixture
def moored(store):
    store.write(Create("The zeppelin is moored at the pier", "zeppelin"))


def test_a_megabyte_prompt(command, moored):
    assert "at the pier" in command("context", "--prompt", "-", stdin=PROMPT.encode())[1]
    code, said = command("hook", "claude", stdin=json.dumps({"prompt": PROMPT}).encode())
    # The hook gives up after 3 s, which a busy machine may reach.
    assert (code, "at the pier" in said or "no answer within" in said) == (0, True), said


def test_a_hooks_input_nested_without_end(command):
    assert "not a JSON object" in command("hook", "claude", stdin=f'{{"a":{DEEP}}}'.encode())[1]


def test_a_megabyte_in_any_argument_of_a_tool(capped, moored):
    script = """
import asyncio, sys
from mcp import Client
from memtui.agents.server import Session, build_server

async def main(huge):
    async with Client(build_server(Session(None, "pi"))) as client:
        for tool in (await client.list_tools()).tools:
            schema = tool.input_schema
            usual = {name: "zeppelin" for name in schema.get("required", [])}
            for name, kind in schema["properties"].items():
                value = [huge] if "array" in str(kind) else huge
                (part,) = (await client.call_tool(tool.name, {**usual, name: value})).content
                print(tool.name, name, len(part.text), part.text.split()[0])

asyncio.run(main(sys.stdin.read()))
"""
    lines = capped("-c", script, stdin=PROMPT.encode())[1].splitlines()
    answers = [line.split() for line in lines if line.startswith("memory_")]
    assert len(answers) > 20
    assert [it for it in answers if int(it[2]) > 30_000 or it[3] in ("stored", "queued")] == []
    assert [line[:200] for line in lines if len(line) > 30_000] == []


def test_endless_input_to_the_server(command):
    with open("/dev/zero", "rb") as endless:
        code, said = command("mcp", stdin=endless)
    assert (code, "8 MiB" in said) == (1, True), said
