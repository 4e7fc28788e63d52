"""The fakes and the mappings against answers of the real servers."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from samples import CAPTURES
from servers.fakes import says

# What must be equal, beyond the shape.
TELLING = ("status", "success", "content", "title", "isLatest", "total", "deleted", "skipped")


@pytest.fixture
def exchanges(fake):
    if not CAPTURES.is_dir():
        pytest.skip("the captured answers are not here")
    path = max(CAPTURES.glob(f"{fake.kind}-*[0-9].json"))
    return json.loads(path.read_text())["exchanges"]


def differences(ours, theirs, ids, where=""):
    """A fake may leave a key out, but what it gives must be there and of the same kind."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key, value in ours.items():
            if key in ("id", "memory_id") and key in theirs:
                ids.setdefault(theirs[key], value)
            if key not in theirs or (key in TELLING and value != theirs[key]):
                yield f"{where}.{key}"
            else:
                yield from differences(value, theirs[key], ids, f"{where}.{key}")
    elif isinstance(ours, list) and isinstance(theirs, list):
        if where.endswith((".results", ".relations", ".memories")) and len(ours) != len(theirs):
            yield where
        if not where.endswith((".nodes", ".edges")):
            for pair in zip(ours, theirs, strict=False):
                yield from differences(*pair, ids, where)
        elif ours and theirs:
            yield from (f"{where}.{key}" for key in ours[0].keys() - theirs[0].keys())
    elif type(ours) is not type(theirs) and {type(ours), type(theirs)} != {int, float}:
        yield where


def test_a_fake_answers_as_its_server_did(fake, exchanges):
    fake.token, fake.qdrant, ids, replayed = "example-token", False, {}, 0
    for exchange in exchanges:
        written = json.dumps(exchange["request"])
        for theirs, ours in ids.items():
            written = written.replace(theirs, ours)
        request, response = json.loads(written), exchange["response"]
        url, body = urlsplit(request["path"]), request.get("body", {})
        line = f"{request['method']} {url.path}"
        if url.path == "/memory/batch":
            fake.add(**body["memories"][0])
        unused = {"associations", "expandIds"} & body.keys() or re.search(
            "count=|by-tag", url.geturl()
        )
        if unused or not any(re.fullmatch(route, line) for route in fake.ROUTES):
            continue
        headers = request.get("headers", {"Authorization": "Bearer example-token"})
        status, answer = fake.answer(line, dict(parse_qsl(url.query)), body, headers)
        found = list(differences(answer, response["body"], ids))
        assert (status, found) == (response["status"], []), exchange["name"]
        replayed += 1
    assert replayed >= 19


def test_the_real_listings_are_read(fake, exchanges, attach, store):
    bodies = {it["name"]: it["response"]["body"] for it in exchanges}
    if fake.kind == "automem":
        answers = {
            "snapshot": bodies["snapshot of everything"],
            "/health": bodies["health, no Qdrant"],
        }
    else:
        page = {"memories": bodies["export"]["memories"], "total": 5}
        answers = {fake.LIST: page, "relations": bodies["relations"], "y/health": bodies["health"]}
    for pattern, body in answers.items():
        fake.fail(pattern, says(200, body), None)
    attach(fake)
    memories = [store.read(hit.ref) for hit in store.search("in:team", None)]
    links = sorted(link.label for it in memories for link in store.links.outgoing(it) if link.to)
    expected = {"automem": (4, ["EVOLVED_INTO", "RELATES_TO"]), "agentmemory": (3, ["RELATES_TO"])}
    assert (len(memories), links) == expected[fake.kind]
