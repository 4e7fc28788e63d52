import json
import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("facts")


def search_kind(memtui):
    return json.loads(memtui("status", "--json").stdout)["search"]


def test_set_up_use_and_remove(memtui, model_folder, tmp_path):
    assert "search: by words (" in memtui("status").stdout
    assert memtui("setup", "semantic", "--model", model_folder).returncode == 1  # not confirmed
    assert memtui("setup", "semantic", "--model", model_folder, "--yes").returncode == 0
    assert search_kind(memtui) == {
        "kind": "meaning",
        "model": str(model_folder),
        "waiting": 0,
        "problem": "",
    }
    assert "topics/n-car" in memtui("search", "vehicle maintenance").stdout
    event = json.dumps({"prompt": "when does the car go in for maintenance"})
    assert "automobile" in memtui("hook", "claude", stdin=event).stdout
    # ONNX Runtime keeps a device id under HOME unless its reporting is off.
    assert [it for it in (tmp_path / "user").rglob("*") if "onnx" in it.name] == []
    memtui("setup", "semantic", "--remove")
    assert search_kind(memtui)["kind"] == "words"
    assert memtui("search", "vehicle maintenance").stdout == ""


def test_a_model_that_does_not_work_never_replaces_one_that_does(
    memtui, meaning, model_folder, tmp_path
):
    broken = shutil.copytree(model_folder, tmp_path / "broken")
    (broken / "model.onnx").write_text("not a model")
    for folder, cause in ((broken, "does not run"), (tmp_path, "must hold tokenizer.json")):
        done = memtui("setup", "semantic", "--model", folder, "--yes")
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert search_kind(memtui)["model"] == str(model_folder)


def test_a_damaged_model_leaves_words_working_and_status_says_so(memtui, meaning, home):
    (home / "model" / "model.onnx").write_text("not a model")
    assert "topics/n-db" in memtui("search", "staging please").stdout
    assert "does not run" in search_kind(memtui)["problem"]


def test_another_model_in_the_settings_is_not_fetched_unasked(memtui, meaning):
    memtui("config", "search.model", "someone/other")
    assert "someone/other is not installed" in memtui("status").stdout


def test_an_agent_cannot_set_it_up(memtui):
    done = memtui("setup", "semantic", "--yes", env={"CLAUDECODE": "1"})
    assert (done.returncode, "Only the person" in done.stderr) == (1, True)


def run_with(prelude, *words):
    code = f"import sys\n{prelude}\nfrom memtui.cli import main\nsys.exit(main())"
    command = [sys.executable, "-c", code, *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ, timeout=120)


def test_everything_works_without_the_extra(meaning):
    missing = "sys.modules.update(dict.fromkeys(['numpy', 'onnxruntime', 'tokenizers']))"
    assert "topics/n-db" in run_with(missing, "search", "staging please").stdout
    assert "created" in run_with(missing, "propose", "Use uv", "--type", "decision").stdout
    assert run_with(missing, "cleanup").returncode == 0
    assert "install memtui[semantic]" in run_with(missing, "status").stdout
    assert "install memtui[semantic]" in run_with(missing, "setup", "semantic").stderr


def test_using_it_needs_no_hub_client_and_opens_no_socket(meaning):
    guard = """sys.modules['huggingface_hub'] = None
sys.addaudithook(lambda name, _: name.startswith('socket.') and __import__('os')._exit(9))"""
    assert "topics/n-car" in run_with(guard, "search", "vehicle maintenance").stdout
