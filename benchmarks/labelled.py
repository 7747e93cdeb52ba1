"""The labelled sets in CITESTREAM_BENCHMARKS, read by our readers, and how each is divided."""

import html
import json
import os
import re
from functools import cache
from pathlib import Path

from tests.support.samples import from_file, from_text

QUESTIONS = Path(__file__).with_name("questions")

#: CUAD's name for each kind of clause that it has enough examples of.
CUAD_KINDS = {
    "name": "Document Name",
    "parties": "Parties",
    "agreement-date": "Agreement Date",
    "effective-date": "Effective Date",
    "expiry": "Expiration Date",
    "renewal-term": "Renewal Term",
    "renewal-notice": "Notice Period To Terminate Renewal",
    "governing-law": "Governing Law",
    "most-favoured-nation": "Most Favored Nation",
    "competition-exception": "Competitive Restriction Exception",
    "non-compete": "Non-Compete",
    "exclusivity": "Exclusivity",
    "no-solicit-customers": "No-Solicit Of Customers",
    "no-solicit-staff": "No-Solicit Of Employees",
    "non-disparagement": "Non-Disparagement",
    "termination-for-convenience": "Termination For Convenience",
    "first-refusal": "Rofr/Rofo/Rofn",
    "change-of-control": "Change Of Control",
    "anti-assignment": "Anti-Assignment",
    "revenue-sharing": "Revenue/Profit Sharing",
    "minimum-commitment": "Minimum Commitment",
    "volume-restriction": "Volume Restriction",
    "ip-assignment": "Ip Ownership Assignment",
    "joint-ip": "Joint Ip Ownership",
    "licence-grant": "License Grant",
    "non-transferable-licence": "Non-Transferable License",
    "affiliate-licence": "Affiliate License-Licensee",
    "perpetual-licence": "Irrevocable Or Perpetual License",
    "post-termination": "Post-Termination Services",
    "audit": "Audit Rights",
    "uncapped-liability": "Uncapped Liability",
    "liability-cap": "Cap On Liability",
    "liquidated-damages": "Liquidated Damages",
    "warranty-duration": "Warranty Duration",
    "insurance": "Insurance",
    "covenant-not-to-sue": "Covenant Not To Sue",
    "third-party-beneficiary": "Third Party Beneficiary",
}
#: Words that tell ContractNLI's hypotheses apart.
NDA_KINDS = {
    "no-reverse-engineering": "reverse engineer",
    "return-or-destroy": "shall destroy or return",
    "no-licence": "shall not grant",
    "secret-agreement": "the fact that",
    "confidential-definition": "only include technical",
    "marking": "expressly identified",
    "survival": "may survive",
    "independent-development": "independently develop",
    "retention": "may retain",
    "oral-information": "verbally",
    "no-solicit-staff": "shall not solicit",
    "sharing-with-advisers": "with some third-parties",
    "copies": "create a copy",
    "compelled-disclosure": "required by law",
    "third-party-source": "may acquire",
    "sharing-with-staff": "Party's employees",
    "limited-use": "any purpose other",
}


def folder():
    return Path(os.environ["CITESTREAM_BENCHMARKS"])


def _lines(name):
    return [json.loads(line) for line in (folder() / name).read_text().splitlines()]


def _part(name, part):
    """Every third line is `test`: nothing is fitted or tuned on it."""
    return [line for n, line in enumerate(_lines(name)) if (n % 3 == 0) == (part == "test")]


@cache
def contracts(part, most=None):
    """Each contract with its labels by kind. CUAD's own `dev` split is the `test` part."""
    lines = _lines("cuad/labels.jsonl")
    own = [line for line in lines if (line["split"] == "dev") == (part == "test")]
    return [
        (
            from_file(folder() / "cuad" / line["file"]),
            {kind: line["clauses"][name] for kind, name in CUAD_KINDS.items()},
        )
        for line in own[:most]
    ]


@cache
def ndas(part):
    """Each NDA with its labels by kind."""

    def label(line, sign):
        [rule] = [rule for rule in line["rules"] if sign in rule["hypothesis"]]
        return rule | {"spans": [line["text"][start:end] for start, end in rule["spans"]]}

    return [
        (from_text(line["text"], "nda.txt"), {k: label(line, s) for k, s in NDA_KINDS.items()})
        for line in _part("contractnli.jsonl", part)
    ]


@cache
def tables(part):
    """Each of TAT-QA's tables with its paragraphs, as a web page, and its questions.

    The last third is `test`.
    """
    return [(table_page(line), line["questions"]) for line in table_lines(part)]


@cache
def casual_wordings():
    """Model-written wordings, by the numbers of a `train` table and of its question."""
    lines = (line.split(" ", 2) for line in (QUESTIONS / "casual.train").read_text().splitlines())
    return {(int(table), int(number)): text for table, number, text in lines}


def tables_in_both_wordings():
    """The `train` tables, with TAT-QA's questions and then the casual wordings of them."""
    for table, (document, asked) in enumerate(tables("train")):
        own = ((one, casual_wordings().get((table, n))) for n, one in enumerate(asked))
        yield document, asked + [one | {"question": text} for one, text in own if text]


def table_lines(part):
    lines = _lines("tatqa.jsonl")
    cut = len(lines) * 2 // 3
    return lines[cut:] if part == "test" else lines[:cut]


def table_page(line):
    rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in line["table"])
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    text = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in line["paragraphs"])
    return from_text(f"<html><body><table>{table}</table>{text}</body></html>", "report.html")


@cache
def articles(part):
    """Each of SQuAD's articles, whole, and its questions."""
    return [
        (from_text("\n\n".join(line["paragraphs"]), "article.txt"), line["questions"])
        for line in _part("squad2.jsonl", part)
    ]


def written(part):
    """Our own model-labelled documents, each with its questions and labels."""
    paths = [path for path in sorted((QUESTIONS / part).iterdir()) if path.suffix != ".questions"]
    return [
        (from_file(path), _questions(path.with_suffix(".questions").read_text())) for path in paths
    ]


def filings(part):
    """The annual reports with our model-labelled questions. The last two by name are `test`."""
    paths = sorted((QUESTIONS / "filings").iterdir())
    return [
        (from_file(folder() / "filings" / f"{path.stem}.pdf"), _questions(path.read_text()))
        for path in (paths[2:] if part == "test" else paths[:2])
    ]


def real(part):
    """Other people's PDFs and NDAs, with our model-labelled questions."""
    _, *named = re.split(r"(?m)^\[(.*)\]\n", (QUESTIONS / f"real.{part}").read_text())
    return [
        (from_file(Path(os.path.expandvars(path))), _questions(lines))
        for path, lines in zip(named[::2], named[1::2], strict=True)
    ]


def _questions(lines):
    pairs = (line.split("=>") for line in lines.splitlines())
    return [(question.strip(), label.strip()) for question, label in pairs]
