"""`parse` in each of its formats, on the command line and on `Client`."""

import json
from email.message import EmailMessage

import pytest

from citestream.schemas.errors import CitestreamError
from tests.support.office import picture_of, zipped

TERMS = "# Fees\n\n| Item | Price |\n| --- | --- |\n| Tea | 3 |\n"


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.md").write_text(TERMS)
    return tmp_path / "terms.md"


def test_parse_prints_markdown_or_chunks(pipeline, terms):
    assert pipeline.cli("parse", terms, "--format", "markdown").stdout == TERMS
    assert json.loads(pipeline.cli("parse", terms, "--format", "chunks").stdout) == {
        "text": TERMS.strip(),
        "headings": ["Fees"],
        "blocks": [0, 2],
        "location": "line:1",
        "source": "terms.md",
    }


async def test_the_client_parses_to_each_format(client, terms):
    assert await client.parse(terms, "markdown") == TERMS
    assert (await client.parse(terms)).startswith("line:1       Fees\n")
    [part] = await client.parse(terms, "json", metadata={"case": 7})
    assert (part.name, part.metadata, part.blocks[1].header) == ("terms.md", {"case": 7}, True)
    terms.write_bytes(b"")
    with pytest.raises(CitestreamError, match="is empty"):
        await client.parse(terms)


async def test_a_picture_in_an_attached_archive_is_read_by_the_pipeline(client, tmp_path):
    message = EmailMessage()
    message["Subject"] = "Scans"
    archive = zipped({"a.png": picture_of("Due in May"), "b.txt": "Signed."})
    message.add_attachment(archive, "application", "zip", filename="all.zip")
    (tmp_path / "a.eml").write_bytes(bytes(message))
    [part] = await client.parse(tmp_path / "a.eml", "json")
    assert [(block.location, block.text) for block in part.blocks[1:]] == [
        ("attachment:all.zip > file:a.png > image:1", "Due in May"),
        ("attachment:all.zip > file:b.txt > line:1", "Signed."),
    ]
