"""Terms that mean nearly the same, as `training/related.py` lists them."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("related.txt")


def related(asked: Iterable[str]) -> set[str]:
    """Other terms that may stand for the given ones."""
    given = set(asked)
    return {other for term in given for other in _lists().get(term, ())} - given


@cache
def _lists() -> dict[str, list[str]]:
    return {term: others for term, *others in map(str.split, FILE.read_text().splitlines())}
