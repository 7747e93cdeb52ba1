"""Words by which writers mark what matters in a text, and what does not."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...language.tokens import stems, vocabulary

#: Facet -> its weight, and the words or pairs of words that show it. The weight wears with use.
_FACETS = {
    "contribution": (
        1.0,
        """we present, we propose, we introduce, we describe, we develop, we developed, we report,
        this paper, this study, this report, this article, this work, we investigate,
        wir stellen, diese arbeit, dieser arbeit, cet article, nous proposons, nous présentons,
        este artículo, este trabajo, este estudio, presentamos, proponemos""",
    ),
    "result": (
        0.9,
        """we show, we find, we found, we demonstrate, we showed, results show,
        we demonstrated, we observe, improves on, results indicate,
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
    # In English, a fitted model finds a contract's main terms.
    "parties": (1.2, "geschlossen zwischen, conclu entre, celebrado entre"),
    "purpose": (0.6, "purpose of, purpose is, the purpose, wish to, wishes to, zweck, pour objet"),
    "duty": (0.7, "verpflichtet sich"),
    "term": (1.2, "laufzeit, une durée, duración"),
    "payment": (
        1.0,
        """shall pay, will pay, must pay, to pay, payable, purchase price, rent is, fee of,
        fees are, salary of, zahlt, vergütung, miete, loyer, pagará""",
    ),
    "termination": (0.9, "kündigen, gekündigt, résilier, rescindir"),
    "return": (0.6, ""),
    "liability": (0.7, "haftung"),
    "law": (1.2, "gerichtsstand, régi par, se regirá"),
    "provision": (0.5, ""),
    "routine": (
        0.0,
        """this section, as follows, described below, discussed below, is organized, is organised,
        next section, rights reserved, intended recipient, sent from, finds you, kind regards,
        best regards, any questions""",
    ),
}
#: These mean what they do only in a contract, and some only beside a figure.
CONTRACTUAL = {"parties", "purpose", "duty", "term", "termination", "return", "liability", "law"}
NUMERIC = {"term", "trend", "payment"}
#: These mean nothing in a contract.
EXPOSITORY = {"contribution", "result", "request", "advice", "risk"}

CONTRACT_WORDS = vocabulary(
    "agreement contract lease party parties shall hereby vertrag vertrags contrat contrato"
)
NUMBERS = vocabulary("one two three four five six seven eight nine ten twelve thirty sixty ninety")
BOILERPLATE = vocabulary("http https www isbn doi arxiv unsubscribe")
#: A sentence that opens so, or points at a figure, leans on something that is not quoted.
LEANING = vocabulary(
    """it its they their them he she these those that such however but and or also thus hence
    therefore moreover furthermore additionally then here instead otherwise nevertheless second
    third lastly likewise consequently yet so maybe dies daher also aber jedoch dabei cependant"""
)
POINTING = vocabulary("figure fig table eq equation appendix abbildung abb tabelle")
FILLERS = vocabulary("um uh er erm mm hmm mhm yeah yep okay ok oh ah gap vocalsound disfmarker")
VAGUE = frozenset(
    stems(
        FILLERS
        | vocabulary(
            """like think know mean really kind sort thing something maybe actually well right go
            gonna get got say see want look one way lot bit not"""
        )
    )
)
#: "(Lee, 2019)" and "[12]" mark another's work.
CITING = re.compile(r", (?:19|20)\d\d[a-z]?[);]|al\. \((?:19|20)\d\d\)| \[\d+(?:, ?\d+)*\]")
TOTAL = re.compile(r"\W*(?:(?:grand )?totals?\b|summe\b|gesamt|合计|合計|总计|합계)", re.IGNORECASE)

_SECTIONS = {
    "abstract": r"""abstract, (?:executive )?summary, key \w+, highlights, zusammenfassung, résumé,
        resumen, resumo, 摘\s*要, 概要, 要旨, 요\s*약, 초\s*록, аннотация, ملخص""",
    "conclusion": r"""conclusi\w+, concluding remarks, recommendations?, fazit, 结\s*论, 結論,
        まとめ, 결\s*론, выводы""",
    "introduction": "introduction, overview, einleitung, introducción, 引言, はじめに, введение",
    "background": "related work, background, preliminaries, definitions?",
    "apparatus": r"""references?, bibliograph\w+, works cited, acknowledge?ments?, index, keywords,
        (?:table of )?contents, external links, see also, further reading, citations,
        literatur(?:verzeichnis)?, inhalt(?:sverzeichnis)?, stichwortverzeichnis, références,
        referencias, 参考文献, 目\s*录, 目次, 참고\s*문헌, литература, المراجع""",
}
_SECTION = re.compile(
    r"(?:[\W\d]|[IVX]+\b)*(?:{})\W*(?:$|(?:and|und|et|y|&)\s)".format(
        "|".join(
            f"(?P<{kind}>{' '.join(names.split()).replace(', ', '|')})"
            for kind, names in _SECTIONS.items()
        )
    ),
    re.IGNORECASE,
)
#: What a sentence gains by the section it stands in.
STANDING = {"abstract": 1.0, "conclusion": 0.6, "introduction": 0.15, "background": -0.3}

WEIGHTS = {facet: weight for facet, (weight, _) in _FACETS.items()}
_PHRASES = {
    tuple(phrase.casefold().split()): facet
    for facet, (_, phrases) in _FACETS.items()
    for phrase in phrases.split(",")
}
_SINGLE = {phrase[0]: facet for phrase, facet in _PHRASES.items() if len(phrase) == 1}


def section(heading: str) -> str:
    """A key of `STANDING`, `apparatus` for references and the like, or else `body`."""
    match = _SECTION.match(heading[:80])
    return (match and match.lastgroup) or "body"


def facets(words: Sequence[str]) -> set[str]:
    return {_PHRASES[pair] for pair in _PHRASES.keys() & pairwise(words)} | {
        _SINGLE[word] for word in _SINGLE.keys() & words
    }
