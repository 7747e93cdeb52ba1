import pytest

from citestream.processors.analysis.citing import cite, finding, map_citations
from citestream.schemas import Analysis
from tests.support.analysis import document


def section(*lines):
    """Of the last line. Each stands under the one before; `#` is a heading, and `*` an item."""
    kinds = {"#": "heading", "*": "list-item"}
    blocks = [
        {
            "text": t.lstrip("#* "),
            "kind": kinds.get(t[0], "paragraph"),
            "parent": n - 1 if n else None,
        }
        for n, t in enumerate(lines)
    ]
    source = document(*blocks)
    return cite(source, source.blocks[-1]).section


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["# 12. General", "# 12.3 Term", "It lasts two years."], "§12.3 Term"),
        (["# 12. General", "12.3 Term. It lasts two years."], "§12.3 Term"),
        (["# 12. Term", "* 12.3 It lasts two years."], "§12.3 Term"),
        (["# 12.3 Term", "* (a) it lasts", "* (ii) two years"], "§12.3(a)(ii) Term"),
        (["# Agreement", "* 4. Governing Law. English law applies."], "§4 Governing Law"),
        (["# Section 7: Fees", "They are due."], "§7 Fees"),
        (["# ARTICLE IV Fees", "They are due."], "ARTICLE IV Fees"),
        (["# 2024 Results", "Sales rose."], "2024 Results"),
        (["# 12. Term", "* 1. Send notice. Then wait."], "§12 Term"),
        (["# Results", "12.5 million units were sold."], "Results"),
        (["# 4. Hardware", "3.5 GB of memory is needed."], "§4 Hardware"),
        (["It lasts two years."], None),
    ],
)
def test_a_citation_names_the_clause_that_it_stands_in(lines, expected):
    assert section(*lines) == expected


def test_changing_citations_keeps_a_findings_support_and_formula():
    source = document("Sales were 10 and 12.")
    found = finding("They total 22.", [cite(source, source.blocks[0])], "confirmed", "10 + 12")
    analysis = Analysis(summary="", findings=[found])
    assert map_citations(analysis, lambda citation: citation) == analysis
