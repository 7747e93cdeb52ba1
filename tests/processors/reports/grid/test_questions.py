import pytest

from citestream.processors.reports.grid.questions import read_questions
from citestream.schemas.errors import CitestreamError
from tests.support.reporting import EXAMPLES

FIRST, SECOND = "Who pays, and when?", "Is the café’s fee capped?"


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_questions(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", f"{FIRST}\n{SECOND}"),
        ("q.txt", f"# Money\r\n\r\n1. {FIRST} \r\n---\r\n- {SECOND}\r\n".encode("utf-16")),
        ("q.csv", f"{FIRST}\n{SECOND}\n"),
        ("q.csv", f'Question\n"{FIRST}"\n{SECOND}\n'),
        ("q.json", f'["{FIRST}", "{SECOND}"]'),
    ],
)
def test_questions_may_come_without_types(tmp_path, name, content):
    found = [(one.id, one.text, one.type) for one in read(tmp_path, name, content)]
    assert found == [("q1", FIRST, None), ("q2", SECOND, None)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", f'id,text,type\na,"{FIRST}",\nb,{SECOND},yes-no\n'),
        ("q.CSV", f"Checklist;;\n;;\nType;Question;Owner\n;{FIRST};Al\nYes/No;{SECOND};\n;;\n"),
        ("q.csv", f'"{FIRST}"\n{SECOND},yes-no'.encode("utf-8-sig")),
        ("q.tsv", f"{FIRST}\t\n{SECOND}\tyes-no"),
        ("q.json", f'{{"questions": ["{FIRST}", {{"question": "{SECOND}", "type": "yes-no"}}]}}'),
    ],
)
def test_a_table_or_json_gives_types(tmp_path, name, content):
    found = [(one.text, one.type) for one in read(tmp_path, name, content)]
    assert found == [(FIRST, None), (SECOND, "yes-no")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("q.txt", "\n# Nothing yet\n", "no question"),
        ("q.csv", "question,type\nWho?,colour", "Question 1: type"),
        ("q.csv", f"question,type\n{FIRST},text", "Line 2 has more cells"),
        ("q.csv", 'question,type\n"Who?,party\nWhen?,date\n', "quotation mark"),
        ("q.csv", "id,type\nlaw,text", "headed `question`"),
        ("q.json", "[{", "not JSON"),
        ("q.json", '[{"text": "Who?", "tpye": "party"}]', "tpye"),
        ("q.docx", (EXAMPLES / "nda-v2.docx").read_bytes(), "plain text"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_understood_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(CitestreamError, match=cause):
        read(tmp_path, name, content)


def test_the_type_text_is_not_taken_for_a_header(tmp_path):
    found = read(tmp_path, "q.csv", "Who?,party\nWhich law?,text\nWhen?,date")
    assert [one.text for one in found] == ["Who?", "Which law?", "When?"]


def test_the_due_diligence_set_reads():
    assert len(read_questions(EXAMPLES / "due-diligence.csv")) == 15
