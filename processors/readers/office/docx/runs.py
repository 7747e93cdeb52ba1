"""The characters of a run of Word text, and whether a reader can see them."""

from ...common.colours import any_of, concealment, faded, perhaps
from ...common.items import HIDDEN_TEXT, Item, struck, superscript
from ...common.symbol_fonts import as_shown
from ..fields import Fields, drawn_from
from ..hiding import Hidden
from ..ooxml import Element
from .backdrops import Backdrops
from .styles import VAL, Properties, W, is_on, properties

_CHARACTERS = {
    f"{W}tab": "\t",
    f"{W}ptab": "\t",
    f"{W}br": "\n",
    f"{W}cr": "\n",
    f"{W}noBreakHyphen": "-",
    **{
        f"{W}{part}{form}": drawn_from("DATE")
        for part in ("day", "month", "year")
        for form in ("Short", "Long")
    },
}
_SETTINGS = {
    f"{W}{name}": f"{W}{settings}"
    for name, settings in {"tc": "tcPr", "tr": "tblPrEx", "tbl": "tblPr"}.items()
}


def character(element: Element) -> str:
    """What a child of a run shows, other than `w:t`."""
    if element.tag == f"{W}sym":
        return as_shown(chr(int(element.get(f"{W}char", "FFFD"), 16)), element.get(f"{W}font", ""))
    if element.tag == f"{W}ruby":
        return "".join(text.text or "" for text in element.iterfind(f"{W}rubyBase//{W}t"))
    return _CHARACTERS.get(str(element.tag), "")


def styled(text: str, look: Properties) -> str:
    if look.get("vertAlign") == "superscript":
        text = superscript(text)
    return struck(text) if is_on(look, "strike") or is_on(look, "dstrike") else text


def unseen(
    run: Element,
    look: Properties,
    styles: dict[str, Properties],
    backdrops: Backdrops,
    near: Hidden,
) -> Item | None:
    """What stands in for a run that is hidden, a point high, or in the colour behind it."""
    if is_on(look, "vanish") or look.get("sz") in ("1", "2"):
        return HIDDEN_TEXT
    ink, is_marked = look.get("color", "auto"), look.get("highlight", "none") != "none"
    floating = backdrops.floating(run, near.backdrop)
    if ink == "auto" and not (is_marked or floating):
        return None
    own, is_shaded = (
        (look["highlight"], True) if is_marked else _paper(run, look, styles, backdrops)
    )
    # Word turns text of the automatic colour white on dark shading, not on a marker or a picture.
    own = own if is_marked or ink != "auto" else ""
    floating *= not is_shaded  # Its own shading lies on the shapes behind it.
    paper = any_of(perhaps(own) if floating else own, floating)
    ink = "black" if ink == "auto" else f"#{ink}"
    why = concealment(ink, paper) or faded(ink, paper, near.veil)
    return None if why and _is_outlined(run, look) else why


def _is_outlined(run: Element, look: Properties) -> bool:
    effects = ("outline", "shadow", "emboss", "imprint")
    is_word_art = run.find(f"{W}rPr/{{*}}textOutline/{{*}}solidFill") is not None
    return is_word_art or any(is_on(look, effect) for effect in effects)


def _paper(
    run: Element, look: Properties, styles: dict[str, Properties], backdrops: Backdrops
) -> tuple[str, bool]:
    """The nearest colour behind a run, and whether that is a shading or a fill of its own."""
    shades = [look.get("runShd", "auto"), look.get("shd", "auto")]
    box = None
    for parent in run.iterancestors():
        if parent.tag == f"{W}txbxContent":
            box = parent
            break
        if path := _SETTINGS.get(str(parent.tag)):
            own = properties(parent.find(path))
            shades += (
                one.get("shd", "auto") for one in (own, styles.get(own.get("tblStyle", ""), {}))
            )
    if shade := next((shade for shade in shades if shade != "auto"), None):
        return f"#{shade}", True
    return (backdrops.page, False) if box is None else backdrops.of_box(box)


def field_mark(element: Element, fields: Fields) -> str:
    """Pass a `w:fldChar`. Gives what a field shows that has no result, such as a tick box."""
    match element.get(f"{W}fldCharType"):
        case "begin":
            fields.begin()
        case "separate":
            fields.separate()
        case _:
            return fields.end()
    if (box := element.find(f"{W}ffData/{W}checkBox")) is not None:
        state = properties(box)
        return "☒" if is_on(state, "checked" if "checked" in state else "default") else "☐"
    if (menu := element.find(f"{W}ffData/{W}ddList")) is not None:
        entries = [entry.get(VAL, "") for entry in menu.iterchildren(f"{W}listEntry")]
        state = properties(menu)
        return "".join(entries[int(state.get("result", state.get("default", 0))) :][:1])
    return ""
