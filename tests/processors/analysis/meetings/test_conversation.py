import random

import pytest

from citestream.processors.analysis.meetings import wording
from tests.support.analysis import document, run


async def notes(*turns):
    pairs = (turn.split(": ", 1) for turn in turns)
    talk = document(*({"speaker": who, "text": text, "kind": "speech"} for who, text in pairs))
    return (await run("meeting-notes", talk)).analysis


def actions(analysis):
    return [(item["owner"], item["task"], item["due"]) for item in analysis.data["actions"]]


def blocks(item):
    return sorted({citation["block"] for citation in item["citations"]})


async def test_a_declined_request_belongs_to_whoever_takes_it_with_their_deadline():
    analysis = await notes(
        "Ann: Bob, could you repaint the stairwell?",
        "Bob: I'm afraid I'm away.",
        "Cy: Leave it with me. It'll be finished by Thursday.",
    )
    assert actions(analysis) == [("Cy", "repaint the stairwell", "Thursday")]
    assert blocks(analysis.data["actions"][0]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("said", "owner", "task"),
    [
        ("Dara owns the fire drill.", "Dara", "the fire drill"),
        ("The fire drill is with Dara.", "Dara", "The fire drill"),
        ("The night porter will test the alarms.", "night porter", "test the alarms"),
        ("Bob and Dara will count the stock.", "Bob and Dara", "count the stock"),
        ("Could you count the stock, Dara?", "Dara", "count the stock"),
    ],
)
async def test_work_that_is_assigned_by_name_or_role_has_that_owner(said, owner, task):
    assert actions(await notes(f"Ann: {said}")) == [(owner, task, "unspecified")]


@pytest.mark.parametrize("thing", ["furnace", "thermostat", "conveyor belt"])
async def test_what_a_thing_will_do_is_no_action(thing):
    assert actions(await notes(f"Ann: The {thing} will check the pressure tonight.")) == []


@pytest.mark.parametrize("task", ["send you the floor plan", "repaint the stairwell"])
async def test_a_promise_for_the_speakers_side_is_the_speakers(task):
    assert actions(await notes(f"Ann: We'll {task} on Monday.")) == [("Ann", task, "Monday")]


async def test_a_deadline_makes_work_of_chatter_but_not_of_an_absence():
    assert actions(await notes("Ann: I'll go through the slides.")) == []
    assert actions(await notes("Ann: I'll be away on Friday.")) == []
    dated = await notes("Ann: I'll go through the slides by the twelfth.")
    assert actions(dated) == [("Ann", "go through the slides", "the twelfth")]


async def test_more_work_on_a_task_leaves_the_task_with_its_owner():
    analysis = await notes("Bob: I'll draft the fire notice.", "Cy: I'll translate it tomorrow.")
    assert [owner for owner, _, _ in actions(analysis)] == ["Bob", "Cy"]
    assert analysis.data["superseded"] == []


async def test_holding_off_ends_no_work_that_another_has_promised():
    analysis = await notes("Bob: I'll order the marquee.", "Ann: Yeah, fair, I'll hold off.")
    assert actions(analysis) == [("Bob", "order the marquee", "unspecified")]


async def test_she_is_whoever_was_just_named():
    analysis = await notes("Ann: I spoke to Dara. She'll count the stock on Monday.")
    assert actions(analysis) == [("Dara", "count the stock", "Monday")]


async def test_work_that_is_given_again_in_a_correction_has_only_its_new_owner():
    analysis = await notes(
        "Ann: Bob owns the fire drill.", "Cy: Actually, Dara owns the fire drill."
    )
    assert [owner for owner, _, _ in actions(analysis)] == ["Dara"]
    assert [blocks(gone) for gone in analysis.data["superseded"]] == [[0, 1]]


async def test_that_after_a_new_subject_takes_no_earlier_work_from_its_owner():
    analysis = await notes(
        "Bob: I'll order the marquee.", "Ann: Next, the seating plan. Cy, can you take that?"
    )
    assert [owner for owner, _, _ in actions(analysis)] == ["Bob", "Cy"]
    assert "seating plan" in actions(analysis)[1][1]


