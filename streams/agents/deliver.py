"""Verify again from the stored evidence and snapshots, store the artifacts, publish."""

from functools import partial

from ...processors import jobs
from ...processors.stored import Data, size_of
from ...schemas import steps
from ...schemas.outcome import Artifact, Outcome, Report
from .. import topics
from ..recall.ingest import remember_findings
from ..runtime.lanes import Pace
from ..tasks import outcomes
from ..tasks.evidence import digest_of, drop_context, evidence_file, report_spills, task_evidence
from ..tasks.stages import task_agent
from ..tasks.task import Task, is_brief


@task_agent(
    "deliver",
    reads=topics.DELIVER,
    writes=[topics.ANALYSES, topics.OBSERVATIONS],
    pace=lambda settings: Pace(longest_step=settings.slow_timeout),
)
async def deliver(task: Task) -> None:
    await task.publish_completed(await task.work.blob_step(steps.REPORT, lambda: _report(task)))
    drop_context(task)


async def _report(task: Task) -> bytes:
    services, request = task.services, await task.request()
    # Nothing that differs between runs enters the files, so a second try writes the same bytes.
    fields = dict(await task.outcome("completed")) | {
        "created_at": task.checkpoints[steps.ANALYSIS].at,
        "instruction": request.instruction,
        "rules": request.rules,
        "questions": request.questions,
    }
    analyzed, folder = await task.work.stored(steps.ANALYSIS), f"{task.work.subject.folder}/report"
    report = Report.model_validate(fields)
    async with task_evidence(task, cached=False) as sources, report_spills(task, sources) as spills:
        async with services.blobs.files(task.media_refs(sources)) as files:
            call = partial(jobs.render, report, sources, analyzed, files, spills)
            report, rendered = await services.pools.reports.run(call, is_brief=is_brief(request))
        await remember_findings(task, report)

        evidence = await evidence_file(task, sources, spills)
        made = {"report.json": b"", "evidence.jsonl": evidence} | rendered
        uri = services.blobs.uri(folder)
        artifacts = {name: await _artifact(uri, name, data) for name, data in made.items()}
        await task.work.confirm()
        await services.blobs.create({f"{folder}/{name}": data for name, data in made.items()})

    outcome = Outcome(**dict(report), run=task.ticket.run, artifacts=list(artifacts.values()))
    outcomes.count(outcome)
    return _fitted(outcome, artifacts["report.json"], services.settings.max_event_bytes)


def _fitted(outcome: Outcome, whole: Artifact, most_bytes: int) -> bytes:
    """Parts give way, in this order, to fit the broker. A gap stays, to show that there are any."""
    data = outcome.to_bytes()
    for shed in (
        {"analysis": None},
        {"instruction": None, "rules": None, "questions": None},
        {"gaps": outcome.gaps[:1]},
    ):
        if len(data) > most_bytes:
            outcome = outcome.model_copy(update=shed | {"analysis_ref": whole})
            data = outcome.to_bytes()
    return data


async def _artifact(folder: str, name: str, data: Data) -> Artifact:
    digest = await digest_of(data)
    return Artifact(file=name, uri=f"{folder}/{name}", sha256=digest, bytes=size_of(data))
