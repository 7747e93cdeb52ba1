import tracemalloc
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citestream.processors import export, jobs, paging
from citestream.processors.analysis.answers import long_tables
from citestream.processors.events import event_bytes
from citestream.processors.readers.common import encoding
from citestream.processors.stored import Stored
from citestream.schemas.config import Analysts
from citestream.schemas.outcome import Report
from citestream.schemas.request import Request
from tests.support.pipeline import request
from tests.support.reading import job_for, read_bytes
from tests.support.tables import write_csv, write_workbook

CELLS = st.sampled_from(["", "", "Name", "Total", "12", "3.5", "2024", "n/a"])


@settings(max_examples=40)
@given(st.lists(st.lists(CELLS, max_size=7), min_size=35, max_size=70))
def test_a_sheet_has_the_same_tables_whether_or_not_it_is_spooled(rows):
    text = "a,b\n" + "\n".join(map(",".join, rows))
    held = read_bytes(text, "a.csv").blocks
    with patch.object(paging, "PAGE_WEIGHT", 1):
        assert list(read_bytes(text, "a.csv").blocks) == held


def peak_memory(path, spill):
    """Of all that a summary of the file takes, and of exporting it."""
    asked = Request.model_validate(request(mode="document-parsing"))
    tracemalloc.start()
    source = jobs.Packed("s", "s", "0", jobs.read_piece(job_for(path), None, spill).whole.decoded)
    envelope = source.without_blocks().envelope("t", "t", None)
    assert all(event_bytes(Stored.of(source.decoded), envelope, 20_000))
    analyzed = jobs.analyze_locally(asked, [source], Analysts(), 50_000)
    now = datetime.now(UTC)
    report = Report(tenant="t", task_id="t", mode=asked.mode, status="completed", created_at=now)
    assert jobs.render(report, [source], analyzed, {})[0].analysis.findings
    assert all(export.chunks(source.unpack(lazily=True).blocks))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize(("write", "name"), [(write_csv, "a.csv"), (write_workbook, "a.xlsx")])
def test_memory_does_not_grow_with_a_table(tmp_path, monkeypatch, write, name):
    monkeypatch.setattr(paging, "PAGE_WEIGHT", 2**11)
    monkeypatch.setattr(encoding, "_STRETCH_BYTES", 2**11)
    monkeypatch.setattr(long_tables, "LONG", 50)
    _, small, large = (
        peak_memory(write(tmp_path / name, rows), tmp_path / "spill") for rows in (100, 400, 1600)
    )
    # A row that is held takes over 2,000 bytes. Bounded caches are still filling at this size.
    assert (large - small) / 1200 < 600
