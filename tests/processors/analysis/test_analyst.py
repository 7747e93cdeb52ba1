import pytest

from citestream.processors.analysis.analyst import NOT_FOLLOWED
from tests.support.analysis import document, run, stating
from tests.support.model_server import ModelServer

FEE = "The fee is due in May."
ASKED = "List only the penalties."


@pytest.mark.parametrize(
    ("mode", "count"),
    [("document-parsing", 1), ("document-comparison", 2), ("meeting-notes", 1), ("ingest", 1)],
)
@pytest.mark.parametrize("instruction", [ASKED, None])
async def test_an_instruction_that_nothing_follows_is_reported(mode, count, instruction):
    sources = [document(FEE, id=f"v{number}") for number in range(count)]
    done = await run(mode, *sources, instruction=instruction)
    assert (NOT_FOLLOWED in done.analysis.limitations) == bool(instruction)


async def test_an_instruction_that_the_mode_or_a_model_takes_is_not():
    review = await run("document-review", document(FEE), instruction='Must mention "fee".')
    with ModelServer() as server:
        server.script = stating(FEE)
        summary = await run(
            "document-parsing", document(FEE), analysts=server.analysts(), instruction=ASKED
        )
    assert NOT_FOLLOWED not in review.analysis.limitations + summary.analysis.limitations
