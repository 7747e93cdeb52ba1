"""Live text: which partials a session still keeps."""

from collections import defaultdict

from ...schemas.memory import Asset, Observed, Partial
from ..language.tokens import terms, words
from .view import Memory

KEPT = 5
#: So many observations at each end of a final text are compared with a partial.
_END = 100

#: The assets of one agent and session.
SESSION = (
    "owner = ? AND type = 'asset' AND json_extract(body, '$.scope.agent') IS ? "
    "AND json_extract(body, '$.scope.session') IS ?"
)


def sort_out(memory: Memory) -> tuple[list[Partial], list[Partial]]:
    """The partials to keep, oldest first, and those to drop."""
    sessions: defaultdict[tuple[str | None, ...], list[tuple[int, Partial]]] = defaultdict(list)
    where = "owner = ? AND type = 'partial' AND state = 0"
    for one in memory.index.entries(Partial, where, memory.owner):
        if asset := memory.asset(one.id):
            sessions[one.scope.agent, one.scope.session].append((asset.at_ms, one))
    kept: list[Partial] = []
    dropped: list[Partial] = []
    for session in sorted(sessions, key=repr):
        finals = _last_finals(memory, *session)
        ordered = sorted(sessions[session], key=lambda pair: (pair[0], pair[1].id))
        fresh = [one for at, one in ordered if not _is_completed(one.text, at, finals)]
        kept += fresh[-KEPT:]
        dropped += (one for _, one in ordered if one not in fresh[-KEPT:])
    return kept, dropped


def _is_completed(text: str, at: int, finals: list[tuple[int, str]]) -> bool:
    """Whether a final text says what a partial began to, give or take what was misheard."""
    begun, own = _plain(text), set(terms(text) or words(text))
    for ended, said in finals:
        # One that was sent after its final fragment, with no time, is known by its very words.
        if said.startswith(begun) and (at <= ended or (ended, said) == max(finals)):
            return True
        if at <= ended and 2 * len(own.intersection([*terms(said), *said.split()])) >= len(own):
            return True
    return False


def _last_finals(memory: Memory, *session: str | None) -> list[tuple[int, str]]:
    """When the session's latest texts or speech were final, and what each said."""
    is_said = "substr(json_extract(body, '$.mediaType'), 1, 5) IN ('text/', 'audio')"
    where = f"{SESSION} AND json_extract(body, '$.final') AND {is_said} "
    where += "ORDER BY received DESC, id DESC"
    finals = memory.index.entries(Asset, f"{where} LIMIT 20", memory.owner, *session)
    return [(asset.at_ms, _plain(_ends(memory, asset.id))) for asset in finals]


def _ends(memory: Memory, asset: str) -> str:
    """All of a short text. Partials are of the start of a long one, or of the latest words."""
    rows = memory.rows(asset)
    ends = [*rows[:_END], *rows[_END:][-_END:]]
    return " ".join(one.block.text for one in memory.index.each(Observed, ends))


def _plain(text: str) -> str:
    return " ".join(words(text))
