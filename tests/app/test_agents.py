from functools import partial

from memtui.cli.hosts import host_states


async def test_the_preview_is_exactly_what_an_agent_is_given(launch, agent, put):
    put("topics/pnpm", "---\ntags: [project:shop]\n---\n- Use pnpm workspaces [/x].\n")
    put("profile", "- Backend engineer\n")
    async with launch() as ui:
        await ui.press("5", "P", "shop", "<enter>")
        assert "- Backend engineer" in ui.text
        assert f"{agent.recall.at_start('shop').size} of 6,000 bytes" in ui.text
        await ui.press("p", "pnpm workspaces")
        assert "- Use pnpm workspaces [/x]." in ui.text
        assert f"{agent.recall.for_prompt('pnpm workspaces', 'shop').size} of 4,000" in ui.text
        await ui.press("<enter>", "P", "no pro", "<enter>")
        assert "Nothing is relevant" in ui.text and "Other projects" in ui.text


async def test_sharing_and_the_mode_reach_a_running_agent(launch, store, agent, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.md").write_text("Restart the cart workers last.\n")
    store.settings.attach(str(tmp_path / "notes"))
    async with launch((80, 24)) as ui:
        await ui.press("5", "p", "cart workers")
        assert "Nothing is relevant" in ui.text and agent.search("cart") == []
        assert "Hidden locations are left out" in ui.text
        await ui.press("<enter>", "G", "<enter>", "gj")
        assert "Restart the cart workers" in ui.text
        assert [hit.ref for hit in agent.search("cart")] == ["notes:a"]
        await ui.press("jj", "<enter>", "off", "<enter>")
    assert agent.health().mode == "off"


async def test_hosts_show_whether_they_are_connected(launch, memtui, home, tmp_path):
    memtui("setup", "claude", "--yes")
    (tmp_path / "user" / ".cursor").mkdir()
    (tmp_path / "user" / ".cursor" / "mcp.json").write_text("{broken")
    async with launch() as ui:
        ui.app.hosts = partial(host_states, str(home))
        await ui.press("5")
        rows = {" ".join(line.split("│")[1].split()[1:]) for line in ui.lines if "│" in line}
    assert {"Claude Code connected", "Codex not found", "Cursor unreadable"} <= rows


async def test_a_host_is_connected_and_disconnected_after_a_question(launch, home, tmp_path):
    settings = tmp_path / "user" / ".claude" / "settings.json"
    async with launch((80, 24)) as ui:
        ui.app.hosts = partial(host_states, str(home))
        await ui.press("5", "jjjj", "<enter>")
        assert "Create ~/.claude/settings.json" in ui.text and "permissions.allow" in ui.text
        await ui.press("<enter>")
        assert not settings.exists()
        await ui.press("<enter>", "y")
        assert "hook claude" in settings.read_text() and "Restart it" in ui.toasts
        await ui.press("<enter>")
        assert "Disconnect Claude Code?" in ui.text
        await ui.press("y")
        assert not settings.exists()


async def test_a_folder_is_attached_though_its_path_is_mistyped_first(launch, store, tmp_path):
    (tmp_path / "user" / "notes").mkdir(parents=True)
    (tmp_path / "user" / "notes" / "MEMORY.md").write_text("- Restart the workers last.\n")
    async with launch((80, 24)) as ui:
        await ui.press("5", "n", "~/note", "<enter>")
        assert "exist." in ui.text
        await ui.press("s", "<enter>")
        assert "notes  1" in ui.cursor_line and "hidden" in ui.cursor_line
        assert "--layout claude" in ui.toasts
    assert [hit.ref for hit in store.search("workers")] == ["notes:MEMORY"]
