"""The clauses of a contract that its key points should hold."""

from collections.abc import Sequence

from ..extractive.excerpts import Excerpt, in_english

#: Each kind of clause, and its facet among the key points.
_FACETS = {
    "parties": "parties",
    "expiry": "term",
    "termination-for-convenience": "termination",
    "licence-grant": "duty",
    "limited-use": "duty",
    "return-or-destroy": "return",
    "liability-cap": "liability",
    "governing-law": "law",
}
#: A key point claims no kind, so a clause need not be as likely as an answer.
_POSSIBLE = 0.25
#: A likely clause of any other kind still goes before boilerplate, which is of no kind.
_OTHER, _LIKELY = "provision", 0.5


def main_terms(excerpts: Sequence[Excerpt]) -> dict[Excerpt, str]:
    """The likeliest clause of each kind, with its facet. The finders know only English."""
    if not in_english(excerpts):
        return {}
    from .clauses import Clauses  # It imports numpy, which other sources do without.

    clauses = Clauses(excerpts)
    facets = {kind: _OTHER for kind in clauses.kinds if kind not in _FACETS} | _FACETS
    return {
        clause.excerpt: facet
        for kind, facet in facets.items()
        for clause in clauses.find(kind, 1)
        if clause.probability > (_LIKELY if facet == _OTHER else _POSSIBLE)
    }
