"""Fit the models that tell what an utterance does, and where its task starts.

python -m training.meetings
"""

import random
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.meetings import ami, cue, talks
from citestream.processors.analysis.meetings.utterances import PAIRS, Act, clauses, task_start
from citestream.processors.analysis.meetings.wording import (
    WEIGHTS,
    around,
    gist,
    grams,
    name_parts,
    name_sense,
    read,
    role_sense,
    sense,
)
from citestream.processors.language.tokens import STOP_WORDS
from training.fitting import SEED, linear, logistic, matrix
from training.network import network

ACTS = dict(zip("CRANTHGFYXPDSWVQUO", Act, strict=True))
#: How often a frame is filled, if it has slots and if not.
FILLINGS, REPEATS = 40, 16
#: The share of an example's features that is left out, at random.
DROPPED = 0.1
#: The hidden units of the network for acts, and how many examples each of its features needs.
UNITS, COMMON = 32, 25
ABOUT = ("about", "on", "for", "with")
OVERHEARD, ASIDES = 20_000, 500
#: How often a phrase of each kind gets a date, where that is not as often as work does.
DATED = {"chatter": 0, "aside": 0, "dated": 0, "away": 0.8}
_WORDED = re.compile(
    r"\b(?:(?:I|we)(?:'ll| will| can|'m going|'m gonna|'re going|'re gonna)|(?:can|could) you|let's"
    r"|we (?:should|need|have to)|decided|agree|don't know)\b",
    re.IGNORECASE,
)
#: In AMI, what people say that they will do is nearly always done there and then.
_ASIDE = re.compile(
    r"\b(?:I(?:'ll| will| can|'m going to|'m gonna)|[Ll]et me) (?:just |uh |um )*(\w+ \w.*)"
)
_AUXILIARY = re.compile(
    r"(?:'ll|'m|'re| will| can| should) |\b(?:I|[Ww]e|[Yy]ou) (?=need|have|want)"
)
_OBJECT = re.compile(r"\bthe \w+(?= (?:to|for|with|in|on|from|about)\b|$)")
SLOT = re.compile(r"\{(\w+)\}")


class Example(NamedTuple):
    marked: str
    acts: str
    names: frozenset[str]

    @property
    def words(self):
        return read(self.marked.replace("^", ""), self.names)

    def grams(self):
        """With the task where the fitted model finds it, mistakes and all."""
        words = self.words
        return grams(words, task_start(words) if words else 0)


def sections(name):
    text = Path(__file__).with_name(name).read_text()
    for section in text.split("\n# ")[1:]:
        title, *lines = section.strip().splitlines()
        yield title, [entry for line in lines for entry in line.split(" | ")]


def gerund(phrase):
    verb, _, rest = phrase.partition(" ")
    if re.fullmatch(r"[^aeiou]*[aeiou][bgmnpt]", verb):
        verb += verb[-1]
    return f"{re.sub(r'(?<=[^e])e$', '', verb)}ing {rest}".strip()


def blurred(text, rng):
    """With made-up words, so that the model learns the frame and not what filled it."""

    def blur(word):
        is_kept = word[0] in STOP_WORDS or rng.random() < 0.3
        return word[0] if is_kept else "".join(rng.choices("bcfhjklmpqrvwxz", k=6))

    return re.sub(r"\b[a-z]{3,}\b(?!')", blur, text)


def filled(frame, phrases, rng):
    """One way to say it, with the openings, fillers and lost punctuation of real talk."""

    def phrase(slot):
        kind = rng.choice(["work", "work", "chatter"]) if slot[1] == "do" else slot[1]
        text = rng.choice(phrases[kind])
        if kind not in ("name", "due", "date", "working", "choosing") and rng.random() < 0.4:
            text = blurred(text, rng)
        if kind in ("work", "working") and "{due}" not in frame and rng.random() < 0.25:
            text += f" {rng.choice(phrases['due'])}"
        return text

    if rng.random() < 0.15:
        frame = _AUXILIARY.sub(rf"\g<0>{rng.choice(phrases['adverb'])} ", frame, count=1)
    text = SLOT.sub(phrase, frame)
    if rng.random() < 0.42:
        kept = re.match(r"\^?(?:I\b|\{name\})", frame)
        text = text if kept else re.sub(r"\w", lambda first: first[0].lower(), text, count=1)
        remark = blurred(rng.choice(phrases["fact"]), rng) + rng.choice([",", ", so", ", but"])
        is_remarked = "{" in frame and rng.random() < 0.2
        text = f"{remark if is_remarked else rng.choice(phrases['before'])} {text}"
    if rng.random() < 0.1 and len(text.split()) > 2:
        text = f"{text[:-1]} {rng.choice(phrases['after'])}{text[-1]}".replace(" ,", ",")
    elif rng.random() < 0.25 and len(text.split()) > 2:
        joint = rng.choice([",", ",", " because", ", since", " and", ", so"])
        text = f"{text[:-1]}{joint} {blurred(rng.choice(phrases['fact']), rng)}{text[-1]}"
    text = re.sub(r"\w", lambda first: first[0].upper(), text, count=1)
    return re.sub(r"[,.?]", "", text) if rng.random() < 0.12 else text


