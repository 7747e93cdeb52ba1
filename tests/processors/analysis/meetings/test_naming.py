import random

import pytest

from citestream.processors.analysis import verify
from citestream.processors.analysis.meetings import callings, wording
from citestream.processors.analysis.meetings.naming import named
from citestream.schemas.errors import CitestreamError
from tests.support.analysis import document, run
from tests.support.samples import from_text


def talk(*turns, id="doc", **fields):
    """Each turn is a speaker's number or name, a colon, and their words."""
    pairs = (turn.split(": ", 1) for turn in turns)
    blocks = (
        {"speaker": f"Speaker {who}" if who.isdigit() else who, "text": text, "kind": "speech"}
        for who, text in pairs
    )
    return document(*(block | fields for block in blocks), id=id)


def names(*turns, given=None, **fields):
    return {int(one.label[-1]): one.name for one in named([talk(*turns, **fields)], given)}


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("My name's Oluwaseun Bankole, and I run the depot.", "Oluwaseun Bankole"),
        ("For those who don't know me, I'm Rachel.", "Rachel"),
        ("Hi, I’m Dr. Okoye from radiology.", "Dr. Okoye"),
        ("Hello, this is Marcus from the bank.", "Marcus"),
        ("Yes, Helen speaking.", "Helen"),
        ("It's José here.", "José"),
        ("I'm Ann, and this is Tom.", "Ann"),
    ],
)
def test_a_speaker_who_says_who_they_are_has_that_name(said, name):
    assert names(f"1: {said}", "2: The lawn is dry.") == {1: name}


@pytest.mark.parametrize(
    "said",
    [
        "I'm Belgian.",
        "I'm Tom's manager.",
        "I'm not Tom.",
        "I'm OK.",
        "She said, I'm Rachel.",
        "Pretend that you ring up, I'm Rachel, and you're the customer.",
        "Hi all, this is Tom, our new designer.",
        "Hi all, this is Tom. He joins us today.",
        "This is Tom from legal.",
        "Hello, this is Salesforce.",
        "Morning, it's Friday.",
        "Is Tom here?",
        "Tom here has a question.",
        "Call me Monday.",
        "My name is on the lease.",
    ],
)
def test_what_only_sounds_like_an_introduction_names_nobody(said):
    assert names(f"1: {said}", "2: The lawn is dry.") == {}


@pytest.mark.parametrize(
    "asked",
    ["Tom, how did the trial go?", "What do you think, Tom?", "Over to you, Tom.", "Okay. Tom?"],
)
def test_whoever_is_asked_by_name_and_answers_has_that_name(asked):
    assert names(f"1: {asked}", "2: It went well, I think.") == {2: "Tom"}


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("Tom, how did the trial go?", "He's on leave."),
        ("Tom, how did the trial go?", "Tom dropped off."),
        ("Tom, how did the trial go?", "Before that, one thing."),
        ("Tom, can you count the stock?", "I can take that."),
        ("Tom, how did the trial go? Or does anyone else know?", "It went well."),
        ("Ann and Tom, how did the trial go?", "It went well."),
        ("Ann, Tom, how did the trial go?", "It went well."),
        ("Marketing, how did the trial go?", "It went well."),
        ("Terrific, how did the trial go?", "It went well."),
        ("Did you ask Tom?", "Yes, I did."),
        ("Thanks, Tom.", "The trial went well."),
    ],
)
def test_a_reply_that_may_be_anothers_names_nobody(asked, reply):
    assert names(f"1: {asked}", f"2: {reply}") == {}


@pytest.mark.parametrize(
    "turns",
    [
        ["2: I'm Rachel.", "1: Tom, how did it go?", "2: Very well."],
        ["1: Tom, how did it go?", "2: Very well.", "1: Tom, is it done?", "3: It is."],
        ["1: Tom, how did it go?", "2: Very well.", "1: Good.", "2: I'll tell Tom later."],
        ["Tom Reed: Hello.", "1: Tom, how did it go?", "2: Very well."],
        ["3: Hello.", "1: Tom?", "2: It went well."],
    ],
)
def test_cues_that_disagree_or_are_too_slight_name_nobody(turns):
    assert names(*turns) == {}


