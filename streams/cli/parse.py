"""`parse`: files on this machine, read with no analysis."""

from enum import StrEnum
from html import escape
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .analyze import Speakers, speakers_given
from .options import Files, Language, Tenant, Transcript

if TYPE_CHECKING:
    from ...schemas.outcome import Outcome
    from ..client import Client
    from ..client.composing import Options

app = typer.Typer()


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    CHUNKS = "chunks"


@app.command()
def parse(
    files: Files,
    transcript: Transcript = None,
    language: Language = None,
    speakers: Speakers = None,
    tenant: Tenant = "default",
    form: Annotated[
        Format | None,
        Option(
            "--format",
            description="Text, Markdown, or a JSON line for each evidence event or chunk.",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", description="The same as --format json.")] = False,
) -> None:
    """Read files into located text, with no analysis."""
    from ...processors.analysis.modes import ingest
    from .display import note, show_error
    from .session import in_order, read_text, run

    if as_json and form in (Format.TEXT, Format.MARKDOWN):
        raise typer.BadParameter(f"--json contradicts --format {form}. Give one of them.")
    chosen = form or (Format.JSON if as_json else Format.TEXT)
    options: Options = {
        "mode": ingest.NAME,
        "tenant": tenant,
        "language": language,
        "speakers": speakers_given(speakers),
        "transcript": read_text(transcript) if transcript else None,
    }

    async def command(client: "Client") -> bool:
        failed = False
        jobs = [([file], options) for file in files]
        async with in_order(client, jobs) as outcomes:
            async for outcome in outcomes:
                if outcome.status != "completed" or outcome.analysis is None:
                    failed, error = True, outcome.error
                    show_error(*((error.code, error.message) if error else (outcome.status,) * 2))
                    continue
                await _print(client, outcome, chosen, is_one_of_many=len(files) > 1)
                for limitation in outcome.analysis.limitations:
                    note(limitation)
                if codes := sorted({gap.code for gap in outcome.gaps}):
                    note(f"{outcome.sources[0].name}: gaps {', '.join(codes)}")
        return failed

    if run(command):
        raise typer.Exit(1)


async def _print(client: "Client", outcome: "Outcome", form: Format, is_one_of_many: bool) -> None:
    from .display import emit, out, plain

    name, is_labelled = outcome.sources[0].name, is_one_of_many and form is Format.MARKDOWN
    if form is Format.TEXT:
        out.print(plain(name, "bold"))
    elif is_labelled:
        print(plain(f"<!-- {escape(name)} -->\n"))
    async for lines in client.export(outcome, form.value):
        if form in (Format.JSON, Format.CHUNKS):
            emit(lines.removesuffix("\n").encode())
        else:
            print(plain(lines), end="")
    if is_labelled:
        print()
