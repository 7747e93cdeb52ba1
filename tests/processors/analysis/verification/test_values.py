from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.analysis.verification.values import unsupported
from citestream.processors.language.figures import figures


def pairs(table):
    return [tuple(side.strip() for side in row.split("=>")) for row in table.strip().splitlines()]


HONEST = """
It costs $500, or €450. => It costs USD 500.
It costs CAD $500. => It costs 500 Canadian dollars.
The load is 40 lbs, at €5. => The load is 40 pounds.
We meet on 3, 4 and 5 March. => We meet on 3 March.
We meet on March 3–5. => We meet until 5 March.
Notice is thirty (30) days. => Notice takes 30 days.
Notice is 30 days. => There is a thirty-day notice period.
within twenty-five business days => within 25 days
The term is twelve months. => It lasts 1 year.
The term is two (2) years. => It lasts 24 months.
Reply in two weeks. => Reply in 14 days.
It renews for a year. => It renews for one year.
Fees are billed quarterly. => Fees are billed every 3 months.
It lasts two and a half years. => It lasts 2.5 years.
one hundred and twenty thousand dollars => $120,000
Five Thousand Dollars ($5,000.00) => $5000
Revenue was $1,500,000. => Revenue was $1.5 million.
Revenue was $1.5M. => Revenue was 1,500,000 dollars.
two point five million euros => €2.5m
a budget of 50k => a budget of 50,000
Revenue (in millions) | 1,250 => Revenue was 1.25 billion.
from 5 to 10 million users => at least 5 million users
between six and ten people => 6 to 10 people
30, 60 or 90 days => 60 days
Der Preis beträgt 1.234,56 €. => The price is €1,234.56.
Der Preis beträgt 1.500 Euro. => The price is EUR 1,500.
Die Frist beträgt fünfundzwanzig Tage. => The period is 25 days.
un délai de quatre-vingt-dix jours => 90 days
le prix est de 12 500,50 euros => €12,500.50
un plazo de treinta y cinco días => 35 days
Rs. 1,50,000 => 150000 rupees
CHF 1'000 => 1,000 francs
合同期限为三十天。 => The term is 30 days.
金額は３００万円です。 => The amount is 3,000,000 yen.
利率为百分之五。 => The rate is 5%.
interest of five percent => 5% interest
interest of 1½% => 1.5 per cent
a rate of 0.15 => a rate of 15%
Half of the fee is refunded. => 50% is refunded.
Sales fell by 5%. => Sales changed by -5%.
Growth was -5%. => Sales declined 5%.
from 10 seats to 20 after May => 20 seats
The fee is $1,500 a month. => The monthly fee is $1500.
Interest is 5% per annum, paid monthly. => Interest is 5% a year.
Q1 100 200 300 => It rose from 100 to 300.
in the third quarter => in Q3
Either party may end it. => One party may end it without a third party.
as of the 3rd day of March, 2024 => on March 3, 2024
on March 3rd, 2024 => on 2024-03-03
on 03/04/2025 => on 4 March 2025
on 03/04/2025 => on 3 April 2025
am 3. März 2024 => on 3 March 2024
am 03.04.2024 => on 3 April 2024
le 1er août 2024 => on August 1, 2024
2024年3月3日に終了する。 => It ends on 3 March 2024.
on Sept. 5, 2024 => in September 2024
on 3 March 2024 => in 2024
on March twenty-first => on 21 March
on 3 and 4 March => on March 3
March 3-5, 2024 => until March 5, 2024
in twenty twenty-four => in 2024
We meet at 3 pm. => The meeting is at 15:00.
We meet at three. => The meeting is at 3 pm.
We meet at 10:30 a.m. on Friday. => They meet on Friday at 10:30.
Wir liefern am Freitag. => Delivery is on Friday.
Section 5 applies. => Section 5 may apply. May it be so.
See clause 3.1.2. => Clause 3.1.2 applies.
Alice will send it. => Alice will send the report.
The Company shall pay. => Payment must be made.
It scores 28.4 BLEU on WMT 2014. => On WMT 2014 it reaches 28.40 BLEU.
"""

