"""What people see: results on standard output, progress and errors on standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Self
from urllib.parse import unquote, urlsplit

from rich.console import Console
from rich.status import Status
from rich.text import Text

from ...processors.analysis.citing import finding as with_citations
from ...processors.analysis.mode import MODES
from ...processors.analysis.modes import question
from ...processors.inference.hub import downloads
from ...processors.reports.formatting import cited_place
from ...schemas.analysis import Analysis, Finding
from ...schemas.outcome import Outcome
from ...schemas.progress import Progress

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)

#: A source could otherwise send the terminal its own commands.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_CLOSEST = 3

COLOURS = {"completed": "green", "paused": "yellow", "cancelled": "yellow", "running": "cyan"}


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text), style)


def emit(data: bytes) -> None:
    """One line of JSON, for programs."""
    sys.stdout.buffer.write(data + b"\n")
    sys.stdout.buffer.flush()


def note(message: str) -> None:
    err.print(plain(message, "dim"), soft_wrap=True)


def show_error(code: str, message: str) -> None:
    line = Text.assemble(("Error: ", "bold red"), plain(message), (f" ({code})", "dim"))
    err.print(line, soft_wrap=True)


def show_log_line(line: bytes) -> None:
    """A worker's log line, unless it is only of interest to a program."""
    with suppress(ValueError, KeyError):
        entry = json.loads(line)
        if entry["event"] != "parsed":
            task = entry.get("task") and f"{entry['tenant']}/{entry['task']}"
            facts = filter(None, [entry["event"], task, entry.get("reason") or entry.get("code")])
            style = "" if entry["level"] == "info" else "yellow"
            err.print(plain(f"{time.strftime('%X')} {' '.join(facts)}", style), soft_wrap=True)


class Activity:
    """A spinner on a terminal; elsewhere, a line whenever there is news."""

    def __init__(self) -> None:
        self._spinner = Status("", console=err) if err.is_terminal else None
        self._lines: dict[str, str] = {}
        self._said = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._spinner:
            self._spinner.stop()

    def say(self, message: str, every: float = 1) -> None:
        if self._spinner:
            self._spinner.update(plain(message))
            self._spinner.start()
        elif time.monotonic() - self._said > every:
            self._said = time.monotonic()
            note(message)

    @contextmanager
    def follow(self, name: str) -> Generator[Callable[[Progress], None]]:
        def on_progress(progress: Progress) -> None:
            self._lines[name] = f"{name}: {', '.join(_describe(progress))}"
            self.say("\n".join(list(self._lines.values())[:8]), every=5)

        try:
            yield on_progress
        finally:
            self._lines.pop(name, None)
            if self._spinner and not self._lines:
                self._spinner.stop()


def _describe(progress: Progress) -> Iterator[str]:
    yield progress.stage
    if progress.total:
        yield f"{progress.done} of {progress.total}"
    if progress.seconds_left:
        yield f"about {timedelta(seconds=round(progress.seconds_left))} left"
    yield from (f"waiting: {reason}" for reason in progress.waiting_for)
    for download in downloads():
        total = f" of {download.total / 1e6:.0f}" if download.total else ""
        yield f"downloading {download.repository}: {download.done / 1e6:.0f}{total} MB"


def headline(outcome: Outcome) -> Text:
    facts = " · ".join(filter(None, [outcome.mode, outcome.analyst]))
    return Text.assemble(
        (f"{outcome.status} ", f"bold {COLOURS.get(outcome.status, 'red')}"),
        (f"{outcome.tenant}/" if outcome.tenant != "default" else "", "dim"),
        outcome.task_id,
        plain(f"  {facts}", "dim"),
    )


def paragraph(text: str, style: str = "", label: str = "") -> None:
    """Wrapped under a hanging label on a terminal; elsewhere whole, so a quote can be found."""
    body = plain(text, style)
    lines = body.wrap(out, min(out.width, 110) - len(label)) if out.is_terminal else [body]
    for number, line in enumerate(lines):
        line.rstrip()
        out.print(
            Text.assemble((" " * len(label) if number else label, "cyan"), line), soft_wrap=True
        )


