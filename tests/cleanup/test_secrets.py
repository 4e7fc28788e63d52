import pytest

from memtui.store.changes.kinds import Append, Create, Forget
from memtui.store.editing.drafts import Drafts

# Joined here, so that no scanner takes this file for a leak.
TOKEN = "gh" + "p_" + "Zq8Lw3Rt7Yx1Vb5Nm9Kc2Hd6Fg4Js0PaEuXi"
KEY_LINES = ["MIIEow" + "Qk7Zp3Lx9Vb2" * 4, "Hn4Tc8Wd1Ys6" * 5, "Rf5Gj0Um=="]
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


def holders(home, value):
    wanted = value.lower().encode()
    return [it.name for it in home.rglob("*") if it.is_file() and wanted in it.read_bytes().lower()]


def redact(store, *findings):
    outcome = store.cleanup.fix([(it, 0) for it in findings])
    assert outcome.status == "stored", outcome.reasons
    return outcome


def test_a_redacted_secret_is_nowhere_and_never_comes_back(store, agent, home, put, of_kind):
    path = put("topics/ci", f"\ufeff- CI uses {TOKEN} to push.\r\n- Deploy on Fridays.\r\n")
    store.refresh()
    store.write(Append("topics/ci", "Runners are in Dublin."))
    agent.write(Forget("topics/ci"))
    agent.close()
    store.write(Create(f"Old token: {TOKEN}", name="old"), allow_secrets=True)
    store.write(Forget("topics/old"))
    Drafts(store.home).keep(store.editing.begin("topics/ci"))
    expected = path.read_bytes().replace(TOKEN.encode(), b"[redacted]")
    assert "state.db-wal" in holders(home, TOKEN[4:])

    redact(store, *of_kind("secret"))
    assert path.read_bytes() == expected
    assert holders(home, TOKEN[4:]) == []
    assert of_kind("secret") == store.outside.waiting() == []
    assert "[redacted]" in Drafts(store.home).all()[0].text

    assert not store.undo().failed
    assert path.read_bytes() == expected
    assert not store.undo().failed
    assert b"Old token: [redacted]" in (path.parent / "old.md").read_bytes()
    assert not store.undo().failed
    assert not store.undo().failed
    assert (
        path.read_bytes()
        == "\ufeff- CI uses [redacted] to push.\r\n- Deploy on Fridays.\r\n".encode()
    )
    assert holders(home, TOKEN[4:]) == []


@pytest.mark.parametrize("earlier", ["- Deploy on Fridays.\n", None])
def test_a_secret_that_another_program_added(store, home, their_folder, of_kind, earlier):
    folder = their_folder({"ci.md": earlier} if earlier else {}, "markdown")
    (folder / "ci.md").write_text(f"- Deploy on Fridays.\n- CI uses {TOKEN}\n")
    store.refresh()
    assert len(store.outside.waiting()) == 1
    redact(store, *of_kind("secret"))
    # A file that the person has never reviewed still waits.
    assert [it.kind for it in store.outside.waiting()] == ([] if earlier else ["created"])
    assert holders(home, TOKEN[4:]) == []
    store.undo()
    store.restore("cc:ci")
    assert TOKEN not in (folder / "ci.md").read_text()
    assert holders(home, TOKEN[4:]) == []


def test_an_unrelated_outside_change_still_waits_without_the_secret(
    store, home, their_folder, of_kind
):
    rest = "".join(f"- Rule number {n} holds.\n" for n in range(6))
    folder = their_folder({"ci.md": f"- CI uses {TOKEN}\n{rest}"}, "markdown")
    (folder / "ci.md").write_text(f"- CI uses {TOKEN}\n{rest}- Unreviewed.\n")
    redact(store, *of_kind("secret"))
    store.outside.revert(store.outside.waiting())
    assert (folder / "ci.md").read_text() == f"- CI uses [redacted]\n{rest}"
    assert holders(home, TOKEN[4:]) == []


def test_the_same_secret_in_two_memories(store, home, their_folder, of_kind):
    folder = their_folder(dict.fromkeys(["a.md", "b.md"], f"CI uses {TOKEN}\n"), "markdown")
    first, second = of_kind("secret")
    assert "It is also in cc:b" in redact(store, first).reasons[-1]
    store.undo()
    assert (folder / "a.md").read_text() == "CI uses [redacted]\n"
    store.refresh()
    assert store.outside.waiting() == []
    redact(store, second)
    assert holders(home, TOKEN[4:]) == store.outside.waiting() == []


