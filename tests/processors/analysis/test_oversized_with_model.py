"""A language model reads more evidence than can be held, a stretch at a time."""

import pickle
import tracemalloc

import pytest

from citestream.processors import jobs, paging
from citestream.processors.analysis import verify
from citestream.processors.analysis.citing import cited_by
from citestream.processors.analysis.modes import chart
from citestream.processors.analysis.prompting.session import SIFTED
from citestream.schemas.errors import CitestreamError
from tests.support.analysis import LocalRuntime
from tests.support.long_texts import among, asking, filler, packed

MOST = 60_000
MASTER = "The harbour master is Joan Reed."


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_WEIGHT", 2**12)


async def analysed(server, sources, most=MOST, **fields):
    asked = asking(sources, **fields)
    analysis = (
        await jobs.analyze(asked, sources, server.analysts(), LocalRuntime(), most)
    ).analysis
    verify(asked.mode, [one.unpack() for one in sources], analysis, asked.instruction, asked.rules)
    return analysis


def shown(server):
    return [line for call in server.calls for line in call.lines.values()]


def citing(words, answer):
    """A script that gives `answer` for the number of a line with `words`, or for None."""

    def script(call):
        return answer(next((n for n, line in call.lines.items() if words in line), None))

    return script


async def test_a_list_is_gathered_from_every_stretch_and_each_line_is_read_once(server):
    ships = {30: "The ship Alma docked.", 560: "The ship Berta docked."}

    def script(call):
        named = {n: line.split()[2] for n, line in call.lines.items() if "ship" in line}
        leaves = [{"path": "/ships/0", "value": name, "cites": [n]} for n, name in named.items()]
        return {"leaves": leaves}

    server.script = script
    schema = {"properties": {"ships": {"type": "array", "items": {"type": "string"}}}}
    found = await analysed(server, packed(among(ships, 600)), mode="extraction", schema=schema)
    assert found.data["value"] == {"ships": ["Alma", "Berta"]}
    assert [one.block for one in found.findings] == [30, 561]
    assert sorted(shown(server)) == sorted([*filler(600), *ships.values()])


def crates(numbers):
    """A script that reads the weights of these crates as a chart's points."""

    def script(call):
        weighed = {n: line.split()[1] for n, line in call.lines.items()}
        read = {"series": "", "printed": True}
        own = ((n, crate) for n, crate in weighed.items() if int(crate) in numbers)
        return {"points": [read | {"label": c, "value": int(c), "cites": [n]} for n, c in own]}

    return script


async def test_a_chart_takes_its_values_from_every_stretch(server):
    server.script = crates({3, 300, 590})
    found = await analysed(server, packed(among({}, 600)), mode="chart-understanding")
    assert (found.data["maximum"], found.data["change"]) == (590, 587)
    assert sorted(shown(server)) == sorted(filler(600))


async def test_a_chart_of_too_many_values_is_refused_before_the_rest_is_paid_for(
    server, monkeypatch
):
    monkeypatch.setattr(chart, "MOST_POINTS", 10)
    server.script = crates(range(600))
    with pytest.raises(CitestreamError, match="over 10 values"):
        await analysed(server, packed(among({}, 600)), mode="chart-understanding")
    assert len(shown(server)) < 100


@pytest.mark.parametrize(("is_skipped", "issues"), [(False, []), (True, ["needs-review"])])
async def test_a_rule_passes_only_if_the_model_accounts_for_every_stretch(
    server, is_skipped, issues
):
    def answer(line):
        silences = [] if line and is_skipped else [{"rule": 1, "kind": "forbids"}]
        return {"verdicts": [], "unaddressed": silences}

    server.script = citing("Crate 250 ", answer)
    rule = "It must not mention a dragon by name."
    review = await analysed(
        server, packed(among({}, 600)), mode="document-review", instruction=rule
    )
    assert [one["type"] for one in review.data["issues"]] == issues


