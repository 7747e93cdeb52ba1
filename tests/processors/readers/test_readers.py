"""What holds for every format: dispatch, assembly, recipes, limits and the corpus's phrases."""

import json
import re
import subprocess
import sys
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citestream.processors.readers import assemble, read, recipe, recipes
from citestream.processors.readers.assembly import MAX_BLOCK_CHARACTERS
from citestream.processors.readers.contract import Reading
from citestream.processors.readers.registry import catalogue
from citestream.schemas.config import Limits
from citestream.schemas.errors import CitestreamError
from citestream.schemas.evidence import Block, Decoded, Gap
from tests.support.office import paragraph, rewritten, word
from tests.support.reading import job_for, read_bytes, read_file, texts

TEXT_JOB = job_for("/nowhere", media_type="text/plain")


def reading(*words, **fields):
    return Reading(blocks=[Block(location="line:1", text=w, producer="t") for w in words], **fields)


def test_importing_the_readers_loads_no_decoder():
    code = "import sys, citestream.processors.readers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pymupdf", "av", "numpy", "PIL", "lxml", "docx", "chardet"} & set(loaded)


def test_the_docs_list_every_ending():
    page = (Path(__file__).parents[3] / "docs/formats.md").read_text()
    assert [ending for ending in catalogue().by_ending if f"`.{ending}`" not in page] == []


def test_readings_are_merged_and_numbered_without_the_file():
    gap = Gap(location="line:2", code="x")
    decoded = assemble(
        TEXT_JOB,
        [
            reading("a", " ", gaps=[gap], notes=["n"]),
            reading("b", gaps=[gap], notes=["n"], language="de"),
        ],
    )
    assert [(block.index, block.text) for block in decoded.blocks] == [(0, "a"), (1, "b")]
    assert (decoded.gaps, decoded.notes, decoded.language) == ([gap], ["n"], "de")
    assert re.fullmatch(r"citestream \d\S+", decoded.decoder)


@given(st.text(st.characters() | st.sampled_from("\0\x1b\ud800\udfff")))
def test_any_text_can_be_stored_and_keeps_its_offsets(text):
    decoded = assemble(TEXT_JOB, [reading(f"a{text}")])
    assert Decoded.model_validate_json(decoded.to_bytes()) == decoded
    assert len(decoded.blocks[0].text) == len(text) + 1
    assert not {"\0", "\x1b"} & set(decoded.blocks[0].text)


