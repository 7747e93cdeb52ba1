"""Reading order, paragraphs and headings, as they come out of PDFs."""

from itertools import pairwise

import pymupdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers.layout import blocks_of, finish, lay_out
from citestream.processors.readers.layout.fragments import Fragment
from tests.support.pdfs import COUNCIL, HARBOUR, read, says, table, together, wrap, write
from tests.support.reading import texts


def kinds(decoded):
    return [(block.kind, block.text) for block in decoded.blocks]


def test_columns_read_left_first_though_the_right_is_drawn_first():
    def paint(page):
        write(page, 310, 150, wrap(COUNCIL))
        write(page, 60, 150, wrap(HARBOUR))
        write(page, 150, 110, "News from the port and the town", size=20)
        write(
            page,
            60,
            260,
            "A closing line that runs across both of the columns above it, to the end.",
        )

    assert texts(read(paint))[:3] == ["News from the port and the town", HARBOUR, COUNCIL]


def test_columns_drawn_line_by_line_across_the_page_are_not_a_table():
    rows = list(zip(wrap(HARBOUR, 46), wrap(COUNCIL, 46), strict=True))
    assert texts(read(lambda page: table(page, [60, 320], 150, rows, 14))) == [HARBOUR, COUNCIL]


def test_columns_of_separate_lines_go_by_how_they_were_drawn():
    def paint(page):
        write(page, 320, 150, [f"Right column line {n}." for n in range(3)])
        write(page, 60, 150, [f"Left column line {n}." for n in range(3)])

    expected = [f"{side} column line {n}." for side in ("Left", "Right") for n in range(3)]
    assert " ".join(texts(read(paint))) == " ".join(expected)


def test_a_sentence_that_runs_through_three_columns_stays_whole():
    text = f"{HARBOUR[:-1]} while {COUNCIL[:-1].lower()} and {HARBOUR.lower()}"
    lines = wrap(text, 30)

    def paint(page):
        for column in (2, 0, 1):
            write(page, 40 + 180 * column, 150, lines[7 * column : 7 * column + 7])

    assert texts(read(paint)) == [text]


@pytest.mark.parametrize("head", ["Northwind Ports", "30 of the owners", "(as agreed) all"])
def test_a_sentence_stays_whole_when_the_next_column_begins_with_a_name_or_a_figure(head):
    left = wrap(f"{HARBOUR[:-1]}, all of it paid for by {HARBOUR.lower()}")[:5]
    right = wrap(f"{head} in full. {COUNCIL}")

    def paint(page):
        write(page, 60, 150, left)
        write(page, 310, 150, right)

    assert texts(read(paint)) == [" ".join(left + right)]


def test_wide_gaps_in_justified_lines_do_not_make_a_table():
    lines = [
        ["Ann Lee and Bo Chen, with the staff of the harbour office, in"],
        ["their report on the quays of the north.", "Printed by"],
        ["the council for the use of all members.", "See also"],
        ["the notes that follow it, which give the cost of each crane and"],
        ["berth."],
    ]

    def paint(page):
        for number, (first, *rest) in enumerate(lines):
            y, ends = 150 + 13 * number, [pymupdf.get_text_length(text) for text in (first, *rest)]
            stretch = 1 if first == "berth." else (300 - 11 * len(rest)) / sum(ends)
            for x, text in zip([60, 71 + stretch * ends[0]], [first, *rest], strict=False):
                write(
                    page,
                    x,
                    y,
                    text,
                    morph=(pymupdf.Point(x, y), pymupdf.Matrix(stretch, 1 / stretch)),
                )

    assert texts(read(paint)) == [" ".join(text for line in lines for text in line)]


def test_a_columns_last_paragraph_that_lacks_its_stop_is_not_joined_to_the_next():
    left = [*wrap(HARBOUR[:-1]), "and more"]

    def paint(page):
        write(page, 60, 150, left)
        write(page, 310, 150, wrap(COUNCIL))

    assert texts(read(paint)) == [" ".join(left), COUNCIL]


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("the confiden-", "tial report", "the confidential report"),
        ("any third-", "party claim", "any third-party claim"),
        ("a state-of-the-", "art system", "a state-of-the-art system"),
        ("cases of COVID-", "19 rose", "cases of COVID-19 rose"),
        ("the Anglo-", "Saxon era", "the Anglo-Saxon era"),
        ("in the pre-", "and post-war years", "in the pre- and post-war years"),
        ("a co-op is a co-", "op still", "a co-op is a co-op still"),
        ("costs of ten -", "not twenty", "costs of ten - not twenty"),
    ],
)
def test_words_split_at_a_line_end_are_whole(first, second, whole):
    assert texts(read(lambda page: write(page, 60, 150, [first, second]))) == [whole]


