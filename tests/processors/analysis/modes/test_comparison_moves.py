import io
import random

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.analysis.diff import order
from citestream.processors.analysis.diff.changes import compare
from tests.support import pdfs
from tests.support.analysis import run
from tests.support.samples import from_text

DUTY = "Pay all import duties."
SUPPLIER = ["Deliver the goods to the site.", "Insure the goods in transit."]
CUSTOMER = ["Settle each invoice in 30 days.", "Unload the goods."]
TITLES = "Supplier's duties", "Customer's duties"


async def statements(old, new):
    """Each version is a file's content and name."""
    versions = from_text(*old, "a"), from_text(*new, "b")
    analysis = (await run("document-comparison", *versions)).analysis
    return [found["explanation"] for found in analysis.data["differences"]]


def contract(titles, at):
    lines = [titles[0], *SUPPLIER, titles[1], *CUSTOMER]
    return [*lines[:at], DUTY, *lines[at:]]


def saved(made, name):
    made.save(file := io.BytesIO())
    return file.getvalue(), name


def text(lines):
    return "\n\n".join(lines), "a.txt"


def word(lines):
    made = docx.Document()
    for line in lines:
        made.add_paragraph().add_run(line).underline = line in TITLES
    return saved(made, "a.docx")


def word_table(lines):
    made = docx.Document()
    table = made.add_table(0, 1)
    for line in lines:
        table.add_row().cells[0].paragraphs[0].add_run(line).bold = line in TITLES
    return saved(made, "a.docx")


def printed(*columns):
    def paint(page):
        for x, lines in zip((60, 330), columns, strict=False):
            y = 150
            for line in lines:
                y = pdfs.write(page, x, y, pdfs.wrap(line)) + 20

    return pdfs.pdf(paint), "a.pdf"


