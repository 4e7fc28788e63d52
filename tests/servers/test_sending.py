"""Agents' writes that go to a server: never lost, never twice, and never personal."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from servers.fakes import acts_and_dies, hangs, loses_the_answer, says

from memtui.store import Store
from memtui.store.changes.kinds import Append, Correct, Create, Merge, Tag
from memtui.store.errors import MemtuiError

FACT = "The billing worker retries a failed charge three times."
PHONE = "Dana is on call at +1 415 555 0142."


def test_auto_stored_and_approved_writes_go_to_the_server(fake, attach, store, agent, pull):
    attach(fake, send=True)
    stored = agent.write(Create(FACT, "retries", type="Decision"))
    queued = agent.write(Create("The office plant is a fern."))
    assert (stored.status, stored.ref, queued.status) == ("stored", "team:retries", "queued")
    assert agent.write(Create(FACT, type="Decision")).status == "duplicate"
    assert fake.texts() == [FACT]
    (approved,) = store.inbox.approve([queued.id])
    assert (approved.status, approved.ref) == ("stored", queued.ref)
    assert fake.texts() == [FACT, "The office plant is a fern."]
    assert (pull().memories, store.health().waiting) == (2, 0)
    assert store.read("team:retries").sources == ["pi"]
    assert agent.write(Append("team:retries", "Then it gives up.")).status == "queued"
    assert store.write(Create("My own note.")).ref.startswith("topics/")


@pytest.mark.parametrize(
    "change",
    [
        Create(PHONE, type="Decision"),
        Create(PHONE, "team:dana"),
        Create("Likes long walks.", category="Personal"),
        Create("Likes long walks.", tags=["a, #private"]),
        Create("---\ncategory: identity\n---\nLikes long walks."),
        Create("Leads payments.", "people/dana"),
        Create("Leads payments.", "People \\dana", type="Decision"),
        Create("Be brief.", "preferences"),
        Create("Be brief.", "team:profile"),
        Append("daily/today", "Fixed the build."),
        Correct("team:known", PHONE),
        Correct("team:known", PHONE, "team:dana"),
    ],
)
def test_what_is_personal_stays_in_the_home(automem, attach, store, agent, change):
    automem.add("Known.", metadata={"memtui": {"ref": "known"}})
    attach(automem, send=True)
    store.settings.update({"gate.confirm_categories": []})
    outcome = agent.write(change)
    if outcome.status == "queued":
        (outcome,) = store.inbox.approve([outcome.id])
    assert (outcome.status, store.read(outcome.ref).location) == ("stored", "home")
    assert automem.texts() == ["Known."]
    assert agent.write(Append("team:known", PHONE)).status == "blocked"


def test_no_change_by_an_agent_carries_a_personal_memory_over(automem, attach, store, agent):
    attach(automem, send=True)
    store.write(Create("Known.", "team:known"))
    store.write(Create("Dislikes Mondays.", "mood", category="personal"))
    for change in (Merge("team:known", ["mood"]), Tag("team:known", ["dana@example.com"])):
        assert agent.write(change).status == "blocked"
    queued = agent.write(Correct("mood", "Dislikes Fridays.", "team:newer"))
    assert store.inbox.approve([queued.id])[0].ref == "topics/newer"
    assert automem.texts() == ["Known."]


def test_a_proposal_that_is_edited_to_be_private_stays_in_the_home(automem, attach, store, agent):
    attach(automem, send=True)
    number = agent.write(Create(FACT)).id
    outcome = store.inbox.approve_edited(number, f"---\ncategory: private\n---\n{FACT}", None)
    assert (store.read(outcome.ref).location, automem.texts()) == ("home", [])


@pytest.mark.parametrize("how", ["fold", "supplant"])
@pytest.mark.parametrize(
    "change",
    [
        Create(f"{FACT} {PHONE}"),
        Create(f"{FACT} Sadly.", category="private"),
        Create(f"{FACT} Sadly.", "people/dana"),
        Append("profile", f"{FACT} Sadly."),
        Append("mood", f"{FACT} Sadly."),
    ],
)
def test_a_personal_proposal_is_not_put_into_a_similar_memory_there(
    automem, attach, store, agent, change, how
):
    attach(automem)
    store.write(Create(FACT, "team:known"))
    store.write(Create("Dislikes Mondays.", "mood", category="personal"))

    def decide(proposed):
        number = agent.write(proposed).id
        similar = store.inbox.review(number).similar
        assert similar.ref == "team:known"
        return getattr(store.inbox, how)(number, similar.ref if how == "fold" else similar)

    refused = decide(change)
    assert (refused.status, automem.texts()) == ("blocked", [FACT])
    assert "looks personal" in refused.reasons[0]
    assert store.inbox.is_waiting(refused.id)
    assert decide(Create(f"{FACT} Hourly.")).status == "stored"


@pytest.mark.parametrize("exported", [True, False])
def test_an_import_sends_nothing_personal(fake, attach, store, memtui, tmp_path, exported):
    attach(fake)
    store.write(Append("profile", "Is a night owl."))
    store.write(Append("daily/today", "Fixed the build."))
    store.write(Create("Leads payments.", "people/dana"))
    store.write(Create("Likes long walks.", category="private"))
    store.write(Create(PHONE))
    store.write(Create(FACT))
    memtui("export", path := tmp_path / "all.jsonl")
    done = memtui("import", path if exported else "home", "--into", "team", "--yes", "--json")
    assert (fake.texts(), done.stdout.count("looks personal")) == ([FACT], 5)


def test_an_outage_holds_up_only_its_own_proposals(fake, attach, store, agent):
    attach(fake, send=True)
    changes = [Append("preferences", "Be brief."), Create(FACT), Create("A fern.", "home:plant")]
    numbers = [agent.write(change).id for change in changes]
    fake.fail(fake.CREATE, acts_and_dies)
    first, held, last = store.inbox.approve(numbers)
    assert (first.status, held.status, last.change) == ("stored", "blocked", first.change)
    assert f"Proposal {held.id} waits: team broke off" in held.reasons[0]
    assert [it.id for it in store.inbox.waiting()] == [held.id]
    fake.faults.clear()
    assert not store.inbox.approve([held.id])[0].failed
    assert (fake.texts(), store.read("preferences").text.count("Be brief.")) == ([FACT], 1)


def test_the_setting_needs_a_shared_server(fake, attach, store):
    attach(fake, share=False)
    for name in ("team", "nowhere"):
        with pytest.raises(MemtuiError, match="shared with agents"):
            store.settings.set("gate.send_to", name)
    attach(fake, send=True)
    store.settings.attach_server(fake.url, "crew")
    assert store.config.gate.send_to == "crew"
    store.settings.detach("crew")
    assert store.config.gate.send_to == ""


def test_an_auto_store_waits_while_the_server_is_down(fake, attach, store, agent):
    attach(fake, send=True)
    fake.stop()
    queued = agent.write(Create(FACT, type="Decision"))
    assert (queued.status, "team is offline" in queued.reasons[0]) == ("queued", True)
    with pytest.raises(MemtuiError, match="team is offline"):
        store.inbox.approve([queued.id])
    fake.start()
    assert [it.status for it in store.inbox.approve([queued.id])] == ["stored"]
    assert fake.texts() == [FACT]


@pytest.mark.parametrize(
    "fault", [says(500, {"error": "no"}), says(201, {"success": False}), hangs]
)
def test_a_proposal_waits_until_the_server_confirms(fake, attach, store, agent, impatient, fault):
    attach(fake, send=True)
    number = agent.write(Create(FACT)).id
    fake.fail(fake.CREATE, fault)
    with pytest.raises(MemtuiError):
        store.inbox.approve([number])
    assert store.inbox.is_waiting(number)
    assert [it.status for it in store.inbox.approve([number])] == ["stored"]
    assert (fake.texts(), store.inbox.waiting()) == ([FACT], [])


def test_a_lost_answer_is_made_up_for_at_once(fake, attach, store, agent):
    attach(fake, send=True)
    number = agent.write(Create(FACT)).id
    fake.fail(fake.CREATE, loses_the_answer)
    assert [it.status for it in store.inbox.approve([number])] == ["stored"]
    assert fake.texts() == [FACT]


@pytest.mark.parametrize("change", [Create(FACT), Append("team:known", FACT)])
def test_a_retry_after_the_server_died_makes_no_second_copy(fake, attach, store, agent, change):
    attach(fake, send=True)
    store.write(Create("Known.", "team:known"))
    number = agent.write(change).id
    fake.fail(f"{fake.CREATE}|{fake.EDIT}", acts_and_dies)
    for _ in range(2):
        with pytest.raises(MemtuiError, match="broke off"):
            store.inbox.approve([number])
        assert store.inbox.is_waiting(number)
    assert store.write(Create("The home still works.")).status == "stored"
    fake.faults.clear()
    assert not store.inbox.approve([number])[0].failed
    assert "".join(fake.texts()).count(FACT) == 1
    assert store.health().waiting == 0
    assert [it.author for it in store.history.records()].count("pi") == 1


@pytest.mark.parametrize(
    ("step", "fault"),
    [("CREATE", loses_the_answer), ("CREATE", acts_and_dies), ("EDIT", says(500, {"error": "no"}))],
)
def test_nor_does_one_after_automem_summarised_the_text(automem, attach, store, agent, step, fault):
    automem.summarises, text = True, " ".join([FACT] * 10)
    attach(automem, send=True)
    number = agent.write(Create(text, "retries")).id
    automem.fail(getattr(automem, step), fault)
    with suppress(MemtuiError):
        store.inbox.approve([number])
    automem.faults.clear()
    assert not store.inbox.approve([number])[0].failed
    assert store.write(Create(text, "team:retries")).status == "duplicate"
    assert (len(automem.texts()), store.inbox.waiting()) == (1, [])
    assert text in store.read("team:retries").text


def test_an_auto_store_in_doubt_is_queued_and_closes_itself(fake, attach, store, agent, eventually):
    attach(fake, send=True)
    fake.fail(fake.CREATE, acts_and_dies)
    assert agent.write(Create(FACT, type="Decision")).status == "queued"
    assert agent.write(Create(FACT, type="Decision")).status == "duplicate"
    fake.faults.clear()
    agent.follow_servers()
    eventually(lambda: not store.inbox.waiting())
    assert fake.texts() == [FACT]


def test_a_running_program_does_not_wait_for_a_server_known_to_hang(
    fake, attach, store, agent, impatient, eventually
):
    attach(fake, send=True)
    agent.reload_config()
    fake.fail("", hangs, None)
    agent.follow_servers()
    eventually(lambda: agent.locations["team"].status.failures)
    queued = agent.write(Create(FACT, type="Decision"))
    assert (queued.status, queued.reasons[0].endswith("Nothing was written.")) == ("queued", True)
    fake.faults.clear()
    eventually(lambda: not agent.locations["team"].status.failures)
    assert agent.write(Create("Orders live in PostgreSQL.", type="Decision")).status == "stored"


def test_closing_waits_for_the_thread_that_follows_servers(automem, attach, home):
    """Closing a database that another thread is reading can end the process."""
    attach(automem)
    store, told, go_on = Store.open(home), threading.Event(), threading.Event()
    server = store.locations["team"]
    server.status = server.status._replace(state="offline", failures=1, asked=0)
    store.follow_servers(lambda: (told.set(), go_on.wait(30)))
    assert told.wait(30)
    closing = threading.Thread(target=store.close)
    closing.start()
    closing.join(0.2)
    waited = closing.is_alive()
    go_on.set()
    closing.join()
    assert waited


def test_detaching_confirms_nothing(automem, attach, store, agent):
    attach(automem, send=True)
    automem.fail(automem.CREATE, acts_and_dies)
    number = agent.write(Create(FACT, type="Decision")).id
    store.settings.detach("team")
    store.write(Create("Any write settles it."))
    assert (store.inbox.is_waiting(number), store.history.unfinished()) == (True, [])


@pytest.mark.parametrize("fault", [hangs, says(504, b"<h1>Gateway Time-out</h1>")])
def test_a_write_that_arrives_late_is_not_made_again(fake, attach, store, agent, impatient, fault):
    attach(fake, send=True)
    number, delayed = agent.write(Create(FACT)).id, []
    fake.fail(fake.CREATE, lambda handler, act: (delayed.append(act), fault(handler, act)))
    with pytest.raises(MemtuiError, match="may have taken"):
        store.inbox.approve([number])
    store.write(Create("Any write settles it, and finds that nothing has arrived."))
    delayed[0]()
    store.locations["team"].remote.pull()
    assert [it.status for it in store.inbox.approve([number])] == ["stored"]
    assert store.write(Create(FACT, "team:")).status == "duplicate"
    assert fake.texts() == [FACT]


@pytest.mark.parametrize("arrives", [True, False])
def test_a_crash_during_approval(fake, attach, store, agent, home, arrives):
    attach(fake, send=True)
    number = agent.write(Create(FACT)).id
    fake.fail(fake.CREATE, lambda _, act: (arrives and act(), os.kill(process.pid, signal.SIGKILL)))
    process = subprocess.Popen([sys.executable, "-m", "memtui.cli", "approve", str(number)])
    assert process.wait(60) == -signal.SIGKILL
    with Store.open(home) as later:
        assert later.inbox.is_waiting(number) != arrives
        assert not later.inbox.approve([number])[0].failed
        assert (fake.texts(), later.health().waiting) == ([FACT], 0)
