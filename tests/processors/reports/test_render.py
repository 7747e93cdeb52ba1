import json
import os
import pickle
import subprocess
import sys

import pymupdf
import pytest
from selectolax.lexbor import LexborHTMLParser

from citestream.processors.analysis import citations
from citestream.processors.analysis.citing import cite, finding
from citestream.processors.reports import exhibits, locating, render
from citestream.schemas import CitestreamError, Gap, Report
from citestream.schemas.analysis import Analysis, Rejected
from citestream.schemas.evidence import Document, seconds
from tests.support.analysis import document
from tests.support.reporting import quoting, rendered, source
from tests.support.sample_reports import SAMPLES, hum


def pdf_of(path, pages, rotation=0):
    with pymupdf.open() as pdf:
        for lines in pages:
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
    assert pickle.loads(again.stdout) == [m.files for m in made]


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
    assert int(image["width"]) / int(image["height"]) == pytest.approx(size[0] / size[1], abs=0.01)


def test_ingest_opens_no_file(sample):
    made = sample("ingest")
    assert render(made.report, made.documents, {})[1] == made.files
    assert "data:image" not in made.html


def test_what_is_past_the_bounds_is_text_and_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(exhibits, "MAX_PAGES", 2)
    monkeypatch.setattr(exhibits, "MAX_EXHIBITS", 5)
    monkeypatch.setattr(locating, "MAX_PAGES", 3)
    words = ["Apples", "Bread", "Cheese", "Dates", "Eggs", "Figs"]
    pdf, paths = pdf_of(tmp_path / "a.pdf", [f"{word} are sold here." for word in words])
    found = [finding("Sold.", [cite(pdf, block, 0, 4)]) for block in pdf.blocks]
    made = quoting([pdf], paths, analysis={"findings": found})
    page = LexborHTMLParser(made.html)
    assert [len(page.css(part)) for part in ("image", ".passage", ".item q")] == [2, 3, 6]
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
    assert passage.startswith("… before") and passage.endswith("after …")
    assert "before The fee is due. after" in passage and len(passage) < 900


def test_gaps_limitations_and_rejected_statements_are_shown():
    gaps = [Gap(location=f"page:{n}", code="page_unreadable") for n in range(2, 62)]
    rejected = Rejected(statement="The fee is ten.", reason="Not in what it cites.")
    doubts = {"limitations": ["Hidden text was left out."], "rejected": [rejected]}
    made = quoting([document("A fee is due.", gaps=gaps)], analysis=doubts)
    for text in (made.markdown, LexborHTMLParser(made.html).text()):
        assert "Incomplete." in text
        assert "doc.txt: page 2, page 3," in text and "and 10 more (page unreadable)" in text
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
    assert "Further findings" not in markdown
