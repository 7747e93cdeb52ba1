"""Where a table begins and ends, which the rules tell without the slow layout models."""

import pymupdf
import pytest

from citestream.processors.readers.pdf.page import Layer
from tests.support.pdfs import HARBOUR, read, table, wrap, write
from tests.support.reading import tables, texts

BOLD = {"fontname": "hebo"}
SHIPS = [("Leith", "120", "40,300"), ("Hull", "170", "96,150"), ("Dover", "210", "88,020")]


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    monkeypatch.setattr(Layer, "tables", lambda _: pytest.fail("The layout model was asked."))
    monkeypatch.setattr(Layer, "_pixels", property(lambda _: pytest.fail("Pixels were looked at.")))


def test_a_header_in_small_type_belongs_to_its_table():
    def paint(page):
        table(page, [-400], 134, [("Tonnes",)], size=6, **BOLD)
        table(page, [60, -400], 150, [row[::2] for row in SHIPS])

    assert tables(read(paint)) == [([["Tonnes"]], [list(row[::2]) for row in SHIPS])]


def test_names_that_wrap_like_columns_of_prose_are_a_header():
    names = ["Number of ships that", "called at the port in", "the course of the year"]
    others = ["Weight of the cargo", "that was landed there", "in the same period"]

    def paint(page):
        write(page, 240, 110, names, size=9, **BOLD)
        write(page, 400, 110, others, size=9, **BOLD)
        write(page, 60, 150, "North Sea ports:", size=9)
        table(page, [70, -335, -495], 165, SHIPS, size=9)

    ((head, body),) = tables(read(paint))
    assert head == [[" ".join(names), " ".join(others)]]
    assert body[1:] == list(map(list, SHIPS))


def test_a_sentence_parts_a_wide_table_from_a_list_of_sums():
    wide = [("Port", "2021", "2022", "2023", "2024"), *((r[0], *r[1:], *r[1:]) for r in SHIPS)]
    causes = [["Higher fees", "19"], ["Fewer calls", "(68)"], ["Cheaper fuel", "25"]]

    def paint(page):
        table(page, [60, -200, -280, -360, -520], 150, wide)
        write(page, 60, 226, "The change in the last year was due to the following:")
        table(page, [60, -520], 250, causes)

    assert [body for _, body in tables(read(paint))] == [list(map(list, wide[1:])), causes]


def test_the_last_rows_on_a_page_are_no_footer():
    rows = [(f"Berth {name}", str(100 + 7 * n)) for n, name in enumerate("ABCDEF")]
    decoded = read(lambda page: table(page, [60, -400], 670, rows, step=24))
    assert tables(decoded) == [([], list(map(list, rows)))]


def test_entries_over_their_captions_on_a_cover_page_are_no_table():
    def paint(page):
        table(page, [80, 380], 150, [("Scotland", "SC204417")], **BOLD)
        table(page, [80, 380], 164, [("(Place of incorporation)", "(Company number)")], size=9)
        table(page, [80, 380], 190, [("12 Shore Road, Leith", "40617")], **BOLD)
        table(page, [80, 380], 204, [("(Registered office)", "(Post code)")], size=9)
        table(page, [80, 380], 240, [("Class", "Exchange"), ("Ordinary shares", "London")])
        for left, name in (80, "Class"), (380, "Exchange"):
            page.draw_line((left, 242), (left + pymupdf.get_text_length(name), 242), width=0.5)

    assert tables(read(paint)) == [([["Class", "Exchange"]], [["Ordinary shares", "London"]])]


def test_plain_names_do_not_take_in_the_first_of_the_bold_rows():
    rows = [["Ordinary shares", "HBR", "London"], *[["Notes", "12", "Dublin"]] * 3]

    def paint(page):
        table(page, [60, 250, 400], 150, [("Class", "Symbol", "Exchange")])
        table(page, [60, 250, 400], 164, rows, step=14, **BOLD)

    assert [body[-4:] for _, body in tables(read(paint))] == [rows]


def test_stripes_that_are_painted_cell_by_cell_are_no_bars_of_a_chart():
    def paint(page):
        for left, right in (55, 200), (202, 310), (312, 405):
            page.draw_rect((left, 156, right, 172), fill=(0.8, 0.9, 1), color=None)
        table(page, [60, -300, -400], 150, SHIPS)

    assert tables(read(paint)) == [([], list(map(list, SHIPS)))]


