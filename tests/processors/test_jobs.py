from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from citestream.processors import jobs
from citestream.schemas.evidence import Decoded
from tests.support.analysis import document

TEXTS = st.lists(st.sampled_from(["plain", ',{"index":3}', '"],"', "\\", "é" * 40]), max_size=30)


@given(TEXTS, st.integers(1, 600))
def test_evidence_is_the_same_in_whatever_slices_it_is_parsed(texts, size):
    whole = document(*texts, notes=[',{"index":'])
    stored = Decoded(**{name: getattr(whole, name) for name in Decoded.model_fields}).to_bytes()
    with patch.object(jobs, "_SLICE_BYTES", size):
        assert jobs.Packed(whole.id, whole.name, whole.sha256, stored).unpack() == whole
