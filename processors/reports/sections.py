"""A report's sections: the mode's own, then each finding that they do not show."""

from ...schemas.analysis import Analysis
from ...schemas.outcome import Report
from ..analysis.citing import cited_by
from ..analysis.mode import Mode
from ..outline import Entry, Listing, Section, Transcript
from .exhibits import key


def sections(mode: Mode, report: Report, analysis: Analysis) -> list[Section]:
    own = list(mode.sections(report, analysis))
    if own and mode.generated:
        return own
    items = [item for one in own if not isinstance(one, Transcript) for item in one.items]
    shown = {frozenset(map(key, item.citations)) for item in items}
    rest = [Entry(found.statement, cited_by(found)) for found in analysis.findings]
    rest = [entry for entry in rest if frozenset(map(key, entry.citations)) not in shown]
    title = "Further findings" if shown else "Findings"
    return [*own, Listing(title, rest, numbered=True)] if rest else own
