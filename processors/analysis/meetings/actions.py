"""Work: how it is set, taken, refused and passed on."""

from dataclasses import replace
from itertools import takewhile

from ...language.tokens import vocabulary, words
from .deadlines import DUE
from .items import SUBSTANTIAL, SURE, UNCONFIRMED, Item
from .ledger import REPLY, Ledger
from .salience import SALIENT
from .tasks import (
    addressee,
    assignee,
    due_of,
    has_pronoun,
    is_reported,
    is_thing,
    points_back,
    speaker_called,
    task_of,
)
from .utterances import LIKELY, Act, Utterance, subject_of
from .wording import WHEN

NEW_WORK = (Act.COMMITS, Act.REQUESTS, Act.ASSIGNS, Act.NEEDS)
OLD_WORK = (Act.TAKES, Act.PASSES, Act.GIVES)
#: Work is taken from its owner only by an act that is this likely.
_CLEAR = 0.6
_REPLIES = (Act.DECLINES, Act.DEFERS, Act.AGREES)

#: Two people may each have the same thing to do, unless the second gets it with one of these.
_CORRECTING = vocabulary("actually instead now rather correction sorry thought thoughts")
#: These say that work is taken, and not what it is.
_TAKING = subject_of("do done handle pick cover own sort grab deal care see step volunteer instead")
_ADDING = vocabulary("also too and then")


def add(ledger: Ledger, said: Utterance, act: Act) -> None:
    """New work, unless it repeats or answers some that is known."""
    task, due = task_of(said)
    subject = subject_of(task)
    last = act is Act.COMMITS and ledger.last(said, REPLY, "action")
    if last and _goes_on_with(said, last, task, due):
        if last.about and not _only_dates(task):
            last.text = f"{task}: {last.about}" if points_back(task) else task
            last.subject |= subject
        else:
            _extend(last, said)
        last.owner = said.speaker
        last.confirm(said, due)
        return
    # A reply may yet show that a request was meant.
    least = SUBSTANTIAL / (1 + bool(due) + 2 * (act is Act.REQUESTS))
    is_chatter = said.salience < SALIENT and said.substance < least
    # Nor is it chatter to speak of work that is known.
    if not subject or (is_chatter and not _is_known(ledger, subject)):
        return
    confidence = max(said.salience, said.chance(*NEW_WORK, *OLD_WORK, Act.OFFERS) * said.substance)
    owner = _owner(ledger, said, act)
    state = "stands" if act is Act.COMMITS or (act is Act.NEEDS and owner) else "raised"
    if owner and owner not in ledger.speakers and is_thing(said, owner):
        if said.salience < SALIENT:
            return
        owner = None
    # Whoever is meant may still be plain to a reader.
    text = said.text if act is Act.ASSIGNS and not (owner or said.does(act)) else task
    new = Item("action", state, text, subject, confidence, [said], owner, due)
    if not any(_continues(ledger, old, new, act) for old in ledger.latest("action")):
        ledger.items.append(_explained(new) if points_back(task) and said.does(act) else new)


def take(ledger: Ledger, said: Utterance) -> None:
    item = ledger.meant(said, "action", "question")
    if item and item.kind == "action" and _may_take(said, item):
        if not item.owner or not _is_owner(ledger, said, item):
            _reassign(ledger, item, said, said.speaker)
        _extend(item, said)
        item.confirm(said, due_of(said))
        return
    task, due = task_of(said)
    subject = subject_of(task)
    # "I'll do it" just after a withdrawal agrees to that. "I'll raise it" is work of its own.
    is_dropped = item and item.state == "superseded" and said.turn - item.turn <= 1
    if (said.task_start or due) and not _is_idle(said) and not is_dropped:
        confidence = said.chance(Act.TAKES, Act.COMMITS)
        confidence *= 1 if due or (item and item.kind == "question") else UNCONFIRMED
        new = Item("action", "stands", task, subject, confidence, [said], said.speaker, due)
        *_, about = _explained(new).said
        is_told = about is not said and (subject or due or about.substance > SURE)
        if is_told or len(subject) > 1:
            ledger.items.append(new)


