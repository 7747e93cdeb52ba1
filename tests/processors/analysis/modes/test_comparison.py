import re
import textwrap
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import comparison
from citestream.processors.analysis.diff.changes import compare
from tests.support import pdfs
from tests.support.analysis import document, run
from tests.support.samples import example, from_text

MODE = "document-comparison"


def versions(before, after, **fields):
    return document(*before, id="old"), document(*after, id="new", **fields)


async def differences(before, after, **fields):
    analysis = (await run(MODE, *versions(before, after, **fields))).analysis
    return [(found["before"], found["after"]) for found in analysis.data["differences"]]


async def test_a_pdf_against_its_revised_docx_gives_exactly_the_edits():
    analysis = (await run(MODE, example("nda.pdf", "old"), example("nda-v2.docx", "new"))).analysis
    assert [found["field"] for found in analysis.data["differences"]] == [
        "Duties of the Recipient",
        "Return of Materials",
        "Term",
        "Termination",
        "Liability",
    ]
    assert analysis.summary == "5 differences: 3 changed, 1 added, 1 removed."
    assert (
        analysis.findings[2].statement == "Term: “for two (2) years” became “for five (5) years”."
    )
    assert analysis.findings[0].also == []
    for item in analysis.data["differences"] + analysis.data["common"]:
        assert {citation["sourceId"] for citation in item["citations"]} == {"old", "new"}


def test_every_changed_line_of_the_corpus_is_found_and_no_other(corpus):
    pairs = list(comparison.corpus_pairs(corpus))
    assert pairs
    for _, before, after, changed in pairs:
        assert comparison.citestream(before, after) == changed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("The fee is 1.000 euros.", "The fee is 1,000 euros."),
        ("She will re-sign it.", "She will resign it."),
        ("It is now here.", "It is nowhere."),
        ("The Company pays.", "The company pays."),
        ("The area is 10² metres.", "The area is 102 metres."),
        ("本协议有效期为两年。", "本协议有效期为五年。"),
        ("Yes", "No"),
    ],
)
async def test_the_smallest_edit_is_a_change(before, after):
    assert await differences(["Terms.", before], ["Terms.", after]) == [(before, after)]


async def test_values_that_swap_labels_are_changes_and_not_moves():
    before, after = ["Buyer:", "Ann", "Seller:", "Bob"], ["Buyer:", "Bob", "Seller:", "Ann"]
    assert len(await differences(before, after)) == 2


@pytest.mark.parametrize("caps", [(200, 100), (200, 300), (200, 300, 100)])
@pytest.mark.parametrize("ending", [[], ["Signed in Leeds."]])
async def test_alike_sentences_that_trade_clauses_are_changes(caps, ending):
    def cap(amount):
        return f"Its total liability under this agreement is limited to ${amount}."

    def clauses(amounts):
        parties = zip(["The Buyer", "The Seller", "The Agent"], amounts, strict=False)
        return [text for party, amount in parties for text in (party, cap(amount))] + ending

    were = [100, 200, 300][: len(caps)]
    assert await differences(clauses(were), clauses(caps)) == [
        (cap(was), cap(now)) for was, now in zip(were, caps, strict=True)
    ]


async def test_whole_clauses_that_trade_places_only_moved():
    buyer, seller = ["BUYER", "The cap is $100."], ["SELLER", "The cap is $200."]
    rest = ["HOUSE", "Pets are not allowed.", "The garden is shared."]
    texts = [*buyer, *rest, *seller], [*seller, *rest, *buyer]
    analysis = (await run(MODE, *versions(*texts))).analysis
    assert analysis.data["differences"] == [] and "order differs" in analysis.summary


async def test_an_item_that_moves_under_another_lead_in_is_a_change():
    may, may_not = "The tenant may:", "The tenant shall not:"
    pets, garden, smoke = (
        {"text": text, "kind": "list-item"} for text in ("keep pets", "use the garden", "smoke")
    )
    before = [may, garden, pets, may_not, smoke]
    assert await differences(before, [may, garden, may_not, smoke, pets]) == [
        (f"{may} keep pets", f"{may_not} keep pets")
    ]
    assert len(await differences(before, ["The guest may:", *before[1:]])) == 1


