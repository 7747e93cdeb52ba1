import subprocess
import sys

import pytest

from citestream.processors.analysis.extractive.excerpts import excerpts
from citestream.processors.analysis.extractive.keypoints import key_points
from tests.support.analysis import document, run
from tests.support.samples import example, from_file, from_text

MODE = "document-parsing"
NAMES = ["Ander", "Carl", "David", "Erik", "Fred", "Greg", "Harri", "Jack", "Nel", "Robin"]


async def points(*documents):
    return [found.statement for found in (await run(MODE, *documents)).analysis.findings]


async def test_a_contract_gives_its_parties_term_notice_and_law():
    analysis = (await run(MODE, example("nda.pdf"))).analysis
    said = " ".join(found.quote for found in analysis.findings)
    for fact in ("Larkspur Robotics", "two (2) years", "thirty (30) days", "England and Wales"):
        assert fact in said
    assert "Page 1" not in said and "entire agreement" not in said
    assert analysis.data["subject"] == "Mutual Non-Disclosure Agreement"
    assert len(analysis.data["keyPoints"]) == len(analysis.findings)


async def test_a_contracts_term_and_law_go_before_clauses_that_only_sound_like_them():
    wanted = [
        "This Agreement shall commence on the Effective Date and terminate on June 30, 2031.",
        "The validity of this Agreement shall be construed under Ohio law.",
    ]
    others = [
        f"The Seller shall obey the laws of the {place} and store goods for a period of 9 days."
        for place in ("port", "depot", "market", "airfield", "railway", "harbour")
    ]
    assert set(wanted) <= set(await points(document(*others, *wanted)))


async def test_a_contracts_provisions_go_before_its_boilerplate():
    insurance = (
        "The Supplier shall maintain general liability insurance of at least $2,000,000 per "
        "occurrence, and name the Buyer as an additional insured."
    )
    boilerplate = [
        "This Agreement may be executed by the parties in any number of counterparts.",
        "This Agreement is the entire agreement between the parties on its subject.",
        "The headings of this Agreement are only for the convenience of the parties.",
        "No delay by a party shall be a waiver of its rights under this Agreement.",
        "Any invalid provision of this Agreement shall be severed by the parties.",
    ]
    assert insurance in await points(document(*boilerplate, insurance))


@pytest.mark.parametrize(
    ("price", "clause"),
    [
        ("The Hirer shall pay a hire charge of £75 a day.", "The Hirer shall keep the {} dry."),
        ("Der Käufer zahlt 900 Euro je Tonne.", "Der Käufer prüft nach diesem Vertrag die {}."),
        ("L'Acheteur paiera 900 euros la tonne.", "L'Acheteur vérifie le {} prévu au contrat."),
        ("El Comprador pagará 900 euros al año.", "El Comprador revisará el {} del contrato."),
    ],
)
async def test_a_contracts_price_is_in_its_summary_wherever_it_stands(price, clause):
    others = [clause.format(f"{name} {name}son {n}") for n, name in enumerate(NAMES)]
    assert price in (await run(MODE, document(*others, price))).analysis.summary


def test_talk_is_not_about_its_chatter():
    idle = [
        f"Maybe {name} kind of really thinks stuff like that is pretty good, you know."
        for name in NAMES
    ]
    turns = [
        *idle,
        "The harbour wall needs new granite blocks before the winter storms arrive.",
        "Granite blocks for the harbour wall come from the northern quarry every winter.",
    ]
    talk = document(*({"text": text, "kind": "speech"} for text in turns))
    assert key_points(excerpts(talk), 1)[0].text in turns[-2:]


def test_a_transcribers_marks_count_against_a_sentence():
    plain = "The harbour wall needs new granite blocks before the winter storms arrive."
    marked = plain.replace("needs", "{cough} needs {laugh}")
    talk = document(*({"text": text, "kind": "speech"} for text in (marked, plain)))
    assert key_points(excerpts(talk), 1)[0].text == plain


async def test_a_paper_gives_its_claim_result_and_conclusion(corpus):
    analysis = (await run(MODE, from_file(corpus / "pdf/two-column-paper.pdf"))).analysis
    said = " ".join(found.statement for found in analysis.findings)
    for claim in ("dense representations alone", "9%-19%", "potentially replace"):
        assert claim in said
    assert all(int(found.location.removeprefix("page:")) < 10 for found in analysis.findings)


async def test_running_headers_and_references_are_never_points():
    header = {"text": "Soil moisture and wheat yield in dry regions of Spain.", "kind": "header"}
    claim = "We found that soil moisture predicts wheat yield in dry regions."
    reference = "Lee and Diaz measured soil moisture and wheat yield in dry regions."
    paper = document(header, claim, {"text": "References", "kind": "heading"}, reference, header)
    assert await points(paper) == [claim]


