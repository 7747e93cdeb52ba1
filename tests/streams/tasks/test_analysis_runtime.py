import threading
from types import SimpleNamespace

import pytest

from citestream.processors.jobs import Packed
from citestream.schemas.config import Analysts
from citestream.streams.runtime.side_loop import SideLoop
from citestream.streams.tasks.analysis_runtime import TaskRuntime
from tests.support.long_texts import asking


@pytest.mark.parametrize(("size", "is_aside"), [(1000, False), (2**21, True)])
async def test_much_evidence_is_worked_on_away_from_the_loop_that_sends_heartbeats(size, is_aside):
    sources = [Packed("s", "s", "0" * 64, bytes(size))]

    async def request():
        return asking(sources, mode="document-parsing")

    async def analyst(*_):
        return threading.current_thread()

    task = SimpleNamespace(request=request, services=SimpleNamespace(side_loop=SideLoop()))
    thread = await TaskRuntime(task).host(analyst, sources, Analysts())
    assert (thread is not threading.current_thread()) == is_aside