def hand_over(ledger: Ledger, said: Utterance, act: Act) -> None:
    item = ledger.meant(said, "action")
    named = _label(ledger, addressee(said))
    # "Next, the renewal. Ann, can you take that?" leaves settled work where it is.
    is_settled = item is None or (_will_stand(item, said) and item.owner != said.speaker)
    topic = _new_topic(said, item)
    if topic and is_settled and not (item and item.subject & topic.subject):
        confidence = said.chance(Act.PASSES, Act.GIVES) * max(topic.substance, SUBSTANTIAL)
        text, due = topic.text.rstrip("."), due_of(said)
        new = Item("action", "raised", text, topic.subject, confidence, [topic, said], named, due)
        new.about = topic.text
        _extend(new, said)
        ledger.items.append(new)
        return
    if item is None or item.state == "superseded" or _is_idle(said):
        return
    # "Ann, any luck with the sponsor?" has a subject of its own.
    is_other = len(said.subject - subject_of(named or "")) > 2 and not said.subject & item.subject
    is_clear = (item.owner == said.speaker or (named and not is_other)) and said.odds[act] >= _CLEAR
    if item.state != "stands" or (is_clear and not _has_moved_on(said, item)):
        _reassign(ledger, item, said, named)
        item.state = "stands" if act is Act.GIVES and named else "raised"
        item.said.append(said)
        item.due = due_of(said) or item.due


def add_deadline(ledger: Ledger, said: Utterance) -> None:
    """A deadline may come by itself, just after its task: "Probably Wednesday"."""
    if len(said.words) <= 3 and (due := due_of(said)):
        item = ledger.last(said, 1, "action")
        if item and item.state == "stands" and not item.due:
            item.due = due
            item.said.append(said)


def accept(ledger: Ledger, said: Utterance, item: Item) -> None:
    # In loose talk listeners say "yeah" all the time, which adds nothing to work that is minuted.
    if item.salience >= SALIENT and item.owner and not (said.subject or due_of(said)):
        return
    # Agreeing that something needs doing is not taking it on.
    was_asked = any(one.does(Act.REQUESTS, Act.PASSES) for one in item.said)
    if not item.owner and was_asked and said.turn == item.turn + 1:
        item.owner = said.speaker
    elif not (item.owner and _is_owner(ledger, said, item)):
        return
    item.confirm(said, due_of(said))


def accept_offer(ledger: Ledger, said: Utterance, offer: Utterance) -> None:
    add(ledger, offer, Act.COMMITS)
    item = ledger.last(said, 1, "action")
    if item and offer in item.said:
        item.confirm(said, due_of(said))


def refuse(ledger: Ledger, said: Utterance, item: Item) -> None:
    is_asked = _is_owner(ledger, said, item) if item.owner else item.is_answered_by(said)
    # "I could do the stock take" is an offer, which another may turn down.
    is_asked |= item.said == list(said.before[-1:]) and bool(item.said[0].does(Act.TAKES))
    # "Sure. Oh, no, I can't" refuses as well, but "I'll do it. No, really" does not.
    is_plain = said.odds[Act.DECLINES] >= _CLEAR and not item.said[0].does(Act.COMMITS)
    if is_asked and (item.state == "raised" or is_plain):
        item.state, item.owner = "declined", None
        item.said.append(said)


def give_up(ledger: Ledger, said: Utterance, item: Item) -> None:
    """Its owner backs out, and another may yet take it."""
    _reassign(ledger, item, said, None)
    item.state = "declined"
    item.said.append(said)


