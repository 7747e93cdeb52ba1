"""Currencies and measures that a statement names in place of the one its evidence names."""

import re

_DOLLARS = {
    "USD": r"usd|us\$|u\.?s\.? dollars?",
    "CAD": r"cad|ca?\$|canadian dollars?",
    "AUD": r"aud|au?\$|australian dollars?",
    "NZD": r"nzd|nz\$|new zealand dollars?",
    "HKD": r"hkd|hk\$|hong kong dollars?",
    "SGD": r"sgd|s\$|singapore dollars?",
}
_YENS = {"JPY": r"jpy|yen|円|日元", "CNY": r"cny|rmb|yuan|renminbi|人民币"}
_OTHER_MONEY = {
    "EUR": r"eur|euros?|€|欧元",
    "GBP": r"gbp|£|sterling|pounds?",
    "CHF": r"chf|francs?|franken",
    "INR": r"inr|₹|rs\.|rupees?",
    **{code: code for code in ("SEK", "NOK", "DKK", "PLN", "BRL", "MXN", "ZAR", "KRW")},
}
_FAMILIES = [
    _DOLLARS | _YENS | _OTHER_MONEY,
    {
        "mg": r"mg|milligram\w*",
        "g": r"g|gram(?:me?)?s?",
        "kg": r"kgs?|kilos?|kilogram\w*",
        "lb": r"lbs?|pounds?",
        "ton": r"ton(?:ne)?s?|tonnen",
    },
    {
        "cm": r"cm|centimet(?:re|er)s?",
        "km": r"km|kilomet(?:re|er)s?",
        "mile": r"miles?",
        "metre": r"met(?:re|er)s?",
        "foot": r"ft|feet|foot",
        "inch": r"inch(?:es)?",
    },
    {"ml": r"ml|millilit(?:re|er)s?", "litre": r"lit(?:re|er)s?", "gallon": r"gallons?"},
    {f"{size[0]}B": rf"{size[0]}i?b|{size}bytes?" for size in ("kilo", "mega", "giga", "tera")},
]

#: A sign that stands for any of several currencies, unless the text says which.
_SIGNS = {r"\$|dollar|dólar|美元": _DOLLARS, r"[¥￥元]": _YENS}


def other_measures(statement: str, evidence: str) -> list[str]:
    """Such as "CHF" where the evidence has only euros, or "kg" where it has only pounds."""
    wrong: list[str] = []
    right: set[str] = set()
    for family in _FAMILIES:
        if not (stated := _named(family, statement)):
            continue
        known = set(_named(family, evidence))
        for sign, group in _SIGNS.items():
            if not known & group.keys() and re.search(sign, evidence, re.IGNORECASE):
                known |= group.keys() & family.keys()
        right |= {word for name, word in stated.items() if name in known}
        wrong += [word for name, word in stated.items() if known and name not in known]
    # "Pounds" is in two families, and need only be right in one.
    return [word for word in wrong if word not in right]


def _named(family: dict[str, str], text: str) -> dict[str, str]:
    """The members that a text names, and how it writes each."""
    found = {
        name: re.search(rf"(?<![a-zà-ÿ.])(?:{pattern})(?![a-zà-ÿ])", text, re.IGNORECASE)
        for name, pattern in family.items()
    }
    return {name: match[0] for name, match in found.items() if match}
