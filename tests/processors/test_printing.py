import pytest

from citestream.processors.printing import boxes, stretches, turned, upright_turn

ONE, TWO = (0.1, 0.1, 0.9, 0.12), (0.1, 0.13, 0.5, 0.15)


@pytest.mark.parametrize(
    ("text", "printed", "expected"),
    [
        ("The agreement ends.", ["The agree-", "ment ends."], ["The agree", "ment ends."]),
        ("40% | -$1.5", ["40%", "-$1.5"], ["40%", "-$1.5"]),
    ],
)
def test_lines_are_found_in_text_that_reading_has_mended(text, printed, expected):
    lines = [(sum(map(str.isalnum, line)), ONE) for line in printed]
    assert [text[start:end] for start, end, _ in stretches(text, lines)] == expected


def test_a_quote_gets_its_share_of_each_line():
    first, second = boxes("aaaabbbb ccdd", [(8, ONE), (4, TWO)], 4, 11)
    assert (first, second) == ((0.5, 0.1, 0.9, 0.12), (0.1, 0.13, 0.3, 0.15))


def test_a_right_to_left_line_begins_at_the_right():
    assert boxes("אבגדהוזח", [(8, ONE)], 0, 2) == [(0.7, 0.1, 0.9, 0.12)]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("columns", [1, 4])
def test_the_order_of_lines_or_cells_tells_which_way_up_a_page_is(turn, columns):
    places = [(0.1 + column / 5, 0.1 + row / 20) for row in range(4) for column in range(columns)]
    lines = [("12,500", turned((x, y, x + 0.1, y + 0.02), -turn)) for x, y in places]
    assert upright_turn(lines) == turn


def test_a_quote_on_a_sideways_scan_gets_its_share_too():
    [box] = boxes("aaaabbbb", [(8, turned(ONE, -90))], 4, 8, turn=90)
    assert turned(box, 90) == pytest.approx((0.5, 0.1, 0.9, 0.12))
