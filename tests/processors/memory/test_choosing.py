import pytest

from citestream.processors.memory import listing
from citestream.processors.memory.debts import lost_answers
from citestream.processors.memory.entries import consulted
from citestream.schemas.memory import Forgotten
from tests.support.analysis import document
from tests.support.memory import SCOPE, answered, chosen, filed, indexed, noted

LAW = "This Agreement is governed by the laws of Ohio."


def contracts():
    openings = {
        "a": "This Agreement is between Alder Foods, Inc. and Orchard LLC.",
        "b": "This Agreement is between BIRCH & SONS LTD and Orchard LLC.",
        "c": "This Agreement is between Cedar Corp. and Birch & Sons Ltd.",
    }
    filler = "Nothing is said here. " * 200
    documents = {
        task: document(opening, filler, "Alder Foods is a competitor.", LAW, id=task)
        for task, opening in openings.items()
    }
    documents["d"] = document(LAW, "Signed.", name="dogwood_lease.txt")
    return indexed(one for task, own in documents.items() for one in filed(task, own))


@pytest.mark.parametrize(
    ("naming", "tasks"),
    [
        ("the Alder Foods, Inc. contract", "a"),
        ("Alder's contract", "a"),
        ("the alder contract", "a"),
        ("the contract with Birch & Sons", "bc"),
        ("the contract between Cedar Corp. and Birch", "c"),
        ("the Dogwood contract", "d"),
    ],
)
def test_a_partys_documents_are_asked_as_if_alone(naming, tasks):
    choice = chosen(contracts(), f"Which law governs {naming}?")
    assert choice.groups == [[f"{task}/s"] for task in tasks]
    assert choice.question == "Which law governs the contract?"


def test_no_document_stands_in_for_that_of_an_unknown_party():
    choice = chosen(contracts(), "Which law governs the Zenith contract?")
    assert (choice.groups, choice.unknown) == ([], "Zenith")


def test_what_an_analyst_cannot_hold_is_counted_as_left_out():
    choice = chosen(contracts(), "Which law governs?")
    cut = choice.within({path: 10 for [path] in choice.groups}, 25)
    assert (len(choice.groups), cut.groups, cut.left_out) == (4, choice.groups[:2], 2)


def test_a_long_source_pushes_out_no_other():
    choice = chosen(contracts(), "Which law governs?")
    sizes = {path: size for [path], size in zip(choice.groups, (10, 30, 30, 10), strict=True)}
    assert choice.within(sizes, 25).groups == [choice.groups[n] for n in (0, 1, 3)]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which of these are under New York law?", True),
        ("Which contracts have a non-compete clause?", True),
        ("List all supply agreements with a liability cap.", True),
        ("Do any of the leases allow pets?", True),
        ("How many of our contracts renew automatically?", True),
        ("Which law governs the contract?", False),
        ("What is the contract's term?", False),
        ("What notice period applies?", False),
        ("What insurance policy must the supplier hold?", False),
    ],
)
def test_a_question_for_sources_is_told_from_one_for_a_fact(question, expected):
    assert listing.asks_for_sources(question) is expected


@pytest.mark.parametrize(
    ("mark", "hard"),
    [
        ({"id": "t/s/1", "hard": False}, False),
        ({"id": "t", "hard": True}, True),
        ({"id": "", "hard": False, "until_ms": 1}, False),
        ({"id": "t", "hard": False, "cause": "expired"}, True),
    ],
)
def test_an_answer_goes_as_what_it_read_went_in_either_order(mark, hard):
    read = list(consulted(noted("q", at=5)[0], ["t/s"]))
    source, forgotten = noted("t", "One.", "Two."), Forgotten(tenant="acme", scope=SCOPE, **mark)
    assert lost_answers(indexed(source + read), forgotten.owner) == []
    for records in ([*source, *read, forgotten], [*source, forgotten, *read]):
        [owed] = lost_answers(index := indexed(records), forgotten.owner)
        assert (owed.id, owed.hard) == ("q", hard)
        assert lost_answers(indexed([owed], index), forgotten.owner) == []


@pytest.mark.parametrize(
    ("question", "sources"),
    [
        ("Which contracts are under Ohio law?", ["ohio"]),
        ("Which agreements are governed by Ohio law?", ["ohio"]),
        ("List all contracts under Ohio law", ["ohio"]),
        ("Are any of these under Ohio law?", ["ohio"]),
        ("How many contracts are governed by the laws of Ohio?", ["ohio"]),
        ("Which of these are under Utah law?", []),
        ("Which contracts under Ohio law have a cap on liability?", []),
        ("Which contracts under Ohio law give a right to audit?", []),
    ],
)
async def test_a_list_by_law_holds_only_the_contracts_under_it(question, sources):
    records = []
    for state in ("Ohio", "Texas"):
        contract = document(
            "This Agreement is made between Alder Inc., of Dayton, Ohio, and Birch LLC.",
            f"This Agreement shall be governed by the laws of the State of {state}.",
        )
        records += filed(state.lower(), contract)
    data = (await answered(indexed(records), question)).data
    assert [one["id"] for one in data.get("answers") or []] == sources
