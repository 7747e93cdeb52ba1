import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.outline import Chart, Datum
from citestream.processors.reports.charts import draw


def chart(**series):
    points = [
        Datum(name, f"Q{n}", value, False, [])
        for name, values in series.items()
        for n, value in enumerate(values)
    ]
    return Chart("Chart", points)


def test_bars_are_in_proportion_and_hang_below_zero_when_negative():
    small, large, loss = draw(chart(profit=[100, 200, -50])).series["profit"]
    assert large.height == pytest.approx(2 * small.height, abs=0.3)
    assert loss.top == pytest.approx(small.top + small.height, abs=0.2)


def test_series_stand_side_by_side_until_only_lines_fit():
    drawing = draw(chart(a=[1, 2], b=[3, 4]))
    first, second = (marks[0] for marks in drawing.series.values())
    assert not drawing.lines and first.left + first.width == pytest.approx(second.left, abs=0.2)
    assert draw(chart(a=range(50), b=range(50))).lines


@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=40))
def test_any_values_fit_the_drawing(values):
    drawing = draw(chart(a=values))
    assert 2 <= len(drawing.ticks) <= 8 and len(drawing.labels) <= 16
    for mark in drawing.series["a"]:
        assert drawing.left <= mark.left <= mark.left + mark.width <= drawing.right
        assert 0 <= mark.top <= mark.top + mark.height <= drawing.bottom + 0.2
