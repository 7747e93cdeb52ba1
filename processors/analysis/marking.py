"""Give each finding its `support`, and list what stayed unconfirmed after the others."""

from collections.abc import Sequence

from ...schemas.analysis import Analysis, Finding
from .citing import cited_by, finding, places
from .prompting.examining import Examined

#: Of a long text, a model makes many more claims than a mode reports.
MOST_UNCONFIRMED = 20


def with_support(analysis: Analysis, examined: Sequence[Examined]) -> Analysis:
    """A mode sees only the claims that stand, so nothing in its result rests on the others."""
    standing: dict[object, list[Examined]] = {}
    doubted: dict[str, Finding] = {}
    for one in examined:
        claim = one.claim
        if one.stands:
            standing.setdefault(places(claim.citations), []).append(one)
        elif one.fate == "unconfirmed":
            found = finding(claim.said(), claim.citations, "unconfirmed", claim.arithmetic())
            doubted.setdefault(found.statement, found.model_copy(update={"check": one.check}))
    findings = [_marked(found, _behind(found, standing)) for found in analysis.findings]
    # Batches of claims may be checked in any order, and a resumed task must give the same result.
    listed = sorted(doubted.values(), key=lambda f: (f.source_id, f.block, f.start, f.statement))
    limitations = list(analysis.limitations)
    if len(listed) > MOST_UNCONFIRMED:
        limitations.append(
            f"Of {len(listed)} statements that could not be confirmed, "
            f"the first {MOST_UNCONFIRMED} are listed."
        )
    update = {"findings": findings + listed[:MOST_UNCONFIRMED], "limitations": limitations}
    return analysis.model_copy(update=update)


def _behind(found: Finding, standing: dict[object, list[Examined]]) -> list[Examined]:
    """A mode may add citations after a claim's own, as for an owner's name."""
    cited = cited_by(found)
    claims = (standing.get(places(cited[:end])) for end in range(len(cited), 0, -1))
    return next(filter(None, claims), [])


def _marked(found: Finding, citing_the_same: list[Examined]) -> Finding:
    """A mode may reword a claim, as in "Decision: …", or write a finding with no model."""
    if any(citation.sha256 for citation in cited_by(found)):
        return found
    behind = [one for one in citing_the_same if one.claim.statement.rstrip(".") in found.statement]
    closest = max(behind, key=lambda one: one.claim.said() in found.statement, default=None)
    checked = found.formula or (closest and closest.fate == "confirmed")
    support = found.support or ("confirmed" if checked else "quoted")
    check = found.check or (closest and closest.check)
    return found.model_copy(update={"support": support, "check": check})
