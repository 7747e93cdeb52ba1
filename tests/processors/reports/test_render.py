import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import pymupdf
import pytest
from selectolax.lexbor import LexborHTMLParser

from citestream.processors.analysis import citations
from citestream.processors.analysis.citing import cite, finding
from citestream.processors.analysis.mode import MODES
from citestream.processors.outline import Entry, Listing
from citestream.processors.reports import composing, exhibits, locating, pages, render
from citestream.schemas import CitestreamError, Gap, Report
from citestream.schemas.analysis import Analysis, Rejected
from citestream.schemas.evidence import Document, seconds
from tests.support.analysis import document
from tests.support.reporting import analysed, quoting, rendered, source
from tests.support.sample_reports import SAMPLES, chart, hum, scan
from tests.support.samples import from_text


def pdf_of(path, texts, rotation=0):
    with pymupdf.open() as pdf:
        for lines in texts:
            page = pdf.new_page()
            page.insert_text((72, 100), lines)
            page.set_rotation(rotation)
        pdf.save(path)
    return source(path)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_stored_files_hold_the_report_and_its_evidence(sample, name):
    made = sample(name)
    assert Report.model_validate_json(made.files["report.json"]) == made.report
    lines = made.files["evidence.jsonl"].splitlines()
    assert [Document.model_validate_json(line) for line in lines] == made.documents


@pytest.mark.parametrize("name", SAMPLES)
def test_every_quote_can_be_read_in_both_reports(sample, name):
    made = sample(name)
    page = LexborHTMLParser(made.html)
    shown = [made.markdown.replace("**", "").replace("\\", ""), page.css_first("main").text()]
    analysis = made.report.analysis
    # A difference's null side cites a neighbour, which would read as an edit if it were shown.
    analysis = analysis.model_copy(update={"data": analysis.data | {"differences": []}})
    for citation in citations(analysis):
        assert all(citation.quote in text for text in shown)
    linked = {link.attrs["href"][1:] for link in page.css("a.cite")}
    assert linked == {exhibit.id for exhibit in page.css(".exhibit")}


def test_another_process_renders_the_same_bytes(sample):
    made = [sample(name) for name in reversed(SAMPLES)]
    program = (
        "import pickle, sys; from citestream.processors.reports import render; "
        "jobs = pickle.load(sys.stdin.buffer); "
        "pickle.dump([render(*job)[1] for job in jobs], sys.stdout.buffer)"
    )
    again = subprocess.run(
        [sys.executable, "-c", program],
        input=pickle.dumps([(m.report, m.documents, m.paths) for m in made]),
        env=os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"},
        stdout=subprocess.PIPE,
        check=True,
    )
    for files, one in zip(pickle.loads(again.stdout), made, strict=True):
        assert files.items() <= one.files.items()


def test_an_analysis_that_does_not_fit_its_evidence_is_not_rendered():
    made = quoting([document("The fee is due at once.")])
    changed = made.documents[0].model_copy(update={"blocks": document("No fee is due.").blocks})
    with pytest.raises(CitestreamError) as raised:
        render(made.report, [changed], {})
    assert raised.value.code == "verification_failed"


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_highlight_covers_just_the_quoted_words(tmp_path, rotation):
    pdf, paths = pdf_of(tmp_path / "a.pdf", ["Alpha beta gamma delta epsilon."], rotation)
    found = finding("gamma", [cite(pdf, pdf.blocks[0], 11, 16)])
    made = quoting([pdf], paths, analysis={"findings": [found]})
    [box] = made.report.analysis.findings[0].boxes
    with pymupdf.open(tmp_path / "a.pdf") as opened:
        page = opened[0]
        word = page.search_for("gamma")[0] * page.rotation_matrix
        size = page.rect.width, page.rect.height
    assert box == pytest.approx([edge / size[n % 2] for n, edge in enumerate(word)], abs=0.008)
    image = LexborHTMLParser(made.html).css_first("image").attrs
    assert int(image["width"]) / int(image["height"]) == pytest.approx(595 / 842, abs=0.01)


@pytest.mark.parametrize(("ink", "kind"), [((0, 0, 0), "png"), ((0, 0, 0.6), "jpeg")])
def test_a_page_is_drawn_in_greys_only_if_it_has_no_colour(tmp_path, ink, kind):
    with pymupdf.open() as pdf:
        pdf.new_page().insert_text((72, 100), "The fee is due in May.", color=ink)
        pdf.save(tmp_path / "a.pdf")
    read, paths = source(tmp_path / "a.pdf")
    assert f'href="data:image/{kind};' in quoting([read], paths).html


def test_a_small_report_holds_no_style_or_script_that_it_cannot_use(sample):
    small = quoting([document("The fee is due in May.")]).html
    assert ".drawing" not in small and "currentTime" not in small
    assert len(small) < 14_000 and ".drawing" in sample("chart").html


