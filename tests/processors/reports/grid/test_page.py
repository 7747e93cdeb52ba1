"""grid.html in Chromium and Firefox, on a laptop and on a phone."""

import pytest

from citestream.processors.reports.grid.page import page
from citestream.processors.reports.grid.table import NOT_REVIEWED, Grid, Row
from tests.support.analysis import document
from tests.support.browsers import LAPTOP, PHONE
from tests.support.grids import answer, row

MARKUP = "</template><img src=x onerror=alert(1)>"
LEASE = document(
    {"text": "Another sheet's secret.", "location": "sheet:Pay!1"},
    "The words before.",
    {"text": "A comment's secret.", "kind": "comment"},
    f"It lasts a while. {MARKUP}",
    "The words after.",
)
ASCENDING = [
    ["30 days", "six (6) months", "one year", "twenty-four months"],
    ["December 5, 2019", "2020-01-31", "3rd day of February, 2020", "1 April 2021"],
    ["$900.50", "$12,000", "EUR 1.250.000,00", "$2 million"],
]


def grid():
    rows = [
        row(f"{name}.pdf", LEASE, *(answer(LEASE, 3, own[n], 0.7 + n / 11) for own in ASCENDING))
        for name, n in (("Café", 2), ("b", 0), ("c", 3), ("d", 1))
    ]
    others = [row("e.pdf", LEASE, None, None, None), Row(MARKUP, [NOT_REVIEWED] * 3, "Damaged.")]
    return Grid("deal", ["How long?", "When?", MARKUP], others + rows)


@pytest.fixture
def view(tab, tmp_path):
    def view(size=LAPTOP, fragment=""):
        (tmp_path / "grid.html").write_bytes(page(grid()))
        tab.open((tmp_path / "grid.html").as_uri() + fragment, size)
        return tab

    tab.complaints.clear()
    yield view
    assert not tab.complaints


def column(tab, number):
    return tab.js(f"all('#grid tbody tr:not([hidden])').map(r => r.cells[{number}].textContent)")


def test_context_comes_only_from_the_quotes_own_flow():
    html = page(grid()).decode()
    assert "The words before." in html
    assert "secret" not in html


def test_columns_sort_by_what_their_values_mean_with_blanks_last(view):
    tab = view()
    for number, values in enumerate(ASCENDING, 1):
        tab.click("thead button", number)
        assert column(tab, number)[:4] == values
    tab.click("thead button", 3)
    assert column(tab, 3)[:4] == ASCENDING[2][::-1]


def test_rows_are_filtered_by_words_column_and_kind_of_cell(view):
    tab = view()

    def choose(field, value):
        tab.js(f"one('#{field}').value = {value!r}")
        tab.js(f"one('#{field}').dispatchEvent(new Event('input', {{bubbles: true}}))")
        return column(tab, 0)

    assert choose("words", "CAFE") == ["Café.pdf"]
    assert tab.js("one('output').value") == "1 of 6 files"
    assert choose("words", "months") == ["c.pdf", "d.pdf"]
    assert choose("state", ".doubtful") == ["d.pdf"]
    assert choose("column", "2") == []


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_cell_opens_on_its_words_and_back_closes_it(view, size):
    tab = view(size)
    assert tab.js("document.documentElement.scrollWidth") <= size[0]
    assert not tab.accessibility_faults()
    tab.click("#grid a")
    assert tab.js("one('#viewer mark').textContent") == LEASE.blocks[3].text
    assert tab.js("[one('#viewer h2').textContent, all('img').length]") == ["Café.pdf", 0]
    mark = tab.box("#viewer mark")
    assert mark["width"] > 0 and mark["right"] <= size[0] and mark["bottom"] <= size[1]
    assert not tab.accessibility_faults()
    tab.js("history.back()")
    tab.until("one('#viewer').hidden")
    assert tab.js("document.activeElement.hash") == "#r3c1"


def test_an_address_opens_its_cell_and_arrow_keys_move_on(view):
    tab = view(fragment="#r4c2")
    assert tab.js("one('.value').textContent") == "December 5, 2019"
    tab.press("ArrowDown")
    assert tab.js("[location.hash, one('.value').textContent]") == ["#r5c2", "1 April 2021"]
    tab.press("Escape")
    assert tab.js("one('#viewer').hidden")
