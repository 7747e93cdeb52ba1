"""The same questions, rules or schema over many files: a row for each file."""

import asyncio
import hashlib
import os
import stat
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from ...processors.concurrency import gather_or_cancel
from ...processors.reports.grid.questions import Written, questions_of, read_questions
from ...processors.reports.grid.table import NOT_REVIEWED, Cell, Grid, Row
from ...schemas.errors import CitestreamError
from ...schemas.outcome import Outcome
from ...schemas.progress import Progress
from ...schemas.request import Rule
from ..runtime.blobs.sources import check_size
from .cancelling import cancelling
from .composing import File, Options, valid
from .folders import absolute, files_in
from .grid_folder import Ledger, read_ledger, save
from .parsing import Parsing

if TYPE_CHECKING:
    from .grid_plan import Part

#: Given a file's name, something to tell its task's progress to while that runs.
Follow = Callable[[str], AbstractContextManager[Callable[[Progress], None] | None]]

_AT_ONCE = 16


class Grids(Parsing):
    async def grid(
        self,
        *paths: File,
        questions: File | Sequence[Written] | None = None,
        rules: Sequence[Rule | dict[str, Any]] | None = None,
        schema: dict[str, JsonValue] | None = None,
        out: File | None = None,
        leave_out: Collection[File] = (),
        on_row: Callable[[Row, int, int], None] = lambda _row, _done, _total: None,
        on_outcome: Callable[[Outcome], None] = lambda _: None,
        follow: Follow = lambda _: nullcontext(),
        **options: Any,
    ) -> Grid:
        """Review each file in these folders, and write `grid.xlsx`, `.csv` and `.html` to `out`.

        `questions` is a list or a file, and `options` are those of `analyze`. Called again with
        the same `out`, it does only the new work.
        """
        from .grid_plan import Plan  # It loads three modes, which other clients can do without.

        if options.get("id"):
            raise CitestreamError("invalid_request", "A grid has a task for each file, so no `id`.")
        folder = None if out is None else Path(out)
        ours = [Path(p) for p in (*leave_out, out, questions) if isinstance(p, str | os.PathLike)]
        if isinstance(questions, str | os.PathLike):
            questions = read_questions(Path(questions))
        shared = Options(**options) | Options(priority=options.get("priority") or "bulk")
        ledger = read_ledger(folder) if folder else Ledger()
        plan = Plan(
            self.settings,
            shared,
            [] if questions is None else questions_of(questions),
            valid(Ledger, rules=[rules or []]).rules[0],
            schema,
            ledger,
        )
        title, files = await asyncio.to_thread(_named, [*map(Path, paths)], ours, self._on_notice)
        parts: dict[str, list[Part]] = {}
        rows: dict[str, Row] = {}

        def finish(name: str, cells: dict[Hashable, Cell], note: str) -> None:
            rows[name] = Row(name, [cells.get(one, NOT_REVIEWED) for one in plan.headings], note)
            on_row(rows[name], len(rows), len(files))

        for name, path in files.items():
            try:
                digest = await asyncio.to_thread(self._digest, path)
            except CitestreamError as error:
                finish(name, {}, error.message)
            else:
                parts[name] = plan.parts(path, digest)
        if folder:  # Before any work, so that a run which is cut short is taken up again.
            save(folder, ledger, {})
        slots = asyncio.Semaphore(_AT_ONCE)

        async def review(name: str) -> None:
            async with slots:
                with follow(name) as on_progress:
                    done = await self._row(
                        files[name], parts[name], shared, on_progress, on_outcome
                    )
                finish(name, *done)

        await gather_or_cancel(map(review, parts))
        grid = Grid(title, [*plan.headings.values()], [rows[name] for name in files])
        if folder:
            for kept in save(folder, ledger, await asyncio.to_thread(_render, grid)):
                self._on_notice(f"A file that had been edited is now {kept}.")
        return grid

    async def _row(
        self,
        path: Path,
        parts: "Sequence[Part]",
        options: Options,
        on_progress: Callable[[Progress], None] | None,
        on_outcome: Callable[[Outcome], None],
    ) -> tuple[dict[Hashable, Cell], str]:
        """A file's cells and its note. Its tasks go one by one, so that it is read only once."""
        from ...processors.reports.grid.cells import Result

        cells: dict[Hashable, Cell] = {}
        notes: list[str] = []
        for part in parts:
            try:
                async with cancelling(self) as on_sent:
                    outcome = await self.analyze(
                        path, on_sent=on_sent, on_progress=on_progress, **options | part.options
                    )
                on_outcome(outcome)
                if outcome.status != "completed":
                    error = outcome.error
                    notes.append(error.message if error else f"Its task was {outcome.status}.")
                    continue
                [document] = await self._documents(outcome)
            except CitestreamError as error:
                if error.code not in ("source_unreadable", "task_not_found"):
                    raise
                notes.append(error.message.removeprefix(f"{path}: "))
                continue
            result = Result(outcome, document)
            cells.update(zip(part.columns, part.cells(result), strict=True))
            notes.append(result.note)
        return cells, " ".join(filter(None, dict.fromkeys(notes)))

    def _digest(self, path: Path) -> str:
        """An error does not say where the file lies, since a grid is sent to others."""
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode) and not path.is_symlink():
                next(path.iterdir(), None)  # Raises the reason why it could not be entered.
            if not stat.S_ISREG(status.st_mode):
                raise OSError(0, "It is a link to a folder, or no regular file")
            check_size(self.settings, status.st_size, path.name)
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            message = f"It cannot be opened. {error.strerror}."
            raise CitestreamError("source_unreadable", message) from None


def _named(
    paths: Sequence[Path], leave_out: Collection[Path], on_notice: Callable[[str], None]
) -> tuple[str, dict[str, Path]]:
    """The name of the folder that holds all the files, and each file by its path from there."""
    for path in paths:
        if not os.path.lexists(path):
            raise CitestreamError("source_unreadable", f"{path}: No such file or folder.")
    files = files_in(paths, leave_out, on_notice)
    root = Path(os.path.commonpath([absolute(p if p.is_dir() else p.parent) for p in paths]))
    names = (file.relative_to(root).as_posix() for file in files)
    return _printable(root.name), dict(zip(map(_printable, names), files, strict=True))


def _printable(name: str) -> str:
    """Bytes that are not UTF-8 are spelled out, so that two such names stay apart."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _render(grid: Grid) -> dict[str, bytes]:
    from ...processors.reports.grid.page import page
    from ...processors.reports.grid.sheets import values_csv, workbook

    return {"grid.xlsx": workbook(grid), "grid.csv": values_csv(grid), "grid.html": page(grid)}
