"""The few phrases that modes write themselves."""

from collections.abc import Sequence

from ....schemas.analysis import Finding
from ...language.markers import ends_sentence


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def digest(findings: Sequence[Finding]) -> str:
    """A summary made of some findings' own statements."""
    texts = [found.statement for found in findings]
    closed = [text if ends_sentence(text) else text.rstrip(",;:") + ";" for text in texts[:-1]]
    return " ".join(closed + texts[-1:])