@pytest.mark.parametrize(
    "key",
    [
        "\n".join([BEGIN, *KEY_LINES, END]),
        "\r\n".join([BEGIN, *KEY_LINES, END]),
        "\\n".join([BEGIN, *KEY_LINES, END]),
        "\n".join([BEGIN, *KEY_LINES[:2]]),
    ],
    ids=["whole", "crlf", "in json", "unfinished"],
)
def test_a_private_key_goes_whole_and_takes_nothing_else(store, home, put, of_kind, key):
    path = put("topics/ssh", f"The deploy key:\n\n{key}\n\nDeploy on Fridays.\n")
    redact(store, *of_kind("secret"))
    assert path.read_bytes() == b"The deploy key:\n\n[redacted]\n\nDeploy on Fridays.\n"
    assert holders(home, KEY_LINES[0]) == holders(home, KEY_LINES[1]) == []


def test_naming_the_first_line_of_a_key_is_no_secret(put, of_kind):
    put("topics/pem", f"A PEM file begins with `{BEGIN}` and is never committed.\n")
    assert of_kind("secret") == []


def test_a_short_secret_is_not_erased_where_it_means_something_else(store, put, of_kind):
    door = put("topics/door", "The PIN is 4821. Order 148210 paid for the lock.\n")
    port = put("topics/port", "The proxy listens on 4821.\n")
    store.write(Forget("topics/port"))
    redact(store, *of_kind("secret"))
    store.restore("topics/port")
    assert door.read_text() == "The PIN is [redacted]. Order 148210 paid for the lock.\n"
    assert port.read_text() == "The proxy listens on 4821.\n"


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("Run mysql -u root -p{} shop", "Tr0ub4dor"),
        ("password: {}", "ｈｕｎｔｅｒ２２ｘ"),
        ("Use postgres://app:{}@db.internal:5432/shop", "Xk39dLq7Zp2w"),
        ("---\ntoken: {} for the runner\n---\nDeploy on Fridays.", TOKEN),
        ("CI uses {} to push.", f"{TOKEN[:12]}\u200b{TOKEN[12:]}"),
        ("---\ndescription: uses {}\n---\nDeploy on Fridays.", TOKEN),
    ],
)
def test_each_form_of_secret_is_gone_after_its_fix(store, home, put, of_kind, line, value):
    put("topics/db", line.format(value) + "\n")
    redact(store, *of_kind("secret"))
    assert store.cleanup.findings() == holders(home, value) == []


def test_no_finding_or_preview_shows_a_secret(store, their_folder, memtui):
    fact = f"- The release job of the shop pushes with {TOKEN} every night.\n"
    their_folder({"a.md": f"{fact}- Zero\u200bwidth.\n", "b.md": fact, "MEMORY.md": "a.md b.md\n"})
    findings = store.cleanup.findings()
    assert {"secret", "hidden", "no-description"} <= {it.kind for it in findings}
    for finding in findings:
        steps = store.cleanup.preview((finding, 0)).steps
        assert TOKEN[:10] not in repr([finding.message, finding.sides, steps])
        assert TOKEN[:10] not in repr([fix.label for fix in finding.fixes])
    shown = memtui("cleanup", *(it.key for it in findings))
    assert "[secret not shown]" in shown.stdout
    assert TOKEN[:10] not in shown.stdout + shown.stderr
    hidden = next(it for it in findings if it.kind == "hidden")
    assert store.cleanup.fixed_text((hidden, 0), "cc:a") == f"{fact}- Zerowidth.\n"


def test_listing_a_file_does_not_copy_its_secret_into_the_index(store, their_folder, of_kind):
    folder = their_folder({"MEMORY.md": "", "ci.md": f"CI uses {TOKEN}\n"})
    assert store.cleanup.fix([(of_kind("unlisted")[0], 0)]).status == "blocked"
    redact(store, *of_kind("secret"), *of_kind("unlisted"))
    assert (folder / "MEMORY.md").read_text() == "- [ci](ci.md) — CI uses [redacted]\n"


def test_a_secret_in_a_file_that_is_not_utf8_is_reported(put, of_kind):
    put("topics/ci", f"- Le café uses {TOKEN}\n".encode("latin-1"))
    (finding,) = of_kind("secret")
    assert "not UTF-8" in finding.message and TOKEN not in finding.message and not finding.fixes
