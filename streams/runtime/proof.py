"""Proof of access to the embedded stack's private folder, whose broker any local user can reach.

A proof is an HMAC of the whole record, so one that is read off the topic fits no other.
"""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from ...schemas.operations import Order
from ..embedded.home import Home
from ..settings import Settings


def prove(settings: Settings, order: Order) -> str:
    signed = f"{settings.prefix}\n".encode() + order.canonical()
    return hmac.new(_key(Home.at(settings.home).path), signed, "sha256").hexdigest()


def is_proven(settings: Settings, order: Order) -> bool:
    """On a cluster, the topic's ACL has decided already."""
    return not settings.embedded or hmac.compare_digest(
        (order.proof or "").encode(), prove(settings, order).encode()
    )


def _key(home: Path) -> bytes:
    file = home / "operations.key"
    if not file.exists():
        Home(home).create()
        # Linked into place, so that processes which race all read one whole key.
        with NamedTemporaryFile(dir=home, buffering=0) as draft, suppress(FileExistsError):
            draft.write(secrets.token_bytes(32))
            os.fsync(draft.fileno())
            file.hardlink_to(draft.name)
    return file.read_bytes()