async def test_no_in_answer_to_a_question_withdraws_nothing():
    analysis = await notes(
        "Bob: I'll order the marquee.", "Cy: Should I tell the neighbours?", "Ann: No, don't."
    )
    assert [task for _, task, _ in actions(analysis)] == ["order the marquee"]


async def test_in_a_long_meeting_a_listeners_yeah_decides_nothing():
    filler = [f"{'AC'[n % 2]}y: The lawn was dry in week {n}." for n in range(100)]
    turns = ["Ann: Maybe we should lease the bigger van.", "Bob: Yeah.", *filler]
    analysis = await notes(*turns, "Ann: We've decided to close the Leeds depot.")
    assert ["Leeds" in item["text"] for item in analysis.data["decisions"]] == [True]


async def test_a_first_name_stands_for_the_speaker_and_a_numbered_speaker_answers_to_a_name():
    named = await notes("Ann Lee: Bob, can you count the stock?", "Bob Roy: Sure.")
    numbered = await notes("Speaker 1: Bob, can you count the stock?", "Speaker 2: Sure.")
    refused = await notes("Speaker 1: Bob, can you count the stock?", "Speaker 2: No, sorry.")
    assert [[a[0] for a in actions(n)] for n in (named, numbered, refused)] == [
        ["Bob Roy"],
        ["Bob"],
        [],
    ]


async def test_it_is_explained_by_what_was_just_said():
    analysis = await notes("Ann: Does the lease cover parking?", "Bob: Not sure. I'll find out.")
    assert actions(analysis) == [("Bob", "find out: Does the lease cover parking?", "unspecified")]


@pytest.mark.parametrize("between", [0, 40])
async def test_a_withdrawn_action_cites_both_moments_and_is_no_finding(between):
    analysis = await notes(
        "Bob: I'll order the marquee tomorrow.",
        *(f"{'AC'[n % 2]}y: The lawn is dry." for n in range(between)),
        "Cy: I'll hire a band.",
        "Ann: Bob, there's no need to order the marquee.",
    )
    assert [task for _, task, _ in actions(analysis)] == ["hire a band"]
    (gone,) = analysis.data["superseded"]
    assert blocks(gone) == [0, between + 2]
    assert not any("marquee" in found.statement for found in analysis.findings)


async def test_a_withdrawal_takes_back_one_thing_and_only_what_it_names():
    analysis = await notes(
        "Cy: I'll hire a band.",
        "Ann: Don't bother with the parking permits.",
        "Bob: I'll order the marquee.",
        "Ann: Actually, forget that.",
        "Bob: Then I won't bother.",
    )
    assert [task for _, task, _ in actions(analysis)] == ["hire a band"]


@pytest.mark.parametrize(
    ("first", "second", "standing"),
    [
        ("close the Leeds depot", "keep the Leeds depot", 1),
        ("open the depot in June", "open the depot in August", 1),
        ("open the depot in June", "paint the depot green", 2),
    ],
)
async def test_a_later_decision_ends_only_one_that_it_reverses(first, second, standing):
    data = (await notes(f"Ann: We've agreed to {first}.", f"Bob: We've decided to {second}.")).data
    assert (len(data["decisions"]), len(data["superseded"])) == (standing, 2 - standing)
    assert second in data["decisions"][-1]["text"]


@pytest.mark.parametrize(("reply", "decided"), [("Good idea.", 1), ("I disagree.", 0), ("Hm.", 0)])
async def test_a_proposal_is_a_decision_once_another_agrees(reply, decided):
    analysis = await notes("Ann: I suggest we lease the bigger van.", f"Bob: {reply}")
    assert len(analysis.data["decisions"]) == decided


async def test_a_recap_lists_nothing_twice():
    analysis = await notes(
        "Bob: I'll order the marquee.", "Ann: To recap, Bob will order the marquee by Monday."
    )
    assert actions(analysis) == [("Bob", "order the marquee", "Monday")]