def show_outcome(outcome: Outcome, report: str | None = None) -> None:
    out.print(headline(outcome), soft_wrap=True)
    if outcome.error:
        show_error(outcome.error.code, outcome.error.message)
    if analysis := outcome.analysis:
        out.print()
        names = {source.id: source.name for source in outcome.sources}
        if outcome.mode == question.NAME:
            _show_answers(outcome, analysis, names)
        else:
            _show_findings(_lead(analysis), analysis.findings, names)
        _show_remarks(outcome.mode, analysis)
        for limitation in analysis.limitations:
            paragraph(limitation, "yellow", "Note: ")
        for rejected in analysis.rejected:
            paragraph(f"{rejected.statement} ({rejected.reason})", "yellow", "Rejected: ")
    if report := report or report_address(outcome):
        out.print(Text.assemble(("Report: ", "cyan"), plain(report)), soft_wrap=True)


def _show_answers(outcome: Outcome, analysis: Analysis, names: dict[str, str]) -> None:
    """A measured answer is shown alone. The other passages are in the report."""
    data = question.Data.model_validate(analysis.data)
    if data.answers is not None:
        texts = names | {asked.id: asked.text for asked in outcome.questions or ()}
        for one in data.answers:
            paragraph(texts.get(one.id, one.id), "cyan")
            _show_answer(one, names)
    elif data.confidence is not None:
        _show_answer(data, names)
    else:
        shown = analysis.findings if data.answer else analysis.findings[:_CLOSEST]
        _show_findings(_lead(analysis), shown, names)


def _show_answer(one: question.Answered, names: dict[str, str]) -> None:
    value = plain(one.value or "" if one.answer else "Not found.", "bold")
    confidence = "" if one.confidence is None else f"confidence {one.confidence:.2f}"
    out.print(Text("  ").join(filter(None, [value, plain(confidence, "dim")])), soft_wrap=True)
    if one.answer:
        cited = with_citations(one.answer, one.citations)
        _show_finding("    ", cited.model_copy(update={"formula": one.formula}), names)
    else:
        out.print()


def _show_findings(lead: str, findings: list[Finding], names: dict[str, str]) -> None:
    if all(lead != one.statement for one in findings[:1]):
        paragraph(lead, "bold")
        out.print()
    for number, one in enumerate(findings, 1):
        _show_finding(f"{number:>2}. ", one, names)


def _show_finding(label: str, finding: Finding, names: dict[str, str]) -> None:
    lines = [] if finding.statement == finding.quote else [(finding.statement, "")]
    style = "italic" if lines else ""
    for citation in (finding, *finding.also):
        if citation.quote and not (style and citation.quote in finding.statement):
            lines.append((f"“{citation.quote}”", style))
        place = f"{names[citation.source_id]}, {cited_place(citation)}", "dim"
        if lines[-1:] != [place]:
            lines.append(place)
    if finding.formula:
        lines.append((f"Computed as {finding.formula}", "dim"))
    if finding.support == "unconfirmed":
        lines.append(
            ("Unconfirmed: the check could not tell if the quote bears this out.", "yellow")
        )
    for number, line in enumerate(lines):
        paragraph(*line, " " * len(label) if number else label)
    out.print()


def _show_remarks(mode: str | None, analysis: Analysis) -> None:
    """What no finding can show, such as what the sources do not say."""
    for text, label in MODES[mode].remarks(analysis) if mode and mode in MODES else ():
        if label:
            paragraph(text, "red", f"{label}: ")
        else:
            out.print(plain(text), soft_wrap=True)
        out.print()


def _lead(analysis: Analysis) -> str:
    """The summary; or the subject, where the summary only repeats the findings below it."""
    rest = analysis.summary
    for finding in analysis.findings:
        rest = rest.replace(finding.statement, "")
    return (
        analysis.summary if rest.strip() else str(analysis.data.get("subject") or analysis.summary)
    )


def note_whole_sources() -> None:
    note("The folder holds the whole originals, hidden text too. To share less, send report.html.")


def report_address(outcome: Outcome) -> str | None:
    uri = next((one.uri for one in outcome.artifacts if one.file == "report.html"), None)
    return unquote(urlsplit(uri).path) if uri and uri.startswith("file:") else uri