def _owner(ledger: Ledger, said: Utterance, act: Act) -> str | None:
    if act is Act.COMMITS:
        return None if is_reported(said) else said.speaker
    stems = [word.stem for word in said.words]
    opening, task = stems[: said.task_start], stems[said.task_start :]
    # "Could the clerk ring them?"
    asks_another = (
        act is Act.REQUESTS and opening[:1] in (["can"], ["could"]) and "you" not in opening
    )
    if (act is Act.ASSIGNS and said.does(act)) or asks_another:
        return _label(ledger, assignee(said))
    if act in (Act.REQUESTS, Act.ASSIGNS):
        # The name may come first, by itself: "Ann? Could you…".
        calls = (one for one in said.before[-1:] if one.turn == said.turn and len(one.words) <= 2)
        return _label(ledger, addressee(said, said.task_start) or next(map(addressee, calls), None))
    # "We'll send the quote on Monday" is a promise for the speaker's side.
    is_promise = {"will", "going"} & {*opening} and not {"need", "have"} & {*opening}
    is_promise = is_promise and said.odds[Act.DECIDES] < LIKELY / 2
    return (
        said.speaker if is_promise and "we" in opening and {"you", "your", WHEN} & {*task} else None
    )


def _continues(ledger: Ledger, old: Item, new: Item, act: Act) -> bool:
    """Whether the new work is the old, which then takes in what was said."""
    (said,) = new.said
    is_reply = act is Act.COMMITS and old.state != "stands" and said.turn - old.turn <= REPLY
    answers = is_reply and old.likeness(new.subject) >= 0.5
    if old.state == "superseded" or not (answers or old.is_repeated_by(new)):
        return False
    is_open = answers or old.state == "declined" or not old.owner
    if not is_open and new.owner not in (None, old.owner):
        opening = [one for one in (*said.before[-1:], said) if one.turn == said.turn]
        if _CORRECTING.isdisjoint(word for one in opening for word in words(one.text)):
            return False
        old.state = "stands"
        _reassign(ledger, old, said, new.owner)
    elif new.owner and (old.state != "stands" or not old.owner):
        old.state, old.owner = new.state, new.owner
    if len(new.subject) > len(old.subject):
        old.text, old.subject = new.text, new.subject
    old.said.append(said)
    old.due, old.confidence = new.due or old.due, max(new.confidence, old.confidence)
    return True


def _extend(item: Item, said: Utterance) -> None:
    """With what "I'll book it" adds to a remark, or to its speaker's own promise."""
    task, first = task_of(said)[0], item.said[0]
    subject = subject_of(task)
    if not said.task_start or said.substance < SURE or subject <= item.subject | _TAKING:
        return
    if first.does(Act.COMMITS) and first.speaker == said.speaker:
        item.text = f"{item.text}; {task}"
    elif item.text == first.text.rstrip(".") and not first.does(Act.REQUESTS, Act.ASSIGNS):
        item.text = f"{task}: {item.text}"
    else:
        return
    item.subject |= subject
    if said not in item.said:
        item.said.append(said)


def _new_topic(said: Utterance, last: Item | None) -> Utterance | None:
    """What was just said, since the last work was spoken of, if it has a subject."""
    since = takewhile(lambda one: not (last and one in last.said), reversed(said.before))
    return _likeliest([one for one in since if said.turn - one.turn <= 1 and _is_topic(one)])


def _likeliest(topics: list[Utterance]) -> Utterance | None:
    """The first, but a brief aside such as "half done" only if there is no other."""
    return min(topics, key=lambda one: len(one.subject) < 3 and one.substance < SURE, default=None)


def _is_topic(said: Utterance) -> bool:
    return len(said.subject) > 1 and not said.does(*_REPLIES)


def _will_stand(item: Item, said: Utterance) -> bool:
    """Whether it needs no reply, as another's "we'll ship it by Friday" does not."""
    is_promised = item.state == "raised" and bool(item.due) and item.is_answered_by(said)
    return item.state == "stands" or (is_promised and not item.owner)


def _is_idle(said: Utterance) -> bool:
    """Whether it has only the form of an offer, as "I'll believe it when I see it" has."""
    has_task = said.task_start > 0 and bool(subject_of(task_of(said)[0]) - _TAKING)
    return has_task and said.substance < SUBSTANTIAL / 4 and not due_of(said)


