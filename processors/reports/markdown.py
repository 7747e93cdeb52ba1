"""The outline as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...schemas.analysis import Citation
from ...schemas.outcome import Report
from ..outline import (
    Amendment,
    Amendments,
    Chart,
    Entry,
    Listing,
    Qualified,
    Table,
    Transcript,
    Wording,
)
from .formatting import cited_place, clock, one_line, speaker
from .outline import PROMISE, WHY_REJECTED, Outline, adds_to, legend, qualities, verdict
from .redline import Side, sides
from .versions import generator

#: Only what CommonMark or GitHub would act on is escaped, so that the file reads well unrendered.
_SYNTAX = re.compile(
    r"""[\\`*\[\]~$]
    | (?<![^\W_])_ | _(?![^\W_])    # emphasis, which never starts inside a word
    | <(?!\s) | &(?=\#?\w+;) | (?<!\S)\#
    | :(?=//) | (?<=[wW]{3})\.      # bare links
    | ^[-+=>|:]                     # a list, quote, rule or table""",
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")


def markdown(report: Report, outline: Outline) -> bytes:
    return "\n\n".join(filter(None, _paragraphs(report, outline))).encode() + b"\n"


def escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\g<0>\\", _SYNTAX.sub(r"\\\g<0>", one_line(text)))


def _paragraphs(report: Report, outline: Outline) -> Iterator[str]:
    yield f"# {escaped(outline.title)}"
    yield escaped(" · ".join([outline.kicker, *outline.byline]))
    if outline.instruction:
        yield f"**Instruction:** {escaped(outline.instruction)}"
    yield from map(escaped, outline.summary.splitlines())
    if outline.gaps:
        yield "**Incomplete.** Parts of the sources were not read, so something may be missing."
    for section in outline.sections:
        if not isinstance(section, Chart):  # A table of its values follows it.
            yield f"## {escaped(section.title)}"
            yield from _section(section, outline)
    for title, lines in (("Not read", outline.gaps), ("Limitations", outline.limitations)):
        if lines:
            yield f"## {title}"
            yield "\n".join(f"- {escaped(line)}" for line in lines)
    if outline.rejected:
        yield from ("## Rejected statements", WHY_REJECTED)
        yield "\n".join(f"- {escaped(f'“{r.statement}” {r.reason}')}" for r in outline.rejected)
    yield "## Sources"
    sources = ([outline.names[s.id], s.decoder, s.sha256] for s in report.sources)
    yield _table(["File", "Read by", "SHA-256"], (map(escaped, cells) for cells in sources))
    yield from map(escaped, legend(outline))
    yield PROMISE
    yield f"Task {escaped(f'{report.tenant}/{report.task_id}')} · {generator(report.mode or '')}"


def _section(section: Listing | Table | Amendments | Transcript, outline: Outline) -> Iterator[str]:
    if isinstance(section, Transcript):
        for block in section.blocks:
            time = "" if block.start_ms is None else f"`{clock(block.start_ms)}` "
            name = escaped(speaker(block))
            yield time + (name and f"**{name}:** ") + escaped(block.text)
    elif not section.items:
        yield escaped(section.empty)
    elif isinstance(section, Listing):
        for number, entry in enumerate(section.items, 1):
            bullet = f"{number}. " if section.numbered else "- "
            yield bullet + ("\n\n" + " " * len(bullet)).join(_entry(entry, outline))
    elif isinstance(section, Table):
        rows = (
            [*map(escaped, row.cells), _in_line(row.citations, row.text, outline) + _qualities(row)]
            for row in section.items
        )
        yield _table([*map(escaped, section.columns), "Source"], rows)
    else:
        for change in section.items:
            yield from _change(change, outline)


def _entry(entry: Entry, outline: Outline) -> Iterator[str]:
    """The statement, with the places whose words it holds; then each other quote."""
    label = ": ".join(filter(None, [verdict(entry.status), entry.label]))
    quoted = [c for c in entry.citations if adds_to(c, entry.text)]
    places = _in_line([c for c in entry.citations if c not in quoted], entry.text, outline)
    if label:
        yield f"**{escaped(label)}**"
    if entry.value:
        yield f"Answer: **{escaped(entry.value)}**"
    if line := escaped(entry.text) + (places and f" ({places})") + _qualities(entry):
        yield line.lstrip()
    for citation in quoted:
        yield f"> “{escaped(citation.quote)}” ({_place(citation, outline)})"


def _change(change: Amendment, outline: Outline) -> Iterator[str]:
    def side(version: Side | None, wording: Wording) -> str:
        if version is None:
            near = "".join(f" (see {_place(c, outline)})" for c in wording.citations[:1])
            return f"not in this version{near}."
        places = _in_line(version.citations, version.text, outline)
        return f"{_marked(version)} ({places})"

    yield f"### {escaped(change.label)}"
    yield (escaped(change.text) + _qualities(change)).lstrip()
    before, after = sides(change)
    yield f"- Before: {side(before, change.before)}\n- After: {side(after, change.after)}"


def _qualities(item: Qualified) -> str:
    words = ". ".join(map(escaped, qualities(item)))
    words = words.replace("Unconfirmed", "**Unconfirmed**", item.support == "unconfirmed")
    return words and f" \\[{words}\\]"


def _marked(side: Side) -> str:
    text, marked, end = side.text.replace("\n", " "), "", 0
    for words, changed in side.runs:
        start, end = end, end + len(words)
        run = text[start:end]
        if not changed:
            marked += " " * run.startswith(" ") + escaped(run) + " " * run[1:].endswith(" ")
        elif text[start - 1 : start] in " " and text[end : end + 1] in " .,;:!?":
            marked += f"**{escaped(run)}**"
        else:  # `**` is not emphasis between a letter and punctuation.
            marked += f"<b>{escaped(run)}</b>"
    return marked


def _in_line(citations: Sequence[Citation], text: str, outline: Outline) -> str:
    cited = (
        f"“{escaped(c.quote)}” ({_place(c, outline)})" if adds_to(c, text) else _place(c, outline)
        for c in citations
    )
    return "; ".join(dict.fromkeys(cited))


def _place(citation: Citation, outline: Outline) -> str:
    name = f"{outline.names[citation.source_id]}, " if len(outline.names) > 1 else ""
    return escaped(name + cited_place(citation))


def _table(columns: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        for cells in (columns, ["---"] * len(columns), *rows)
    )
