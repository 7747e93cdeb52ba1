"""`parse`: files on this machine, read with no analysis."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .options import Files, Language, Tenant, Transcript

if TYPE_CHECKING:
    from ..client import Client
    from ..client.composing import Options

app = typer.Typer()


@app.command()
def parse(
    files: Files,
    transcript: Transcript = None,
    language: Language = None,
    tenant: Tenant = "default",
    as_json: Annotated[bool, Option("--json", help="Print evidence events, one a line.")] = False,
) -> None:
    """Read files into located text, with no analysis."""
    from ...processors.analysis.modes import ingest
    from .display import emit, note, out, plain, show_error
    from .session import in_order, read_text, run

    options: Options = {
        "mode": ingest.NAME,
        "tenant": tenant,
        "language": language,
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
                if not as_json:
                    out.print(plain(outcome.sources[0].name, "bold"))
                for part in await client.evidence(outcome):
                    if as_json:
                        emit(part.to_bytes())
                    else:
                        print(plain("\n".join(f"{b.location:<12} {b.text}" for b in part.blocks)))
                for limitation in outcome.analysis.limitations:
                    note(limitation)
        return failed

    if run(command):
        raise typer.Exit(1)
