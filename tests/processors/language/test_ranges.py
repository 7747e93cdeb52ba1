import pytest

from citestream.processors.language.dates import years
from citestream.processors.language.figures import figures
from citestream.processors.language.ranges import holds


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("6 to 15 days", "15 days", "16 days"),
        ("6–15 days", "6 days", "10 weeks"),
        ("Over £500", "£501", "£500"),
        ("up to £500", "£500", "£501"),
        ("10 years or more", "10 years", "9 years"),
        ("more than 5 but less than 10", "7", "12"),
    ],
)
def test_a_range_holds_its_members_and_no_others(text, inside, outside):
    assert holds(text, figures(inside)[0])
    assert not holds(text, figures(outside)[0])


def test_years_are_told_from_amounts():
    assert years("FY19 and FY2020 against 1998, at $2019 or 2,019 or 2019.5") == [2019, 2020, 1998]