def written(phrases, rng):
    phrases = phrases | {
        "working": [*map(gerund, phrases["work"])],
        "choosing": [*map(gerund, phrases["choice"])],
    }
    names = name_parts(phrases["name"])
    for acts, frames in sections("meetings_utterances.txt"):
        for frame in frames:
            names_it = acts.endswith("W") and re.search(r"\{(?:work|job|option|cho)", frame)
            times = FILLINGS * (2 if "{do}" in frame else 1) if "{" in frame else REPEATS
            for _ in range(times):
                # Not all who are named are there.
                known = names if rng.random() < 0.75 else frozenset()
                yield Example(filled(frame, phrases, rng), acts + "V" * bool(names_it), known)


def spoken():
    for talk in talks("train"):
        turns = [line.split(": ", 1) for line in talk.marked]
        names = name_parts(speaker for speaker, _ in turns)
        for _, turn in turns:
            for sentence in re.split(r"(?<=[.?!]) (?=[A-Z])|(?<=#[A-Z]) |(?<=#[A-Z]{2}) ", turn):
                text, _, acts = sentence.partition("#")
                parts = list(clauses(text))
                for n, part in enumerate(parts):
                    own = acts[n] if len(acts) == len(parts) > 1 else acts
                    yield from [Example(part, own, names)] * 8


def regressions(rows, labels, counts):
    """The weights and biases of a quick logistic regression for each label."""
    # No one run of words may carry an act alone.
    rows = rows.copy()
    rows.data *= np.random.default_rng(SEED).random(rows.nnz) > DROPPED
    rows.eliminate_zeros()
    quick = {"C": 0.3, "solver": "liblinear", "dual": True, "tol": 0.02, "random_state": SEED}
    fitted = [
        LogisticRegression(**quick).fit(rows[count > 0], label[count > 0], count[count > 0])
        for label, count in zip(labels.T, counts.T, strict=True)
    ]
    return np.vstack([one.coef_ for one in fitted]).T, np.ravel([one.intercept_ for one in fitted])


def fit_acts(examples, plain):
    """AMI adds no word to those of the written examples, so its topic cannot be learnt."""
    features = [example.grams() for example in examples]
    known = {name for own in features for name in own}
    features += [
        {name: 1.0 for name in example.grams() if name in known or name.startswith("s ")}
        for example in plain
    ]
    rows, names = matrix(features, least=5)
    letters = {act: letter for letter, act in ACTS.items()}
    letters |= {label: "".join(map(letters.get, pair)) for label, pair in PAIRS.items()}
    done = [set(one.acts) for one in (*examples, *plain)]
    labels = np.array([[not own.isdisjoint(marks) for marks in letters.values()] for own in done])
    counts = 1.0 + labels
    # Real talk is full of yes and no, so it is no example against those.
    counts[len(examples) :, [marks in "YXU" for marks in letters.values()]] = 0
    weights, bias = regressions(rows, labels, counts)
    common = np.flatnonzero(rows.getnnz(axis=0) >= COMMON)
    deep = network(rows[:, common], labels, counts, UNITS)
    hidden = np.zeros((len(names), UNITS))
    hidden[common] = deep.hidden
    # The two err in different places, so each has half the say.
    units = [f"unit {n}" for n in range(UNITS)]
    weights, bias = np.hstack([weights / 2, hidden]), np.r_[bias / 2, deep.hidden_bias]
    # Few distinct values make for a small file.
    weights = np.round(weights * 32) / 32
    return (
        linear([*letters, *units], names, weights, bias, 0.02),
        linear(letters, units, deep.output / 2, deep.output_bias / 2),
    )


def fit_task_start(examples):
    features, starts = [], []
    for example in examples:
        if "^" in example.marked:
            words, start = example.words, example.marked.index("^")
            features += around(words)
            starts += [word.start <= start < word.end for word in words]
    return logistic(features, starts, least=4, smallest=0.04)


