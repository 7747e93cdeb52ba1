"""`analyze` over many files with the same questions: progress, and where the grid is."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...processors.reports.formatting import cited_place, one_line
from ...processors.reports.grid.table import Grid, Row
from ...schemas.outcome import Outcome
from ..client import Client
from ..client.composing import Options
from .display import Activity, emit, note, out, paragraph, plain
from .session import run


def review(
    paths: Sequence[Path],
    options: Options,
    ours: Sequence[Path],
    folder: Path | None,
    as_json: bool,
) -> bool:
    """Whether every file was reviewed. `ours` are the files that the options came from."""

    def on_outcome(outcome: Outcome) -> None:
        if as_json:
            emit(outcome.to_bytes())

    async def command(client: Client) -> Grid:
        with Activity() as activity:
            return await client.grid(
                *paths,
                out=folder,
                leave_out=ours,
                on_row=_show_progress,
                on_outcome=on_outcome,
                follow=activity.follow,
                **options,
            )

    try:
        grid = run(command, analyses=True, model=options.get("model"))
    except SystemExit:
        note("Stopped. The same command takes up where this one left off.")
        raise
    if not (folder or as_json):
        for row in grid.rows:
            _show_row(grid.columns, row)
    failed = sum(row.failed for row in grid.rows)
    lines = [f"Files reviewed: {len(grid.rows) - failed} of {len(grid.rows)}."]
    if folder:
        lines.append(f"Grid: {folder / 'grid.xlsx'}, with grid.html and grid.csv beside it")
    else:
        lines.append("Add --out DIR for a workbook and a page.")
    for line in lines:
        if as_json:
            note(line)
        else:
            out.print(plain(line), soft_wrap=True)
    return not failed


def _show_progress(row: Row, done: int, total: int) -> None:
    states = Counter(cell.state for cell in row.cells if cell.state != "failed")
    tally = ", ".join(f"{count} {state}" for state, count in states.most_common())
    note(one_line(f"[{done}/{total}] {row.name}: {tally}{'.' if tally else ''} {row.note}"))


def _show_row(columns: Sequence[str], row: Row) -> None:
    paragraph(row.name, "bold")
    if row.note:
        paragraph(row.note, "yellow", "  ")
    for column, cell in zip(columns, row.cells, strict=True):
        if cell.state != "failed":
            paragraph(column, "dim", "  ")
            remarks = [cited_place(quote.citation) for quote in cell.quotes[:1]]
            remarks += ["doubtful"] * (cell.state == "doubtful")
            paragraph(cell.text + "".join(f" ({one})" for one in remarks), label="    ")
    out.print()
