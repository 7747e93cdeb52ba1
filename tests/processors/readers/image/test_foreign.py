from dataclasses import replace

import numpy as np
import pytest

from citestream.processors.inference import tesseract
from citestream.processors.inference.ocr_models import Letters, read_line
from citestream.processors.readers.image import foreign, rapid
from citestream.schemas.evidence import Gap
from tests.support.pdfs import encoded, photograph, write
from tests.support.reading import read_bytes, texts

GAP = [Gap(location="image:1", code="text_illegible")]
RUSSIAN = "Арендатор обязан оплатить товар в течение месяца"
VIETNAMESE = "Người thuê phải trả tiền điện vào đầu mỗi tháng"
SIGNED = "The lease was signed for the tenant by Ольга Жукова on 4 March."


def read(*lines):
    html = "".join(f"<p>{line}</p>" for line in lines)
    page = photograph(lambda page: page.insert_htmlbox((30, 10, 550, 99), html), height=90)
    return read_bytes(encoded(page), "a.png")


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setattr(tesseract, "models", dict)


@pytest.mark.parametrize(
    "line",
    [
        RUSSIAN,
        VIETNAMESE,
        "임차인은 매월 말일까지 임대료를 지급하여야 한다",
        "Ο μισθωτής καταβάλλει το μίσθωμα κάθε μήνα",
        "השוכר ישלם את דמי השכירות בכל חודש",
        "ผู้เช่าต้องชำระค่าเช่าทุกเดือน",
    ],
)
def test_letters_that_cannot_be_written_are_a_gap_and_no_garbage(no_tesseract, line):
    decoded = read("Terms of payment", line)

    assert (texts(decoded), decoded.gaps) == (["Terms of payment"], GAP)


def test_a_foreign_name_in_an_english_line_is_marked_and_the_rest_is_kept(no_tesseract):
    decoded = read(SIGNED)

    assert texts(decoded) == ["The lease was signed for the tenant by [illegible] on 4 March."]
    assert decoded.gaps == GAP


@pytest.mark.parametrize(("script", "is_foreign"), [("Vietnamese", True), ("other", False)])
def test_a_narrow_letter_of_a_known_script_counts_if_it_shows_once_widened(
    monkeypatch, script, is_foreign
):
    word = tesseract.Word("CH", 0, 1, 0.99)
    looks = iter(foreign.Judged([(word, odds)], script, 1) for odds in (0.1, 0.4, 0.98))
    monkeypatch.setattr(foreign, "_judged", lambda _: next(looks))
    line = np.asarray(photograph(lambda page: write(page, 2, 12, "CH"), height=16))

    assert foreign.judge(line, None).is_surely_foreign(is_crowded=False) == is_foreign


@pytest.mark.parametrize(("script", "text"), [("Cyrillic", "[illegible]"), ("Thai", "A.")])
def test_a_faint_sign_counts_on_a_page_that_holds_its_script(no_tesseract, script, text):
    judged = foreign.Judged([(tesseract.Word("A.", 0, 0.3, 0.98), 0.37)], "Cyrillic", 1)

    [[word]] = foreign.reread([(np.zeros((9, 9, 3), np.uint8), judged.among({script}))])

    assert word.text == text


def test_only_a_line_that_another_touches_is_excused_a_dot():
    dotted = foreign.Judged([(tesseract.Word("Sastra", 0, 1, 0.99), 0.99)], "other", 2)

    assert dotted.is_surely_foreign(is_crowded=False)
    assert not dotted.is_surely_foreign(is_crowded=True)


@pytest.mark.parametrize(
    "line", ["Najemca płaci czynsz w złotych każdego miesiąca", "承租人应当每月支付租金"]
)
def test_letters_that_can_be_written_raise_no_alarm(no_tesseract, line):
    decoded = read(line)

    assert (texts(decoded), decoded.gaps) == ([line], [])


@pytest.mark.skipif(
    not {"Cyrillic", "Vietnamese"} <= tesseract.models().keys(),
    reason="needs Tesseract with its Cyrillic and Vietnamese script models",
)
@pytest.mark.parametrize("line", [RUSSIAN, VIETNAMESE, SIGNED])
def test_tesseract_reads_the_scripts_that_it_has_models_for(line):
    decoded = read(line)

    assert (texts(decoded), decoded.gaps) == ([line], [])


def test_syllables_that_tesseract_gives_as_words_are_spaced_as_in_its_text():
    parts = [tesseract.Word(text, n / 4, (n + 1) / 4, 0.9) for n, text in enumerate("주식코어")]
    words = tesseract._spaced_as(parts, "주식 코어")
    assert [(w.text, w.start, w.end) for w in words] == [("주식", 0, 0.5), ("코어", 0.5, 1)]


@pytest.mark.parametrize(
    ("text", "is_foreign"), [("Niknφópou 85", True), ("5 μmol at Δtmax, TNFα", False)]
)
def test_greek_letters_among_latin_ones_make_a_word_foreign_but_not_a_symbol(text, is_foreign):
    line = np.asarray(photograph(lambda page: write(page, 2, 12, "Plain words " * 3), height=16))
    letters = replace(read_line(line), text=text)
    assert foreign.judge(line, letters).is_surely_foreign(is_crowded=False) == is_foreign


@pytest.mark.parametrize(
    ("confidence", "foreignness", "whole"),
    [(0.2, 0.7, [False]), (0.2, 0.1, []), (0.9, 0.7, [False]), (0.99, 0.7, [True])],
)
def test_an_unsure_scrap_is_a_gap_if_it_seems_foreign(confidence, foreignness, whole):
    judged = foreign.Judged([(tesseract.Word("戀", 0, 1, 0.2), foreignness)], "other", 3)
    quad = np.array([[0, 0], [60, 0], [60, 30], [0, 30]], np.float32)
    scrap = rapid._Line(quad, Letters("戀", confidence, np.arange(1), np.zeros((9, 1))), judged)
    assert [line.is_whole for line in rapid._legible([scrap])] == whole
