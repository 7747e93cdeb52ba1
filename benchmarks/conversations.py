"""How many of the turns that answer a question are among the first ten recalled, and how often
`coverage` and `ask` are right.

    CITESTREAM_CORPUS=corpus python -m benchmarks.conversations

Each turn is an episode of its own. To make a conversation longer and its questions harder, the
other friends' sessions are added to it under the same two names. The meetings are QMSum's, whose
labels are long stretches, so there a query counts if any labelled turn is among the ten.
"""

import asyncio
import json
import re
import statistics
from collections import namedtuple
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from benchmarks.answers import calibration_error
from benchmarks.peers import corpus
from citestream.processors.inference.embedding import embed
from citestream.schemas.request import Scope
from tests.support.memory import answered, found_for, indexed, recalled, turn

FOLDER = Path(__file__).with_name("conversations")
#: These lengthen every friendship but their own, to about 600 turns.
OTHERS = ("bakery", "carpentry", "games", "band", "coaching", "pottery", "farming")
FRIENDS = (*OTHERS, "shelter", "theatre", "sailing")
FITTED = (*OTHERS[:5], "shelter", "assistant", "notes", "jottings")
HELD_OUT = ("pottery", "farming", "theatre", "sailing")
FITTED_MEETINGS = ("Bed016", "ES2004c", "TS3004a")

_embed = cache(embed)

Verdict = namedtuple("Verdict", "has_answer confidence is_given is_right is_supported")


def read(name):
    """The turns as day, text and label; and the questions, each with its labels."""
    turns, questions, day = [], [], None
    for line in (FOLDER / f"{name}.txt").read_text().splitlines():
        if line.startswith("#"):
            day = datetime.fromisoformat(line[2:]).replace(tzinfo=UTC)
        elif line.startswith("?"):
            labels, question = line[1:].split(" | ")
            questions.append((question, labels.split()))
        else:
            turns.append((day, *re.fullmatch(r"(.*?)(?: \{(\w+)\})?", line).groups()))
    return turns, questions


def lengthened(name):
    """Its turns, among those of the other friends."""
    turns = read(name)[0]
    for other in [one for one in OTHERS if one != name and name in FRIENDS][:6]:
        names = dict(zip(_speakers(other), _speakers(name), strict=True))
        turns += [(day, _renamed(text, names), None) for day, text, _ in read(other)[0]]
    return sorted(turns, key=lambda one: one[0])


def misattributed(name, questions):
    """Those that one turn answers, asked about the wrong friend."""
    one, other = _speakers(name)
    return [
        (_renamed(text, {one: other, other: one}), wanted)
        for text, wanted in questions
        if name in FRIENDS and len(wanted) == 1 and (one in text) != (other in text)
    ]


def _speakers(name):
    return [text.partition(":")[0] for _, text, _ in read(name)[0][:2]]


def _renamed(text, names):
    return re.sub("|".join(names), lambda name: names[name[0]], text)


def conversation(name, long=True):
    """An index, and each question with the tasks that answer it.

    Other friends may answer what these two leave open, so a long one has no such questions.
    """
    turns, questions = read(name)
    tasks, records = {}, []
    for n, (day, text, label) in enumerate(lengthened(name) if long else turns):
        tasks[label] = f"t{n}"
        scope = Scope(user="ana", session=f"{day:%F}")
        records += turn(f"t{n}", text, n, scope, captured_at=day, vector=_embed)
    asked = [(text, {tasks[one] for one in own}) for text, own in questions if own or not long]
    return indexed(records), asked


def meeting(path):
    scope, lines = Scope(user="ana", session="meeting"), enumerate(path.read_text().splitlines(), 1)
    records = [one for n, text in lines for one in turn(f"t{n}", text, n, scope, vector=_embed)]
    queries = json.loads(path.with_suffix(".labels.json").read_bytes())["queries"]
    return indexed(records), [
        (one["query"], {f"t{n}" for first, last in one["lines"] for n in range(first, last + 1)})
        for one in queries
    ]


def shares(index, questions):
    """For each question, the share of its turns among the ten; then with their neighbours too."""
    for question, wanted in questions:
        items = found_for(index, question, meaning=True).observations[:10]
        nested = [other for item in items for other in item.neighbours or ()]
        yield [
            len(wanted & {one.citation.task_id for one in found}) / len(wanted)
            for found in (items, items + nested)
        ]


def verdicts(index, questions):
    for question, wanted in questions:
        data = asyncio.run(answered(index, question)).data
        is_right = any(one["sourceId"] in wanted for one in data["citations"])
        is_supported = recalled(index, question, meaning=True).coverage == "supported"
        yield Verdict(
            bool(wanted), data["confidence"], bool(data["answer"]), is_right, is_supported
        )


def show(name, rows):
    columns = " | ".join(f"{statistics.mean(column):.0%}" for column in zip(*rows, strict=True))
    print(f"| {name} | {len(rows)} | {columns} |", flush=True)


def main():
    held_out = {name: conversation(name) for name in HELD_OUT}
    print("| Data | Questions | Among the first ten | With their neighbours |")
    print("| --- | --- | --- | --- |")
    show("Fitted on", [row for name in FITTED for row in shares(*conversation(name))])
    show("Held out", [row for one in held_out.values() for row in shares(*one)])
    wrong = [(index, misattributed(name, own)) for name, (index, own) in held_out.items()]
    show("Held out, about the wrong friend", [row for one in wrong for row in shares(*one)])
    paths = sorted(corpus().glob("meeting/*.txt"))
    meetings = (meeting(path) for path in paths if path.stem not in FITTED_MEETINGS)
    show(
        "QMSum, held out",
        [[share > 0 for share in row] for one in meetings for row in shares(*one)],
    )
    rows = [row for name in HELD_OUT for row in verdicts(*conversation(name, long=False))]
    given, answerable = [one for one in rows if one.is_given], sum(one.has_answer for one in rows)
    error = calibration_error([(one.confidence, one.is_right) for one in given if one.confidence])
    print(
        f"\nOf {len(rows)} held-out questions, {answerable} have an answer. `ask` gives "
        f"{len(given)}, {sum(one.is_right for one in given)} rightly, with a calibration error of "
        f"{error:.2f}. `coverage` disagrees on {sum(o.is_given != o.is_supported for o in rows)}."
    )


if __name__ == "__main__":
    main()
