"""What a Word paragraph inherits from its style, and the number that Word puts before it."""

import re
from collections.abc import Iterable, Iterator

from .....schemas.evidence import BlockKind
from ..numbering import LEVELS, Counts, Level, List
from ..ooxml import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
VAL = f"{W}val"

#: Properties by name, such as `{"pStyle": "Heading1", "numId": "3", "vanish": "1"}`.
Properties = dict[str, str]

_WRAPPERS = {f"{W}{name}" for name in ("sdt", "sdtContent", "customXml", "ins", "moveTo")}
_KINDS: dict[str, BlockKind] = {"title": "heading", "heading": "heading", "caption": "caption"}


def children(container: Iterable[Element]) -> Iterator[Element]:
    """Children, looking through content controls and tracked insertions."""
    for child in container:
        if child.tag in _WRAPPERS:
            yield from children(child)
        else:
            yield child


def properties(element: Element | None) -> Properties:
    """The settings in a `w:pPr`, `w:rPr` or the like. One without a value is switched on."""
    found: Properties = {}
    for child in () if element is None else element.iterchildren(f"{W}*"):
        name = str(child.tag)[len(W) :]
        if name == "numPr":
            found |= properties(child)
        elif name == "rFonts":
            found |= (
                {"font": font}
                if (font := child.get(f"{W}ascii") or child.get(f"{W}asciiTheme"))
                else {}
            )
        elif name == "numFmt":
            found[name] = child.get(f"{W}format") or child.get(VAL, "")
        elif name == "framePr":
            found["dropCap"] = child.get(f"{W}dropCap", "none")
        elif name in ("spacing", "ind"):
            found |= {f"{name}.{str(key)[len(W) :]}": value for key, value in child.items()}
        elif name == "shd":
            # A style's settings for runs and for paragraphs share one table.
            is_for_run = element is not None and element.tag == f"{W}rPr"
            found["runShd" if is_for_run else name] = _shade(child)
        else:
            found[name] = child.get(VAL, "1")
    return found


def _shade(element: Element) -> str:
    """A `w:shd`'s colour: `auto` when there is none, and `pattern` when there are several."""
    kind = element.get(VAL, "clear")
    if kind not in ("clear", "nil"):
        return "pattern"
    return element.get(f"{W}fill", "pattern" if element.get(f"{W}themeFill") else "auto")


def is_on(found: Properties, name: str) -> bool:
    return found.get(name, "0") not in ("0", "false", "off")


def styles(roots: list[Element]) -> dict[str, Properties]:
    """Each style's properties by id, with those of the styles that it is based on."""
    own: dict[str, Properties] = {}
    for style in (style for root in roots for style in root.iterchildren(f"{W}style")):
        about = properties(style)
        found = properties(style.find(f"{W}pPr")) | properties(style.find(f"{W}rPr"))
        found |= {key: about.get(key, "") for key in ("name", "basedOn")}
        # Which cells a table style shades depends on their place, which is not followed here.
        if style.get(f"{W}type") == "table" and style.find(f".//{W}shd") is not None:
            found["shd"] = "pattern"
        if style.find(f"{W}tblStylePr[@{W}type='firstRow']") is not None:
            found["firstRow"] = "1"
        own[style.get(f"{W}styleId", "")] = found

    def inherited(style_id: str, depth: int = 0) -> Properties:
        if style_id not in own or depth > 20:
            return {}
        return inherited(own[style_id]["basedOn"], depth + 1) | own[style_id]

    return {style_id: inherited(style_id) for style_id in own}


def kind_of(paragraph: Properties) -> BlockKind:
    if paragraph.get("outlineLvl", "9") != "9":
        return "heading"
    # A style's id is translated, but the name of a built-in one is always English.
    return _KINDS.get(paragraph.get("name", "").lower().rstrip(" 123456789"), "paragraph")


def heading_level(paragraph: Properties) -> int:
    if paragraph.get("outlineLvl", "9") != "9":
        return int(paragraph["outlineLvl"]) + 1
    digit = paragraph.get("name", "")[-1:]
    return int(digit) if digit.isdecimal() else 1


def is_bold(paragraph: Element, look: Properties, styles: dict[str, Properties]) -> bool:
    """Whether all of a paragraph's words are. `look` is what its style gives them."""
    worded = (run for run in paragraph.iter(f"{W}r") if run.findtext(f"{W}t", "").strip())
    settings = (properties(run.find(f"{W}rPr")) for run in worded)
    return all(is_on(look | styles.get(own.get("rStyle", ""), {}) | own, "b") for own in settings)


class Numbering:
    def __init__(self, roots: list[Element]) -> None:
        self._lists = {key: value for root in roots for key, value in _lists(root).items()}
        self.counts = Counts()

    def advance(self, paragraph: Properties) -> tuple[str, int] | None:
        """A list item's number, which is empty for a bullet, and its depth."""
        if (name := paragraph.get("numId")) not in self._lists:
            return None
        listed, levels = self._lists[name]
        linked = (
            n for n, level in levels.items() if level.get("pStyle", 0) == paragraph.get("pStyle")
        )
        depth = int(paragraph["ilvl"]) if "ilvl" in paragraph else next(linked, 0)
        if not levels.get(depth):
            return None
        # The styles `List Bullet 2` and on are each the first level of a list of their own.
        nested = re.fullmatch(r"List Bullet (\d)", paragraph.get("name", ""))
        is_nested = not depth and listed.levels[depth].style == "bullet"
        level = int(nested[1]) if nested and is_nested else depth + 1
        return self.counts.advance(listed, depth), level


def _level(given: Properties) -> Level:
    return Level(
        int(given.get("start", 0)),
        given.get("numFmt", "decimal"),
        re.sub("%([1-9])", lambda place: chr(int(place[1]) - 1), given.get("lvlText", "")),
        is_on(given, "isLgl"),
        int(given.get("lvlRestart", LEVELS)),
    )


def _lists(root: Element) -> dict[str, tuple[List, dict[int, Properties]]]:
    """Each with its levels as they are stored."""
    families = {a.get(f"{W}abstractNumId", ""): a for a in root.iterchildren(f"{W}abstractNum")}
    about = {family: properties(element) for family, element in families.items()}
    by_style = {found["styleLink"]: key for key, found in about.items() if "styleLink" in found}
    shared = {family: _levels(element) for family, element in families.items()}
    lists: dict[str, tuple[List, dict[int, Properties]]] = {}
    for num in root.iterchildren(f"{W}num"):
        family = properties(num).get("abstractNumId", "")
        family = by_style.get(about.get(family, {}).get("numStyleLink", ""), family)
        levels, restarts = dict(shared.get(family, {})), set[int]()
        for override in num.iterchildren(f"{W}lvlOverride"):
            depth = int(override.get(f"{W}ilvl", 0))
            levels |= _levels(override)
            if start := properties(override).get("startOverride"):
                levels[depth] = levels.get(depth, {}) | {"start": start}
                restarts.add(depth)
        listed = List(family, {depth: _level(one) for depth, one in levels.items()}, restarts)
        lists[num.get(f"{W}numId", "")] = listed, levels
    return lists


def _levels(parent: Element) -> dict[int, Properties]:
    return {int(lvl.get(f"{W}ilvl", 0)): properties(lvl) for lvl in parent.iterchildren(f"{W}lvl")}
