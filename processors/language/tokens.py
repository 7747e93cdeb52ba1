"""Words as search terms, in any script, and BM25 over them. Pure Python, so it loads at once."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

import Stemmer

#: Scripts written without spaces (Thai, Lao, Burmese, Khmer, kana, Han), and Hangul, whose words
#: carry their particles. They are searched by pairs of characters.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
#: Vowel signs and accents, which `\w` leaves out.
MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"

_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_WORD = re.compile(rf"[\w{MARKS}]+")
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f_]")
_ARABIC_ARTICLE = re.compile("^[وفبك]?ال(?=..)")
_STEM_LETTERS = 6
_english = Stemmer.Stemmer("english")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: English words that carry no subject.
STOP_WORDS = vocabulary(
    """a about after all also am an and any are as at be because been before being both but by can
    could d did do does doing don each for from had has have having he her here him his how i if in
    into is it its just ll m may me might must my of on once or other our out over re s shall she
    should so some such t than that the their them then there these they this those through to too
    under up upon us ve very was we were what when where which while who whom whose why will with
    would you your"""
)
#: The like in the commonest other languages. In the rest, rarity alone discounts such words.
_FOREIGN_WORDS = vocabulary(
    """auch auf aus bei das dass dem den der des die ein eine einem einen einer es für im ist mit
    nach nicht oder sich sie sind und von wann welche wer werden wie wir wird wo zu zum zur
    au aux avec ce cette dans de du elle en est et il la le les ne nous ou pas pour que quel quelle
    qui se sont sur un une al como con cuál cuándo del el las lo los para por qué su una y che
    della di gli è da dos em não os qual um uma een het hoe niet te voor wat zijn
    att och som är og på er jak jest się nie yang ini apa bir bu в и на не что с по"""
)
_FRAMING = vocabulary(
    "summarize summarise discuss discussion talk think say said mention tell know many much"
)


def words(text: str) -> list[str]:
    """Case-folded runs of letters and digits."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def terms(text: str) -> list[str]:
    """What `text` is searched by: stems, or pairs of characters where words are not spaced."""
    return stems(words(text))


def asked_terms(question: str) -> set[str]:
    """A question's terms, less those that say what form its answer takes and nothing of what."""
    found = set(terms(question))
    return found.difference(stems(_FRAMING)) or found


def stems(found: Iterable[str]) -> list[str]:
    """The terms of some `words`."""
    return list(chain.from_iterable(map(_terms_of, found)))


def word_stems(text: str) -> list[str]:
    """The English stem of every word. A fitted model needs "not" and "shall" too."""
    return list(map(_english_stem, words(text)))


@lru_cache(maxsize=2**16)
def _english_stem(word: str) -> str:
    return _english.stemWord(word)


@lru_cache(maxsize=2**16)
def _terms_of(word: str) -> tuple[str, ...]:
    found: list[str] = []
    for n, run in enumerate(_UNSPACED_RUN.split(word)):
        if n % 2:
            found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        elif run not in STOP_WORDS and run not in _FOREIGN_WORDS and (stem := _stem(run)):
            found.append(stem)
    return tuple(found)


def _stem(word: str) -> str:
    """Cutting a word short stands in for the stemmers of languages that we do not detect."""
    plain = _ARABIC_ARTICLE.sub("", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word)))
    return _english.stemWord(plain)[:_STEM_LETTERS] if plain.isalpha() else plain


def rarity(holders: int, passages: int) -> float:
    """The weight of a term that is in `holders` of the passages."""
    return math.log(1 + (passages - holders + 0.5) / (holders + 0.5))


def bm25(
    query: Iterable[str],
    passages: Sequence[Sequence[str]],
    rarities: Mapping[str, float] | None = None,
) -> list[float]:
    """Each passage's score for the query, all given as terms. It is 0 when none is shared.

    Give `rarities` when the passages are only some of a larger collection.
    """
    wanted = set(query)
    shared = [wanted.intersection(passage) for passage in passages]
    holders = Counter(term for found in shared for term in found)
    weights = rarities or {term: rarity(count, len(passages)) for term, count in holders.items()}
    average = sum(map(len, passages)) / max(1, len(passages)) or 1.0

    def score(passage: Sequence[str], found: set[str]) -> float:
        damping = 1.2 * (0.5 + 0.5 * len(passage) / average)
        # fsum gives one result in any order, and a set's order differs between processes.
        return math.fsum(weights[t] * 2.2 / (1 + damping / passage.count(t)) for t in found)

    return [score(*pair) if pair[1] else 0.0 for pair in zip(passages, shared, strict=True)]


def is_english(text: str) -> bool:
    """False when the script, or the commonest words, are another language's."""
    found = words(text)
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in found)
    english = sum(word in STOP_WORDS for word in found)
    return foreign <= english + len(found) // 10 and len(_UNSPACED_RUN.findall(text)) <= english