@pytest.mark.parametrize(
    ("layout", "before", "after", "statements"),
    [
        (
            "## Pets\n\n{}\n\n## Smoking\n\n{}",
            ("Yes", "No"),
            ("No", "Yes"),
            ["Pets: “Yes” became “No”.", "Smoking: “No” became “Yes”."],
        ),
        (
            "## Included\n\n- Hosting\n{}\n## Excluded\n\n- Travel\n{}",
            ("- Support\n", ""),
            ("", "- Support\n"),
            ["“Support” moved from “Included” to “Excluded”"],
        ),
        (
            "| Party | Cap |\n| - | - |\n| Buyer | {} |",
            (100,),
            (200,),
            ["“Buyer | 100” became “Buyer | 200”."],
        ),
    ],
)
async def test_a_value_is_read_in_its_place(layout, before, after, statements):
    old, new = (from_text(layout.format(*v), "a.md", id) for v, id in ((before, "a"), (after, "b")))
    assert [
        found.statement for found in (await run(MODE, old, new)).analysis.findings
    ] == statements


async def test_another_speaker_is_a_change():
    before, after = ([{"text": "I accept.", "speaker": name}] for name in ("Ann", "Bob"))
    analysis = (await run(MODE, *versions(before, after))).analysis
    assert analysis.findings[0].statement == "“Ann: I accept.” became “Bob: I accept.”."


async def test_a_sentence_that_was_moved_and_edited_is_an_edit_and_a_move():
    rest = ["Pets are not allowed.", "The garden is shared.", "Smoking is forbidden."]
    before, after = (f"The tenant pays a deposit of {n} pounds on signing." for n in (500, 900))
    assert await differences([before, *rest], [*rest, after]) == [
        (before, after),
        (before, f"{rest[-1]} {after}"),
    ]


@pytest.mark.parametrize("width", [30, 5000])
async def test_an_edit_in_a_very_long_sentence_is_reported_alone(width):
    before = "It covers " + ", ".join(f"part p{n}" for n in range(150)) + "."
    after = before.replace("covers", "covers each and every one of")
    analysis = (await run(MODE, *versions([before], textwrap.wrap(after, width)))).analysis
    assert [found.statement for found in analysis.findings] == [
        "“each and every one of” was added."
    ]


async def test_renumbering_is_one_difference():
    clauses = ["Rent is due monthly.", "Pets are not allowed.", "The garden is shared."]
    before, after = (
        [f"{n}. {text}" for n, text in enumerate(texts, 1)]
        for texts in (clauses, ["Keys stay with the landlord.", *clauses])
    )
    assert await differences(before, after) == [
        (None, "1. Keys stay with the landlord."),
        ("1. 2. 3.", "2. 3. 4."),
    ]


async def test_what_a_format_does_to_text_is_no_change():
    before = ["The 'non-disclosure' duty - in full."]
    after = ["• The ‘non‑disclosure’ duty – in full."]
    assert await differences(before, after, media_type="application/pdf") == []


async def test_page_numbers_are_no_change_but_a_footers_words_are():
    def pages(count, label):
        footers = [f"{label} - Page {n} of {count}" for n in range(1, count + 1)]
        return ["The text.", *({"text": text, "kind": "footer"} for text in footers)]

    assert await differences(pages(2, "Draft"), pages(3, "Draft")) == []
    assert len(await differences(pages(2, "Draft"), pages(3, "Final"))) == 1


WORDS = st.sampled_from(["rent", "is", "due", "the", "tenant", "shall", "not", "pay", "30", "60"])
SENTENCES = st.lists(WORDS, min_size=2, max_size=14).map(lambda words: f"The {' '.join(words)}.")
PARAGRAPHS = st.lists(st.lists(SENTENCES, min_size=1, max_size=3).map(" ".join), max_size=8)