def test_ingest_opens_no_file(sample):
    made = sample("ingest")
    assert render(made.report, made.documents, {})[1].items() <= made.files.items()
    assert "data:image" not in made.html


def test_what_is_past_the_bounds_is_text_and_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGES", 2)
    monkeypatch.setattr(pages, "MAX_NEIGHBOURS", 0)
    monkeypatch.setattr(exhibits, "MAX_EXHIBITS", 5)
    monkeypatch.setattr(locating, "MAX_PAGES", 3)
    words = ["Apples", "Bread", "Cheese", "Dates", "Eggs", "Figs"]
    pdf, paths = pdf_of(tmp_path / "a.pdf", [f"{word} are sold here." for word in words])
    found = [finding("Sold.", [cite(pdf, block, 0, 4)]) for block in pdf.blocks]
    made = quoting([pdf], paths, analysis={"findings": found})
    page = LexborHTMLParser(made.html)
    assert [len(page.css(part)) for part in ("image", ".exhibit", ".item q")] == [2, 5, 6]
    assert "Of its 6 citations, this file shows 3 as text only and 1 as a quote" in made.html
    narrowed = [f.boxes != [pdf.blocks[f.block].box] for f in made.report.analysis.findings]
    assert narrowed == [True] * 3 + [False] * 3


def test_sound_is_bounded_too(tmp_path, monkeypatch):
    monkeypatch.setattr(exhibits, "MAX_CLIP_MS", 4_000)
    monkeypatch.setattr(exhibits, "MAX_SOUND_MS", 9_000)
    said = [
        {"text": "Hum.", "kind": "speech", "location": seconds(ms, ms + 10_000)}
        | {"start_ms": ms, "end_ms": ms + 10_000}
        for ms in (0, 10_000, 20_000)
    ]
    recording = document(*said, media_type="audio/wav")
    page = LexborHTMLParser(quoting([recording], {recording.sha256: hum(tmp_path / "a", 30)}).html)
    assert [len(clip.attrs["src"]) < 25_000 for clip in page.css("audio")] == [True, True]
    assert page.css(".aside")[-1].text() == "This passage is shown as text only."


def test_a_page_or_a_clip_that_cannot_be_made_costs_only_itself(tmp_path):
    _, paths = pdf_of(tmp_path / "a.pdf", ["One page."])
    [digest] = paths
    lost = document({"text": "Lost.", "location": "page:9"}, media_type="application/pdf")
    said = {"text": "Lost.", "kind": "speech", "start_ms": 0, "end_ms": 900}
    for broken in (lost, document(said, media_type="audio/wav")):
        html = quoting([broken.model_copy(update={"sha256": digest})], paths).html
        assert "shown as text only" in html
        assert "<mark>Lost.</mark>" in html


def test_a_long_block_is_cut_to_the_words_around_the_quote():
    long = document("before " * 1400 + "The fee is due. " + "after " * 1400, "Far away.")
    found = finding("A fee.", [cite(long, long.blocks[0], 9800, 9815)])
    html = quoting([long], analysis={"findings": [found]}).html
    passage = LexborHTMLParser(html).css_first(".passage").text().strip()
    assert passage.startswith("… before") and passage.endswith("Far away.")
    assert "before The fee is due. after" in passage and len(passage) < 8100


def test_gaps_limitations_and_rejected_statements_are_shown():
    gaps = [Gap(location=f"page:{n}", code="page_unreadable") for n in range(2, 62)]
    rejected = Rejected(statement="The fee is ten.", reason="Not in what it cites.")
    doubts = {
        "limitations": ["Hidden text was left out.", "doc.txt: Not read (page_unreadable)."],
        "rejected": [rejected],
    }
    made = quoting([document("A fee is due.", gaps=gaps)], analysis=doubts)
    for text in (made.markdown, LexborHTMLParser(made.html).text()):
        assert "Incomplete." in text and "unreadable" not in text
        assert "doc.txt: page 2, page 3," in text and "and 10 more (the page is damaged)" in text
        assert "Hidden text was left out." in text
        assert text.index("Rejected statements") < text.index("The fee is ten.")


def test_a_finding_that_the_modes_own_sections_lack_is_still_shown():
    talk = document("We agreed to ship.", "The weather is fine.")
    agreed, aside = (cite(talk, block) for block in talk.blocks)
    decision = {"text": "Ship.", "citations": [json.loads(agreed.to_bytes())]}
    data = {"decisions": [decision], "actions": [], "openQuestions": []}
    findings = [finding("Decision: Ship.", [agreed]), finding("It is fine.", [aside])]
    text = rendered("meeting-notes", [talk], Analysis(summary="", data=data, findings=findings))
    assert text.markdown.count("Ship.") == 1
    assert "## Further findings\n\n1. It is fine." in text.markdown