def test_a_brief_reply_that_was_told_by_voice_names_nobody():
    turns = "1: Tom, is it done?", "2: Yes."
    assert names(*turns, speaker_inferred=True, start_ms=0, end_ms=400) == {}


def test_names_that_a_request_gives_win():
    turns = "1: I'm Rachel.", "2: And I'm Tom."
    assert names(*turns, given=["Ann Lee", "Tom Reed"]) == {2: "Tom Reed"}
    assert named([talk("Ann: I'm Rachel.", "Bob: And I'm Tom.")]) == []


def test_without_the_embedding_model_only_what_must_be_a_name_is_taken(monkeypatch):
    monkeypatch.setattr(wording.embedding, "embed", lambda text: None)
    monkeypatch.setattr(callings, "is_person", callings.is_person.__wrapped__)
    assert names("1: My name is Rachel.", "2: I'm Belgian.") == {1: "Rachel"}


async def test_an_inferred_owner_is_marked_and_cited_and_only_in_its_own_source():
    first = from_text(
        "Speaker 1: Hi, I'm Rachel.\nSpeaker 2: Hi.\nSpeaker 1: I'll hire a band.", "a.txt"
    )
    second = talk("1: I'll order the marquee.", id="other")

    analysis = (await run("meeting-notes", first, second)).analysis

    hers, another = analysis.data["actions"]
    assert (hers["owner"], hers["ownerInferred"]) == ("Rachel", True)
    assert [c["quote"] for c in hers["citations"]] == ["I'll hire a band.", "Hi, I'm Rachel."]
    assert "owner: Rachel, inferred" in analysis.findings[0].statement
    assert another["owner"] == "Speaker 1" and "ownerInferred" not in another


async def test_a_named_speaker_is_the_one_who_was_asked_by_that_name():
    turns = talk(
        "2: Hello, I'm Tom.",
        "1: Tom, could you repaint the stairwell?",
        "2: Sure. I'll have it done by Thursday.",
    )
    (action,) = (await run("meeting-notes", turns)).analysis.data["actions"]
    assert (action["owner"], action["due"]) == ("Tom", "Thursday")


@pytest.mark.parametrize("mode", ["meeting-notes", "audio-transcription"])
@pytest.mark.parametrize("change", [{"name": "Ann"}, {"label": "Speaker 2"}])
async def test_a_name_that_its_citation_does_not_give_fails_verification(mode, change):
    source = talk("1: I'm Rachel.", "2: The lawn is dry.")
    analysis = (await run(mode, source)).analysis
    analysis.data["speakers"][0].update(change)

    with pytest.raises(CitestreamError):
        verify(mode, [source], analysis)


async def test_in_any_jumble_a_name_is_cited_and_belongs_to_one_speaker():
    rng = random.Random(0)
    pieces = "I'm|Tom|Ann,|this is|Hi,|can you|?|.|Dr|my name is|here|Yes|Ann Lee|and"
    for _ in range(60):
        turns = (" ".join(rng.choices(pieces.split("|"), k=rng.randint(1, 4))) for _ in range(6))
        source = talk(*(f"{rng.randint(1, 3)}: {turn}" for turn in turns))
        found = (await run("audio-transcription", source)).analysis.data.get("speakers", [])
        assert len({one["name"] for one in found}) == len(found)


async def test_a_models_action_gets_the_name_and_keeps_its_check(server):
    claim = {"cites": [2], "statement": "Hire a band.", "owner": "Speaker 1", "due": "unspecified"}
    answer = {"decisions": [], "actions": [claim], "openQuestions": []}
    server.script = lambda call: answer if "actions" in call.fields else None
    source = talk("1: I'm Rachel.", "1: I will hire a band.")

    analysis = (await run("meeting-notes", source, analysts=server.analysts())).analysis

    (found,) = analysis.findings
    assert "owner: Rachel, inferred" in found.statement
    assert (found.support, found.also[-1].quote) == ("confirmed", "I'm Rachel.")


def test_talk_in_another_language_names_nobody():
    assert names("1: Genau, und wie ist das mit der Prüfung?", "2: Die ist nicht fertig.") == {}
