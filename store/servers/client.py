"""JSON over HTTP, with a deadline that a slow answer cannot stretch, and a guarded token."""

import json
import os
import re
import threading
import time
from typing import TYPE_CHECKING, Literal

from ..config.urls import is_loopback
from ..locations import Offline
from .values import Json, table, text

if TYPE_CHECKING:
    import httpx2

State = Literal["healthy", "degraded", "offline", "wrong token"]

MAX_ANSWER_BYTES = 256 * 1024 * 1024
_CONNECT_SECONDS = 3


class Failure(Offline):
    """The message goes on from the server's name: "team did not answer"."""

    def __init__(self, message: str, state: State = "degraded", status: int = 0) -> None:
        super().__init__(message)
        self.state: State = state
        self.status = status


class Unreachable(Failure):
    """There was no connection, so nothing was sent."""


class Unanswered(Failure):
    """The server may still act on the request."""


def token_for(url: str, variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Failure(f"cannot be sent the token in ${variable}: it is not ASCII", "wrong token")
    if token and url.startswith("http:") and not is_loopback(url):
        refusal = f"is not sent the token in ${variable} over plain HTTP; use https:// or a tunnel"
        raise Failure(refusal, "offline")
    return token


def load_library() -> None:
    """Importing it takes longer than many answers do, so it is done before they are timed."""
    import httpx2

    httpx2.HTTPTransport(verify=False).close()  # loads the rest of it, and connects to nothing


def _connection(url: str) -> "httpx2.Client":
    import httpx2

    try:
        # Plain HTTP has no certificate to verify, and loading the roots is slow.
        roots = not url.startswith("http:") and httpx2.create_ssl_context(trust_env=True)
    except OSError as error:
        why = f"cannot be verified: $SSL_CERT_FILE cannot be read ({error.strerror})"
        raise Unreachable(why, "offline") from None
    # The environment could also name a proxy or a .netrc, and either would handle credentials.
    return httpx2.Client(trust_env=False, follow_redirects=False, verify=roots)


class Client:
    """One connection, for one piece of work. With no `variable`, no token is sent."""

    def __init__(self, url: str, variable: str, seconds: float) -> None:
        self._url, self._variable = url, variable
        self._token = token_for(url, variable)
        self._http: httpx2.Client | None = None
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        """Set the time that all further requests have between them."""
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    def close(self) -> None:
        if self._http:
            self._http.close()

    def get(self, path: str, **query: str | int) -> Json:
        return self.send("GET", path, query=query)

    def send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: dict[str, str | int] | None = None,
    ) -> Json:
        results: list[tuple[int, bytes] | Exception] = []

        def exchange() -> None:
            try:
                results.append(self._exchange(method, path, body, query))
            except Exception as error:
                results.append(error)

        # The library's time-outs are for each read, and leave out looking up the host's name.
        thread = threading.Thread(target=exchange, name="memtui-request", daemon=True)
        thread.start()
        thread.join(max(self._deadline - time.monotonic(), 0))
        result = results[0] if results else self._too_late()
        if isinstance(result, Exception):
            raise result
        return self._checked(*result)

    def _too_late(self) -> Unanswered:
        return Unanswered(f"did not answer within {self._seconds:g} s", "offline")

    def _exchange(
        self, method: str, path: str, body: Json | None, query: dict[str, str | int] | None
    ) -> tuple[int, bytes]:
        import httpx2

        # A compressed answer could unpack to any size.
        headers = {"Accept-Encoding": "identity", "User-Agent": "memtui"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        self._http = self._http or _connection(self._url)
        if (left := self._deadline - time.monotonic()) <= 0:
            raise self._too_late()
        timeout = httpx2.Timeout(left, connect=min(left, _CONNECT_SECONDS))
        data = bytearray()
        try:
            with self._http.stream(
                method, self._url + path, json=body, params=query, headers=headers, timeout=timeout
            ) as response:
                for chunk in response.iter_raw():
                    data += chunk
                    if len(data) > MAX_ANSWER_BYTES:
                        raise Failure(f"sent an answer of over {MAX_ANSWER_BYTES >> 20} MiB")
                    if time.monotonic() > self._deadline:
                        raise self._too_late()
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
            raise Unreachable(f"is offline: {self._said(str(error))}", "offline") from None
        except httpx2.TimeoutException:
            raise self._too_late() from None
        except (httpx2.HTTPError, OSError, UnicodeError) as error:
            raise Unanswered(f"broke off: {self._said(str(error))}", "offline") from None
        return response.status_code, bytes(data)

    def _checked(self, status: int, data: bytes) -> Json:
        if status in (401, 403):
            sent = f"refused the token in ${self._variable}"
            wanted = f"wants a token, and ${self._variable} is not set"
            raise Failure(sent if self._token else wanted, "wrong token", status)
        if 300 <= status < 400:
            raise Failure("redirects elsewhere; attach the address it has now", "offline", status)
        if status == 504:  # a proxy has stopped waiting, but the server may work on
            raise Unanswered("did not answer its gateway in time (504)", "offline")
        try:
            answer = table(json.loads(data))
        except (ValueError, RecursionError):
            answer = {}
        if not answer:
            # A 404 from a proxy in front of the server must not pass for a deleted memory.
            raise Failure(f"answered {status} with {'no usable JSON' if data else 'nothing'}")
        if status >= 400 or answer.get("success") is False or answer.get("status") == "error":
            why = text(answer.get("error") or answer.get("message") or answer.get("status"))
            raise Failure(f"answered {status}: {self._said(why) or 'a failure'}", status=status)
        return answer

    def _said(self, words: str) -> str:
        """Another program's words, which may repeat the token."""
        words = words.replace(self._token, "[token]") if self._token else words
        return " ".join(re.sub(r"^\[Errno -?\d+\]", "", words).split())[:200].rstrip(".")
