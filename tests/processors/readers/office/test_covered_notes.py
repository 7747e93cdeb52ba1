"""Footnotes and endnotes under shapes, and Word documents that are long or have many shapes."""

import cProfile
from struct import pack

import docx
import pytest

from citestream.schemas.config import Limits
from tests.support.covers import DOUBTED, SECRET, SEEN, WITHHELD, hang
from tests.support.legacy import Shape, doc
from tests.support.office import paragraph, run, word
from tests.support.reading import read_bytes, texts

#: With so little memory, a long document is read in stretches.
SMALL = Limits(max_reader_memory=1_000_000)
FILLER = "The goods are weighed on the quay."
CLOSELY = pack("<HHHI", 0xA414, 0, 0x6412, 0x100F0)


def documents(name, lead, rest, kind, top):
    """The note hangs after `lead` paragraphs, and the shape after the `rest`."""
    is_behind, is_end = kind == "backdrop", name == "endnote"
    last = docx.Document().add_paragraph("The end.")
    hang(last, "bar" if is_behind else kind, (0, top, 130, 40), behindDoc=str(int(is_behind)))
    noted = paragraph(run("Fee.") + f'<w:r><w:{name}Reference w:id="1"/></w:r>')
    body = paragraph(FILLER) * lead + noted + paragraph(FILLER) * rest
    body += last._p.xml.replace("C00000", "000000" if is_behind else "C00000")
    yield "a.docx", word(body, **{f"{name}s": f'<w:{name} w:id="1">{paragraph(SECRET)}</w:{name}>'})
    fill, words = {"fillColor": 0 if is_behind else 255}, "Draft" * (kind == "label")
    shape = Shape(1, (0, top, 130, top + 40), fill, words, is_behind=is_behind)
    note = r"{\footnote" + r"\ftnalt" * is_end + f" {SECRET}}}"
    lines = [FILLER] * lead + ["Fee.\2"] + [FILLER] * rest + ["The end.\b"]
    rich = r"\par ".join(lines).replace("\2", note).replace("\b", shape.rtf())
    yield "a.rtf", rf"{{\rtf1 {rich}\par}}"
    old = [(f"{line}\r", CLOSELY) for line in lines]
    yield "a.doc", doc(old, [shape], note=[(f"{SECRET}\r", CLOSELY)], is_endnote=is_end)


def outcomes(name, lead, *placing, limits=SMALL):
    """Whether the note is given, and whether there is a gap where it hangs."""
    for file, data in documents(name, lead, *placing):
        decoded = read_bytes(data, file, limits=limits)
        yield (
            SECRET in texts(decoded),
            f"paragraph:{lead + 1}" in {g.location for g in decoded.gaps},
        )


@pytest.mark.parametrize(
    ("kind", "top", "expected"),
    [("label", 12, WITHHELD), ("bar", 12, WITHHELD), ("label", 200, SEEN)],
)
def test_an_endnote_of_a_long_document_may_lie_under_a_shape(kind, top, expected):
    assert list(outcomes("endnote", 0, 300, kind, top)) == [expected] * 3


@pytest.mark.parametrize(
    ("lead", "rest", "kind", "top", "expected"),
    [
        (90, 1, "label", 100, DOUBTED),
        (0, 1, "label", 100, SEEN),
        (0, 1, "backdrop", 620, DOUBTED),
        (0, 90, "backdrop", 0, SEEN),
    ],
)
def test_a_footnote_may_stand_anywhere_below_the_text(lead, rest, kind, top, expected):
    assert list(outcomes("footnote", lead, rest, kind, top, limits=Limits())) == [expected] * 3


def test_a_shape_may_hang_in_the_note_that_it_hides():
    noted = docx.Document().add_paragraph(SECRET)
    hang(noted, "label", (0, -4, 130, 32))
    body = paragraph(run("Fee.") + '<w:r><w:footnoteReference w:id="1"/></w:r>')
    data = word(body, footnotes=f'<w:footnote w:id="1">{noted._p.xml}</w:footnote>')
    label = Shape(1, (0, -4, 130, 28), {"fillColor": 255}, "Draft").rtf()
    rich = rf"{{\rtf1 Fee.{{\footnote {label}{SECRET}}}\par}}"
    assert SECRET not in texts(read_bytes(data, "a.docx")) + texts(read_bytes(rich, "a.rtf"))


def test_the_work_grows_no_faster_than_the_shapes_on_a_paragraph():
    def calls(count):
        shapes = (
            Shape(1, (0, 20 * n, 90, 20 * n + 14), words="Box" * (n % 3 == 0), is_behind=n % 3 == 1)
            for n in range(count)
        )
        rich = rf"{{\rtf1 Open{''.join(shape.rtf() for shape in shapes)}\par}}"
        with cProfile.Profile() as profile:
            read_bytes(rich, "a.rtf")
        return sum(entry.callcount for entry in profile.getstats())

    calls(3)  # Modules are loaded on first use.
    assert calls(240) < 4.2 * calls(60)
