import secrets

import pytest

from tests.support.serving import (
    UPLOAD_LIMIT,
    calling,
    serving,
)


@pytest.fixture(scope="module")
def url(shared_pipeline):
    with serving(shared_pipeline, max_file_bytes=UPLOAD_LIMIT) as address:
        yield address


@pytest.fixture
async def acme(url):
    async with calling(url, "acme") as client:
        yield client


@pytest.fixture
async def globex(url):
    async with calling(url, "globex") as client:
        yield client


@pytest.fixture
def scope():
    return {"user": f"u-{secrets.token_hex(4)}"}
