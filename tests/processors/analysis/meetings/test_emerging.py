"""What a long meeting settles in loose talk, with the shipped weights."""

from citestream.processors.analysis.meetings.utterances import model
from citestream.processors.analysis.modes.meeting import MODE
from citestream.processors.language.tokens import word_stems
from tests.support.analysis import document, run

CHOICE = "Ann: So I think it should be the slate roof with copper gutters, that would be the best."
AGAIN = "Ann: So we want the slate roof with copper gutters, I think, and no skylight as well."
DISCUSSION = [
    "Bob: The slate roof costs more, and copper gutters last.",
    "Cy: Slate is heavy for that roof.",
    "Ann: Yeah.",
    "Bob: The gutters could be copper or zinc.",
    "Cy: Mm-hmm.",
] * 2


def meeting(*turns):
    chat = ["Ann: So how was the trip?", "Bob: It was fine, I think.", "Cy: Yeah.", "Ann: Okay."]
    pairs = (turn.split(": ", 1) for turn in (*chat * 40, *turns, *chat * 15))
    return document(*({"speaker": who, "text": text, "kind": "speech"} for who, text in pairs))


async def notes(*turns):
    return (await run("meeting-notes", meeting(*turns))).analysis


async def test_a_choice_that_nobody_calls_decided_is_listed_as_possible_and_is_no_finding():
    analysis = await notes(*DISCUSSION, CHOICE)
    (decision,) = analysis.data["decisions"]
    assert (decision["text"], decision["confidence"] < 0.5) == (CHOICE, True)
    assert analysis.findings and not any(CHOICE in one.statement for one in analysis.findings)
    assert analysis.summary.startswith("Found 0 decisions") and "in doubt: 1" in analysis.summary
    (remark,) = MODE.remarks(analysis)
    assert remark.text.startswith(f"Possible decision ({decision['citations'][0]['location']},")
    assert remark.text.endswith(CHOICE)


async def test_a_choice_that_is_said_again_is_one_item_that_cites_both():
    (twice,) = (await notes(*DISCUSSION, CHOICE, "Cy: Hm.", AGAIN)).data["decisions"]
    assert [f"Ann: {cited['quote']}" for cited in twice["citations"][:2]] == [AGAIN, CHOICE]
    assert twice["confidence"] < 0.5


async def test_a_choice_that_one_sentence_states_twice_is_listed_once():
    twice = f"{CHOICE[:-1]}, and we can have the slate roof with copper gutters as well."
    assert [one["text"] for one in (await notes(*DISCUSSION, twice)).data["decisions"]] == [twice]


async def test_a_possible_decision_that_is_taken_back_is_not_listed():
    analysis = await notes(*DISCUSSION, CHOICE, "Bob: Actually, forget the slate roof.")
    assert analysis.data["decisions"] == []


async def test_a_decision_that_is_made_outright_replaces_a_possible_one_on_its_subject():
    outright = "Bob: We've decided against the slate roof and the copper gutters."
    analysis = await notes(*DISCUSSION, CHOICE, "Cy: Hm.", outright)
    assert [item["text"] for item in analysis.data["decisions"]] == [outright]


async def test_small_talk_decides_nothing():
    assert (await notes()).data["decisions"] == []


def test_the_weights_hold_nothing_of_the_remote_control_that_they_were_fitted_on():
    weighed = {word for feature in model("salience").rows for word in feature.split()}
    assert weighed.isdisjoint(word_stems("remote control button battery rubber channel chip"))


async def test_the_summarys_counts_verify_when_a_list_holds_firm_and_possible_items():
    closed = ("Leeds depot", "York canteen", "print room")
    outright = [f"Bob: We've decided to close the {place}." for place in closed]
    promised = [f"Cy: I'll order the {thing} by Friday." for thing in ("marquee", "skip")]
    analysis = await notes(*DISCUSSION, CHOICE, "Cy: Hm.", *outright, *promised)
    assert analysis.summary.startswith("Found 3 decisions, 2 actions")
    assert len(analysis.data["decisions"]) == 4


async def test_only_what_is_firm_and_still_stands_may_be_acted_on():
    outright = "Bob: We've decided to close the Leeds depot."
    undone = ("Cy: I'll order the marquee by Friday.", "Bob: Actually, forget the marquee.")
    analysis = await notes(*DISCUSSION, CHOICE, "Cy: Hm.", outright, *undone)
    assert (len(analysis.data["decisions"]), len(analysis.data["superseded"])) == (2, 1)
    actionable = MODE.actionable(analysis)
    assert [one["text"] for one in actionable.pop("decisions")] == [outright]
    assert actionable == {"actions": [], "openQuestions": []}
