"""Words by which writers mark what matters. Each facet earns its bonus once for a source."""

from collections.abc import Sequence
from itertools import pairwise

#: Facet -> its weight, and the words or pairs of words that show it.
_FACETS = {
    "contribution": (
        1.0,
        """we present, we propose, we introduce, we describe, we develop, we developed, we report,
        this paper, this study, this report, this article, this work, our approach, our method,
        wir stellen, diese arbeit, dieser arbeit, cet article, nous proposons, nous présentons,
        este artículo, este trabajo, este estudio, presentamos, proponemos""",
    ),
    "result": (
        0.9,
        """we show, we find, we found, we demonstrate, we showed, results show, results indicate,
        results suggest, outperforms, outperform, achieves, we conclude, in conclusion, in summary,
        ergebnisse zeigen, résultats montrent, resultados muestran""",
    ),
    "trend": (
        0.7,
        """rose, fell, grew, increased by, decreased by, declined, dropped, doubled, halved, stieg,
        stiegen, sank, sanken, augmenté, baissé, aumentó, creció, disminuyó""",
    ),
    "advice": (0.8, "recommend, recommends, next step, next steps, empfehlen, recomendamos"),
    "decision": (
        0.8,
        "decided, was approved, has approved, board approved, we agreed, beschlossen",
    ),
    "request": (0.7, "please, could you, can you, deadline, bitte, veuillez, por favor"),
    "risk": (0.5, "main risk, biggest risk, key risk, delayed, postponed, cancelled, blocked"),
    "parties": (
        1.2,
        """and between, entered into, is between, made between, agreement between, is made,
        geschlossen zwischen, conclu entre, celebrado entre""",
    ),
    "purpose": (0.6, "purpose of, purpose is, the purpose, wish to, wishes to, zweck, pour objet"),
    "duty": (
        0.7,
        """not disclose, in confidence, strict confidence, strictest confidence, shall keep,
        must keep, shall deliver, shall provide, shall supply, shall perform, verpflichtet sich""",
    ),
    "term": (
        1.2,
        """term of, period of, in force, in effect, shall expire, will expire, expires, lasts,
        shall commence, years from, years after, months from, laufzeit, une durée, duración""",
    ),
    "payment": (
        1.0,
        """shall pay, will pay, must pay, to pay, payable, purchase price, rent is, fee of,
        fees are, salary of, zahlt, vergütung, miete, loyer, pagará""",
    ),
    "termination": (
        0.9,
        """may terminate, may end, be terminated, may cancel, kündigen, gekündigt, résilier,
        rescindir""",
    ),
    "return": (0.6, "or destroy, or return, shall return, will return, promptly return"),
    "liability": (0.7, "liability is, total liability, aggregate liability, be liable, haftung"),
    "law": (
        1.2,
        """governed by, laws of, exclusive jurisdiction, governing law, gerichtsstand, régi par,
        se regirá""",
    ),
}
#: These mean what they do only in a contract, and some only beside a figure.
CONTRACTUAL = {"parties", "purpose", "duty", "term", "termination", "return", "liability", "law"}
NUMERIC = {"term", "trend", "payment"}

WEIGHTS = {facet: weight for facet, (weight, _) in _FACETS.items()}
_PHRASES = {
    tuple(phrase.casefold().split()): facet
    for facet, (_, phrases) in _FACETS.items()
    for phrase in phrases.split(",")
}
_SINGLE = {phrase[0]: facet for phrase, facet in _PHRASES.items() if len(phrase) == 1}


def facets(words: Sequence[str]) -> set[str]:
    return {_PHRASES[pair] for pair in _PHRASES.keys() & pairwise(words)} | {
        _SINGLE[word] for word in _SINGLE.keys() & words
    }