def book(**sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(made, "a.xlsx")


@pytest.mark.parametrize(("was", "now"), [(2, 5), (3, 4)])
@pytest.mark.parametrize(
    "titles",
    [
        TITLES,
        ("Section 3. Obligations of the Supplier", "Section 4. Obligations of the Customer"),
        ("Article 1 - Supplier", "Article 2 - Customer"),
        ("The Supplier shall:", "The Customer shall:"),
        ("Der Lieferant hat diese Pflichten.", "Der Kunde hat diese Pflichten."),
        ("供应商的义务", "客户的义务"),
    ],
)
async def test_a_move_is_a_difference_whatever_the_headings_look_like(titles, was, now):
    found = await statements(text(contract(titles, was)), text(contract(titles, now)))
    assert any(DUTY.removesuffix(".") in one for one in found)


@pytest.mark.parametrize(
    ("old", "new"), [(word, word), (word_table, word_table), (printed, printed), (word, printed)]
)
async def test_a_move_is_a_difference_in_any_format(old, new):
    assert await statements(old(contract(TITLES, 2)), new(contract(TITLES, 5))) == [
        f"“{DUTY}” moved from after “{TITLES[0]}” to after “{TITLES[1]}”"
    ]
    assert await statements(old(contract(TITLES, 2)), new(contract(TITLES, 2))) == []


async def test_renumbering_does_not_hide_a_move():
    def numbered(at):
        numbers = iter(range(1, 9))
        return text(x if x in TITLES else f"({next(numbers)}) {x}" for x in contract(TITLES, at))

    assert any(DUTY in one for one in await statements(numbered(1), numbered(6)))


async def test_a_section_that_passes_an_unmarked_heading_is_a_difference():
    tax, fees, law = ["TAX", DUTY], ["FEES", "None are due."], ["LAW", "It is Scots law."]
    old = [TITLES[0], *SUPPLIER, *tax, *fees, TITLES[1], *CUSTOMER, *law]
    new = [TITLES[0], *SUPPLIER, *fees, TITLES[1], *CUSTOMER, *tax, *law]
    [found] = await statements(text(old), text(new))
    assert DUTY in found


async def test_the_order_of_a_pages_columns_is_no_difference_but_a_move_between_them_is():
    left, right = [pdfs.COUNCIL, SUPPLIER[0]], [f"{' '.join(CUSTOMER)} {SUPPLIER[1]} " * 2]
    page = printed([*left, DUTY], right)
    assert await statements(text([*right, *left, DUTY]), page) == []
    [found] = await statements(text([*left, *right, DUTY]), page)
    assert DUTY in found


async def test_sorted_rows_are_no_difference_but_a_row_in_another_group_is():
    head, rows = ("Item", "Price"), [("Rope", 9), ("Axe", 120), ("Tent", 30), ("Map", 4)]
    for ordered in (sorted(rows), sorted(rows, key=lambda row: -row[1])):
        assert await statements(book(A=[head, *rows]), book(A=[head, *ordered])) == []
    supplier, customer = [("Supplier", "Due"), ("Pack", "May")], [("Customer", "Due")]
    tax, pay = ("Tax", "June"), ("Pay", "July")
    old, new = [*supplier, tax, *customer, pay], [*supplier, *customer, pay, tax]
    [found] = await statements(book(A=old), book(A=new))
    assert found.startswith("“Tax | June” moved")


async def test_a_row_in_another_sheet_is_a_difference_but_a_moved_or_renamed_sheet_is_not():
    pack, tax, pay = ("Pack", 1), ("Tax", 2), ("Pay", 3)
    old = book(Supplier=[pack, tax], Customer=[pay])
    assert await statements(old, book(Supplier=[pack], Customer=[tax, pay])) == [
        "“Tax | 2” moved to another sheet."
    ]
    assert await statements(old, book(Customer=[pay], Supplier=[pack, tax])) == []
    assert await statements(old, book(Vendor=[pack, tax], Customer=[pay])) == []


def test_sheets_that_are_renamed_and_reordered_are_known_by_their_names():
    jan, feb = ([("Item", "Cost"), ("Rent", 1200), ("Power", n), ("Fuel", 9)] for n in (75, 91))
    old = book(Jan=[*jan, ("Tax", 1)], Feb=feb)
    new = book(February=feb, January=[*jan, ("Tax", 2)])
    found = compare(from_text(*old, "a"), from_text(*new, "b"))
    assert [one.statement for one in found.changes] == ["“Tax | 1” became “Tax | 2”."]
    assert any("“Feb” with “February”, “Jan” with “January”" in one for one in found.limitations)


def cap_changes(*versions):
    rows = [("Term", "Value"), ("Notice days", 30), ("Law", "Scots")]
    books = (book(**{name: [*rows, ("Cap", cap)] for name, cap in own}) for own in versions)
    found = compare(*(from_text(*one, id) for one, id in zip(books, "ab", strict=True)))
    return [one.statement for one in found.changes]


@pytest.mark.parametrize("caps", [(100, 900), (900, 100), (900, 950)])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("Supplier", "Customer"), ("Supplier 2025", "Customer 2025")),
        (("Lender", "Borrower"), ("Bank", "Debtor")),
        (("Q1 draft", "Q2 final"), ("Q1 final", "Q2 signed")),
        (("Jan 2024", "Feb"), ("Jan", "February 2024")),
        (("Contractor", "Client"), ("Supplier", "Consultant")),
    ],
)
def test_renamed_sheets_do_not_trade_names(old, new, caps):
    found = cap_changes(zip(old, (100, 900), strict=True), zip(new, caps, strict=True))
    edits = [(was, now) for was, now in zip((100, 900), caps, strict=True) if was != now]
    assert found == [f"“Cap | {was}” became “Cap | {now}”." for was, now in edits]


def test_a_new_periods_sheet_is_not_taken_for_the_old_one():
    [added] = cap_changes([("Q1 2024", 100)], [("Q2 2024", 900), ("Q1 2024 final", 100)])
    assert "900" in added and added.endswith("was added.")


async def test_rows_that_repeat_may_be_sorted_between_formats():
    head, rows = ("Item", "Price"), [("Axe", 120), ("Rope", 9), ("Axe", 120), ("Axe", 120)]
    listed = "\n".join(f"{item},{price}" for item, price in [head, *sorted(rows)])
    found = await statements(book(A=[head, *rows]), (listed, "a.csv"))
    assert not any("became" in one for one in found)


@pytest.mark.parametrize(("row", "count"), [("Tax,x,", 0), ("Tax,,x", 1)])
async def test_a_value_in_another_column_is_a_difference_between_formats(row, count):
    old = book(A=[("Duty", "Supplier", "Customer"), ("Tax", "x")])
    assert len(await statements(old, (f"Duty,Supplier,Customer\n{row}\n", "a.csv"))) == count


async def test_sheets_with_rows_in_common_are_compared_by_name():
    jan, feb, mar = ([("Item", "Cost"), ("Rent", 1200), ("Power", n)] for n in (75, 91, 66))
    old = book(Jan=jan, Feb=feb)
    assert await statements(old, book(Feb=feb, Jan=jan)) == []
    assert await statements(old, book(Mar=mar, Jan=jan, Feb=feb)) == [
        "“Item | Cost Rent | 1200 Power | 66” was added."
    ]
    assert await statements(old, book(Feb=feb, Mar=mar)) == ["“Power | 75” became “Power | 66”."]
    assert await statements(old, book(Jan=feb, Feb=jan)) == [
        "“Power | 75” became “Power | 91”.",
        "“Power | 91” became “Power | 75”.",
    ]


