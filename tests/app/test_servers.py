import pytest
from servers.fake_automem import AutoMem
from servers.fakes import hangs

from memtui.store.changes.kinds import Create


@pytest.fixture
def team(store, monkeypatch):
    monkeypatch.setattr("memtui.store.servers.servers._LEAST_REST", 0)
    fake = AutoMem()
    fake.add("Orders live in PostgreSQL.")
    store.settings.attach_server(fake.url, "team", share=True)
    yield fake
    fake.stop()


async def test_the_footer_follows_a_server_through_an_outage(launch, team):
    async with launch(size=(80, 24)) as app:
        await app.until("team ● 1")
        team.stop()
        await app.until("team ○ offline 1")
        assert "Orders live in PostgreSQL." in app.text
        await app.press("!")
        assert "team is offline: Connection refused" in app.text
        await app.press("<escape>")
        team.qdrant = False
        team.add("Releases go out on Tuesdays.")
        team.start()
        await app.until("team ◐ degraded 2")
        team.token = "another"
        await app.until("team ○ wrong token 2")


async def test_a_server_that_hangs_holds_up_no_key(launch, team):
    team.fail("", hangs, None)
    async with launch() as app:
        await app.press("/", "postgres")
        assert "Orders live in PostgreSQL." in app.text


async def test_approval_sends_a_proposal_to_the_server(launch, team, store, agent):
    store.settings.set("gate.send_to", "team")
    agent.write(Create("The office plant is a fern.", "plant"))
    async with launch() as app:
        assert "wants to create team:plant" in app.text
        await app.press("a")
        assert "The office plant is a fern." in team.texts()
        await app.press("5", "G")
        assert "new memories are sent here" in app.text
