"""How an utterance bears on those before it: whom it answers, and what its "it" is."""

from collections.abc import Sequence

from .items import Item
from .tasks import addressee, task_of
from .utterances import Act, Utterance, subject_of

#: How many turns back "it" and "that" may point, and how many a plain yes or no may.
REACH, REPLY = 4, 2


def only_asks(said: Utterance, act: Act | None) -> bool:
    """Whether it is a question that is not clearly a request or a proposal."""
    is_plain = act is None or said.odds[Act.ASKS] > said.odds[act] / 2
    return is_plain and said.text.endswith("?") and len(said.subject) > 1


def may_take(said: Utterance, item: Item) -> bool:
    """Work that has an owner is meant only if it is named, or nothing else is."""
    if item.state != "stands":
        return item.state != "superseded"
    is_bare = len(subject_of(task_of(said)[0])) <= 1 or item.owner == said.speaker
    return bool(item.subject & said.context) or (is_bare and said.turn - item.turn <= 1)


def explained(item: Item, before: Sequence[Utterance]) -> Item:
    """In "I'll look into it", "it" is the question or the trouble that was just mentioned."""
    said = item.said[0]
    replies = (Act.DECLINES, Act.DEFERS, Act.AGREES)
    near = (one for one in before[::-1] if said.turn - one.turn <= REPLY and not one.does(*replies))
    if about := next((one for one in near if len(one.subject) > 1), None):
        item.text, item.subject = f"{item.text}: {about.text}", item.subject | about.subject
        item.said.append(about)
    return item


def is_another(said: Utterance, item: Item) -> bool:
    return not said.speaker or said.speaker != item.said[0].speaker


def is_reported(said: Utterance) -> bool:
    """Whether its "I" may be somebody else: "Bob said I will"."""
    stems = [word.stem for word in said.words[: said.task_start]]
    return any(
        stem in ("said", "say", "wrote") and "i" not in stems[:n] for n, stem in enumerate(stems)
    )


def just_called(said: Utterance, before: Sequence[Utterance]) -> str | None:
    """The name in "Ann? Could you…"."""
    is_call = before and before[-1].turn == said.turn and len(before[-1].words) <= 2
    return addressee(before[-1]) if is_call else None


def only_amends(said: Utterance) -> bool:
    """Whether it changes how a task is done, as "post it instead" does, and does not end it."""
    replaces = said.does(Act.DECIDES, Act.PROPOSES, Act.COMMITS)
    stems = {word.stem for word in said.words}
    return (
        "instead" in stems and "not" not in stems and not (replaces and stems & {"i", "we", "let"})
    )


def verb_of(action: Item) -> frozenset[str]:
    return subject_of(action.text.partition(" ")[0])