def overheard(meetings, rng):
    """Real talk that nobody minuted. What is not worded as an act is taken to be none."""
    found = []
    for document, labels in meetings:
        names = name_parts(block.speaker or "" for block in document.blocks)
        minuted = labels["actions"] | labels["decisions"]
        for block in document.blocks:
            if cue(block) not in minuted and len(block.text.split()) > 4:
                found.append(Example(block.text, "", names))
    plain = [example for example in found if not _WORDED.search(example.marked)]
    asides = [task[1] for example in found if (task := _ASIDE.search(example.marked))]
    return rng.sample(plain, OVERHEARD), rng.sample(asides, ASIDES)


def fit_substance(phrases, asides, rng):
    """Work and choices against chatter, with the embedding and without."""
    features, senses, labels = [], [], []
    kinds = {kind: phrases[kind] for kind in ("work", "job", "choice", "option", "chatter", "away")}
    verbs = {text.split()[0] for text in phrases["work"] if text.split()[1] == "the"}
    verbs -= {text.split()[0] for text in phrases["chatter"]}
    kinds["brief"] = [f"{verb} {rng.choice(['it', 'them', 'that'])}" for verb in sorted(verbs)]
    # Work may be for a person, or be "it", as chatter often is.
    kinds["vague"] = [
        _OBJECT.sub(rng.choice(["it", "that", "them", rng.choice(phrases["name"])]), text, count=1)
        for text in phrases["work"]
        if _OBJECT.search(text) and len(text.split()) > 4
    ]
    # "Go through the slides" is chatter, and work once it has a deadline.
    doing = {text.split()[0] for text in phrases["work"]} - {"be", "see", "let"}
    deadlines = [due for due in phrases["due"] if due.startswith(("by", "before", "tomorrow"))]
    kinds["dated"] = [
        f"{text} {rng.choice(deadlines)}"
        for text in phrases["chatter"]
        if text.split()[0] in doing and " the " in text and "you" not in text
    ]
    for kind, texts in (kinds | {"aside": asides}).items():
        is_chatter = kind in ("chatter", "away", "aside")
        # Chatter has subjects too, so that a subject alone must not make work of it.
        about = [f"{text} {rng.choice(ABOUT)} {rng.choice(phrases['job'])}" for text in texts]
        for text in [*texts, *about * (kind in ("work", "chatter"))]:
            meant = sense(text)
            for _ in range(1 if kind in ("aside", "dated") else 8 if text in texts else 2):
                said = blurred(text, rng) if rng.random() < 0.2 else text
                if rng.random() < DATED.get(kind, 0.3):
                    said += f" {rng.choice(phrases['due'])}"
                elif rng.random() < 0.2 * is_chatter:
                    said += f" {rng.choice(phrases['here'])}"
                features.append(gist(read(said, frozenset()), said))
                senses.append(meant)
                labels.append(not is_chatter)
    both = [words | meant for words, meant in zip(features, senses, strict=True)]
    # Work is of any kind and chatter of few, so a task that is like neither is more often work.
    counts = [1 + 1.5 * is_work for is_work in labels]
    return (logistic(own, labels, 0.15, least=8, weights=counts) for own in (both, features))


def fit_roles(phrases):
    """People and teams against things."""
    both = [(text, kind == "role") for kind in ("role", "thing") for text in phrases[kind]]
    senses = [role_sense(re.sub(r"^(?:the|our|my) ", "", text)) for text, _ in both]
    return logistic(senses, [is_role for _, is_role in both], strength=3)


def fit_persons():
    """People's names against other words with a capital."""
    both = [
        (name, kind == "person") for kind, own in sections("meetings_names.txt") for name in own
    ]
    return logistic(
        [name_sense(name) for name, _ in both], [is_name for _, is_name in both], least=3
    )


if __name__ == "__main__":
    rng, phrases = random.Random(SEED), dict(sections("meetings_phrases.txt"))
    verbs = {text.split()[0] for kind in ("work", "choice") for text in phrases[kind]}
    (WEIGHTS / "verbs.txt").write_text(
        textwrap.fill(" ".join(sorted(verbs)), 100, break_on_hyphens=False) + "\n"
    )
    examples = [*written(phrases, rng), *spoken()]
    meetings = list(ami("train"))
    plain, asides = overheard(meetings, rng)
    fit_task_start(examples[::3]).save("task_start", WEIGHTS)
    acts, output = fit_acts(examples, plain)
    acts.save("acts", WEIGHTS)
    output.save("acts_output", WEIGHTS)
    fit_roles(phrases).save("roles", WEIGHTS)
    fit_persons().save("persons", WEIGHTS)
    with_sense, without = fit_substance(phrases, asides, rng)
    with_sense.save("substance", WEIGHTS)
    without.save("substance_words", WEIGHTS)
