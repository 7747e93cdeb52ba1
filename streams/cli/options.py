"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Files = Annotated[
    list[Path], Argument(exists=True, dir_okay=False, metavar="FILE...", show_default=False)
]
Tenant = Annotated[str, Option(help="The tenant to act for.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Out = Annotated[Path | None, Option(file_okay=False, help="Save the report folder here.")]
Language = Annotated[str | None, Option(help="The spoken language, such as de.")]
Model = Annotated[str | None, Option(help="A configured model's name, or extractive.")]
Transcript = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, help="A WebVTT or SRT file to stand as the speech."),
]