@pytest.mark.parametrize("at", range(4))
async def test_a_clause_added_or_removed_does_not_move_the_others_boilerplate(at):
    def numbered(duties):
        clauses = enumerate(duties, 1)
        return text(f"{n}.1 {duty}\n\n{n}.2 This clause survives." for n, duty in clauses)

    duties = [*SUPPLIER, *CUSTOMER]
    versions = numbered(duties), numbered([*duties[:at], DUTY, *duties[at:]])
    for old, new in (versions, versions[::-1]):
        clause, numbers = await statements(old, new)
        assert DUTY in clause
        assert numbers == "Clauses were renumbered; their wording is the same."


BOILERPLATE = ["This clause survives the end of this agreement.", "No charge applies."]
LAYOUTS = {
    "headed": lambda n, title, lines: [f"## {n}. {title}", *lines],
    "numbered": lambda n, _, lines: [f"{n}.{m} {line}" for m, line in enumerate(lines, 1)],
    "plain": lambda _n, _title, lines: [" ".join(lines)],
}


def clauses(chance, count):
    def words(size):
        made = ("".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(size))
        return " ".join(made).capitalize()

    return [
        (words(2), [f"{words(9)}.", *sorted(chance.sample(BOILERPLATE, chance.randint(1, 2)))])
        for _ in range(count)
    ]


def changes(layout, *versions):
    texts = (
        "\n\n".join(line for n, one in enumerate(own, 1) for line in LAYOUTS[layout](n, *one))
        for own in versions
    )
    found = compare(*(from_text(one, "a.md", id) for one, id in zip(texts, "ab", strict=True)))
    return [change.statement for change in found.changes if not change.is_gathered]


@given(st.integers(), st.sampled_from([*LAYOUTS]), st.integers(0, 7), st.integers(0, 7))
def test_boilerplate_leaves_with_one_clause_and_comes_with_another(seed, layout, gone, come):
    added, *old = clauses(random.Random(seed), 9)
    new = old[:gone] + old[gone + 1 :]
    new.insert(come, added)
    found = changes(layout, old, new)
    assert found and not any("” moved" in one for one in found)


