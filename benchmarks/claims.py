"""How well the check of meaning tells true statements from false, and what it costs.

CITESTREAM_BENCHMARKS=benchmarks CITESTREAM_CASES=cases python -m benchmarks.claims [NAME...]

Nothing was fitted on the statements that are scored here.
"""

import asyncio
import os
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.statements import PUBLIC, misstatements, public
from citestream.schemas.errors import CitestreamError
from tests.support.analysis import document, run, stating
from tests.support.model_server import ModelServer

OWN = Path(__file__).with_name("misstatements.jsonl")


async def fate(server, row):
    """What becomes of a model's statement, when it mends nothing and the judge always agrees."""
    server.script = stating(row.claim)
    try:
        analyzed = await run(
            "document-parsing", document(*row.evidence), analysts=server.analysts()
        )
    except CitestreamError as error:
        if error.code != "findings_unsupported":
            raise
        return "rejected"
    return analyzed.analysis.findings[0].support


async def claims():
    print("| Set | Pairs | Balanced accuracy | Supported, but contradicted | But rejected |")
    print("| --- | --- | --- | --- | --- |")
    for name in PUBLIC:
        rows, verdicts = public(name, held_out=True), {True: Counter(), False: Counter()}
        for row in rows:
            analyzed = await run("claim-check", document(*row.evidence), claims=[row.claim])
            verdicts[row.supported][analyzed.analysis.data["claims"][0]["verdict"]] += 1
        true, false = verdicts[True], verdicts[False]
        accuracy = (true["supported"] / true.total() + 1 - false["supported"] / false.total()) / 2
        with ModelServer() as server:
            fates = Counter([await fate(server, row) for row in rows if row.supported])
        print(
            f"| {name} | {len(rows)} | {accuracy:.1%} | {true['contradicted']} of {true.total()} "
            f"| {fates['rejected']} ({fates['unconfirmed']} unconfirmed) |"
        )


async def false_statements():
    print("| Set | False: rejected | unconfirmed | confirmed | Faithful: confirmed |")
    print("| --- | --- | --- | --- | --- |")
    shared = Path(os.environ["CITESTREAM_CASES"], "misstatements.jsonl")
    for name, path in (("cases", shared), ("own", OWN)):
        fates = {True: Counter(), False: Counter()}
        with ModelServer() as server:
            for row in misstatements(path):
                fates[row.supported][await fate(server, row)] += 1
        true, false = fates[True], fates[False]
        print(
            f"| {name} | {false['rejected']} | {false['unconfirmed']} | {false['confirmed']} "
            f"| {true['confirmed']} of {true.total()} |"
        )


async def cost():
    """The whole task is timed, with a scripted model that answers at once."""
    rows = [row for row in misstatements(OWN) if row.supported][-10:]
    source = document(*(row.evidence[0] for row in rows))

    async def seconds(statements):
        def script(call):
            cites = [[n for n, text in call.lines.items() if text in r.evidence[0]] for r in rows]
            points = [{"statement": s, "cites": c} for s, c in zip(statements, cites, strict=True)]
            answer = {"points": points, "subject": "Terms", "summary": statements[0]}
            return answer if "points" in call.fields else None

        with ModelServer(script) as server:
            start = time.perf_counter()
            await run("document-parsing", source, analysts=server.analysts())
            return time.perf_counter() - start

    checked = statistics.median([await seconds([row.claim for row in rows]) for _ in range(5)])
    print(f"A task with ten findings to check, on one thread: {checked:.2f} s")


PARTS = {part.__name__: part for part in (claims, false_statements, cost)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        asyncio.run(PARTS[name]())
