"""The words of grammar and of a document's structure that bear on its key points."""

import re

from ...language.tokens import vocabulary

NUMBERS = vocabulary("one two three four five six seven eight nine ten twelve thirty sixty ninety")
BOILERPLATE = vocabulary("http https www isbn doi arxiv unsubscribe")
#: A sentence that opens so, or points at a figure, leans on something that is not quoted.
LEANING = vocabulary(
    """it its they their them he she these those that such however but and or also thus hence
    therefore moreover furthermore additionally then here instead otherwise nevertheless second
    third lastly likewise consequently yet so maybe dies daher also aber jedoch dabei cependant"""
)
POINTING = vocabulary("figure fig table eq equation appendix abbildung abb tabelle")
FILLERS = vocabulary("um uh er erm mm hmm mhm yeah yep okay ok oh ah")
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


def section(heading: str) -> str:
    """A key of `STANDING`, `apparatus` for references and the like, or else `body`."""
    match = _SECTION.match(heading[:80])
    return (match and match.lastgroup) or "body"
