"""Whether a version of a mail's body says something that the version on show does not."""

import re
from collections.abc import Iterable, Iterator

#: Links, addresses and pictures, which a plain version spells out.
_SPELLED_OUT = re.compile(r"(?:https?://|www\.|mailto:|cid:|tel:)[!-~]+|\[[^\[\]\n]{1,300}\]")
#: As in "To read this mail, turn on HTML" or "View it in your browser".
_STAND_IN = re.compile(r"(?i)html|browser|(?:e-?mail|mail) (?:client|reader|program|software)")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
#: In a script without spaces, each two characters count as a word.
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+)")
_FEWEST_NEW = 5


def says_more(texts: Iterable[str], shown: Iterable[str]) -> bool:
    """Words are compared in any order, since a plain version lays tables out in its own way."""
    known = {word for text in shown for word in _words(text)}
    for text in texts:
        for sentence in _SENTENCE_END.split(_SPELLED_OUT.sub(" ", text)):
            words = set(_words(sentence))
            is_new = len(words - known) >= max(_FEWEST_NEW, len(words) / 3)
            if is_new and not _STAND_IN.search(sentence):
                return True
    return False


def _words(text: str) -> Iterator[str]:
    return (found[1] or found[2] for found in _WORD.finditer(text.casefold()))