async def test_a_question_is_put_first_to_the_likeliest_passages(server):
    def answer(line):
        points = [{"statement": MASTER, "cites": [line], "value": "Joan Reed"}] if line else []
        return {"findings": points, "answer": MASTER if line else ""}

    server.script, sources = citing("Joan", answer), packed(among({1500: MASTER}, 1900))
    found = await analysed(
        server, sources, 3 * MOST, mode="question", instruction="Who is the harbour master?"
    )
    assert (found.data["value"], found.findings[0].block) == ("Joan Reed", 1500)
    assert found.data["read"] == pytest.approx(len(shown(server)) / 1900, abs=0.01)
    assert found.data["read"] < 0.3


async def test_the_likeliest_passages_hold_every_match_that_they_would_in_the_whole(server):
    ships = {n: f"The ship Alma {n} docked at the north pier." for n in range(50, 1850, 150)}
    server.script = lambda _: {"findings": [], "answer": ""}
    asked = {"mode": "question", "instruction": "Which ships docked at the north pier?"}
    await analysed(server, packed(among(ships, 1900)), 4 * MOST, **asked)
    assert set(server.calls[0].lines.values()).issuperset(ships.values())


async def test_an_instruction_that_is_no_question_needs_no_sifting(server):
    asked = {"mode": "question", "instruction": "Summarise the risks."}
    found = await analysed(server, packed(among({}, 1900)), **asked)
    assert found.data["read"] == 1 and SIFTED not in found.limitations


async def test_a_resumed_review_gives_the_same_result(server):
    sources, runtime = packed(among({}, 600)), LocalRuntime()
    asked = asking(sources, mode="document-review", instruction="It must not mention a dragon.")
    first, again = [
        await jobs.analyze(asked, sources, server.analysts(), runtime, MOST) for _ in range(2)
    ]
    assert first == again and SIFTED in again.analysis.limitations


def test_blocks_go_to_another_process_without_being_read(tmp_path):
    [one] = packed(among({}, 3))
    (file := tmp_path / "evidence").write_bytes(one.decoded)
    document = jobs.Packed(one.id, one.name, one.sha256, file).unheld()
    sent = pickle.dumps(document)
    assert document.blocks[0].text.encode() not in pickle.dumps(document)
    assert list(pickle.loads(sent).blocks) == one.unpack().blocks
    file.unlink()  # As when the task is erased. A call that cannot be loaded spoils the next.
    assert len(pickle.loads(sent).blocks) == 3


@pytest.mark.parametrize(
    ("texts", "fields"),
    [
        ([{400: MASTER}, {400: MASTER.replace("Joan", "Ruth")}], {"mode": "document-comparison"}),
        ([{400: MASTER}], {"mode": "claim-check", "claims": ["Joan Reed is the harbour master."]}),
    ],
    ids=["comparison", "claim-check"],
)
async def test_what_is_found_locally_is_cited_in_the_whole_source(server, texts, fields):
    sources = packed(*(among(lines, 600) for lines in texts))
    sifted, whole = [await analysed(server, sources, most, **fields) for most in (MOST, 2**30)]
    assert [*map(cited_by, sifted.findings)] == [*map(cited_by, whole.findings)]
    assert sifted.findings[0].block == 400


async def test_memory_does_not_grow_with_what_the_model_reads(server, tmp_path):
    server.script = lambda _: server.calls.clear()

    async def peak(count):
        [one] = packed(among({}, count))
        (tmp_path / one.id).write_bytes(one.decoded)
        sources = [jobs.Packed(one.id, one.name, one.sha256, tmp_path / one.id)]
        asked = asking(sources, mode="extraction", schema={"properties": {"a": {"type": "string"}}})
        tracemalloc.start()
        await jobs.analyze(asked, sources, server.analysts(), LocalRuntime(), 2 * MOST)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    _, small, large = [await peak(count) for count in (1500, 1500, 4000)]
    # A paragraph that is held takes over 2,000 bytes.
    assert (large - small) / 2500 < 500
