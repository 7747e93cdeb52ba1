"""How often `question` is right with no language model, on data that it was not fitted on.

python -m benchmarks.answers [--part train] [--every N] [SET...]

Set CITESTREAM_BENCHMARKS and CITESTREAM_CORPUS.

Each document goes through our readers, and its questions through the mode and its checks. With
--time, the median time of a warm question is shown instead.
"""

import argparse
import asyncio
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from benchmarks import labelled
from benchmarks.scoring import holds, is_table_answer, is_value, is_written_answer, overlaps
from citestream.processors.analysis.answers.sources import Sources
from citestream.processors.analysis.answers.values import FORMS
from tests.support.analysis import run
from tests.support.samples import from_file

#: Two wordings for each kind, neither of which the models were fitted on.
WORDINGS = {
    "parties": ["Who are the two parties to this deal?", "Which entities have contracted here?"],
    "expiry": ["When is this agreement due to end?", "What is the expiry of the contract?"],
    "renewal-term": ["How long is a renewal?", "For what length of time does the term renew?"],
    "renewal-notice": [
        "How much notice stops it from renewing?",
        "How early must we speak up to avoid an automatic renewal?",
    ],
    "governing-law": ["Which law is this contract under?", "What state's laws control?"],
    "non-compete": ["Is a party barred from competing?", "Are there any non-compete terms?"],
    "no-solicit-staff": [
        "Is poaching the other side's employees prohibited?",
        "Does the contract limit hiring the counterparty's staff?",
    ],
    "termination-for-convenience": [
        "Can the contract be ended without cause?",
        "May a party terminate at its convenience?",
    ],
    "change-of-control": [
        "Does a change of control have any effect?",
        "What happens if a party gets acquired or merges?",
    ],
    "anti-assignment": [
        "Is assignment of the agreement restricted?",
        "Does transferring the contract need consent?",
    ],
    "liability-cap": ["Is there a limit on liability?", "How is a party's liability capped?"],
    "audit": ["Does a party have audit rights?", "Can the books and records be inspected?"],
    "insurance": ["Does a party have to hold insurance?", "What insurance is required?"],
}
#: No clause finder answers these, so they take the ranker and the reader.
OTHERS = [
    "Where must notices be sent?",
    "Within how many days must invoices be paid?",
    "Who pays the taxes?",
    "What is the interest on late payments?",
    "Where does arbitration take place?",
    "How long is the period to cure a breach?",
    "Does a strike excuse a delay?",
    "Who signed for the company?",
]
HEADER = """\
| Set | Questions | Precision | Recall | Calibration error | Values right, null, wrong |
| --- | --- | --- | --- | --- | --- |"""
#: A value is right, null or wrong.
_FATES = (True, None, False)


class Case(NamedTuple):
    text: str
    is_right: Callable[[dict], bool]
    findable: bool
    """Whether it counts for recall."""
    has_value: Callable[[str], bool] | None = None


def cuad(part, wordings=WORDINGS):
    for n, (document, labels) in enumerate(labelled.contracts(part)):
        yield document, [_clause(own[n % len(own)], kind, labels) for kind, own in wordings.items()]


def _clause(text, kind, labels):
    spans = labels[kind]["spans"]
    return Case(
        text,
        lambda given: any(overlaps(c["quote"], spans) for c in given["citations"][:2]),
        bool(spans),
        (lambda value: all(is_value(kind, one, labels) for one in value.split("; ")))
        if kind in (*FORMS, "parties")
        else None,
    )


def tatqa(part):
    return [(document, list(map(table_case, asked))) for document, asked in labelled.tables(part)]


def table_case(asked):
    is_span = asked["answer_type"] == "span"
    return Case(asked["question"], lambda given: is_table_answer(_short(given), asked), is_span)


def squad(part):
    def case(asked):
        def is_right(given):
            return any(holds(_short(given), [label]) for label in asked["answers"])

        return Case(asked["question"], is_right, bool(asked["answers"]))

    return [(document, list(map(case, asked))) for document, asked in labelled.articles(part)]