@given(PARAGRAPHS, st.randoms(use_true_random=False), st.integers(15, 80))
def test_wrapping_is_never_a_change_and_moving_always_is(paragraphs, chance, width):
    # Each sentence is made distinct: among exact repeats, a move has more than one reading.
    marks = count()
    paragraphs = [re.sub("The", lambda _: f"The w{next(marks)}", text) for text in paragraphs]
    # And so is each paragraph's end: near twins that trade places are changes.
    paragraphs = [f"{text} End{'x' * n}." for n, text in enumerate(paragraphs)]
    moved = chance.sample(paragraphs, len(paragraphs))
    lines = [line for paragraph in moved for line in textwrap.wrap(paragraph, width)]
    changes = compare(*versions(paragraphs, lines)).changes
    assert bool(changes) == (moved != paragraphs)
    assert all("moved from" in change.statement for change in changes)


@given(PARAGRAPHS, PARAGRAPHS)
def test_what_is_not_cited_as_changed_is_on_both_sides(before, after):
    old, new = versions(before, after)
    changes = [c for c in compare(old, new).changes if "moved from" not in c.statement]

    def kept(version, cited):
        texts = [list(block.text) for block in version.blocks]
        for citation in cited:
            texts[citation.block][citation.start : citation.end] = " " * len(citation.quote)
        return sorted(word for text in texts for word in "".join(text).split())

    assert kept(old, [c for change in changes for c in change.before]) == kept(
        new, [c for change in changes for c in change.after]
    )


@given(PARAGRAPHS.filter(bool), st.data())
def test_one_changed_character_is_one_change(paragraphs, data):
    n = data.draw(st.integers(0, len(paragraphs) - 1))
    letters = [at for at, letter in enumerate(paragraphs[n]) if letter.islower()]
    at = data.draw(st.sampled_from(letters))
    edited = [
        *paragraphs[:n],
        f"{paragraphs[n][:at]}q{paragraphs[n][at + 1 :]}",
        *paragraphs[n + 1 :],
    ]
    (change,) = compare(*versions(paragraphs, edited)).changes
    assert change.before and change.after[0].block == n and "q" in change.after[0].quote


async def test_a_model_explains_changes_but_cannot_drop_or_confuse_them(server):
    def script(call):
        notice = [call.find("30 days"), call.find("60 days")]
        claims = [
            {"change": 1, "field": "Notice", "cites": notice, "statement": "Notice is longer."},
            {"change": 2, "field": "Notice", "cites": notice, "statement": "It is about notice."},
        ]
        return {"changes": claims}

    server.script = script
    before = ["Notice is 30 days.", "Keys stay here.", "Rent is 500 pounds."]
    after = ["Notice is 60 days.", "Keys stay here.", "Rent is 900 pounds."]
    analysis = (await run(MODE, *versions(before, after), analysts=server.analysts())).analysis
    assert [found.statement for found in analysis.findings if found.support != "unconfirmed"] == [
        "Notice is longer.",
        "“is 500 pounds” became “is 900 pounds”.",
    ]
    assert any("did not explain 1 change" in note for note in analysis.limitations)


@pytest.mark.parametrize(
    ("field", "is_kept"),
    [
        *((apt, True) for apt in ("Written notice", "Notice period", "Longer notice")),
        *((other, False) for other in ("Shorter notice", "Fraud by the tenant", "Notice waived")),
    ],
)
async def test_a_models_name_for_a_change_stands_only_if_it_is_apt(server, field, is_kept):
    said = "The notice period rose from 30 days to 60 days."
    claim = {"change": 1, "field": field, "cites": [1, 2], "statement": said}
    server.script = lambda call: {"changes": [claim]}
    texts = ([f"The lease ends on {days} days' written notice."] for days in (30, 60))
    analysis = (await run(MODE, *versions(*texts), analysts=server.analysts())).analysis
    [difference] = analysis.data["differences"]
    assert (difference["field"] == field, difference["explanation"]) == (is_kept, said)


async def test_many_changes_go_to_a_model_in_parts_and_all_come_back(server):
    before, after = (
        [f"Depot d{n} ships {n + more} crates." for n in range(300)] for more in (0, 1)
    )
    analyzed = await run(MODE, *versions(before, after), analysts=server.analysts(context=4096))
    assert len(server.calls) > 1
    found = analyzed.analysis.data["differences"]
    assert [(d["before"], d["after"]) for d in found] == list(zip(before, after, strict=True))


