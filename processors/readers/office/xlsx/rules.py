"""A worksheet's conditional formatting."""

from collections.abc import Iterator

from ..cell_rules import BAR, BLANK, Rule, scale
from ..conditions import COMPARISONS
from ..ooxml import YES, Element
from .styles import Styles


def rules_in(
    element: Element, origin: tuple[int, int], styles: Styles
) -> Iterator[tuple[int, Rule]]:
    """Each after its priority. Those of Excel 2010's extension hold their own formats."""
    for rule in element.iterfind("{*}cfRule"):
        priority, kind = int(rule.get("priority", 0)), rule.get("type")
        first, second, *_ = [*(f.text or "" for f in rule.iter("{*}formula", "{*}f")), "", ""]
        if kind == "colorScale":
            yield priority, scale([styles.colour(one, "") for one in rule.iterfind("*/{*}color")])
        elif kind in ("dataBar", "iconSet"):
            if kind == "dataBar":
                yield -1, BAR
            if any(one.get("showValue", "1") not in YES for one in rule.iterchildren("*")):
                yield priority, Rule("ISNUMBER(@)", code=BLANK, stops=False)
        else:
            if kind == "cellIs":
                first = COMPARISONS.get(rule.get("operator", ""), "").format(first, second)
            own = rule.find("{*}dxf")
            changes = styles.changes(styles.dxfs.get(rule.get("dxfId", "")) if own is None else own)
            yield priority, Rule(first, origin, *changes, rule.get("stopIfTrue") in YES)