def written(part, source=labelled.written):
    def case(text, label):
        return Case(text, lambda g: is_written_answer(g["value"], g["answer"], label), bool(label))

    return [(document, [case(*pair) for pair in asked]) for document, asked in source(part)]


def real(part):
    return written(part, labelled.real)


def filings(part):
    return written(part, labelled.filings)


def _short(given):
    return given["value"] or given["answer"]


def ask(document, texts):
    questions = [{"id": f"q{n}", "text": text} for n, text in enumerate(texts)]
    batches = (questions[n : n + 200] for n in range(0, len(questions), 200))
    analyses = (asyncio.run(run("question", document, questions=b)).analysis for b in batches)
    return [given for analysis in analyses for given in analysis.data["answers"]]


def calibration_error(given):
    """The mean gap between confidence and the share right, over bins a tenth wide."""
    bins = {}
    for confidence, right in given:
        bins.setdefault(int(confidence * 10), []).append(right - confidence)
    return sum(abs(sum(gaps)) for gaps in bins.values()) / len(given)


def measure(name, sets, every=1):
    results = [
        pair
        for document, cases in sets
        for pair in zip(
            cases[::every], ask(document, [c.text for c in cases[::every]]), strict=True
        )
    ]
    given = [(case, one, case.is_right(one)) for case, one in results if one["answer"]]
    precision = statistics.mean(right for *_, right in given)
    recall = sum(right and case.findable for case, _, right in given) / sum(
        case.findable for case, _ in results
    )
    measured = [(one["confidence"], right) for _, one, right in given if one["confidence"]]
    valued = [
        one["value"] and case.has_value(one["value"])
        for case, one, right in given
        if right and case.has_value
    ]
    values = ", ".join(f"{valued.count(one) / len(valued):.0%}" for one in _FATES if valued)
    print(
        f"| {name} | {len(results)} | {precision:.1%} | {recall:.1%} "
        f"| {calibration_error(measured):.3f} | {values} |",
        flush=True,
    )


def right_pages(part):
    """How often a page that holds the label is among the findings."""
    found = []
    for document, asked in labelled.filings(part):
        sources = Sources([document])
        for text, label in asked:
            held = label.split(" | ") if label else []
            pages = {b.location for b in document.blocks if any(one in b.text for one in held)}
            if pages:
                found.append(any(one.location in pages for one in sources.ask(text).findings))
    print(f"\nAnnual reports: a right page in five findings for {sum(found)} of {len(found)}.")


def times():
    """On contracts of about 20 pages, which is 60,000 characters."""
    paths = sorted((labelled.folder() / "cuad").rglob("*.txt"))
    documents = list(map(from_file, [p for p in paths if 55_000 < p.stat().st_size < 65_000][:3]))
    usual = [asked[0] for asked in WORDINGS.values()]
    ask(documents[0], [*usual, *OTHERS[:3]])

    def seconds(document, texts):
        start = time.perf_counter()
        ask(document, texts)
        return (time.perf_counter() - start) / len(texts)

    for name, spent in {
        "A usual contract question, alone": [seconds(d, [t]) for d in documents for t in usual],
        "The same, in one request": [seconds(d, usual) for d in documents],
        "Another question, alone": [seconds(d, [t]) for d in documents for t in OTHERS],
    }.items():
        print(f"{name}: {statistics.median(spent) * 1000:.0f} ms")


def main():
    sets = {one.__name__: one for one in (cuad, tatqa, squad, written, real, filings)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(sets))
    parser.add_argument("--part", choices=("test", "train"), default="test")
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    parser.add_argument("--time", action="store_true")
    arguments = parser.parse_args()
    if arguments.time:
        return times()
    print(HEADER)
    for name in arguments.sets or sets:
        measure(name, sets[name](arguments.part), arguments.every)
    if "filings" in (arguments.sets or sets):
        right_pages(arguments.part)
    return None


if __name__ == "__main__":
    main()
