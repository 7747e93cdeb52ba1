"""Text in a shape that has the colour of what lies behind it."""

import re
from collections.abc import Sequence
from math import isclose

from ..common.colours import WHITE, concealment, faded, is_sure, leaves_out, perhaps, plain, tinted
from ..common.items import Item
from .hiding import COVERED, Hidden
from .lengths import number
from .ooxml import YES, A, Element, local_name

#: Colours by the names that a slide uses for them, such as `bg1`.
Palette = dict[str, str]

_HEX, _WHOLE = re.compile(r"#[\da-fA-F]{6}"), 100_000
_FILLS = tuple(f"{A}{kind}Fill" for kind in ("no", "solid", "grad", "blip", "patt", "grp"))


def palette(theme: Element | None, sheets: list[Element]) -> Palette:
    """`sheets` are a slide, its layout and its master."""
    slots = [] if theme is None else theme.iterfind(f"{A}themeElements/{A}clrScheme/*")
    colours = {local_name(slot): _colour(slot, {}) for slot in slots}
    maps = (m for sheet in sheets for m in sheet.iter("{*}clrMap", f"{A}overrideClrMapping"))
    names = next((found.items() for found in maps), [])
    return colours | {name: colours.get(slot, "") for name, slot in names}


def background(sheets: list[Element], colours: Palette) -> str:
    """The slide's colour, or empty for a picture, a pattern or a gradient."""
    for sheet in sheets:
        for setting in sheet.iterfind("{*}cSld/{*}bg/*"):
            # A theme's first background style is the plain one.
            is_plain = setting.get("idx") == "1001"
            return _colour(setting, colours) if is_plain else fill([setting], colours, WHITE)
    return WHITE


def paints(shape: Element) -> bool:
    """Whether a shape could be the backdrop of another's text."""
    fills = [one.tag for one in shape.iterfind("{*}spPr/*") if one.tag in _FILLS]
    is_styled = local_name(shape) not in ("sp", "wsp") or shape.find("{*}style") is not None
    return fills != [f"{A}noFill"] if fills else is_styled


def is_filled(lineage: list[Element]) -> bool:
    """Of a shape that is followed by its placeholders. A style's fill number 0 is none."""
    own = (one.tag for shape in lineage for one in shape.iterfind("{*}spPr/*") if one.tag in _FILLS)
    styled = (one.get("idx") for shape in lineage for one in shape.iterfind(f"*/{A}fillRef"))
    if (first := next(own, None)) is not None:
        return first != f"{A}noFill"
    return next(styled, "0") != "0" or lineage[0].get("useBgFill") in YES


def erase_blended(
    lineage: list[Element], colours: Palette, behind: str, styles: Sequence[Element] = ()
) -> list[Item]:
    """Empty the runs that may not be seen, in a shape that is followed by its placeholders.

    `styles` are the master's for its kind of placeholder.
    """
    erased: dict[Item, None] = {}
    for run in lineage[0].iter(f"{A}r"):
        look, text = run.find(f"{A}rPr"), run.find(f"{A}t")
        look = run if look is None else look  # Which sets nothing either.
        if text is None:
            continue
        if look.xpath(
            "*[local-name()='ln']/*[local-name()='solidFill'] | *[local-name()='effectLst']/*"
        ):
            continue  # An outline or a shadow shows the letters.
        owner = next(run.iterancestors("{*}sp", f"{A}tc"), None)
        shapes = lineage if owner is lineage[0] else [] if owner is None else [owner]
        own_ink = fill([look], colours, "")
        ink = fill([look], colours, "", _inherited_ink(run, shapes, styles, colours))
        if (highlight := look.find(f"{A}highlight")) is not None:
            paper = _colour(highlight, colours)
            if not ink:
                own_ink = ink = _usual_ink(colours)
                paper = perhaps(paper)
        elif owner is lineage[0]:
            settings = [found for shape in lineage for found in shape.iterfind("{*}spPr")]
            paper = fill(settings, colours, behind, "" if any(map(paints, lineage)) else behind)
        else:
            settings = [] if owner is None else [*owner.iterchildren("{*}spPr", f"{A}tcPr")]
            # A table's style or a group's other shapes may lie behind.
            others = lineage[0].iter("{*}sp", "{*}pic", f"{A}tableStyleId")
            clear = "" if any(map(paints, others)) else perhaps(behind)
            paper = fill(settings, colours, clear, clear)
        # A template's designer chose a placeholder's ink for the bands and pictures under it.
        if not ink or (styles and not own_ink and not is_sure(paper)):
            continue
        veil = Hidden.of(next(run.iterancestors()).get(COVERED)).veil
        why = concealment(ink, paper) or faded(ink, paper, veil)
        if why and (text.text or "").strip():
            text.text, erased[why] = "" if leaves_out(why) else text.text, None
    return list(erased)


def _inherited_ink(
    run: Element, shapes: list[Element], styles: Sequence[Element], colours: Palette
) -> str:
    """Empty in a table, whose style may give another."""
    if not shapes or local_name(shapes[0]) != "sp":
        return ""
    if run.find(f"*/{A}hlinkClick") is not None:
        return colours.get("hlink", "")
    depth = next((number(one.get("lvl")) for one in run.iterfind(f"../{A}pPr")), 0)
    path = f"{A}lvl{depth + 1:.0f}pPr/{A}defRPr"
    ink = fill(
        [look for one in styles for look in one.iterfind(path)], colours, "", _usual_ink(colours)
    )
    for shape in reversed(shapes):
        ink = next(
            (_colour(one, colours) for one in shape.iterfind(f"*/{A}fontRef") if len(one)), ink
        )
        ink = fill(shape.findall(f"*/{A}lstStyle/{path}"), colours, "", ink)
    return ink


def _usual_ink(colours: Palette) -> str:
    return colours.get("tx1", colours.get("dk1", ""))


def of_shape(shape: Element | None, colours: Palette) -> str:
    """Its own fill, or else that of its style. Empty if it is clear, or of no one colour."""
    if shape is None:
        return ""
    styled = (_colour(one, colours) for one in shape.iterfind(f"{{*}}style/{A}fillRef[@idx='1']"))
    return fill(shape.findall("{*}spPr"), colours, "", next(styled, ""))


def fill(settings: list[Element], colours: Palette, clear: str, unset: str = "") -> str:
    """The colour of the first fill among these: `clear` if it is none, `unset` if none is given."""
    for found in (found for setting in settings for found in setting.iterchildren(*_FILLS)):
        if found.tag == f"{A}noFill":
            return clear
        if found.tag == f"{A}gradFill":
            return plain([_colour(stop, colours) for stop in found.iter(f"{A}gs")])
        return _colour(found, colours) if found.tag == f"{A}solidFill" else ""
    return unset


def _colour(parent: Element, colours: Palette) -> str:
    """Empty for one that is translucent, or changed in a way that the colour picker has not."""
    for colour in parent:
        value = colour.get("lastClr") or colour.get("val", "")
        named = {"schemeClr": colours.get(value, ""), "prstClr": value}
        base = named.get(local_name(colour), f"#{value}")
        changes = {local_name(one): number(one.get("val")) / _WHOLE for one in colour}
        if not changes:
            return base
        kept, added = changes.pop("lumMod", 1), changes.pop("lumOff", 0)
        is_picked = not changes and 0 < kept <= 1 and (not added or isclose(kept + added, 1))
        if is_picked and _HEX.fullmatch(base):
            return tinted(base, added or kept - 1)
    return ""
