from pathlib import Path

import pytest

from citestream.schemas.errors import CitestreamError
from citestream.streams.client.folders import files_in


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_folder_gives_its_documents_once_each_and_in_order(tmp_path):
    documents = ["a/nda.pdf", "b/nda.pdf", "grid.csv", "lease 2.pdf", "Lease 10.pdf"]
    clutter = [".DS_Store", ".git/config", "~$nda.docx", "a/Thumbs.db", "__MACOSX/x.pdf", "x.txt~"]
    make(tmp_path, *documents, *clutter, "out/report.html", "old/.grid.json", "old/grid.xlsx")
    found = files_in([tmp_path, tmp_path / "a/../a"], leave_out=[tmp_path / "b/../out"])
    assert [str(file.relative_to(tmp_path)) for file in found] == documents


def test_a_hidden_file_counts_only_when_it_is_named(tmp_path):
    make(tmp_path, ".notes")
    assert files_in([tmp_path / ".notes"]) == [tmp_path / ".notes"]
    with pytest.raises(CitestreamError, match="no file"):
        files_in([tmp_path])


def test_what_was_skipped_and_could_be_a_document_is_told(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clutter = [".DS_Store", ".git/config", "._a.pdf", "~$a.docx", ".~lock.a.odt#", ".a.txt.swp"]
    make(tmp_path, "a.pdf", *clutter)
    files_in([Path()], on_notice=(notices := []).append)
    assert not notices
    make(tmp_path, "b.docx.bak", "in/c.pdf.part", ".old/d.pdf", ".named/e.pdf")
    assert len(files_in([Path(), tmp_path / ".named"], on_notice=notices.append)) == 2
    assert notices == ["Skipped as hidden, temporary or a backup: .old, b.docx.bak, in/c.pdf.part."]