async def compared(before, after):
    """Markdown, with `;` between paragraphs."""
    texts = (text.replace(";", "\n\n") for text in (before, after))
    old, new = (from_text(text, "a.md", id) for text, id in zip(texts, "ab", strict=True))
    return (await run(MODE, old, new)).analysis


@pytest.mark.parametrize(
    ("before", "after", "moved"),
    [
        (
            "# Seller;It packs.;It insures the goods.;It ships.;# Buyer;It pays.",
            "# Seller;It packs.;It ships.;# Buyer;It pays.;It insures the goods.",
            ["“It insures the goods.” moved from “Seller” to “Buyer”"],
        ),
        (
            "# Seller;It packs.;It insures. It ships.;# Buyer;It pays.",
            "# Seller;It packs.;# Buyer;It insures. It ships.;It pays.",
            ["“It insures. It ships.” moved from “Seller” to “Buyer”"],
        ),
        (
            "# Seller;It packs.;## Tax;It pays duty.;# Buyer;It signs for the goods.;It unloads.",
            "# Seller;It packs.;# Buyer;It signs for the goods.;It unloads.;## Tax;It pays duty.",
            ["“Tax” moved from “Seller” to “Buyer”"],
        ),
        (
            "# Seller;It pays 5 euros a crate in duty.;It packs.;# Buyer;It signs.;It unloads.",
            "# Seller;It packs.;# Buyer;It signs.;It unloads.;It pays 9 euros a crate in duty.",
            ["“It pays 9 euros a crate in duty.” moved from “Seller” to “Buyer”"],
        ),
        ("# Seller;It packs.;# Buyer;It pays.", "# Buyer;It pays.;# Seller;It packs.", []),
        ("# Seller;It packs.;# Buyer;It pays.", "# Vendor;It packs.;# Buyer;It pays.", []),
        ("# Seller;It packs.;# Buyer;It pays.", "# Seller;It packs.;Buyer;It pays.", []),
        ("# Deal;## Seller;It packs.", "# Deal;# Seller;It packs.", []),
    ],
)
async def test_a_move_to_under_another_heading_is_a_difference(before, after, moved):
    statements = [found.statement for found in (await compared(before, after)).findings]
    assert [statement for statement in statements if "moved from" in statement] == moved


@pytest.mark.parametrize(("heading", "count"), [("", 2), ("# Prices and charges;", 1)])
async def test_one_changed_heading_does_not_give_a_move_for_each_part_under_it(heading, count):
    parts = ";".join(f"## {name};{name} is extra." for name in ("Tax", "Freight", "Duty"))
    text = "# Delivery;It ships.;{}It is due monthly.;" + parts
    versions = text.format("# Payment;"), text.format(heading)
    for before, after in (versions, versions[::-1]):
        assert len((await compared(before, after)).findings) == count


async def test_an_addition_has_its_place_in_the_version_that_lacks_it():
    analysis = await compared(
        "Rent is due monthly.;Pets are not allowed.;The garden is shared.",
        "Rent is due monthly. No cash.;Pets are not allowed.;No smoking.;The garden is shared.",
    )
    sentence, paragraph = analysis.data["differences"]
    assert sentence["citations"][-1]["quote"] == "Rent is due monthly."
    [near] = paragraph["near"]["citations"]
    assert (near["sourceId"], near["quote"]) == ("a", "Pets are not allowed.")


@pytest.mark.parametrize("word", ["re-sign", "resign"])
@pytest.mark.parametrize("printed", ["re-sign", "resign", "re-\nsign"])
def test_a_hyphen_in_a_pdf_is_a_change_unless_it_ends_a_line(word, printed):
    text = "The tenant of the house on the hill must {} by May, as a well-known rule says."
    page = pdfs.pdf(lambda page: pdfs.write(page, 60, 150, text.format(printed).split("\n")))
    found = compare(from_text(text.format(word), "a.txt", "a"), from_text(page, "b.pdf", "b"))
    assert len(found.changes) == (printed not in (word, "re-\nsign"))
    is_named = found.limitations[-1].endswith(": re-sign/resign.")
    assert is_named == ((word, printed) == ("re-sign", "re-\nsign"))