def test_value_confidence_support_and_formula_are_shown(monkeypatch):
    sales = document("Sales were 10 in May and 12 in June.")
    cited = [cite(sales, sales.blocks[0])]
    entry = Entry("Sales rose.", cited, value="two more", confidence=0.874)
    laid_out = replace(MODES["question"], sections=lambda *_: [Listing("Answers", [entry])])
    monkeypatch.setattr(composing, "mode_named", lambda _: laid_out)
    found = finding("Sales rose.", cited, "confirmed", "12 - 10")
    made = quoting([sales], analysis={"findings": [found]}, checker=None)
    for text in (made.markdown, LexborHTMLParser(made.html).css_first("main").text()):
        for words in ("two more", "Confidence 87%", "Confirmed:", "Computed as 12 - 10"):
            assert words in text


@pytest.mark.parametrize("mode", ["question", "meeting-notes", "extraction"])
def test_an_unconfirmed_finding_is_shown_once_and_marked_in_every_layout(mode):
    talk = document("We agreed to ship.")
    cited = [cite(talk, talk.blocks[0])]
    decision = {"text": "Ship.", "citations": [json.loads(cited[0].to_bytes())]}
    data = {"decisions": [decision], "actions": [], "openQuestions": []}
    data |= {"answer": None, "value": None, "fields": []}
    findings = [finding("Ship.", cited, "confirmed"), finding("It is soon.", cited, "unconfirmed")]
    made = rendered(mode, [talk], Analysis(summary="", data=data, findings=findings), checker=None)
    [item] = [li for li in LexborHTMLParser(made.html).css(".item") if "Unconfirmed" in li.text()]
    [line] = [line for line in made.markdown.splitlines() if "It is soon." in line]
    assert "It is soon." in item.text() and "**Unconfirmed**" in line


def test_a_rule_that_needs_review_is_listed_once():
    rules = [{"id": "r", "text": "Notice is short.", "bound": {"near": "notice", "max": 9}}]
    markdown = analysed("document-review", [document("Give notice.")], rules=rules).markdown
    assert markdown.count("No figure stands near") == 1 and "Unconfirmed" in markdown


def test_a_citation_names_its_section_and_the_attachment_that_it_lies_in():
    inside = {"location": "attachment:lease.pdf > page:2"}
    heading = inside | {"text": "12.3 Term", "kind": "heading"}
    mail = document(
        heading, inside | {"text": "It is long.", "parent": 0}, media_type="application/pdf"
    )
    made = quoting([mail], blocks=mail.blocks[1:])
    expected, page = "attachment lease.pdf, page 2, §12.3 Term", LexborHTMLParser(made.html)
    assert all(expected in page.css_first(part).text() for part in (".place", ".exhibit h2"))
    assert expected in made.markdown


def test_a_scans_highlight_is_the_quoted_words(tmp_path):
    [(left, top, right, bottom)] = scan(tmp_path).report.analysis.findings[0].boxes
    assert (left, top, right, bottom) == pytest.approx((0.39, 0.8, 0.9, 0.815), abs=0.02)


def test_a_typed_transcripts_speakers_are_named_once():
    talk = from_text("Ann: We will ship it.\nBob: That is fine.\nAnn: Good.", "talk.txt")
    made = analysed("audio-transcription", [talk])
    page = LexborHTMLParser(made.html).text()
    for text in (page, made.markdown.replace("*", ""), made.files["transcript.txt"].decode()):
        assert "Ann: We will ship it." in text and "Ann: Ann" not in text


def test_two_sources_of_one_name_are_told_apart():
    versions = [document("Old.", id=id, name="terms.txt") for id in ("old", "new")]
    assert "(terms.txt (old), paragraph 1)" in quoting(versions).markdown


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("comparison", "in force for **five (5)** years"),
        ("review", "**Missing: The agreement must provide for personal data. (data-protection)**"),
        ("meeting", "| Task | Owner | Due | Source |"),
        ("transcription", "`0:00` **Priya:** Good morning."),
        ("chart", "| Q3 | 98 (estimated) | image 1 |\n| Q4 | 210 | image 1 |"),
        ("extraction", "| termYears | (not found) |  |\n| noticeDays | 30 | “Either party"),
        ("question", "# Can it be ended early?"),
        ("image", "**Ball (red, round, left)**"),
        ("video", "It rolls to the right. (0:04; 0:08)"),
    ],
)
def test_each_mode_is_laid_out_in_its_own_way(sample, name, expected):
    assert expected in sample(name).markdown


def test_an_added_sentence_is_not_shown_as_an_edit_of_its_neighbour(sample):
    markdown = sample("comparison").markdown
    assert "train a machine learning model" in markdown
    assert "reverse engineer" not in markdown.partition("## Unchanged")[0]
    assert "Added to a paragraph that both have." in markdown
    assert "Further findings" not in markdown


def test_a_chart_whose_values_are_all_printed_has_no_word_on_estimates(tmp_path):
    assert "Pale marks" not in chart(tmp_path, {"Q4": 210}).html
