"""Follow a talk from utterance to utterance, and keep track of what stands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from .items import Item, Kind
from .minutes import listed
from .references import (
    REACH,
    REPLY,
    explained,
    is_another,
    is_reported,
    just_called,
    may_take,
    only_amends,
    only_asks,
    verb_of,
)
from .salience import salience
from .tasks import addressee, assignee, due_of, points_back, speaker_called, task_of
from .utterances import Act, Utterance, subject_of

#: How many of the latest items are compared with a new one, which keeps the work linear.
REMEMBERED = 300
#: What is left of the confidence in work that nobody took, or whose subject had to be guessed.
UNCONFIRMED = 0.6

#: Below this probability of substance, an utterance is chatter. With a deadline, half will do.
SUBSTANTIAL = 0.4

#: Above this confidence, a task's wording is enough by itself.
SURE = 0.8
#: What is left of a lower one in a long talk, where much only sounds like a task or a decision.
LOOSE = 0.5
#: What has less confidence than this is left out, unless it is salient.
LISTED = 0.45

#: From this salience on, an utterance sets a task in whatever words.
SALIENT = 0.4

_NEW_WORK = (Act.COMMITS, Act.REQUESTS, Act.ASSIGNS, Act.NEEDS)
_OLD_WORK = (Act.TAKES, Act.PASSES, Act.GIVES)


def follow(talk: Sequence[Utterance]) -> list[Item]:
    """All that was raised, in order, each in the state in which the talk left it."""
    conversation = _Conversation(talk)
    for n, said in enumerate(talk):
        conversation.hear(said, talk[max(0, n - 3) : n])
    for item in conversation.items:
        if item.kind == "decision" and conversation.salience:
            item.confidence *= 1 if item.confidence > SURE else LOOSE
        elif item.kind == "action":
            _conclude(item, conversation.salience)
        elif item.kind == "question" and item.state == "raised" and item.said[0] is talk[-1]:
            item.state = "stands"
    return [
        item
        for item in conversation.items
        if item.confidence >= LISTED or conversation.salience.get(item.said[0], 0) >= SALIENT
    ]


def _conclude(action: Item, saliences: Mapping[Utterance, float]) -> None:
    """Work that was set, and that nobody refused, stands."""
    salient = max(saliences.get(said, 0) for said in action.said)
    if action.state == "raised" and (action.owner or salient >= SALIENT):
        action.state = "stands"
    elif action.state == "raised" and (action.due or _is_needed(action)):
        action.state = "stands"
        action.confidence *= UNCONFIRMED
    if saliences and salient < SALIENT / 2 and action.confidence < SURE and not action.due:
        action.confidence *= LOOSE


def _is_needed(item: Item) -> bool:
    """Whether work that nobody took was said to be needed, and not merely asked for."""
    return not item.said[0].text.endswith("?") and item.confidence > SURE


class _Conversation:
    def __init__(self, talk: Sequence[Utterance]) -> None:
        self.speakers = {said.speaker for said in talk if said.speaker}
        self.salience = salience(talk)
        self.items: list[Item] = []

    def hear(self, said: Utterance, before: Sequence[Utterance]) -> None:
        """First what it does to earlier items, then what it adds."""
        if item := listed(said):
            self.items.append(item)
            return
        reply = said.does(Act.WITHDRAWS, Act.DECLINES, Act.AGREES, Act.SETTLES, Act.DEFERS)
        if reply is Act.WITHDRAWS and only_amends(said):
            reply = None
        match reply:
            case Act.WITHDRAWS:
                self._withdraw(said)
            case Act.DECLINES if said.does(Act.WITHDRAWS) and self._named(said, "action"):
                self._withdraw(said)
            case Act.DECLINES:
                self._decline(said)
            case Act.AGREES | Act.SETTLES:
                self._agree(said)
            case Act.DEFERS:
                self._defer(said, before)
            case _:
                pass
        act = said.does(
            *_NEW_WORK, *_OLD_WORK, Act.PROPOSES, Act.DECIDES, Act.ASKS, Act.LEAVES_OPEN
        )
        is_work = act in (*_NEW_WORK, *_OLD_WORK) or reply is Act.WITHDRAWS
        if not is_work and self.salience.get(said, 0) >= SALIENT:
            act = Act.ASSIGNS
        if not reply and only_asks(said, act):
            self._add_question(said, Act.ASKS, before)
        elif act is None:
            self._add_deadline(said)
        elif reply is Act.WITHDRAWS and act in (Act.REQUESTS, Act.PASSES):
            return  # "Could you hold off?" asks for no work.
        elif act in _NEW_WORK:
            self._add_work(said, act, before)
        elif act is Act.TAKES:
            self._take(said, before)
        elif act in _OLD_WORK:
            self._hand_over(said, act)
        elif act in (Act.PROPOSES, Act.DECIDES):
            self._add_decision(said, act)
        else:
            self._add_question(said, act, before)

    def _add_work(self, said: Utterance, act: Act, before: Sequence[Utterance]) -> None:
        task, due = task_of(said)
        subject, salient = subject_of(task), self.salience.get(said, 0)
        if not subject or (salient < SALIENT and said.substance < SUBSTANTIAL / (1 + bool(due))):
            return
        state = "stands" if act is Act.COMMITS else "raised"
        confidence = max(salient, said.chance(*_NEW_WORK, *_OLD_WORK) * said.substance)
        new = Item("action", state, task, subject, confidence, [said], due=due)
        if act is Act.COMMITS:
            new.owner = None if is_reported(said) else said.speaker
        elif act is Act.ASSIGNS:
            new.owner = self._known(assignee(said))
            # Whoever is meant may still be plain to a reader.
            new.text = task if new.owner or said.does(Act.ASSIGNS) else said.text
        elif act is Act.REQUESTS:
            called = addressee(said, said.task_start) or just_called(said, before)
            new.owner = self._known(called)
        for old in self._latest("action"):
            answers = old.state != "stands" and said.turn - old.turn <= REPLY and act is Act.COMMITS
            if old.state == "superseded" or not (
                old.is_repeated_by(new) or (answers and old.likeness(subject) >= 0.5)
            ):
                continue
            # Two people may each have the same thing to do.
            if (
                answers
                or old.state == "declined"
                or not old.owner
                or new.owner in (None, old.owner)
            ):
                if len(subject) > len(old.subject):
                    old.text, old.subject = task, subject
                if new.owner and (old.state != "stands" or not old.owner):
                    old.state, old.owner = new.state, new.owner
                old.said.append(said)
                old.due, old.confidence = due or old.due, max(confidence, old.confidence)
                return
        self.items.append(explained(new, before) if points_back(task) else new)

    def _take(self, said: Utterance, before: Sequence[Utterance]) -> None:
        item = self._meant(said, "action", "question")
        if item and item.kind == "action" and may_take(said, item):
            if not self._is_addressed(said, item) or not item.owner:
                self._reassign(item, said, said.speaker)
            self._confirm(item, said)
            return
        task, due = task_of(said)
        is_dropped = item and item.state == "superseded" and said.turn - item.turn <= 1
        if said.task_start and (subject := subject_of(task)) and not is_dropped:
            confidence = said.chance(Act.TAKES, Act.COMMITS)
            confidence *= 1 if item and item.kind == "question" else UNCONFIRMED
            new = Item("action", "stands", task, subject, confidence, [said], said.speaker, due)
            if len(explained(new, before).said) > 1:
                self.items.append(new)

    def _add_deadline(self, said: Utterance) -> None:
        """A deadline may come by itself, just after its task: "Probably Wednesday"."""
        if len(said.words) <= 3 and (due := due_of(said)):
            item = next(self._recent(said, 1, "action"), None)
            if item and item.state == "stands" and not item.due:
                item.due = due
                item.said.append(said)

    def _hand_over(self, said: Utterance, act: Act) -> None:
        item = self._meant(said, "action")
        if item is None or item.state == "superseded":
            return
        named = self._known(addressee(said))
        if named or item.state != "stands" or item.owner == said.speaker:
            self._reassign(item, said, named)
            item.state = "stands" if act is Act.GIVES and named else "raised"
            item.said.append(said)
            item.due = due_of(said) or item.due

    def _reassign(self, item: Item, said: Utterance, owner: str | None) -> None:
        if item.state == "stands" and item.owner not in (None, owner):
            former = replace(item, state="superseded", said=list(item.said), undone_by=[said])
            self.items.insert(self.items.index(item), former)
        item.owner = owner

    def _confirm(self, item: Item, said: Utterance) -> None:
        due = due_of(said) if item.kind == "action" else None
        if item.state != "stands" or due or said.speaker not in (one.speaker for one in item.said):
            item.said.append(said)
        item.state, item.due = "stands", due or item.due
        # That somebody took it up is a sign that it was meant.
        item.confidence += (1 - item.confidence) / 4

    def _agree(self, said: Utterance) -> None:
        settles = said.does(Act.AGREES, Act.SETTLES) is Act.SETTLES
        item = next(self._recent(said, REACH if settles else REPLY, "action", "decision"), None)
        if item is None or item.state != "raised":
            return
        if item.kind == "decision":
            if settles or (said.turn != item.turn and is_another(said, item)):
                self._confirm(item, said)
                self._overturn(item)
        elif item.owner:
            if self._is_addressed(said, item):
                self._confirm(item, said)
        # Agreeing that something needs doing is not taking it on.
        elif said.turn == item.turn + 1 and any(
            one.does(Act.REQUESTS, Act.PASSES) for one in item.said
        ):
            item.owner = said.speaker
            self._confirm(item, said)

    def _decline(self, said: Utterance) -> None:
        item = next(self._recent(said, REPLY, "action", "decision", "question"), None)
        if item is None or item.kind == "question" or item.state in ("declined", "superseded"):
            return
        if item.kind == "decision":
            if not item.said[0].does(Act.DECIDES) and is_another(said, item):
                item.state = "declined"
            return
        is_asked = self._is_addressed(said, item) if item.owner else is_another(said, item)
        # "Sure. Oh, no, I can't" refuses as well, but "I'll do it. No, really" does not.
        if is_asked and (item.state == "raised" or not item.said[0].does(Act.COMMITS)):
            item.state, item.owner = "declined", None
            item.said.append(said)

    def _withdraw(self, said: Utterance) -> None:
        item = self._named(said, "action", "decision")
        if item is None and said.odds[Act.WITHDRAWS] > 0.5 and not said.does(Act.SPECIFIES):
            item = next(self._recent(said, REACH, "action", "decision"), None)
        if item is None or item.state == "declined" or item.undone_by:
            return
        if item.kind == "action" and item.owner == said.speaker and said.does(Act.DECLINES):
            # Its owner backs out, and another may yet take it.
            self._reassign(item, said, None)
            item.state = "declined"
            item.said.append(said)
        else:
            was_taken_up = item.state == "stands" or item.owner
            item.state, item.undone_by = "superseded" if was_taken_up else "declined", [said]

    def _defer(self, said: Utterance, before: Sequence[Utterance]) -> None:
        # "Who pays?" may sound like a call for volunteers, until nobody knows.
        noted = [item.said[0] for item in self._recent(said, 1, "question")]
        for asked in before[-1:]:
            if asked.text.endswith("?") and asked not in noted and not addressee(asked, 2):
                self._add_question(asked, Act.ASKS, ())
        item = next(self._recent(said, 1, "question", "decision"), None)
        if item and item.state == "raised":
            item.state = "stands" if item.kind == "question" else "declined"
            item.said.append(said)

    def _add_decision(self, said: Utterance, act: Act) -> None:
        text = said.text[said.words[said.task_start].start :]
        # What "was decided", or replaces a decision, is no chatter, whatever it is about.
        is_recorded = any(word.shape == "-ed" for word in said.words[: said.task_start])
        is_meant = act is Act.DECIDES and (is_recorded or said.does(Act.WITHDRAWS))
        substance = max(said.substance, SURE) if is_meant else said.substance
        if not (subject := subject_of(text)) or substance < SUBSTANTIAL:
            return
        state = "stands" if act is Act.DECIDES else "raised"
        confidence = said.chance(Act.PROPOSES, Act.DECIDES) * substance
        new = Item("decision", state, text, subject, confidence, [said])
        live = (old for old in self._latest("decision") if old.state in ("raised", "stands"))
        if old := next((old for old in live if old.is_repeated_by(new)), None):
            if act is Act.DECIDES:
                old.said = [said, *old.said] if old.state == "raised" else [*old.said, said]
                old.state, old.confidence = "stands", max(confidence, old.confidence)
                self._overturn(old)
            return
        if state == "stands":
            self._overturn(new)
        self.items.append(new)

    def _overturn(self, decision: Item) -> None:
        """A decision ends those that it reverses, and the questions that it answers."""
        for old in self._latest("decision", "question"):
            if old.state != "stands" or old is decision:
                continue
            if old.kind == "decision" and old.is_reversed_by(decision):
                old.state, old.undone_by = "superseded", [decision.said[0]]
            elif old.kind == "question" and len(old.subject & decision.subject) > 1:
                old.state = "declined"

    def _add_question(self, said: Utterance, act: Act, before: Sequence[Utterance]) -> None:
        confidence = max(said.odds[act], UNCONFIRMED)
        item = Item("question", "raised", said.text, said.subject, confidence, [said])
        lead = before[-1] if before and before[-1].turn == said.turn else None
        if act is Act.LEAVES_OPEN:
            item.state = "stands"
        elif lead and len(lead.subject) <= 3 and lead.does(Act.DEFERS, Act.LEAVES_OPEN):
            # "One thing is still unclear" only announces the question.
            if self.items and self.items[-1].said == [lead]:
                self.items.pop()
            item.state, item.said = "stands", [said, lead]
        if said.subject:
            self.items.append(item)

    def _latest(self, *kinds: Kind) -> Iterator[Item]:
        return (item for item in self.items[: -REMEMBERED - 1 : -1] if item.kind in kinds)

    def _recent(self, said: Utterance, turns: int, *kinds: Kind) -> Iterator[Item]:
        """What was spoken of in the last turns, the latest first."""
        near = [item for item in self._latest(*kinds) if said.turn - item.turn <= turns]
        return iter(sorted(near, key=lambda item: -item.turn))

    def _named(self, said: Utterance, *kinds: Kind) -> Item | None:
        """The item whose subject the utterance repeats. The further back, the more it takes."""

        def fit(item: Item) -> float:
            shared, likeness = len(item.subject & said.context), item.likeness(said.context)
            is_near = said.turn - item.turn <= 2 * REACH
            enough = (
                likeness >= 0.5 if shared > 1 else shared and likeness >= (0.3 if is_near else 1)
            )
            # Two things may well both be sent.
            if item.kind == "action" and item.subject & said.context <= verb_of(item):
                return 0
            likeness += not said.context.isdisjoint(subject_of(item.owner or ""))
            return shared + likeness if enough or (is_near and shared > 1) else 0

        best = max(self._latest(*kinds), key=fit, default=None)
        return best if best and fit(best) else None

    def _meant(self, said: Utterance, *kinds: Kind) -> Item | None:
        """What "it" is: the item that is named, or else the last one."""
        named = self._named(said, *kinds)
        if named and len(named.subject & said.context) > 1:
            return named
        return next(self._recent(said, REACH, *kinds), None)

    def _known(self, name: str | None) -> str | None:
        """A speaker's full label in place of a first name. "Speaker 2" stays as it was said."""
        label = name and speaker_called(name, self.speakers)
        return label if label and not any(map(str.isdigit, label)) else name

    def _is_addressed(self, said: Utterance, item: Item) -> bool:
        """Whether the speaker is the owner. Among numbered speakers, whoever replies is."""
        if not item.owner or item.owner in self.speakers:
            return item.owner == said.speaker
        is_nameless = not said.speaker or said.speaker[-1].isdigit()
        asked = item.said[-1]
        return is_nameless and (said.turn == asked.turn + 1 or asked.turn == said.turn)
