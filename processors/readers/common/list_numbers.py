"""List numbers in the styles that Word, PowerPoint and HTML show."""

from ...language.numerals import CARDINALS, ORDINALS

_ROMAN = {
    1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl",
    10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i",
}  # fmt: skip
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ganada": "가나다라마바사아자차카타파하",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテト",
}
_WORDS = {"cardinalText": CARDINALS, "ordinalText": ORDINALS}
#: Word names its newer formats by their first numbers.
_DIGITS = {"decimalZero": 2} | {f"{1:0{n}}, {2:0{n}}, {3:0{n}}, ...": n for n in (3, 4, 5)}
_GREEK = "α, β, γ, ..."
_GREEK_UNITS, _GREEK_TENS = ["", *"αβγδε", "στ", *"ζηθ"], ["", *"ικλμνξοπϟ"]
_UPPER = {"upperLetter": "lowerLetter", "upperRoman": "lowerRoman", "russianUpper": "russianLower"}
_HAN = ["", *"一二三四五六七八九"]


def numeral(number: int, style: str) -> str:
    """`style` is one of Word's number formats. Any that is not known shows digits."""
    if style == "none":
        return ""
    if style in _DIGITS:
        return f"{number:0{_DIGITS[style]}}"
    if style == "ordinal":
        endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
        return f"{number}{endings.get(number % 10, 'th')}"
    if not 0 < number < 4000:
        return str(number)
    if style in _UPPER:
        return numeral(number, _UPPER[style]).upper()
    if style in _ALPHABETS:
        rounds, place = divmod(number - 1, len(_ALPHABETS[style]))
        return _ALPHABETS[style][place] * (rounds + 1)
    if style in _WORDS and number < 100:
        return _in_words(number, _WORDS[style]).capitalize()
    if "Counting" in style and number < 100:
        tens, units = divmod(number, 10)
        return (_HAN[tens] if tens > 1 else "") + ("十" if tens else "") + _HAN[units]
    if style == _GREEK and number < 100:
        return _GREEK_TENS[number // 10] + _GREEK_UNITS[number % 10]
    return _roman(number) if style == "lowerRoman" else str(number)


def _in_words(number: int, values: dict[str, int]) -> str:
    words = {value: word for word, value in values.items()}
    return words.get(number) or f"{_in_words(number // 10 * 10, CARDINALS)}-{words[number % 10]}"


def _roman(number: int) -> str:
    letters = ""
    for value, symbol in _ROMAN.items():
        count, number = divmod(number, value)
        letters += symbol * count
    return letters
