import pytest

from tests.support.analysis import document, run
from tests.support.reporting import analysed
from tests.support.samples import example, from_text

MODE = "meeting-notes"
NOBODY = NEVER = "unspecified"


def talk(*turns):
    pairs = (turn.split(": ", 1) for turn in turns)
    return document(*({"speaker": who, "text": text, "kind": "speech"} for who, text in pairs))


def actions(analysis):
    return [(item["owner"], item["task"], item["due"]) for item in analysis.data["actions"]]


async def notes(source, **fields):
    return (await run(MODE, source, **fields)).analysis


async def test_the_example_meeting_gives_its_decisions_actions_and_open_question():
    analysis = await notes(example("meeting.vtt"))
    assert actions(analysis) == [
        ("Marcus", "send the sensor data to Tidewater", "Friday"),
        ("Elena", "review the revised contract", "before next Tuesday"),
        ("Marcus", "draft the safety checklist", NEVER),
    ]
    assert ["Sheffield" in item["text"] for item in analysis.data["decisions"]] == [True, False]
    (question,) = analysis.data["openQuestions"]
    assert "Who pays" in question["text"]


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["Ann: I’ll water the plants tomorrow."], [("Ann", "water the plants", "tomorrow")]),
        (["Ann: By Friday, I will book the hall."], [("Ann", "book the hall", "Friday")]),
        (
            ["Ann: I'll check the notes from Monday."],
            [("Ann", "check the notes from Monday", NEVER)],
        ),
        (
            ["Ann: I'll email the minutes of this this meeting."],
            [("Ann", "email the minutes of this this meeting", NEVER)],
        ),
        (["Ann: We need to update the roadmap."], [(NOBODY, "update the roadmap", NEVER)]),
        (["Ann: Bob said I will send the deck."], [(NOBODY, "send the deck", NEVER)]),
        (["Ann: Could you book the hall?", "Bob: Sure."], [("Bob", "book the hall", NEVER)]),
        (
            ["Ann: I will draft the memo by 3 March and Bob will review the budget."],
            [("Ann", "draft the memo", "3 March"), ("Bob", "review the budget", NEVER)],
        ),
        (["Ann: I 'm gonna book the hall ."], [("Ann", "book the hall", NEVER)]),
        (["Ann: I'll have to book the hall."], [("Ann", "book the hall", NEVER)]),
        (["Ann: You will need to repaint the logo."], [(NOBODY, "repaint the logo", NEVER)]),
        (
            ["Ann: I'll write the agenda for the meeting by Friday."],
            [("Ann", "write the agenda for the meeting", "Friday")],
        ),
        (["Ann: Bob, can you book the hall?", "Bob: Sorry, I can't."], []),
        (["Ann: I will not send the deck by Friday."], []),
        (["Ann: Maybe I'll send the deck."], []),
        (["Ann: If I will send the deck, tell me."], []),
        (["Ann: I'll start with the agenda."], []),
        (["Ann: It will rain on Friday. The Act will collect new taxes."], []),
    ],
)
async def test_an_action_has_only_the_owner_and_deadline_that_were_said(turns, expected):
    assert actions(await notes(talk(*turns))) == expected


@pytest.mark.parametrize(
    "task",
    [
        "write the agenda for the board meeting on Friday",
        "book a room for our workshop next week",
        "send the deck, and the launch is on 3 March",
        "send the deck, but not by Friday",
        "call the client because the office is shut until Monday",
        "check the invoice that came on Monday",
    ],
)
async def test_the_date_of_something_else_is_no_deadline(task):
    assert actions(await notes(talk(f"Ann: I will {task}."))) == [("Ann", task, NEVER)]


async def test_without_labels_i_will_has_no_owner_and_the_notes_say_so():
    analysis = await notes(document({"text": "I will send the deck by Friday.", "kind": "speech"}))
    assert actions(analysis) == [(NOBODY, "send the deck", "Friday")]
    assert any("no known owner" in note for note in analysis.limitations)


@pytest.mark.parametrize(
    "said",
    [
        "We haven't decided on the venue.",
        "If we agreed on Leeds, it costs more.",
        "Have we agreed?",
    ],
)
async def test_what_was_not_decided_is_no_decision(said):
    assert (await notes(talk(f"Ann: {said}", "Bob: Right."))).data["decisions"] == []


@pytest.mark.parametrize("speaker", ["Ann", None])
async def test_a_question_that_is_called_open_is_listed_once(speaker):
    said = ["One question is still open.", "Who will pay for tests?", "Hm."]
    analysis = await notes(
        document(*({"speaker": speaker, "text": text, "kind": "speech"} for text in said))
    )
    (question,) = analysis.data["openQuestions"]
    assert question["citations"][0]["quote"] == "Who will pay for tests?"


async def test_written_minutes_are_read_by_their_headings():
    minutes = (
        "## Decisions\n\n- Launch in Leeds\n\n## Action items\n\n- Bob to print flyers by Monday\n"
    )
    analysis = await notes(from_text(minutes, "minutes.md"))
    assert actions(analysis) == [("Bob", "print flyers", "Monday")]
    assert len(analysis.data["decisions"]) == 1


