"""Write a question's short forms as the sources that it is put to would write them."""

import re

from ...language.dates import MONTHS

#: Other initials fit too many runs of words in a long text.
_INITIALS = re.compile(r"\b[A-Z]{1,3}&[A-Z]{1,3}\b")
_ACRONYM = re.compile(r"\b[A-Z]{3,6}s?\b")
_WHATS = re.compile(r"\b(what|who|when|where|how)['’]s\b", re.IGNORECASE)
_SHORT_MONTH = re.compile(r"\b([A-Z][a-z]{2,3})\.?(?= \d)")


def as_written(question: str, text: str) -> str:
    """`text` is the sources', in lower case. What it has itself is left alone."""

    def has(word: str) -> bool:
        return word.lower() in text and bool(re.search(rf"\b{word.lower()}\b", text))

    def in_its_number(acronym: re.Match[str]) -> str:
        other = acronym[0][:-1] if acronym[0].endswith("s") else f"{acronym[0]}s"
        return other if not has(acronym[0]) and has(other) else acronym[0]

    def in_full(short: re.Match[str]) -> str:
        months = (month.title() for month in MONTHS if month.lower().startswith(short[1].lower()))
        return next((month for month in months if has(month) and not has(short[1])), short[0])

    question = _WHATS.sub(r"\1 is", question)
    question = _SHORT_MONTH.sub(in_full, _ACRONYM.sub(in_its_number, question))
    return _INITIALS.sub(lambda initials: words_for(initials[0], text), question)


def words_for(initials: str, text: str) -> str:
    """The text's one phrase with these initials, unless it has the initials themselves."""
    parts = ("(?:and|&)" if letter == "&" else rf"{letter}\w+,?" for letter in initials)
    pattern = re.compile(rf"\b(?:{initials}\b|{' '.join(parts)})", re.IGNORECASE)
    found = {words.lower().rstrip(",") for words in pattern.findall(text)}
    return found.pop() if len(found) == 1 and " " in min(found) else initials
