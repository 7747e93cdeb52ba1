"""When an answer counts as right."""

import re
from datetime import date

from rapidfuzz import fuzz

from citestream.processors.language.dates import moments
from citestream.processors.language.figures import figures
from citestream.processors.language.tokens import words

_DAYS = {"day": 1, "week": 7, "month": 30.4, "year": 365}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_ENDLESS = re.compile("perpetu|indefinite|until.* terminated", re.IGNORECASE)
_REGION = re.compile(r"(?:state|commonwealth|province) of ", re.IGNORECASE)
#: What a label may add after a party's name.
_DESCRIPTION = re.compile(
    r'["“]| \((?=.{12}|[A-Z]\w*\)\W*(?:\(|$))|,? (?:d/?b/?a|doing business|and (?:all of )?its'
    r"|a subsidiary|on behalf)\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


def overlaps(quote, spans):
    """Whether a quote shares half of the shorter text's word triples with one of the spans."""
    ours = words(quote)
    for span in spans:
        theirs = words(span.replace("<omitted>", " "))
        if size := min(3, len(ours), len(theirs)):
            one, other = _runs(ours, size), _runs(theirs, size)
            if 2 * len(one & other) >= min(len(one), len(other)):
                return True
    return False


def _runs(found, size):
    return set(zip(*(found[n:] for n in range(size)), strict=False))


def holds(value, labels):
    """Whether a value holds all the labels, and at most six or as many other words."""
    ours, theirs = _plain(value), [_plain(label) for label in labels]
    size = sum(map(len, theirs))
    held = all(f" {' '.join(label)} " in f" {' '.join(ours)} " for label in theirs)
    return held and len(ours) - size <= max(6 * len(labels), size)


def _plain(text):
    return [word for word in words(text) if word not in ("a", "an", "the")]


def equals(value, number):
    """Whether a value's first number is the labelled one, to its rounding and without its sign."""
    found = _NUMBER.search(value)
    return bool(found) and abs(float(found[0].replace(",", "")) - abs(float(number))) < 0.0151


def is_table_answer(value, question):
    """Whether a value is TAT-QA's answer. A figure counts without its currency and scale."""
    labels = question["answer"]
    if question["answer_type"] in ("arithmetic", "count"):
        return equals(value, labels)
    bare = [re.sub(r"(?<=\d) (?:thousand|million|billion)s?$", "", label) for label in labels]
    return bool(labels) and holds(value, bare)


def is_written_answer(value, statement, label):
    """By a label of `benchmarks/questions`. With no value, the whole statement must do."""
    sense, _, evidence = label.partition(": ")
    if sense in ("yes", "no"):
        return value in (sense, None) and evidence.lower() in statement.lower()
    accepted = filter(None, label.split(" | "))
    return any(
        holds(value or statement, one.split("; ")) or _rounds(value or "", one) for one in accepted
    )


def _rounds(value, label):
    """Whether a value such as "$4.3 billion" is a table's 4,262, rounded."""
    said = re.search(r"(\d[\d,]*(?:\.(\d+))?) [mb]illion", value)
    if not (said and _NUMBER.fullmatch(label)) or len(_NUMBER.findall(value)) > 1:
        return False
    ours, theirs = (float(number.replace(",", "")) for number in (said[1], label))
    return any(round(theirs / 1000**power, len(said[2] or "")) == ours for power in (1, 2))


def is_value(kind, value, labels):
    """Whether a value is CUAD's short answer for a kind, or for `parties` one of its names."""
    answer = labels[kind]["answer"] or ""
    if kind in ("name", "parties", "governing-law"):
        names = re.sub(r"\([^()]*[\"“”][^()]*\)", "", answer)
        names = re.split("[;,]" if kind == "governing-law" else ";", names)
        if kind == "parties":
            names += [_DESCRIPTION.split(name)[0] for name in answer.split(";")]
        if kind == "governing-law":
            # "England; Wales" is the label for "England and Wales".
            names = [_REGION.sub("", name) for name in (*names, " and ".join(names))]
        # The labelled names have typing errors of their own.
        return any(_is_name(value, name) for name in names)
    if "perpetual" in answer.lower() and _ENDLESS.search(value):
        return True
    if kind.startswith("renewal"):
        return any(abs(a - b) < 6 for a in _days(value) for b in _days(answer))
    day = _date(answer.partition(";")[0])
    if day and day == _date(value):
        return True
    # CUAD works a date of expiry out from the term.
    starts = [
        _date(labels[start]["answer"] or "") for start in ("effective-date", "agreement-date")
    ]
    terms = [(day - start).days for start in starts if day and start]
    if kind == "expiry" and not terms:
        return len(_days(value)) == len(_days(labels[kind]["spans"][0])) == 1
    return kind == "expiry" and any(abs(a - b) < 40 for a in _days(value) for b in terms)


def _is_name(value, name):
    ours, theirs = _plain(value), _plain(name)
    if ours and "".join(ours) == "".join(theirs):
        return True
    return len(ours) == len(theirs) and fuzz.ratio(" ".join(ours), " ".join(theirs)) > 92


def _days(text):
    """The periods in a text. "The third anniversary" is three years, and "year to year" one."""
    if ordinal := re.match(r"(\w+).* anniversary", text.lower()):
        counts = [n for n, name in enumerate(_ORDINALS, 1) if name == ordinal[1]]
        return [365 * int(n) for n in counts or re.findall(r"\d+", text)]
    if unit := re.search(r"(year|annual|month)(?:.to.\1|ly)?$", text.lower()):
        text = text if figures(text) else f"1 {unit[1].replace('annual', 'year')}"
    return [float(f.value) * _DAYS[f.unit] for f in figures(text) if f.unit in _DAYS]


def _date(text):
    if match := re.fullmatch(r"(\d\d?)/(\d\d?)/(\d\d|\d{4})", text.strip()):
        month, day, year = map(int, match.groups())
        parts = year + (0 if year > 99 else 1900 if year > 69 else 2000), month, day
    else:
        when = next((readings[0] for _, readings in moments(text)[0]), None)
        parts = (when.year, when.month, when.day) if when else (None,) * 3
    try:
        return date(*parts)
    except (TypeError, ValueError):
        return None
