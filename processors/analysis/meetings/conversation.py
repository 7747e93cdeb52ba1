"""Follow a talk from utterance to utterance, and keep track of what stands."""

from collections.abc import Sequence
from itertools import pairwise

from ...language.tokens import vocabulary
from . import actions, decisions
from .actions import NEW_WORK, OLD_WORK
from .emerging import emerging
from .items import SURE, UNCONFIRMED, Item
from .ledger import REACH, REPLY, Ledger
from .minutes import listed
from .salience import SALIENT, SHORTEST, saliences
from .utterances import Act, Utterance

#: What is left of a doubtful item's confidence in a long talk, where much only sounds like one.
LOOSE = 0.4
#: There, work with no deadline is doubtful below this confidence.
PLAIN = 0.9
#: What has less confidence than this is left out, unless it is salient.
LISTED = 0.45
_NODS = vocabulary("yeah yep okay right ,")


def follow(talk: Sequence[Utterance]) -> list[Item]:
    """All that was raised, in order, each in the state in which the talk left it."""
    is_long = len(talk) >= SHORTEST
    for said, minuted in zip(talk, saliences(talk).tolist(), strict=True) if is_long else ():
        said.salience, said.decisive = minuted if said.subject else (0, 0)
    ledger = Ledger({said.speaker for said in talk if said.speaker})
    for said in talk:
        if item := listed(said):
            ledger.items.append(item)
        else:
            _add(ledger, said, _reply(ledger, said))
    for item in ledger.items:
        if item.kind == "action" and item.state == "raised":
            _conclude(item)
        elif item.kind == "question" and item.state == "raised" and item.said[0] is talk[-1]:
            item.state = "stands"
        if is_long and _is_loose(item):
            item.confidence *= LOOSE
    sure = [item for item in ledger.items if item.confidence >= LISTED or item.salience >= SALIENT]
    return sure + emerging(talk, [item for item in sure if item.state != "raised"])


def _conclude(action: Item) -> None:
    """Work that nobody refused stands. With no owner, it must be more than merely asked for."""
    (said, *_), is_sure = action.said, action.confidence > SURE
    is_needed = is_sure and not said.text.endswith("?") and said.does(Act.NEEDS, Act.REQUESTS)
    if action.owner or action.salience >= SALIENT:
        action.state = "stands"
    elif action.due or is_needed:
        action.state = "stands"
        action.confidence *= UNCONFIRMED


def _is_loose(item: Item) -> bool:
    """Whether nothing but a doubtful wording speaks for it."""
    if item.kind == "action":
        is_doubtful = item.confidence < PLAIN or bool(item.about)
        return is_doubtful and not item.due and item.salience < SALIENT / 2
    if item.kind == "question" or any(map(decisions.is_recorded, item.said)):
        return False
    # Listeners say "yeah" all the time, which accepts no proposal.
    is_nodded = len(item.said) > 1 and all(
        word.stem in _NODS for said in item.said[1:] for word in said.words
    )
    return item.confidence < SURE or is_nodded


def _reply(ledger: Ledger, said: Utterance) -> Act | None:
    """Do what the utterance does to earlier items, and tell what that was."""
    reply = said.does(Act.WITHDRAWS, Act.DECLINES, Act.AGREES, Act.SETTLES, Act.DEFERS)
    match reply:
        case Act.WITHDRAWS if _only_amends(said):
            return None
        case Act.WITHDRAWS:
            _withdraw(ledger, said)
        case Act.DECLINES if said.does(Act.WITHDRAWS) and ledger.named(said, "action"):
            _withdraw(ledger, said)
        case Act.DECLINES if not said.does(Act.DECLINES, Act.WITHDRAWS):
            return None
        case Act.DECLINES:
            _decline(ledger, said)
        case Act.AGREES | Act.SETTLES:
            _agree(ledger, said, settles=reply is Act.SETTLES)
        case Act.DEFERS:
            decisions.defer(ledger, said)
        case _:
            pass
    return reply


