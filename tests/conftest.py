import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.services", "tests.support.pipeline"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("CITESTREAM_CORPUS")
    if not folder:
        pytest.skip("CITESTREAM_CORPUS does not name the corpus folder")
    return Path(folder).resolve()
