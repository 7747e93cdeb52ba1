"""Uploads whose request was refused. No task holds them, so a note leads forgetting to them."""

import re
from contextlib import suppress

from pydantic import ValidationError

from ...schemas.base import Model
from ...schemas.memory import owner_of
from ...schemas.request import Scope
from ..runtime.blobs.layout import original_ref, refused_upload
from ..runtime.blobs.store import Blobs
from ..runtime.deliveries import Address

_DIGEST = re.compile(rb'"sha256"\s*:\s*"([0-9a-fA-F]{64})"')


class _Scoped(Model):
    scope: Scope


async def note_refusal(blobs: Blobs, request: bytes) -> None:
    """`request` is JSON, valid or not. Its uploads stay, as a corrected request may name them."""
    try:
        named = Address.model_validate_json(request)
    except ValidationError:
        return
    owner = ""
    with suppress(ValidationError):
        owner = owner_of(named.tenant, _Scoped.model_validate_json(request).scope)
    for digest in {found.decode().lower() for found in _DIGEST.findall(request)}:
        if await blobs.size(original_ref(named.tenant, digest)) is not None:
            await blobs.write({refused_upload(named.tenant, digest, named.id, owner): b""})