def test_double_spaced_lines_are_one_paragraph_until_an_indent():
    def paint(page):
        lines = [*wrap(HARBOUR, 70), *wrap(COUNCIL, 70)]
        for number, line in enumerate(lines):
            write(page, 90 if line.startswith("The") else 60, 150 + 24 * number, line)

    assert texts(read(paint)) == [HARBOUR, COUNCIL]


def test_a_watermark_stays_out_of_the_sentences_over_it():
    def paint(page):
        write(page, 60, 178, "DRAFT", size=60, color=(0.8, 0.8, 0.8))
        write(page, 60, 150, wrap(HARBOUR))

    assert kinds(read(paint)) == [("paragraph", HARBOUR), ("note", "DRAFT")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_drop_cap_begins_its_word(order):
    lines = ["he harbour authority reported that", "traffic rose during the spring."]
    painters = [
        lambda page: write(page, 60, 164, "T", size=32),
        lambda page: write(page, 82, 150, lines),
    ]
    assert texts(read(together(*painters[::order]))) == [
        "The harbour authority reported that traffic rose during the spring."
    ]


def test_a_pleadings_line_numbers_stay_out_of_its_sentences():
    def paint(page):
        lines = wrap(" ".join([HARBOUR, COUNCIL] * 3), 70)
        table(page, [40, 90], 150, [(str(n), line) for n, line in enumerate(lines, 1)], 24)

    decoded = read(paint)
    assert HARBOUR in decoded.blocks[0].text
    assert decoded.blocks[-1].kind == "header"


def test_a_transcripts_short_last_page_has_no_table():
    lines = [
        "Q. When did you first see the leak?",
        "A. In March, and I did not",
        "report it until May.",
    ]

    def paint(page):
        typed = [f"{n:>2}     {line}" for n, line in enumerate([*lines, *[""] * 12], 1)]
        table(page, [60], 100, [[line] for line in typed], 24, fontname="cour")

    assert texts(read(paint))[:2] == [lines[0], f"{lines[1]} {lines[2]}"]


def outline(decoded):
    return [(block.level, block.text) for block in decoded.blocks if block.is_heading]


def test_headings_take_their_levels_from_their_type_and_numbers_across_pages():
    def section(y, title, **style):
        return together(says(title, y, fontname="hebo", **style), says(HARBOUR, y + 25))

    first = together(
        section(120, "Port report", size=20),
        section(220, "1. Traffic"),
        section(320, "1.1 Ferries"),
    )
    decoded = read(first, together(section(120, "2. Costs"), section(220, "Annex", size=20)))
    assert outline(decoded) == [
        (1, "Port report"),
        (2, "1. Traffic"),
        (3, "1.1 Ferries"),
        (2, "2. Costs"),
        (1, "Annex"),
    ]


@pytest.mark.parametrize(
    "text",
    ["Table: Ships by month", "* Counted at the pier", "Do not moor a vessel at the old quay."],
)
def test_not_all_bold_type_is_a_heading(text):
    assert outline(read(together(says(text, fontname="hebo"), says(HARBOUR, 180)))) == []


def test_list_items_are_as_deep_as_they_are_indented():
    def paint(page):
        for y, x, text in [
            (150, 60, "Ships:"),
            (168, 85, "Ferries;"),
            (186, 85, "Tankers."),
            (204, 60, "Cranes."),
        ]:
            write(page, x, y, f"- {text}")

    assert [(block.level, block.parent) for block in read(paint).blocks] == [
        (1, None),
        (2, 0),
        (2, 0),
        (1, None),
    ]


def test_headings_items_captions_and_footnotes_are_told_apart():
    def paint(page):
        write(page, 60, 120, "Port report", size=20)
        write(page, 60, 160, "1. Traffic", fontname="hebo")
        y = write(page, 60, 180, wrap(HARBOUR, 90))
        table(page, [70, 95], y + 10, [("(a)", "ferries came first;"), ("(b)", "tankers second.")])
        write(page, 60, 400, "Figure 1: Ships by month.")
        write(page, 60, 700, "1 Counted at the pier.", size=8)

    assert kinds(read(paint)) == [
        ("heading", "Port report"),
        ("heading", "1. Traffic"),
        ("paragraph", HARBOUR),
        ("list-item", "(a) ferries came first;"),
        ("list-item", "(b) tankers second."),
        ("caption", "Figure 1: Ships by month."),
        ("footnote", "1 Counted at the pier."),
    ]


def test_running_text_is_marked_but_not_a_tables_repeated_head():
    def painter(number):
        def paint(page):
            write(page, 60, 30, "Northwind Trading: confidential")
            table(page, [60, 300], 80, [("Port", "Ships")] + [("Leith", str(number))] * 5)
            write(page, 270, 810, f"Sheet {number + 10} of 13")

        return paint

    marked = kinds(read(*map(painter, (1, 2, 3))))
    assert [text for kind, text in marked if kind == "header"] == [
        "Northwind Trading: confidential"
    ] * 3
    assert [text for kind, text in marked if kind == "footer"] == [
        f"Sheet {n} of 13" for n in (11, 12, 13)
    ]


def test_a_pages_only_line_is_never_a_header():
    painters = [lambda page, n=n: write(page, 72, 50, f"Clause {n} applies.") for n in range(1, 6)]
    assert {block.kind for block in read(*painters).blocks} == {"paragraph"}


places = st.tuples(
    st.integers(0, 12), st.integers(0, 40), st.integers(1, 30), st.sampled_from([8, 11, 20])
)
rules = st.tuples(st.integers(0, 8), st.integers(0, 8), st.booleans())


@given(st.lists(places, max_size=60), st.lists(rules, max_size=16))
def test_no_word_is_lost_or_repeated_wherever_it_stands(places, rules):
    parts = [
        Fragment(
            x * 40, x * 40 + width * 8, y * 13, size, f"word{n} on", (x, y, x + 1, y + 1), n + 1
        )
        for n, (x, y, width, size) in enumerate(places)
    ]
    lines = [
        (a * 20, b * 60, 600, b * 60) if is_level else (a * 70, b * 20, a * 70, 600)
        for a, b, is_level in rules
    ]
    words = " ".join(passage.text for passage in lay_out({0: parts}, lines, 600, 800))
    assert [words.count(f"word{n} ") for n in range(len(parts))] == [1] * len(parts)


cell_texts = st.sampled_from(["", "", "Net sales", "and more", "2024", "$", "1,204", "(7)", "-"])
table_lines = st.tuples(
    st.lists(st.tuples(cell_texts, st.sampled_from([20, 50, 130])), min_size=4, max_size=4),
    st.sampled_from([7, 12, 18]),
    st.booleans(),
)


@given(st.lists(st.lists(table_lines, max_size=10), max_size=2), st.lists(rules, max_size=10))
def test_any_grid_of_cells_keeps_its_figures_and_has_no_cell_over_another(pages, rules):
    boxes = [
        (40, 88 + b * 18, 450, 88 + b * 18) if is_level else (45 + a * 100, 88, 45 + a * 100, 240)
        for a, b, is_level in rules
    ]
    drafts, figures = [], 0
    for number, lines in enumerate(pages, 1):
        parts, y = [], 90
        for cells, step, bold in lines:
            y += step
            for place, (text, width) in enumerate(cells):
                box = (50 + 100 * place, y - 8, 50 + 100 * place + width, y + 2)
                parts += [Fragment(box[0], box[2], y, 10, text, box, bold=bold)] * bool(text)
        figures += sum(part.text == "1,204" for part in parts)
        drafts += blocks_of(lay_out({0: parts}, boxes, 600, 800), f"page:{number}", "", 600, 800)
    blocks = finish(drafts)
    assert sum(block.text.count("1,204") for block in blocks) == figures
    assert all(block.text for block in blocks)
    for block in blocks:
        assert all(a.column + a.columns <= b.column for a, b in pairwise(block.cells or ()))


def test_a_heading_under_two_columns_follows_them_both():
    def paint(page):
        write(page, 60, 150, wrap(HARBOUR))
        write(page, 310, 150, wrap(COUNCIL))
        write(page, 60, 235, "Accounts", size=16)
        write(page, 60, 255, "They are audited.")

    assert texts(read(paint)) == [HARBOUR, COUNCIL, "Accounts", "They are audited."]


@pytest.mark.parametrize(
    "rows",
    [
        [("Name of the employee:", "Role at the port:"), *[("Ann of the quay", "Head of pay")] * 3],
        [(f"{n}.5 tonnes of coarse gravel", f"{n}.1 metres below the quay") for n in range(3)],
    ],
    ids=["names that end with colons", "figures that look like clause numbers"],
)
def test_a_scanned_table_of_phrases_keeps_its_rows(rows):
    parts = [
        Fragment(x, x + 5 * len(text), y, 11, text, (x, y - 9, x + 5 * len(text), y), kind="ocr")
        for y, row in zip(range(150, 800, 14), rows, strict=False)
        for x, text in zip((60, 320), row, strict=True)
    ]
    found = [placed.text for placed in lay_out({0: parts}, [], 600, 800) if placed.text]
    assert found == [" | ".join(row) for row in rows]