async def test_a_mail_gives_its_request_and_not_its_greetings():
    mail = from_text(
        "From: ann@example.com\nSubject: Invoice of 3 March 2025\n\nHi Bob,\n\n"
        "I hope this email finds you well. Invoice 4471 for $12,400 is still unpaid. "
        "Could you arrange payment by Friday?\n\nKind regards,\nAnn\n",
        "mail.eml",
    )
    analysis = (await run(MODE, mail)).analysis
    assert [found.statement for found in analysis.findings] == [
        "Invoice 4471 for $12,400 is still unpaid.",
        "Could you arrange payment by Friday?",
    ]
    assert analysis.data["subject"] == "Invoice of 3 March 2025"


async def test_thanks_that_state_a_figure_are_still_a_point():
    thanks = "Thank you for your email and your order of 40 bilge pumps."
    assert thanks in await points(document(thanks, "The pumps are built at our yard in Hull."))


async def test_a_table_gives_its_total_under_the_names_of_its_columns():
    rows = "".join(f"Shop {n},{n},{2 * n}\n" for n in range(1, 30))
    table = from_text(f"Shop,Units,Revenue\n{rows}Total,435,870\n", "sales.csv")
    assert "Shop: Total; Units: 435; Revenue: 870" in await points(table)


async def test_a_row_whose_name_holds_years_is_still_a_point():
    row = "Dividend for the year ended 30 June 2018 (2017: 12 cents),13327,12534"
    assert "13327" in " ".join(await points(from_text(f"Item,2019,2018\n{row}\n", "paid.csv")))


async def test_an_annual_report_gives_its_results_and_not_its_form():
    filler = "\n\n".join(f"Note {n} sets out how the Registrant pays its fees." for n in range(320))
    report = from_text(
        "Indicate by check mark whether the Registrant is a shell company.\n\n# Business\n\n"
        f"We make pumps for dairies.\n\n# Notes\n\n{filler}\n\n"
        "Revenue increased 12% on demand from Asia.\n\n"
        "| | 2024 | 2023 |\n| - | - | - |\n| Revenue | 560 | 500 |\n| Wages | 90 | 85 |\n"
        "| Net income (loss) | 41 | (3) |\n",
        "report.md",
    )
    assert await points(report) == [
        "We make pumps for dairies.",
        "Revenue increased 12% on demand from Asia.",
        "Revenue; 2024: 560; 2023: 500",
        "Net income (loss); 2024: 41; 2023: (3)",
    ]


async def test_a_sentence_that_runs_over_a_page_is_stated_whole():
    halves = (
        "The supplier shall deliver all remaining turbine parts within",
        "thirty days of order.",
    )
    footer = {"text": "Page 1", "kind": "footer"}
    (found,) = (await run(MODE, document(halves[0], footer, halves[1]))).analysis.findings
    assert found.statement == " ".join(halves)
    assert (found.quote, found.also[0].quote) == halves


@pytest.mark.parametrize("note", ["buy milk", "会议改到星期五下午举行。", "42", "Привет"])
async def test_a_one_line_note_is_its_own_point(note):
    assert await points(document(note)) == [note]


async def test_every_source_is_covered_however_many_there_are():
    sources = [document(f"Depot {n} shipped its orders on time.", id=f"s{n}") for n in range(40)]
    findings = (await run(MODE, *sources)).analysis.findings
    assert [found.source_id for found in findings] == [source.id for source in sources]


def test_the_default_mode_loads_no_numerical_library():
    code = (
        "import sys, citestream.processors.analysis.modes.parsing;"
        "sys.exit(bool({'numpy', 'ctranslate2', 'tokenizers'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_a_model_reads_long_input_in_parts_and_every_source_keeps_a_point(server):
    long = document(
        *(f"Depot {n} shipped {n + 7} crates this week." for n in range(900)), id="long"
    )
    short = document("The canteen closes early.", id="short")

    def script(call):
        if "points" in call.fields:
            ends = [min(call.lines), max(call.lines)]
            claims = [{"cites": [n], "statement": call.lines[n]} for n in ends]
            return {"points": claims, "subject": "The 1999 report", "summary": ""}
        return None

    server.script = script
    analysis = (await run(MODE, long, short, analysts=server.analysts(context=4096))).analysis
    assert sum("points" in call.fields for call in server.calls) > 1
    assert {found.source_id for found in analysis.findings} == {"long", "short"}
    assert "1999" not in analysis.data["subject"]