WRONG = """
Due 3 March, in 12 boxes. => Due 12 March.
It costs 500 JPY. => It costs 500 CNY.
It costs CAD $500. => It costs USD 500.
It costs €500. => It costs CHF 500.
The load is 40 lb. => The load is 40 kg.
Storage is 50 GB. => Storage is 50 TB.
Notice is 30 days. => Notice is 90 days.
Notice is 30 days. => Notice is ninety days.
Notice is 130 days. => Notice is 30 days.
Notice is thirty (30) days. => Notice is 30 months.
Notice is 30 days. => Notice is one month.
Notice is 30 business days. => Notice is 30 calendar days.
Under Section 90, notice is 30 days. => Notice is 90 days.
It lasts two years. => It lasts one year.
It lasts two years. => It lasts a year.
Either 30 days or 60 days. => That makes 90 days.
It ends on 30 March. => It ends in 30 days.
The fee is $1,500. => The fee is $15,000.
The fee is $1,500. => The fee is $1.5.
The fee is $1,500. => The fee is €1,500.
The fee is $5 million. => The fee is $5 billion.
The fee is $5 million. => The fee is $5.
The fee is $5, capped at $2 million. => The fee is $5 million.
It is 1,234,567. => It is about 1.2 million.
The fee is $1,500 a month. => The fee is $1500 a year.
It is billed monthly. => It is billed annually.
Interest is 1.5%. => Interest is 15%.
Interest is 5%. => Interest is $5.
Growth was 5%. => Growth was -5%.
Growth was -5%. => Growth was 5%.
Send three copies. => Send two copies.
Send three copies. => Send one copy.
Send three copies in five days. => Send five copies.
Both sides get three copies. => Each gets two copies.
30 days of notice are needed. => 330 days of notice are needed.
twenty-five seats => twenty seats
Pay once. => Pay 11 times.
Die Frist beträgt dreißig Tage. => Die Frist beträgt neunzig Tage.
Wir senden drei Kopien. => Wir senden zwölf Exemplare.
合同期限为三十天。 => 合同期限为九十天。
on 3 March 2024 => on 3 May 2024
on 3 March 2024 => on 4 March 2024
on 3 March 2024 => on 3 March 2025
on 3 March => on 3 March 2024
on 3 March 2024 and 5 April 2025 => on 5 March 2024
30 days from March => on March 30
in March => in April
am 03.04.2024 => on 4 March 2024
by Friday => by Monday
by Friday => by tomorrow
next month => next week
at 3 pm => at 3 am
at 10:30 => at 10:45
See clause 3.1.2. => See clause 3.1.3.
Alice will send it. => Bob will send it.
The Seller shall pay the tax. => The Buyer must pay the tax.
"""


@pytest.mark.parametrize(("source", "statement"), pairs(HONEST))
def test_a_value_is_found_however_it_is_written(source, statement):
    assert unsupported(statement, [source]) == []


@pytest.mark.parametrize(("source", "statement"), pairs(WRONG))
def test_a_wrong_value_is_caught(source, statement):
    assert unsupported(statement, [source])


def test_i_will_is_owned_by_its_speaker():
    assert not unsupported("Alice will send it.", ["I'll send it.", "Alice Wu"])
    assert unsupported("Bob will send it.", ["I'll send it.", "Alice Wu"]) == ["Bob"]


@pytest.mark.parametrize(
    ("term", "found"),
    [
        ("José", True),
        ("the legal team", True),
        ("by Friday", True),
        ("within 2 weeks", True),
        ("田中", True),
        ("Jo", False),
        ("Maria", False),
        ("next Friday", False),
        ("2025-03-07", False),
        ("end of the month", False),
    ],
)
def test_owners_and_deadlines_must_have_been_said(term, found):
    said = "Jose's legal teams reply on Friday, and 田中さん in two weeks."
    assert unsupported("", [said], [term]) == ([] if found else [term])


def test_our_own_arithmetic_may_be_stated():
    assert not unsupported("It grew by 15 days.", ["30 days", "45 days"], arithmetic=[15])


def test_figures_have_values_and_units():
    found = figures("Pay €2.5m in thirty (30) days, or 10% more.")
    assert [(f.value, f.unit) for f in found] == [(Decimal(2500000), "€"), (30, "day"), (10, "%")]


TOKENS = (
    "1 30 2024 1,500 1.500 3.1.2 ½ ٣ ² 1e+99 one twenty hundred million and point second March "
    "may Friday pm days % $ k m - ( ) , . : / 三 十 万 月 日 İ ſ Bob will"
)
TEXTS = st.lists(st.sampled_from([*TOKENS.split(), *" " * 25]), max_size=14).map("".join)


@given(TEXTS | st.text())
def test_any_text_supports_its_own_restatement(text):
    assert unsupported(f"So; {text}", [text]) == []


@given(st.integers(2, 10**12), st.integers(2, 10**12), st.sampled_from(["{}", "{:,}", "{:,}.00"]))
def test_two_amounts_agree_only_when_equal(given, stated, form):
    source = f"The fee is ${form.format(given)} in all."
    assert not unsupported(f"It costs {given} dollars.", [source])
    assert bool(unsupported(f"It costs {stated} dollars.", [source])) == (given != stated)
