"""Deadlines, in the words that were used."""

import re

from ...language.dates import MONTHS, WEEKDAYS
from ...language.numerals import ORDINALS


def _pattern(text: str) -> re.Pattern[str]:
    """Lines are joined, and `'` stands for either apostrophe, which some transcribers set apart."""
    return re.compile(re.sub(r"\n\s*", "", text).replace("'", " ?['’]"), re.IGNORECASE)


#: "May" needs its capital, and "mar" is no month.
_MONTH = rf"(?:(?-i:May)|{'|'.join(m for m in MONTHS if m != 'may')}|jan|feb|aug|sept?|oct|nov|dec)"
_DAY = rf"(?:\d\d?(?:st|nd|rd|th)?|(?:twenty[- ]|thirty[- ])?(?:{'|'.join(ORDINALS)}))"
_CLOCK = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|noon|midnight|lunch(?:time)?|\w+ o'clock)"
#: A day in words must end its clause, as "by the second floor" does not.
_ENDS = r"(?=$|[,.?!;]| (?:if|and|so|at|then|please)\b)"
_WHEN = rf"""(?:(?:(?:next|this|coming) )?(?:{"|".join(WEEKDAYS)})
    |(?:the day after )?tomorrow|today|tonight|over the weekend|this (?:morning|afternoon|evening)
    |(?:the )?(?:next|this) (?:week|month|quarter|year|sprint|meeting)
    |(?:the )?(?:end|start|middle|close) of (?:the |this |next )?
    (?:day|week|month|quarter|year|business|sprint|{_MONTH})
    |(?:the )?{_DAY} (?:of )?{_MONTH}(?: \d{{4}})?|{_MONTH} (?:the )?{_DAY}(?:,? \d{{4}})?
    |\d{{4}}-\d\d-\d\d|EOD|EOW|ASAP|as soon as possible
    |(?:(?:right|straight) )?after (?:this|the|our) (?:call|meeting)|(?:right|straight) after this)
    (?: morning| afternoon| evening| next week)?(?: at {_CLOCK})?"""
DUE = _pattern(
    rf"""\b(?:(?:by|on|due(?: on| by)?|deadline(?: is)?)
    [ ](?P<plain>(?:{_CLOCK} (?:on )?)?{_WHEN}|{_CLOCK}|{_MONTH}
    |the \d\d?(?:st|nd|rd|th)|(?<=by )the {_DAY}{_ENDS}|Q[1-4]|
    \d\d?/\d\d?(?:/\d+)?)
    |(?:before|until|till|no later than) (?:{_WHEN}|{_CLOCK})
    |(?:within|in) (?:the next )?[\w-]+ (?:business |working )?(?:hour|day|week|month)s?
    |(?P<bare>{_WHEN}))\b(?!'s)"""
)
_ABOUT_A_DAY = _pattern(r"\b(?:from|of|about|last|since|for|to|the|every|this) $")
#: A date after these is no deadline: "the agenda for the meeting on Friday", "but Monday is bad".
_AN_EVENT = _pattern(r"\b(?:for|from|of|about) (?:the|our|your|their|my|an?) (?:\S+ ){1,2}$")
_ANOTHER_CLAUSE = _pattern(
    r"""\b(?:because|since|although|but|(?:and|as|so) (?:the|our|it|they|there)(?: \w+){0,2}
    [ ](?:is|are|was|were|will)|(?:that|which|who) (?:is|are|was|were|came|arrived))\b|\bnot $"""
)


def split_due(task: str) -> tuple[str, str | None]:
    """A task, less a deadline that ends it, and that deadline."""
    deadlines = [
        due
        for due in DUE.finditer(task)
        if not (due["bare"] and _ABOUT_A_DAY.search(task, 0, due.start()))
        and not _ANOTHER_CLAUSE.search(task, 0, due.start())
        and not (_is_occasion(due) and _AN_EVENT.search(task, 0, due.start()))
    ]
    if not deadlines:
        return task, None
    due = min(deadlines, key=lambda due: bool(due["bare"]))
    rest = task[: due.start()].rstrip(" ,(") if not task[due.end() :].strip(")") else task
    return rest or task, due["plain"] or due[0]


def fronted_due(opening: str) -> str | None:
    """The deadline in the words before a task, as in "By Friday, I will"."""
    due = DUE.search(opening)
    if due is None or _ABOUT_A_DAY.search(opening, 0, due.start()):
        return None
    # More than "so" or "okay" before it is another clause, whose date this is.
    return None if len(opening[: due.start()].split()) > 2 else due["plain"] or due[0]


def _is_occasion(due: re.Match[str]) -> bool:
    """Whether it may say when something takes place, as "by Friday" cannot."""
    return bool(due["bare"]) or due[0].lower().startswith("on ")
