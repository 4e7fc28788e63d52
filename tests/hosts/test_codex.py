import json


def test_codex_reads_what_set_up_wrote(run_host, person, home):
    person("setup", "codex")
    (server,) = json.loads(run_host("codex", "mcp", "list", "--json").stdout)
    assert (server["name"], server["enabled"]) == ("memtui", True)
    assert server["transport"]["args"][-5:] == ["--home", str(home), "mcp", "--agent", "codex"]
    person("setup", "codex", "--remove")
    assert json.loads(run_host("codex", "mcp", "list", "--json").stdout) == []
