"""`demo`, `analyze`, `check` and `verify`: files on this machine."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .options import Files, Json, Language, Model, Out, Tenant, Transcript

if TYPE_CHECKING:
    from ..client import Client
    from ..client.composing import Options

app = typer.Typer()

JsonFile = Path | None
Speakers = Annotated[
    str | None,
    Option(
        description="How many speak, or their names in the order they first do: 3, or 'Ann,Tom'."
    ),
]


class Priority(StrEnum):
    interactive = "interactive"
    normal = "normal"
    bulk = "bulk"


class Use(StrEnum):
    text = "text"


@app.command()
def demo(out: Out = None) -> None:
    """Analyse the packaged examples and show the results."""
    from importlib.resources import files

    from .session import read_json

    examples = Path(str(files("citestream.examples")))
    nda, revision = examples / "nda.pdf", examples / "nda-v2.docx"
    jobs: list[tuple[list[Path], Options]] = [
        ([nda], {"instruction": "How long does the agreement last?"}),
        ([nda, revision], {"mode": "document-comparison"}),
        ([nda], {"rules": read_json(examples / "rules.json")}),
        ([examples / "meeting.vtt"], {"mode": "meeting-notes"}),
    ]
    _analyze(jobs, None, out, as_json=False)


@app.command()
def analyze(
    paths: Annotated[
        list[Path], Argument(exists=True, metavar="FILE_OR_FOLDER...", show_default=False)
    ],
    mode: Annotated[
        str | None,
        Option(description="Such as question or meeting-notes. Chosen for you if left out."),
    ] = None,
    instruction: Annotated[
        str | None, Option(description="A question, or what to look for.")
    ] = None,
    questions: Annotated[
        Path | None,
        Option(
            exists=True, dir_okay=False, description="Questions: one a line, or as CSV or JSON."
        ),
    ] = None,
    rules: Annotated[
        JsonFile, Option(description="A JSON list of rules to review against.")
    ] = None,
    schema: Annotated[JsonFile, Option(description="A JSON Schema to fill.")] = None,
    use: Annotated[Use | None, Option(description="Use only a picture's or video's text.")] = None,
    transcript: Transcript = None,
    language: Language = None,
    speakers: Speakers = None,
    model: Model = None,
    each: Annotated[bool, Option("--each", description="Make one task for each file.")] = False,
    priority: Annotated[Priority | None, Option(description="Among this tenant's tasks.")] = None,
    id: Annotated[str | None, Option(description="The task's id. Derived if left out.")] = None,
    tenant: Tenant = "default",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Analyse files, and print the findings with their citations.

    --questions on several files, or --rules or --schema on a folder, makes a grid: a row a file.
    """
    from ...processors.reports.grid.questions import read_questions
    from ..client.folders import files_in
    from .display import note
    from .session import read_json, read_text

    if questions and instruction:
        raise typer.BadParameter("Give --questions or --instruction, not both.")
    ours = [path for path in (questions, rules, schema, transcript, out) if path]
    if any(path.is_dir() for path in paths):
        from ..client.grid_plan import MODES

        is_grid = bool(questions or rules or schema) and mode in (None, *MODES)
    else:
        is_several = len(files_in(paths, ours)) > 1
        is_grid = bool(questions and (each or is_several or rules or schema)) and not mode
    files = [] if is_grid else files_in(paths, ours, note)  # A grid lists its own.
    if id and (is_grid or (each and files[1:])):
        raise typer.BadParameter("Each file gets a task of its own, and --id names one.")
    options: Options = {
        "id": id,
        "tenant": tenant,
        "mode": mode,
        "instruction": instruction,
        "questions": read_questions(questions) if questions else None,
        "rules": read_json(rules) if rules else None,
        "schema": read_json(schema) if schema else None,
        "use": "text" if use else None,
        "transcript": read_text(transcript) if transcript else None,
        "language": language,
        "speakers": speakers_given(speakers),
        "model": model,
        "priority": priority.value if priority else None,
    }
    if is_grid:
        from .grid import review

        raise typer.Exit(0 if review(paths, options, ours, out, as_json) else 1)
    groups = [[file] for file in files] if each else [files]
    _analyze([(group, options) for group in groups], model, out, as_json)


def speakers_given(written: str | None) -> int | list[str] | None:
    if not written:
        return None
    return int(written) if written.isdecimal() else [name.strip() for name in written.split(",")]


def _analyze(
    jobs: "list[tuple[list[Path], Options]]", model: str | None, out: Path | None, as_json: bool
) -> None:
    from .display import emit, note, note_whole_sources, report_address, show_outcome
    from .session import in_order, run

    async def command(client: "Client") -> bool:
        failed = saved = False
        async with in_order(client, jobs) as outcomes:
            async for outcome in outcomes:
                report = report_address(outcome)
                if out and report:
                    folder = await client.save(outcome, out / outcome.task_id if jobs[1:] else out)
                    report, saved = str(folder / "report.html"), True
                if as_json:
                    emit(outcome.to_bytes())
                    note(outcome.error.message if outcome.error else f"Report: {report}")
                else:
                    show_outcome(outcome, report)
                    if jobs[1:]:
                        print()
                failed |= outcome.status != "completed"
        if saved:
            note_whole_sources()
        return failed

    if run(command, analyses=True, model=model):
        raise typer.Exit(1)


@app.command()
def check(
    files: Files,
    claims: Annotated[
        Path,
        Option(
            exists=True,
            dir_okay=False,
            description="A text to check, or a .json list of statements.",
        ),
    ],
    language: Language = None,
    model: Model = None,
    tenant: Tenant = "default",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Say which of some statements the files support, and which they contradict."""
    from ...processors.analysis.modes import claim_check
    from .session import read_json, read_text

    is_json = claims.suffix.lower() == ".json"
    options: Options = {
        "mode": claim_check.NAME,
        "claims": read_json(claims) if is_json else claim_check.claims_in(read_text(claims)),
        "tenant": tenant,
        "language": language,
        "model": model,
    }
    _analyze([(files, options)], model, out, as_json)


@app.command()
def verify(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, metavar="DIR")],
    originals: Annotated[
        list[Path] | None,
        Argument(exists=True, dir_okay=False, description="Your own copies of the sources."),
    ] = None,
    strict: Annotated[
        bool, Option("--strict", description="Fail if a check had to be skipped.")
    ] = False,
) -> None:
    """Check a saved report against its evidence and the original files. Needs no services."""
    from ...processors.reports import verify_folder
    from .display import out, plain

    checked = verify_folder(folder, originals or ())
    verdict = plain("verified", "bold yellow" if checked.skipped else "bold green")
    out.print(verdict, plain(checked.extent), soft_wrap=True)
    for line in (*checked.notes, f"Never checked: {'; '.join(checked.beyond)}."):
        out.print(plain(line), soft_wrap=True)
    raise typer.Exit(1 if strict and checked.skipped else 0)