async def test_a_typed_transcripts_labels_are_owners_and_stay_out_of_the_quote():
    typed = "[10:01] Ann: Hello.\n[10:02] Bob: I will book the hall.\n[10:03] Ann: Thanks.\n"
    analysis = await notes(from_text(typed, "call.txt"))
    assert actions(analysis) == [("Bob", "book the hall", NEVER)]
    assert analysis.findings[0].quote == "I will book the hall."


async def test_talk_in_another_language_is_said_to_need_a_model():
    analysis = await notes(talk("Ann: Ich schicke die Folien bis Freitag an den Kunden."))
    assert any("not in English" in note for note in analysis.limitations)


async def test_a_model_cannot_invent_an_owner_or_a_date(server):
    def action(owner, due):
        return {"cites": [1], "statement": "Send the deck.", "owner": owner, "due": due}

    claims = [action("Ann", "Friday"), action("Carl", "Friday"), action("Ann", "7 March")]
    answer = {"decisions": [], "actions": [*claims, action("I", "")], "openQuestions": []}

    def script(call):
        if call.is_repair:
            return dict.fromkeys(call.fields)
        return answer if "actions" in call.fields else None

    server.script = script
    analysis = await notes(talk("Ann: I will send the deck by Friday."), analysts=server.analysts())
    assert actions(analysis) == [
        ("Ann", "Send the deck.", "Friday"),
        (NOBODY, "Send the deck.", NEVER),
    ]
    assert len(analysis.rejected) == 2


async def test_a_model_cannot_swap_the_deadlines_of_one_line(server):
    claim = {"cites": [1], "statement": "Send the deck.", "owner": "Ann"}
    claims = [claim | {"due": "Monday"}, claim | {"due": "Friday"}]
    answer = {"decisions": [], "actions": claims, "openQuestions": []}

    def script(call):
        if call.is_repair:
            return dict.fromkeys(call.fields)
        return answer if "actions" in call.fields else None

    server.script = script
    said = talk("Ann: I'll send the deck by Friday and the budget by Monday.")
    analysis = await notes(said, analysts=server.analysts())
    assert actions(analysis) == [("Ann", "Send the deck.", "Friday")]


async def test_a_model_takes_notes_from_every_part_of_a_long_meeting(server):
    def script(call):
        claims = [{"cites": [n], "statement": t} for n, t in call.lines.items() if "agreed" in t]
        found = {"decisions": claims, "actions": [], "openQuestions": []}
        return found if "decisions" in call.fields else None

    server.script = script
    turns = [f"Ann: We {'saw' if n % 200 else 'agreed on'} crate {n}." for n in range(1000)]
    analysis = await notes(talk(*turns), analysts=server.analysts(context=4096))
    assert [item["citations"][0]["block"] for item in analysis.data["decisions"]] == [
        *range(0, 1000, 200)
    ]


def noting(call, **wanted):
    """A model's notes: under each field, the lines that hold its words."""
    found = {field: [] for field in call.fields}
    for field, words in wanted.items():
        more = {"owner": NOBODY, "due": NEVER} if field == "actions" else {}
        lines = call.lines.items()
        found[field] = [{"cites": [n], "statement": t, **more} for n, t in lines if words in t]
    return found


async def test_a_later_part_of_a_long_meeting_overturns_what_a_model_noted_earlier(server):
    def script(call):
        if "overturned" in call.fields:
            return {"overturned": [{"pair": n} for n, t in call.lines.items() if "Hull" in t]}
        return noting(call, decisions="depot") if "decisions" in call.fields else None

    server.script = script
    filler = [f"Ann: We saw crate {n}." for n in range(600)]
    turns = ["Ann: The depot goes to Leeds.", *filler, "Bob: The depot goes to Hull."]
    data = (await notes(talk(*turns), analysts=server.analysts(context=4096))).data
    assert ["Hull" in item["text"] for item in data["decisions"]] == [True]
    assert [[c["block"] for c in item["citations"]] for item in data["superseded"]] == [[0, 601]]


async def test_a_model_that_misses_a_withdrawal_does_not_list_the_action(server):
    server.script = lambda call: noting(call, actions="I'll") if "actions" in call.fields else None
    turns = ["Bob: I'll order the marquee.", "Ann: No, forget that.", "Cy: I'll hire a band."]
    analysis = await notes(talk(*turns), analysts=server.analysts())
    assert ["band" in task for _, task, _ in actions(analysis)] == [True]
    assert ["marquee" in item["text"] for item in analysis.data["superseded"]] == [True]


def test_the_report_does_not_give_a_notes_confidence_as_a_share_that_was_right():
    made = analysed(MODE, [example("meeting.vtt")])
    for shown in (made.markdown, made.html):
        assert "ranks the items" in shown and "were right in tests" not in shown
