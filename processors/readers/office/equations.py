"""Office equations (OMML) as one line of text, such as `x=(-b±√(b^2-4ac))/(2a)`."""

from itertools import pairwise

from .ooxml import Element, local_name

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

_SCRIPTS = {"sub": "_", "sup": "^", "lim": "_"}
_OPEN_ENDED = {"f", "rad", "sSub", "sSup", "sSubSup"}
_SEPARATORS = {"oMathPara": "; ", "eqArr": "; ", "m": "; ", "mr": ", "}


def linear(element: Element) -> str:
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    parts = [(local_name(child), linear(child)) for child in element.iterchildren("*")]
    named = dict(parts)
    texts = [text for _, text in parts if text]
    base = named.get("e", "")
    scripts = "".join(mark + _group(named[key]) for key, mark in _SCRIPTS.items() if named.get(key))
    match name:
        case "f":
            bar = "¦" if _setting(element, "type", "") == "noBar" else "/"
            return _group(named.get("num", "")) + bar + _group(named.get("den", ""))
        case "sSub" | "sSup" | "sSubSup" | "limLow":
            return base + scripts
        case "limUpp":
            return f"{base}^{_group(named.get('lim', ''))}"
        case "sPre":
            return scripts + base
        case "rad":
            return f"√({named['deg']}&{base})" if named.get("deg") else f"√{_group(base)}"
        case "nary":
            return f"{_setting(element, 'chr', '∫')}{scripts} {base}"
        case "d":
            inside = _setting(element, "sepChr", "|").join(texts)
            return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")
        case "func":
            return f"{named.get('fName', '')} {base}"
        case "acc":
            return base + _setting(element, "chr", "\u0302")
        case "bar":
            return _group(base) + "\u0305"
        case _ if name in _SEPARATORS:
            return _SEPARATORS[name].join(texts)
        case _:
            # `x^k a` is not `x^ka`.
            return "".join(
                f" {text}" if before in _OPEN_ENDED and text[:1].isalnum() else text
                for (before, _), (_, text) in pairwise([("", ""), *parts])
            )


def _group(text: str) -> str:
    return text if len(text) < 2 or text.isdigit() else f"({text})"


def _setting(element: Element, name: str, default: str) -> str:
    setting = element.find(f"{element.tag}Pr/{M}{name}")
    return default if setting is None else setting.get(f"{M}val", default)