def test_lines_round_some_columns_of_figures_do_not_part_them_from_their_rows():
    rows = [("Port", "2022", "2023", "2024"), *((*row, row[1]) for row in SHIPS)]

    def paint(page):
        table(page, [60, -240, -340, -440], 150, rows)
        for y in 155, 173, 191, 209:
            page.draw_line((260, y), (450, y), width=0.5)
        page.draw_line((355, 155), (355, 209), width=0.5)

    assert tables(read(paint)) == [([list(rows[0])], list(map(list, rows[1:])))]


def test_a_unit_between_two_columns_does_not_join_them():
    rows = [[f"Berth {name}", "1,234,567.89", "2,345,678.90"] for name in "ABC"]

    def paint(page):
        table(page, [-300, -375], 130, [("Landed cargo", "Loaded cargo")], size=10, **BOLD)
        write(page, 285, 143, "(In kilos)", size=10, **BOLD)
        table(page, [60, -300, -375], 158, rows)

    assert [body for _, body in tables(read(paint))] == [rows]


def test_a_small_figure_before_a_large_space_is_no_footnote_mark():
    def paint(page):
        table(page, [60, -200, -300], 150, SHIPS[:2], step=12, size=6)
        table(page, [60, -200, -300], 174, [("Dover", "210", "")], size=6)
        write(page, 200, 177, " ", size=9)
        table(page, [-300], 174, [("88,020",)], size=6)

    assert tables(read(paint)) == [([], list(map(list, SHIPS)))]


def test_a_clause_numbered_with_a_letter_keeps_its_text():
    def paint(page):
        write(page, 40, 150, "10.7A", size=9)
        write(page, 100, 150, wrap(HARBOUR, 95), size=9)

    assert texts(read(paint)) == [f"10.7A {HARBOUR}"]


def test_a_large_space_does_not_join_two_close_cells_under_a_wrapped_line():
    def paint(page):
        end = 60 + pymupdf.get_text_length("Aldwick Harbour", fontsize=6)
        rows = [("Leith", "Scotland", "120"), ("Hull", "England", "170"), ("Cork", "Ireland", "21")]
        table(page, [60, end + 4, 200], 150, rows, step=14, size=6)
        write(page, 60, 192, "The quays of", size=6)
        write(page, 60, 198, "Aldwick Harbour", size=6)
        write(page, end, 198, " ", size=14)
        table(page, [end + 4, 200], 198, [("Wales", "95")], size=6)

    assert texts(read(paint))[-1].endswith("Aldwick Harbour | Wales | 95")


def test_a_small_figure_below_a_large_space_keeps_its_currency_sign():
    def paint(page):
        table(page, [60, 170, -200], 150, [(port, "$", n) for port, n, _ in SHIPS[:2]], 12, size=6)
        table(page, [60, 170, -200], 174, [("Dover", "$", "210")], size=6)
        write(page, 200, 172.5, " ", size=9)
        table(page, [-300], 150, [row[2:] for row in SHIPS], step=12, size=6)

    assert texts(read(paint))[-1] == "Dover | $210 | 88,020"


def test_a_narrow_label_whose_last_line_has_the_figures_is_one_cell():
    labels = [["Leith"], ["Old", "North", "Quay"], ["Hull"], ["New", "Dock"], ["Port", "Ellen"]]

    def paint(page):
        y = 150
        for first, *rest in labels:
            write(page, 60, y, first, size=7)
            y = write(page, 66, y + 8.75, rest, size=7) - 8.75
            y = table(page, [-200, -300], y, [("120", "40,300")], step=14, size=7)

    assert texts(read(paint)) == [f"{' '.join(lines)} | 120 | 40,300" for lines in labels]


def test_the_top_lines_of_two_tall_names_are_no_groups_of_columns():
    names = ["Port", "Ships", "Crews", "Berths", "landed", "Cranes", "Tugs", "Sheds", "paid"]
    xs = [60, *range(-150, -550, -50)]

    def paint(page):
        table(page, xs[4::4], 140, [("Cargo", "Dues")], size=8, **BOLD)
        table(page, xs, 150, [names], size=8, **BOLD)
        table(page, xs, 164, [(port, *[ships] * 8) for port, ships, _ in SHIPS], 14, size=8)

    [([header], _)] = tables(read(paint))
    assert header[3:6] + header[-1:] == ["Berths", "Cargo landed", "Cranes", "Dues paid"]
