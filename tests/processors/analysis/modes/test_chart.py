import pytest

from citestream.processors.analysis import verify
from citestream.schemas import Analysis, CitestreamError
from citestream.schemas.evidence import Document
from tests.support.analysis import document, picture, run
from tests.support.reading import read_file


def label(text, left, top):
    box = (left, top, left + 0.04, top + 0.03)
    return {"text": text, "kind": "ocr", "location": "image:1", "box": box}


AXIS = [label(str(mark), 0.05, 0.9 - mark / 50) for mark in (0, 10, 20, 30)]
LABELS = [label("12.1", 0.3, 0.6), label("$31.5M", 0.5, 0.2)]
CHART = document(*AXIS, *LABELS, media_type="image/png", pictures=[picture()])


async def read(server, *points, doc=CHART):
    fields = ("series", "label", "value", "printed")
    listed = [dict(zip(fields, point, strict=True), cites=[1]) for point in points]
    server.script = lambda call: {"item1": None} if call.is_repair else {"points": listed}
    return (await run("chart-understanding", doc, analysts=server.analysts())).analysis


async def test_we_compute_the_maximum_and_the_change(server):
    data = (
        await read(server, ("", "Q1", 12.1, True), ("", "Q2", 31.5, True), ("", "Q3", 20, False))
    ).data
    assert (data["maximum"], data["change"]) == (31.5, 7.9)
    assert data["series"][0]["citations"][0]["sha256"] == CHART.pictures[0].sha256


async def test_only_values_that_ocr_finds_off_the_axes_count_as_printed(server):
    values = [12.1, 31.5, 31_500_000, 20, 17]
    analysis = await read(server, *(("", f"P{n}", value, True) for n, value in enumerate(values)))
    assert [p["estimated"] for p in analysis.data["series"]] == [False, False, False, True, True]
    assert analysis.findings[-1].statement == "P4: about 17"
    assert "12.1" not in server.calls[0].text


async def test_each_series_has_its_own_arithmetic(server):
    points = [("A", "x", 1), ("B", "x", 9), ("A", "y", 4), ("B", "y", 2)]
    data = (await read(server, *((*point, False) for point in points))).data
    totals = [(each["name"], each["maximum"], each["change"]) for each in data["bySeries"]]
    assert (totals, data["maximum"], data["change"]) == ([("A", 4, 3), ("B", 9, -7)], 9, None)


async def test_a_value_from_a_table_must_be_in_it(server):
    points = ("", "Q1", 12, True), ("", "Q2", 99, True)
    analysis = await read(server, *points, doc=document("Q1 | 12 | Q2 | 18"))
    assert (analysis.data["maximum"], analysis.rejected[0].statement) == (12, "Q2: 99")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"maximum":31.5', '"maximum":41.5'),
        ('"change":19.4', '"change":19.5'),
        ('"value":12.1', '"value":12.2'),
        ("is 31.5", "is 32.5"),
        ("31.5", "31.50001"),
    ],
)
async def test_an_altered_figure_fails_verification(server, old, new):
    stored = (await read(server, ("", "Q1", 12.1, True), ("", "Q2", 31.5, True))).model_dump_json()
    assert old in stored
    with pytest.raises(CitestreamError):
        verify(
            "chart-understanding", [CHART], Analysis.model_validate_json(stored.replace(old, new))
        )


async def test_the_example_charts_values_are_confirmed_by_real_ocr(server, pytestconfig):
    decoded = read_file(pytestconfig.rootpath / "examples/chart.png")
    doc = Document(**dict(decoded), id="chart", name="chart.png", sha256="0" * 64)
    points = [("", f"Q{n}", value, True) for n, value in enumerate([12, 18, 31, 24, 20], 1)]
    series = (await read(server, *points, doc=doc)).data["series"]
    assert [point["estimated"] for point in series] == [False] * 4 + [True]


@pytest.mark.parametrize(
    "ticks",
    [
        [label(text, 0.05, 0.9 - n / 9) for n, text in enumerate(["0", "200", "40", "09", "08"])],
        [label("40", 0.05, 0.1), label("0", 0.05, 0.9)],
        [label(text, 0.1 + n / 7, 0.9) for n, text in enumerate(["0", "10", "40", "70O"])],
        [*AXIS, *(label(text, 0.9, 0.9 - n / 5) for n, text in enumerate(["0", "02", "40"]))],
        [label("Q40", 0.7, 0.9)],
    ],
)
async def test_a_tick_confirms_nothing_though_ocr_misread_its_neighbours(server, ticks):
    doc = document(*ticks, *LABELS, media_type="image/png", pictures=[picture()])
    series = (await read(server, ("", "A", 40, True), ("", "B", 12.1, True), doc=doc)).data[
        "series"
    ]
    assert [point["estimated"] for point in series] == [True, False]
