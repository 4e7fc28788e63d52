"""What a server's address may be. No message repeats it, since it may hold a password."""

from urllib.parse import urlsplit


def checked_url(url: str) -> str:
    """Its usual spelling. A `ValueError` says what it must be."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable, parts = False, urlsplit("")
    if not usable or not url.strip().isprintable() or " " in url.strip():
        raise ValueError("a URL such as https://memory.example.com:8001")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("a URL with no user, password or query (a token goes in the environment)")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def is_loopback(url: str) -> bool:
    from ipaddress import ip_address

    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