@pytest.mark.parametrize("embeds", [True, False])
async def test_chatter_is_no_action_with_the_embedding_model_or_without(embeds, monkeypatch):
    if not embeds:
        monkeypatch.setattr(wording.embedding, "embed", lambda text: None)
    analysis = await notes(
        "Ann: I'll pull up the agenda. Can you hear me at the back?",
        "Bob: I'll be brief. I'll order the marquee.",
    )
    assert [task for _, task, _ in actions(analysis)] == ["order the marquee"]


async def test_any_jumble_of_talk_gives_notes_that_verify():
    rng = random.Random(0)
    pieces = "I'll|we agreed to|Bob,|can you|send it|by 3 May|no|forget that|12 vans|?|.|um|it|,"
    for _ in range(30):
        turns = [
            f"{rng.choice(['Ann', 'Speaker 2'])}: {' '.join(rng.choices(pieces.split('|'), k=k))}"
            for k in rng.choices(range(1, 7), k=12)
        ]
        data = (await notes(*turns)).data
        assert all(item["task"] and 0 < item["confidence"] <= 1 for item in data["actions"])


async def test_work_that_its_owner_gives_up_passes_to_another():
    analysis = await notes(
        "Bob: I'll order the marquee.",
        "Ann: The lawn is dry.",
        "Bob: Sorry, I can't order the marquee after all. Cy, can you take it?",
        "Cy: Sure.",
    )
    assert actions(analysis) == [("Cy", "order the marquee", "unspecified")]
    assert [blocks(gone) for gone in analysis.data["superseded"]] == [[0, 2]]


async def test_a_plain_promise_is_kept_in_the_middle_of_a_long_meeting():
    filler = [f"{'AC'[n % 2]}y: The lawn was dry in week {n}." for n in range(80)]
    analysis = await notes(*filler, "Bob: I'll send the invoice to the caterer.", *filler)
    assert actions(analysis) == [("Bob", "send the invoice to the caterer", "unspecified")]


@pytest.mark.parametrize("later", ["Send them by post instead.", "Don't send the brochure."])
async def test_a_change_of_means_or_a_shared_verb_withdraws_nothing(later):
    analysis = await notes("Bob: I'll send the invoices.", f"Ann: {later}")
    assert actions(analysis)[0][:2] == ("Bob", "send the invoices")
    assert analysis.data["superseded"] == []


@pytest.mark.parametrize(("reply", "owners"), [("Yes, please.", ["Bob"]), ("No, not yet.", [])])
async def test_an_offer_is_the_speakers_work_once_another_accepts_it(reply, owners):
    analysis = await notes("Bob: Shall I order the marquee?", f"Ann: {reply}")
    assert actions(analysis) == [(owner, "order the marquee", "unspecified") for owner in owners]


async def test_it_takes_no_work_from_its_owner_once_the_talk_has_moved_on():
    analysis = await notes(
        "Ann: Bob, could you repaint the stairwell?",
        "Bob: Okay. I'll need the colour chart from Cy.",
        "Cy: I'll send it over tonight.",
    )
    assert [owner for owner, _, _ in actions(analysis)] == ["Bob", "Cy"]
    assert "colour chart" in actions(analysis)[1][1] and analysis.data["superseded"] == []


async def test_it_is_what_another_could_not_do():
    analysis = await notes(
        "Ann: The fair is on the 9th. I can't print the tickets.", "Bob: I can print them."
    )
    ((owner, task, _),) = actions(analysis)
    assert owner == "Bob" and "tickets" in task


@pytest.mark.parametrize(
    "later",
    [
        ["Bob: That's too far. We're going to Bath instead."],
        [
            "Cy: I'll hire a band.",
            "Bob: Hang on, Dover is flooded.",
            "Ann: Oh. Scrap that, we'll go with Bath.",
        ],
    ],
)
async def test_a_decision_is_replaced_by_one_that_shares_no_word_with_it(later):
    data = (await notes("Ann: We've decided to go to Dover.", *later)).data
    assert ["Bath" in item["text"] for item in data["decisions"]] == [True]
    assert ["Dover" in item["text"] for item in data["superseded"]] == [True]