def _add(ledger: Ledger, said: Utterance, reply: Act | None) -> None:
    """Note what the utterance brings that is new."""
    act = said.does(*NEW_WORK, *OLD_WORK, Act.PROPOSES, Act.DECIDES, Act.ASKS, Act.LEAVES_OPEN)
    withdraws = reply is Act.WITHDRAWS
    if said.salience >= SALIENT and not (withdraws or act in (*NEW_WORK, *OLD_WORK)):
        act = Act.ASSIGNS
    if not reply and _only_asks(said, act):
        decisions.ask(ledger, said)
    elif act is None or (reply is Act.DECLINES and said.odds[act] < 0.7):
        actions.add_deadline(ledger, said)
    elif act is Act.PROPOSES and said.odds[Act.OFFERS] > said.odds[act]:
        pass  # "Shall I move it?" is work, once another says yes.
    elif withdraws and act in (Act.REQUESTS, Act.PASSES):
        pass  # "Could you hold off?" asks for no work.
    elif act in NEW_WORK:
        actions.add(ledger, said, act)
    elif act is Act.TAKES:
        actions.take(ledger, said)
    elif act in OLD_WORK:
        actions.hand_over(ledger, said, act)
    elif act in (Act.PROPOSES, Act.DECIDES):
        decisions.add(ledger, said, act)
    else:
        decisions.ask(ledger, said, act)


def _agree(ledger: Ledger, said: Utterance, settles: bool) -> None:
    near = ledger.last_turn(said, REACH if settles else REPLY, "action", "decision")
    item = next((item for item in near if item.state == "raised"), None)
    offer = next((one for one in said.before[-1:] if one.turn != said.turn), None)
    if offer and offer.does(Act.OFFERS) and not (item and offer in item.said):
        actions.accept_offer(ledger, said, offer)
    elif item and item.kind == "action":
        actions.accept(ledger, said, item)
    elif item:
        decisions.accept(ledger, said, item, settles)


def _decline(ledger: Ledger, said: Utterance) -> None:
    item = ledger.last(said, REPLY, "action", "decision", "question")
    if item is None or item.state in ("declined", "superseded"):
        return
    if item.kind == "action":
        actions.refuse(ledger, said, item)
    elif item.kind == "decision":
        decisions.refuse(said, item)


def _withdraw(ledger: Ledger, said: Utterance) -> None:
    item = ledger.named(said, "action", "decision")
    # After a question or a refusal, "no, don't" and "never mind" are about that.
    last = [one for one in said.before[-1:] if one.turn != said.turn]
    is_reply = any(one.text.endswith("?") or one.does(Act.DECLINES) for one in last)
    # "I'll tell them that we cancel" has work of its own, and takes nothing back.
    is_bare = said.odds[Act.WITHDRAWS] > (0.8 if said.does(Act.COMMITS) else 0.5)
    is_bare = is_bare and not said.does(Act.SPECIFIES)
    if item is None and is_bare:
        objected = [one for one in said.before if one.turn == said.turn - 1][-1:]
        named = (ledger.named(one, "action", "decision") for one in objected if not is_reply)
        item = next(named, None) or ledger.last(
            said, 1 if is_reply else REACH, "action", "decision"
        )
        item = None if item and _spares(said, item) else item
    elif item is None and said.does(Act.DECIDES):
        # What is decided "instead" replaces what another has just called decided.
        item = ledger.last(said, 1, "decision")
        item = item if item and item.is_answered_by(said) else None
    if item is None or item.state == "declined" or item.undone_by:
        return
    if item.kind == "action" and item.owner == said.speaker and said.does(Act.DECLINES):
        actions.give_up(ledger, said, item)
    else:
        was_taken_up = item.state == "stands" or item.owner
        item.state, item.undone_by = "superseded" if was_taken_up else "declined", [said]


def _spares(said: Utterance, item: Item) -> bool:
    """Whether it is "I'll hold off", which ends no work that another has promised."""
    is_own = ("i", "will") in pairwise(word.stem for word in said.words)
    return is_own and item.kind == "action" and said.speaker != item.owner == item.said[0].speaker


def _only_asks(said: Utterance, act: Act | None) -> bool:
    """Whether it is a question that is not clearly a request or a proposal."""
    is_announced = any(decisions.announces(one, said) for one in said.before[-1:])
    is_plain = act is None or is_announced or said.odds[Act.ASKS] > said.odds[act] / 2
    return is_plain and said.text.endswith("?") and len(said.subject) > 1


def _only_amends(said: Utterance) -> bool:
    """Whether it changes how a task is done, as "post it instead" does, and does not end it."""
    stems = {word.stem for word in said.words}
    replaces = said.does(Act.DECIDES, Act.PROPOSES, Act.COMMITS) and stems & {"i", "we", "let"}
    return "instead" in stems and "not" not in stems and not replaces
