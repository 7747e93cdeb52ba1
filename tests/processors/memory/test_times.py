from datetime import UTC, date, datetime, time, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.memory import times
from citestream.processors.memory.query import Query
from tests.support.memory import found_for, indexed, quotes, turn


def is_about(text, day):
    ms = int(datetime.combine(day, time(12), UTC).timestamp() * 1000)
    return times.about(times.named(text), np.array([ms]))[0]


@given(st.dates(date(1950, 1, 1), date(2090, 1, 1)), st.integers(-40, 40))
def test_a_day_is_told_of_from_its_eve_until_ten_days_later(day, later):
    told = day + timedelta(later)
    assert is_about(f"What happened on {day:%d %B %Y}?", told) == (-1 <= later <= 10)


def test_a_month_with_no_year_runs_over_the_new_year():
    days = date(2023, 11, 30), date(2023, 12, 1), date(2024, 1, 10), date(2024, 1, 11)
    assert [is_about("What did I do in December?", day) for day in days] == [0, 1, 1, 0]


def test_a_turn_of_the_named_day_is_found_among_many_closer_ones():
    def said(n, text, year):
        return turn(f"t{n}", text, n, captured_at=datetime(year, 5, 6, tzinfo=UTC))

    wanted = "Ana: The boiler burst and flooded the hall."
    records = [r for n in range(1, 170) for r in said(n, f"Ana: I had setback {n}.", 2020)]
    index = indexed(said(0, wanted, 2023) + records)
    found = found_for(index, "What setback did Ana have on 6 May 2023?", meaning=True)
    assert wanted in quotes(found)[:10]


def test_a_question_is_about_the_first_speaker_that_it_names():
    def subjects(text):
        return Query.of(text, None).subjects({"ana", "ben"})

    assert subjects("What advice did Ben give Ana?") == {"ben"}
    assert subjects("What do Ana and Ben both like?") == {"ana", "ben"}