@pytest.mark.parametrize(
    ("unit", "end"),
    [("One more sentence. ", "."), ("契約は二年。", "。"), ("word ", "d"), ("x", "x")],
)
def test_a_long_block_is_split_at_a_boundary_and_loses_nothing(unit, end):
    text = unit * (50_000 // len(unit))
    parts = texts(assemble(TEXT_JOB, [reading(text)]))
    assert len(parts) == 3
    assert all(len(part) <= MAX_BLOCK_CHARACTERS and part.endswith(end) for part in parts)
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")


def test_word_times_follow_their_words_through_a_split():
    words = [(n * 6, n * 6 + 5, n, n + 1) for n in range(5000)]
    text = " ".join(f"{n:05}" for n in range(5000))
    block = Block(location="seconds:0-5", text=text, producer="t", words=words)
    parts = assemble(TEXT_JOB, [Reading(blocks=[block])]).blocks
    found = [(int(part.text[a:b]), ms) for part in parts for a, b, ms, _ in part.words]
    assert found == [(n, n) for n in range(5000)]


def test_a_recipe_changes_with_what_affects_its_format_and_nothing_else():
    def changes(media_type, **fields):
        job = replace(TEXT_JOB, media_type=media_type)
        return recipe(job) != recipe(replace(job, **fields))

    larger = TEXT_JOB.speech.model_copy(update={"model": "large-v3"})
    fewer = Limits(max_frames=3)
    assert not changes("application/pdf", language="de", speech=larger, frames=False)
    assert not changes("audio/wav", frames=False, limits=fewer)
    for fields in ({"language": "de"}, {"speech": larger}):
        assert changes("audio/wav", **fields) and changes("video/mp4", **fields)
    assert changes("video/mp4", frames=False) and changes("video/mp4", limits=fewer)
    assert recipe(TEXT_JOB) != recipe(replace(TEXT_JOB, media_type="text/csv"))
    assert recipe(replace(TEXT_JOB, transcript="WEBVTT")) is None
    assert recipe(replace(TEXT_JOB, observations=[])) is None


def test_evidence_from_another_release_is_not_reused(monkeypatch):
    current = recipe(TEXT_JOB)
    monkeypatch.setattr(recipes, "versioned", lambda library: f"{library} 0.1.0")
    assert recipe(TEXT_JOB) != current


def test_a_librarys_complaint_becomes_corrupt_source_and_names_no_path():
    with pytest.raises(CitestreamError) as caught:
        read_bytes(rewritten(word(""), b"</w:body>", b""), "a.docx")
    assert caught.value.code == "corrupt_source"
    assert "DOCX" in caught.value.message and "/" not in caught.value.message


def test_endless_nesting_is_refused():
    with pytest.raises(CitestreamError, match="nested too deeply"):
        read_bytes("<table><td>" * 1000, "a.html")


def test_a_missing_scratch_file_is_not_blamed_on_the_document():
    with pytest.raises(FileNotFoundError):
        read(TEXT_JOB, None)


@pytest.mark.parametrize("ending", ["txt", "csv", "html", "md", "eml", "srt", "docx"])
def test_content_past_the_limit_is_refused(ending):
    data = word(paragraph("a" * 100_000)) if ending == "docx" else "a" * 100_000
    with pytest.raises(CitestreamError) as caught:
        read_bytes(data, f"a.{ending}", limits=Limits(max_unpacked_bytes=50_000))
    assert caught.value.code == "limit_exceeded"


@pytest.mark.parametrize("ending", ["txt", "csv", "html", "md", "vtt", "eml"])
@given(
    st.lists(
        st.sampled_from(
            [
                *'\n\r\t ,;"|:<>&#*-1.aÉ契',
                "<td>",
                "<table>",
                "<li>",
                "<s>",
                "Ann: ",
                "00:01.0 --> 00:02.0",
            ]
        )
    )
)
def test_any_typing_is_read_without_error(ending, keys):
    start = {"vtt": "WEBVTT\n\n", "eml": "Subject: a\n"}.get(ending, "a")
    decoded = read_bytes(start + "".join(keys), f"a.{ending}")
    assert [block.index for block in decoded.blocks] == list(range(len(decoded.blocks)))


def test_the_corpus_phrases_are_found(corpus):
    def plain(text):
        return re.sub(r"[^\w☒☐]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()

    entries = [json.loads(line) for line in (corpus / "manifest.jsonl").read_text().splitlines()]
    entries = [entry for entry in entries if entry["file"].startswith(("docx/", "office/"))]
    assert entries
    for entry in entries:
        text = plain(" ".join(texts(read_file(corpus / entry["file"]))))
        assert [p for p in entry["must_contain"] if plain(p) not in text] == [], entry["file"]
        assert [p for p in entry["must_not_contain"] if plain(p) in text] == [], entry["file"]


def test_parents_and_cells_stay_true_when_blocks_are_split():
    long = "word " * 9_000
    decoded = read_bytes(f"{long}\n\n# Fees\n\n|a|b|c|\n|-|-|-|\n|1|{long}|end|", "a.md")
    parts = [block for block in decoded.blocks if block.row == 2]
    assert {decoded.blocks[part.parent].text for part in parts} == {"Fees"}
    cells = [(c.column, part.text[c.start : c.end]) for part in parts for c in part.cells]
    assert [column for column, _ in cells] == [1, 2, 2, 2, 3]
    assert " ".join(text for _, text in cells) == f"1 {long}end"
