"""Where a token may go. Every refusal here comes before any connection."""

import socket
import ssl
import subprocess

import pytest
from servers.fake_automem import AutoMem
from servers.fakes import says

from memtui.store.changes.kinds import Create
from memtui.store.config.parsing import parse_config
from memtui.store.errors import MemtuiError
from memtui.store.servers import client


@pytest.fixture
def bystander():
    other = AutoMem()
    yield other
    other.stop()


@pytest.fixture
def no_connections(monkeypatch):
    def refuse(*args, **_):
        raise AssertionError(f"looked up {args}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


def test_a_wrong_or_missing_token_is_called_that(fake, attach, pull, monkeypatch, memtui):
    attach(fake)
    monkeypatch.setenv(fake.variable, "wrong-one")
    assert pull()[-2:] == ("wrong token", f"team refused the token in ${fake.variable}.")
    assert "refused the token" in memtui("attach", fake.url).stderr
    monkeypatch.delenv(fake.variable)
    assert pull().why == f"team wants a token, and ${fake.variable} is not set."
    monkeypatch.setenv(fake.variable, "line\nbreak")
    assert (pull().state, "break" in pull().why) == ("wrong token", False)


def test_a_named_variable_is_used_and_the_token_is_kept_nowhere(
    fake, store, pull, home, monkeypatch
):
    monkeypatch.setenv("TEAM_KEY", f"{fake.token}\n")
    monkeypatch.delenv(fake.variable)
    with pytest.raises(MemtuiError, match="not the token") as refusal:
        store.settings.attach_server(fake.url, "team", token_variable=fake.token)
    assert fake.token not in str(refusal.value)
    store.settings.attach_server(fake.url, "team", token_variable="TEAM_KEY")
    assert "Authorization" not in fake.requests[0][2]
    assert store.write(Create("Use pnpm.", "team:")).status == "stored"
    fake.fail(fake.LIST, says(500, {"error": f"bad header Bearer {fake.token}"}))
    assert pull().why == "team answered 500: bad header Bearer [token]."
    files = [it for it in home.rglob("*") if it.is_file()]
    assert [it for it in files if fake.token.encode() in it.read_bytes()] == []


@pytest.mark.parametrize("layout", [None, "automem"])
@pytest.mark.parametrize("host", ["memory.invalid", "localhost.invalid", "127.0.0.1.invalid"])
def test_no_token_goes_over_plain_http(store, monkeypatch, no_connections, host, layout):
    monkeypatch.setenv("AUTOMEM_API_TOKEN", "tok-1")
    with pytest.raises(MemtuiError, match="over plain HTTP"):
        store.settings.attach_server(f"http://{host}", layout=layout)


def test_nor_when_the_settings_were_written_by_hand(configure, store, monkeypatch, no_connections):
    monkeypatch.setenv("AGENTMEMORY_SECRET", "tok-1")
    configure('[locations.team]\npath = "http://memory.invalid"\nlayout = "agentmemory"\n')
    assert "over plain HTTP" in store.health().locations[1].why


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter2@a.invalid",
        "https://a.invalid?api_key=hunter2",
        "ftp://hunter2",
        "http://[hunter2",
        "http://a.invalid:hunter2",
    ],
)
def test_a_url_with_credentials_is_refused_and_not_repeated(store, no_connections, url):
    settings = f'[locations.team]\npath = "{url}"\nlayout = "automem"'
    for attempt in (lambda: store.settings.attach_server(url), lambda: parse_config(settings)):
        with pytest.raises(MemtuiError, match="must be a URL") as refusal:
            attempt()
        assert "hunter2" not in str(refusal.value)


def test_a_redirect_is_not_followed(fake, attach, pull, bystander):
    attach(fake)
    fake.fail("", says(307, b"", Location=f"{bystander.url}/health"), None)
    assert ("redirects" in pull().why, bystander.requests) == (True, [])


def test_proxy_variables_and_netrc_are_ignored(fake, attach, bystander, monkeypatch, tmp_path):
    for variable in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(variable, bystander.url)
    (tmp_path / "user" / ".netrc").write_text("default login me password hunter2\n")
    attach(fake)
    assert bystander.requests == []
    assert {it[2].get("Authorization") for it in fake.requests} == {None, f"Bearer {fake.token}"}


def test_an_answer_has_a_limit(fake, attach, pull, monkeypatch):
    attach(fake)
    monkeypatch.setattr(client, "MAX_ANSWER_BYTES", 1 << 20)
    fake.fail(fake.LIST, says(200, b" " * (2 << 20)))
    assert pull().why == "team sent an answer of over 1 MiB."


def test_https_is_verified_and_may_have_a_private_authority(attach, store, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    fake = AutoMem(tls=tls)
    try:
        with pytest.raises(MemtuiError, match="certificate verify failed"):
            attach(fake)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        with pytest.raises(MemtuiError, match="SSL_CERT_FILE cannot be read"):
            attach(fake)
        assert fake.requests == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        attach(fake)
        assert store.write(Create("Sent in private.", "team:")).status == "stored"
    finally:
        fake.stop()
