"""Notes by a language model. It reads a long meeting in parts, which are then reconciled."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ....schemas.analysis import Citation
from ....schemas.base import Model
from ...language.tokens import words
from ..prompting.shapes import Assertion, StatementForm
from .notes import UNSPECIFIED, Action, Note, Noted, Notes
from .utterances import subject_of

if TYPE_CHECKING:
    from ..prompting.session import Session

TASK = f"""\
Take the notes of this meeting. List what was decided (not what was only proposed), the actions \
that someone is to take after it (not remarks on the meeting itself), and the questions left open. \
An action's statement is the task alone, and names its subject in place of "it". Its owner is a \
name or role that was spoken, or the label of the speaker who took it on; a declined request \
belongs to whoever took it instead. Copy a deadline as it was said: "Friday" stays "Friday". Where \
no owner or deadline was given, write "{UNSPECIFIED}". Cite the lines that give each of them. \
List a decision or action that was taken back only under withdrawn, even if it was made before \
these lines: say what no longer holds, and cite where it was made and where it was taken back."""
RECONCILE = """\
Each numbered pair has two notes from one meeting, an earlier and a later. List the numbers of the \
pairs in which the later note withdraws, reverses, replaces or answers the earlier one, or gives \
its task to somebody else. Leave out a pair if both notes can stand."""

#: How many earlier notes each note is compared with.
RIVALS = 3
_NOBODY = {"", UNSPECIFIED, "unknown", "none", "n/a", "i", "me", "we", "you", "speaker", "someone"}


class Decided(Assertion):
    def meaning(self) -> str:
        return f"It was decided: {self.statement}"


class Assigned(Assertion):
    owner: str
    due: str

    def meaning(self) -> str:
        task = self.statement
        # One line may hold two deadlines, so it is not enough that this one is in it.
        if _said(self.due) != UNSPECIFIED and self.due not in task:
            task = f"{task.rstrip('.')} ({self.due})."
        return task if _said(self.owner) == UNSPECIFIED else f"{self.owner} is to do this: {task}"

    def terms(self) -> Iterable[str]:
        return [term for term in (self.owner, self.due) if _said(term) != UNSPECIFIED]


class Withdrawn(Assertion):
    def wording(self) -> StatementForm:
        """Its lines say a thing and then the opposite, which the entailment model would refuse."""
        return "phrase"


class Answer(Model):
    decisions: list[Decided]
    actions: list[Assigned]
    open_questions: list[Assertion]
    withdrawn: list[Withdrawn] = []


class Overturned(Model):
    pair: int


class Reconciled(Model):
    overturned: list[Overturned]


async def take_notes(session: "Session", undone: Sequence[Note]) -> Notes:
    """`undone` is what the fitted models saw withdrawn. It stands on no model's say-so."""
    parts = [_notes(part.answer) for part in await session.ask(TASK, Answer)]
    overturned = await _overturned(session, parts)
    superseded: list[Note] = []

    def standing(notes: Iterable[Noted], keeps_record: bool = True) -> list[Noted]:
        first: dict[tuple[str, ...], Noted] = {}
        for note in notes:
            if later := overturned.get(id(note)):
                text, cited = f"{note.text} Later: {later.text}", note.citations + later.citations
                superseded.extend([Note(text=text, citations=cited)] * keeps_record)
            elif not (keeps_record and any(_rests_on(note, gone) for gone in undone)):
                # A recap repeats what was said. The first saying is kept.
                first.setdefault(tuple(words(note.text)), note)
        return list(first.values())

    decisions = standing(note for part in parts for note in part.decisions)
    actions = standing(action for part in parts for action in part.actions)
    questions = standing((note for part in parts for note in part.open_questions), False)
    both_moments = [note for part in parts for note in part.superseded if len(note.citations) > 1]
    for note in (*both_moments, *undone):
        if not any(_cites(kept, note.citations[0]) for kept in superseded):
            superseded.append(note)
    return Notes(
        decisions=decisions, actions=actions, open_questions=questions, superseded=superseded
    )


async def _overturned(session: "Session", parts: Sequence[Notes]) -> dict[int, Note | Action]:
    """By the identity of each note that no longer stands, the later note that ended it."""
    pairs: list[tuple[Note | Action, Note | Action]] = []
    earlier: list[tuple[Note | Action, frozenset[str]]] = []
    for part in parts:
        own = [(n, _subject(n)) for n in (*part.decisions, *part.actions, *part.open_questions)]
        for later in (*part.decisions, *part.actions):
            pairs += [(note, later) for note in _rivals(later, earlier)]
        for later in part.superseded:
            pairs += [(note, later) for note in _rivals(later, earlier + own)]
        earlier += own
    if not pairs:
        return {}
    lines = [
        [f"[{n}] Earlier: {note.text[:500]} Later: {later.text[:500]}"]
        for n, (note, later) in enumerate(pairs, 1)
    ]
    answers = await session.ask(RECONCILE, Reconciled, lines)
    picked = {one.pair for part in answers for one in part.answer.overturned}
    return {id(note): later for n, (note, later) in enumerate(pairs, 1) if n in picked}


def _rivals(
    later: Note | Action, earlier: Sequence[tuple[Note | Action, frozenset[str]]]
) -> list[Note | Action]:
    """The earlier notes that share most of its subject, the latest first."""
    subject = _subject(later)
    shared = [(len(subject & own), note) for note, own in earlier[::-1] if note.text != later.text]
    return [note for count, note in sorted(shared, key=lambda pair: -pair[0])[:RIVALS] if count]


def _subject(note: Note | Action) -> frozenset[str]:
    return subject_of(note.task if isinstance(note, Action) else note.text)


def _notes(answer: Answer) -> Notes:
    def noted(claims: Iterable[Assertion]) -> list[Note]:
        return [Note(text=claim.statement, citations=claim.citations) for claim in claims]

    return Notes(
        decisions=noted(answer.decisions),
        actions=[
            Action(owner=_said(c.owner), task=c.statement, due=_said(c.due), citations=c.citations)
            for c in answer.actions
        ],
        open_questions=noted(answer.open_questions),
        superseded=noted(answer.withdrawn),
    )


def _said(value: str) -> str:
    return UNSPECIFIED if value.strip().lower() in _NOBODY else value.strip()


def _rests_on(note: Note | Action, gone: Note) -> bool:
    """Whether it cites where something was made, and nothing from its undoing on."""
    made, undoing = gone.citations[0], gone.citations[-1]
    knows = any(
        c.source_id == undoing.source_id and _place(c) >= _place(undoing) for c in note.citations
    )
    return _cites(note, made) and not knows


def _cites(note: Note | Action, cited: Citation) -> bool:
    return any(
        (own.source_id, own.block, own.end) == (cited.source_id, cited.block, cited.end)
        for own in note.citations
    )


def _place(cited: Citation) -> tuple[int, int]:
    return cited.block or 0, cited.end or 0
