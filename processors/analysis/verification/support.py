"""What a statement may rest on: what it cites, the request's own words, and our arithmetic."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from ....schemas.analysis import Citation, Finding
from ....schemas.evidence import Document
from ....schemas.request import Rule, alternatives
from ..citing import cited_by
from .values import unsupported

_PLACE = re.compile(r"\b(page|paragraph|line|slide|image|seconds)[: ](\d[\d.-]*\d|\d)\b", re.I)


class SupportChecker:
    """One task's support check, the same when a model answers and when a report is verified."""

    def __init__(
        self,
        documents: Sequence[Document],
        instruction: str | None,
        rules: Sequence[Rule] | None,
    ) -> None:
        self._documents = {document.id: document for document in documents}
        self._asked = [instruction or "", *(words for r in rules or () for words in _words(r))]
        names = {name for document in documents for name in (document.id, document.name)}
        names |= {rule.id for rule in rules or ()}
        # The 7 in `nda-7.pdf` is neither a figure to check nor support for one.
        names = sorted((n for n in names if re.search(r"[^\W\d]", n)), key=len, reverse=True)
        numbered = [re.escape(name) for name in names if re.search(r"\d|[._-]", name)]
        self._names = re.compile(rf"(?<!\w)(?:{'|'.join(numbered) or '(?!)'})(?!\w)")
        self._asked += [d.name for d in documents if d.name not in names]

    def lacking(
        self, texts: Iterable[str], cited: Sequence[Citation], terms: Iterable[str] = ()
    ) -> list[str]:
        """The values in `texts`, and the `terms`, that `cited` does not support."""
        if any(citation.sha256 for citation in cited):
            return []  # What a picture shows cannot be checked against text.
        missing = [value for text in texts for value in self._check(text, cited, [], ())]
        return list(dict.fromkeys(missing + unsupported("", self.evidence(cited), terms)))

    def lacking_in_summary(
        self, text: str, findings: Sequence[Finding], totals: Iterable[Decimal | float] = ()
    ) -> list[str]:
        cited = [citation for found in findings for citation in cited_by(found)]
        stated = [self._names.sub(" ; ", found.statement) for found in findings]
        return self._check(text, cited, stated, totals)

    def evidence(self, cited: Sequence[Citation]) -> list[str]:
        speakers = {
            self._documents[citation.source_id].blocks[citation.block].speaker or ""
            for citation in cited
            if citation.block is not None
        }
        return [*(citation.quote for citation in cited), *sorted(speakers), *self._asked]

    def _check(
        self, text: str, cited: Sequence[Citation], more: list[str], ours: Iterable[Decimal | float]
    ) -> list[str]:
        evidence = self.evidence(cited) + more
        if text in evidence:
            return []
        places = {citation.location for citation in cited}
        text = _PLACE.sub(lambda m: " ; " if f"{m[1].lower()}:{m[2]}" in places else m[0], text)
        return unsupported(self._names.sub(" ; ", text), evidence, arithmetic=ours)


def _words(rule: Rule) -> list[str]:
    words = [rule.text, *alternatives(rule.required), *alternatives(rule.forbidden)]
    if bound := rule.bound:
        limits = [limit for limit in (bound.min, bound.max) if limit is not None]
        words += [bound.near, *(f"{limit:.15g} {bound.unit or ''}" for limit in limits)]
    return words if re.search(r"[^\W\d]", rule.id) else [*words, rule.id]
