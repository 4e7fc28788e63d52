"""A memory's version is the SHA-256 of its bytes."""

import hashlib


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def same_version(given: str, actual: str) -> bool:
    """A version may be shortened to 8 characters or more."""
    return len(given) >= 8 and actual.startswith(given.lower())


def version_if_any(data: bytes | None) -> str | None:
    return None if data is None else version_of(data)