def _goes_on_with(said: Utterance, item: Item, task: str, due: str | None) -> bool:
    """Whether a promise only says how or when its speaker will do what was just spoken of."""
    is_next = said.before[-1] in item.said if said.before else False
    if not item.owner:
        is_reply = is_next and item.state == "raised" and item.is_answered_by(said)
        return bool(said.speaker) and is_reply and has_pronoun(task)
    if item.owner != said.speaker or item.state not in ("raised", "stands"):
        return False
    if item.is_answered_by(said) and points_back(task):
        return True
    if not is_next or _ADDING.intersection(words(said.text)):
        return False
    # "That's mine. I'll patch the gateway", or "I'm seeing her. I'll report back on Monday".
    is_dated = bool(due) and not item.due and _only_dates(task)
    return is_dated or (item.turn == said.turn and bool(item.about or points_back(task)))


def _is_known(ledger: Ledger, subject: frozenset[str]) -> bool:
    return len(subject) > 1 and any(
        len(old.subject) > 1 and old.subject <= subject for old in ledger.latest("action")
    )


def _only_dates(task: str) -> bool:
    """Whether it is there only to carry a deadline, as "have something" is."""
    return len(subject_of(task)) <= 1 and (task.startswith("have ") or not has_pronoun(task))


def _may_take(said: Utterance, item: Item) -> bool:
    """Work that has an owner is meant only if it is named, or nothing else is."""
    if item.owner not in (None, said.speaker) and _is_idle(said):
        return False
    if item.state != "stands":
        if _will_stand(item, said) and _has_moved_on(said, item):
            return False
        # "Draft it, and I'll sign it" names two things to do.
        return item.state != "superseded" and item.said[0].excerpt is not said.excerpt
    is_named, is_next = bool((item.subject - item.verb) & said.context), said.turn - item.turn <= 1
    if item.owner == said.speaker:
        return is_named or is_next
    task = subject_of(task_of(said)[0].partition(",")[0])
    if said.odds[Act.TAKES] < _CLEAR:
        return bool(task) and task <= item.subject
    is_bare = task <= _TAKING and len(subject_of(DUE.sub("", said.text))) <= 2
    # "I'll review it" is more work, and leaves the first where it is.
    return is_named or (is_bare and is_next and not _has_moved_on(said, item))


def _has_moved_on(said: Utterance, item: Item) -> bool:
    """Whether something else was spoken of since, which "it" then is."""
    since = takewhile(lambda one: one not in item.said, reversed(said.before[-3:]))
    return any(_is_topic(one) and not one.subject & item.subject for one in since)


def _explained(item: Item) -> Item:
    """In "I'll look into it", "it" is the question or the trouble that was just mentioned."""
    (said,) = item.said
    near = takewhile(
        lambda one: one.turn == said.turn or not one.does(Act.REQUESTS, Act.ASSIGNS, Act.TAKES),
        (one for one in reversed(said.before) if said.turn - one.turn <= REPLY),
    )
    # "I can't write the invite" is a reply, and yet it explains "I'll write it".
    if about := _likeliest([one for one in near if _is_topic(one) or one.subject > item.subject]):
        item.text, item.subject = f"{item.text}: {about.text}", item.subject | about.subject
        item.said.append(about)
        item.about = about.text
    return item


def _reassign(ledger: Ledger, item: Item, said: Utterance, owner: str | None) -> None:
    if item.state == "stands" and item.owner not in (None, owner):
        former = replace(item, state="superseded", said=list(item.said), undone_by=[said])
        ledger.items.insert(ledger.items.index(item), former)
    item.owner = owner


def _label(ledger: Ledger, name: str | None) -> str | None:
    """A speaker's full label in place of a first name. "Speaker 2" stays as it was said."""
    label = name and speaker_called(name, ledger.speakers)
    return label if label and not any(map(str.isdigit, label)) else name


def _is_owner(ledger: Ledger, said: Utterance, item: Item) -> bool:
    """Whether the speaker has this work. Among numbered speakers, whoever replies does."""
    if item.owner in ledger.speakers:
        return item.owner == said.speaker
    is_nameless = not said.speaker or said.speaker[-1].isdigit()
    return is_nameless and said.turn - item.said[-1].turn <= 1
