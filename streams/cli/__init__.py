"""The `citestream` command. Each command imports what it needs, so that `--help` is instant."""

import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from . import analyze, claims, forget, memory, operate, parse, replay, serve, tasks, ways_in
from .options import Commands

app = typer.Typer(
    cls=Commands,
    description="Documents, images, recordings and video in; findings with verified citations out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _module in (analyze, parse, serve, tasks, replay, memory, claims, forget, operate, ways_in):
    app.add_typer(_module.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"citestream {version('citestream')}")
        raise typer.Exit


@app.callback()
def options(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, is_eager=True, description="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # A quote may hold what the locale cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Collecting garbage among the imports, and again at exit, takes a fifth of a short command.
    gc.set_threshold(100_000, 10, 10)
    try:
        app()
    except Exception as error:
        from ...schemas.errors import CitestreamError
        from .display import show_error

        if not isinstance(error, CitestreamError):
            raise
        show_error(error.code, error.message)
        sys.exit(1)
    finally:
        gc.freeze()
