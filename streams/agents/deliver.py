"""Verify again from the stored evidence and snapshots, store the artifacts, publish."""

from functools import partial

from ...processors import jobs
from ...schemas import steps
from ...schemas.outcome import Artifact, Outcome, Report
from .. import topics
from ..recall.ingest import remember_findings
from ..runtime.blobs.store import sha256
from ..runtime.lanes import Pace
from ..tasks import outcomes
from ..tasks.stages import task_agent
from ..tasks.task import Task

#: What gives way, in this order, when an outcome is too big for the broker. The report has it all.
_SHEDDING = (
    {"analysis": None},
    {"instruction": None, "rules": None, "questions": None},
    {"gaps": []},
)


@task_agent(
    "deliver",
    reads=topics.DELIVER,
    writes=[topics.ANALYSES, topics.OBSERVATIONS],
    pace=lambda settings: Pace(longest_step=settings.slow_timeout),
)
async def deliver(task: Task) -> None:
    await task.publish_completed(await task.work.blob_step(steps.REPORT, lambda: _report(task)))


async def _report(task: Task) -> bytes:
    services, request = task.services, await task.request()
    # Nothing that differs between runs enters the files, so a second try writes the same bytes.
    fields = dict(await task.outcome("completed")) | {
        "created_at": task.checkpoints[steps.ANALYSIS].at,
        "instruction": request.instruction,
        "rules": request.rules,
        "questions": request.questions,
    }
    sources = await task.sources(services.blobs.get)
    analyzed = await task.work.stored(steps.ANALYSIS)
    async with services.blobs.files(task.media_refs(sources)) as files:
        call = partial(jobs.render, Report.model_validate(fields), sources, analyzed, files)
        report, rendered = await services.pools.reports.run(call)
    await remember_findings(task, report)

    folder = f"{task.work.subject.folder}/report"
    await services.blobs.create({f"{folder}/{name}": data for name, data in rendered.items()})
    uri = services.blobs.uri(folder)
    artifacts = {
        name: Artifact(file=name, uri=f"{uri}/{name}", sha256=sha256(data), bytes=len(data))
        for name, data in rendered.items()
    }

    outcome = Outcome(**dict(report), run=task.ticket.run, artifacts=list(artifacts.values()))
    outcomes.count(outcome)
    data = outcome.to_bytes()
    for shed in _SHEDDING:
        if len(data) > services.settings.max_event_bytes:
            outcome = outcome.model_copy(update=shed | {"analysis_ref": artifacts["report.json"]})
            data = outcome.to_bytes()
    return data
