"""Numbers in words: English, German, French, Spanish, Chinese and Japanese."""

import re
from collections.abc import Iterator
from decimal import Decimal


def _table(*rows: str) -> dict[str, int]:
    """Rows count from 0 to 20, then by tens. `/` parts spellings, and `-` holds a place."""
    values = [*range(20), *range(20, 100, 10)]
    return {
        word: value
        for row in rows
        for value, words in zip(values, row.split(), strict=True)
        for word in words.split("/")
        if word != "-"
    }


CARDINALS = _table(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
ORDINALS = _table(
    "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth "
    "thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth"
)
_OTHERS = _table(
    "- ein/eins/eine/einem/einen/einer/eines zwei drei vier fünf sechs sieben acht neun zehn elf "
    "zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig "
    "dreißig/dreissig vierzig fünfzig sechzig siebzig achtzig neunzig",
    "zéro un/une deux trois quatre cinq - sept huit neuf dix onze douze treize quatorze quinze "
    "seize dix-sept dix-huit dix-neuf vingt trente quarante cinquante soixante - "
    "quatre-vingt/quatre-vingts -",
    "cero uno/una dos tres/trés cuatro cinco seis/séis siete ocho nueve diez once doce trece "
    "catorce quince dieciséis diecisiete dieciocho diecinueve veinte/veinti treinta cuarenta "
    "cincuenta sesenta setenta ochenta noventa",
) | {"dós": 2, "sete": 7, "nove": 9, "quinientos": 500}
SCALES = {
    word: 10**power
    for power, words in {
        2: "hundred hundert cent cents cien ciento cientos",
        3: "thousand tausend mille mil",
        5: "lakh",
        6: "million millions millionen millón millones",
        7: "crore",
        9: "billion billions milliarde milliarden milliard milliards",
        12: "trillion",
    }.items()
    for word in words.split()
}
_VALUES = _OTHERS | ORDINALS | CARDINALS
_JOINERS = ("and", "und", "et", "y")

#: Numerals of other languages that are also everyday words. They count only before a unit.
EVERYDAY = frozenset(
    ["once", "seize", "elf", "sept", "dos", "mil", "cent", "cents", "quince", "nove", "sete"]
) | {word for word, value in _OTHERS.items() if value == 1}

_PIECE = re.compile("|".join(sorted([*_VALUES, *SCALES, *_JOINERS], key=len, reverse=True)))
_WORD = re.compile(r"quatre-vingts?|dix-(?:sept|huit|neuf)|[^\W\d_]+", re.IGNORECASE)
_POINT = re.compile(rf" point((?: (?:{'|'.join(list(CARDINALS)[:10])})\b)+)", re.IGNORECASE)
_HALF = re.compile(r"[ -]and[ -](?:a|one)[ -]half\b", re.IGNORECASE)


def spelled(text: str) -> Iterator[tuple[Decimal, int, int]]:
    """Each number in words, with its start and end."""
    run: list[str] = []
    start = end = reach = 0
    for word in _WORD.finditer(text):
        pieces = _pieces(word[0].lower())
        adjacent = word.start() - reach == 1 and text[reach] in " -\n\xa0‑"
        if run and not (pieces and adjacent and _continues(run, pieces[0])):
            yield _finish(run, text, start, end)
            run = []
        if pieces and (run or pieces[0] not in _JOINERS) and word.start() >= end:
            start = start if run else word.start()
            run += pieces
            reach = word.end()
            end = end if pieces[-1] in _JOINERS else reach
    if run:
        yield _finish(run, text, start, end)


def _pieces(word: str) -> list[str]:
    """German and Spanish write a number as one word, such as `fünfundzwanzig`."""
    if word in _VALUES or word in SCALES or word in _JOINERS:
        return [word]
    if not 9 <= len(word) <= 120 or not _PIECE.match(word):
        return []
    pieces: list[str] = _PIECE.findall(word)
    return pieces if "".join(pieces) == word and pieces[-1] not in _JOINERS else []


def _continues(run: list[str], word: str) -> bool:
    """Whether `word` goes on with the number: not in "two three" or "between six and ten"."""
    last = run[-1]
    if last in ORDINALS or len(run) > 40:
        return False
    if word in _JOINERS:
        return last in SCALES or (word in ("et", "y") and _VALUES.get(last, 0) >= 20)
    if word in SCALES:
        return last not in _JOINERS and not (word.startswith("cent") and last not in _OTHERS)
    last = run[-2] if last in _JOINERS else last
    if last in SCALES or _VALUES[last] >= 100:
        return True
    room = 20 if last.startswith(("soixante", "quatre-")) else 10
    return _VALUES[last] >= 20 and 0 < _VALUES[word] < room and word != "second"


def _finish(run: list[str], text: str, start: int, end: int) -> tuple[Decimal, int, int]:
    value = Decimal(_total([SCALES.get(w) or _VALUES[w] for w in run if w not in _JOINERS], 100))
    if point := _POINT.match(text, end):
        digits = "".join(str(CARDINALS.get(word, 0)) for word in point[1].lower().split())
        return value + Decimal(f"0.{digits}"), start, point.end()
    if half := _HALF.match(text, end):
        return value + Decimal("0.5"), start, half.end()
    return value, start, end


def _total(values: list[int], least_scale: int) -> int:
    """The largest scale multiplies what stands before it, and the rest is added."""
    top = max(values, default=0)
    if top < least_scale or str(top).rstrip("0") != "1":
        return sum(values)
    at = values.index(top)
    return (_total(values[:at], least_scale) or 1) * top + _total(values[at + 1 :], least_scale)


HAN = (
    {char: value for value, char in enumerate("〇一二三四五六七八九十")}
    | {char: value for value, char in enumerate("零壹贰叁肆伍陆柒捌玖拾")}
    | {"两": 2, "兩": 2, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
    | {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
)


def han(text: str) -> int:
    """The value of Chinese or Japanese numerals: 三十五, or digit by digit as in 二〇二四."""
    values = [HAN[char] for char in text]
    return int("".join(map(str, values))) if max(values) < 10 else _total(values, 10)