@given(st.integers(), st.permutations(range(5)))
def test_sections_that_end_alike_may_trade_places(seed, places):
    old = clauses(random.Random(seed), 5)
    assert not any("” moved" in one for one in changes("headed", old, [old[n] for n in places]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_boilerplate_that_alone_goes_to_another_clause_has_moved(layout):
    survives = BOILERPLATE[0]

    def ending(*which):
        duties = enumerate([*SUPPLIER, *CUSTOMER])
        return [(duty[:-1], [duty, *[survives] * (n in which)]) for n, duty in duties]

    assert f"{survives}” moved" in changes(layout, ending(0, 3), ending(2, 3))[-1]


async def test_a_new_clause_in_capitals_does_not_take_in_the_clauses_after_it():
    def numbered(titles):
        parts = (
            f"{n}. {one}\n\nThis part is about {one.lower()}." for n, one in enumerate(titles, 1)
        )
        return text(["SUPPLY AGREEMENT", *parts])

    found = await statements(
        *map(numbered, (["Fees", "Term", "Law"], ["Fees", "TAX", "Term", "Law"]))
    )
    assert len(found) == 2 and "about tax.” was added" in found[0]


@pytest.mark.parametrize("mark", ["# ", ""])
async def test_boilerplate_stays_when_only_the_duties_before_it_trade_places(mark):
    def duties(first, second):
        lines = [f"{mark}Supplier's part", first, DUTY, f"{mark}Customer's part", second, DUTY]
        return "\n\n".join(lines), "a.md"

    one, other = "Train staff.", "Settle each invoice."
    found = await statements(duties(one, other), duties(other, one))
    assert [each.partition(" moved")[0] for each in found] == [f"“{one}”", f"“{other}”"]


def test_a_numbered_section_that_is_all_boilerplate_may_move():
    def terms(*parties):
        for n, (party, lines) in enumerate(parties, 1):
            yield from [f"## {n}. {party}", *LAYOUTS["numbered"](n, party, lines)]

    parties = ("Supplier", [SUPPLIER[0], DUTY]), ("Customer", BOILERPLATE[:1] * 2)
    old, new = ("\n\n".join(terms(*own)) for own in (parties, parties[::-1]))
    found = compare(from_text(old, "a.md", "a"), from_text(new, "a.md", "b"))
    assert [one.is_gathered for one in found.changes] == [True]


async def test_a_numbered_title_moves_a_clause_that_is_numbered_straight_through():
    old = ["# 1. Supplier", "## 1. Fees", SUPPLIER[0], "## 2. Term", SUPPLIER[1], "## 3. Tax", DUTY]
    new = [*old[:5], "# 2. Customer", *old[5:]]
    found = await statements(*(("\n\n".join(one), "a.md") for one in (old, new)))
    assert found[-1] == "“3. Tax” moved from “1. Supplier” to “2. Customer”"


@pytest.mark.parametrize("opening", [[], ["The Customer has these duties."]])
async def test_a_new_title_over_a_section_moves_it(opening):
    old = ["# Supplier", "## Fees", SUPPLIER[0], "## Tax", DUTY]
    new = [*old[:3], "# Customer", *opening, *old[3:]]
    found = await statements(*(("\n\n".join(one), "a.md") for one in (old, new)))
    assert found[-1] == "“Tax” moved from “Supplier” to “Customer”"


@pytest.mark.parametrize(
    "values",
    [
        ["09/01/2025", "15/01/2025", "28/02/2025", "03/03/2025", "01/04/2025"],
        ["12/30/24", "01/09/25", "01/15/25", "02/01/25", "03/03/25"],
        ["9 Dec 2024", "2 Jan 2025", "1 Feb 2025", "7 Apr 2025", "3 May 2025"],
        ["-$20", "-$5", "$3", "$10", "$2 million"],
    ],
)
async def test_rows_sorted_by_date_or_amount_are_no_difference(values):
    head, rows = ("Name", "Value"), list(zip(["Eve", "Al", "Di", "Bo", "Cy"], values, strict=True))
    old = book(A=[head, *sorted(rows)])
    for ordered in (rows, rows[::-1]):
        assert await statements(old, book(A=[head, *ordered])) == []


async def test_a_sorted_single_column_is_no_difference_but_one_move_in_it_is():
    def column(names):
        return book(A=[(name,) for name in names.split()])

    assert await statements(column("Name Zed Amy Kim Bob"), column("Name Amy Bob Kim Zed")) == []
    old, new = column("Buyer Pay Tax Seller Ship"), column("Buyer Pay Seller Ship Tax")
    [found] = await statements(old, new)
    assert found.startswith("“Tax” moved")


async def test_many_reordered_rows_are_one_difference_beside_an_edit():
    head, rows = ("Bay", "Crates"), [(f"Bay {n}", 100 + n) for n in range(30)]
    shuffled = [(bay, 7 if n == 112 else n) for bay, n in random.Random(1).sample(rows, 30)]
    assert await statements(book(A=[head, *rows]), book(A=[head, *shuffled])) == [
        "“Bay 12 | 112” became “Bay 12 | 7”.",
        "Rows of a table are in another order.",
    ]


async def test_sorted_sections_are_each_searched_once_for_unmarked_headings(monkeypatch):
    chance, searched, search = random.Random(1), [], order._Version.hides_a_title
    monkeypatch.setattr(
        order._Version, "hides_a_title", lambda *given: searched.append(given) or search(*given)
    )
    words = ["".join(chance.choices("abcdefghijklmnop", k=7)) for _ in range(40)]
    sections = [f"## {word}\n\nThe word {word} is defined here." for word in words]
    old, new = (("\n\n".join(one), "a.md") for one in (sections, sorted(sections)))
    assert await statements(old, new) == []
    assert 0 < len(searched) <= 2 * len(sections)


@pytest.mark.parametrize("caps", [(200, 100, 300), (300, 100, 200), (200, 300, 400)])
async def test_a_figure_that_another_clause_had_is_an_edit_and_no_renumbering(caps):
    def numbered(values):
        return text(f"({n}) The cap is {value}." for n, value in zip("abc", values, strict=True))

    old = 100, 200, 300
    assert await statements(numbered(old), numbered(caps)) == [
        f"“is {was}” became “is {now}”." for was, now in zip(old, caps, strict=True) if was != now
    ]


async def test_numbered_answers_that_are_all_reversed_are_edits_and_no_renumbering():
    old, new = (
        text(f"{n}. {answer}" for n, answer in enumerate(answers * 2, 1))
        for answers in (["Yes", "No"], ["No", "Yes"])
    )
    said = await statements(old, new)
    assert len(said) == 4 and all("became" in one for one in said)
