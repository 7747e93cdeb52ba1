"""The cells of an HTML table, in the places that a browser gives them."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from ...common.items import HIDDEN_TEXT, Item
from ...common.tables import DocumentCell
from .nodes import children, integer
from .styles import Styles

_GROUPS = ("thead", "tbody", "tfoot")
_MOST_COLUMNS = 1000
_BOLD = "b, strong, [style*=bold i], [style*='weight:700'], [style*='weight: 700']"


def rows_of(
    table: LexborNode, styles: Styles, read: Callable[[LexborNode], list[Item]]
) -> tuple[list[list[DocumentCell]], int]:
    """The rows, and how many of them the page marks as headers."""
    rows: list[list[DocumentCell]] = []
    headers = 0
    # A browser shows the footer last, wherever it was written.
    for group in sorted(children(table, *_GROUPS), key=lambda group: group.tag == "tfoot"):
        covered: dict[int, int] = {}
        own = list(children(group, "tr"))
        for number, row in enumerate(own):
            if any(styles.hides(part) for part in (group, row)):
                rows.append([DocumentCell([HIDDEN_TEXT], 1)])
                continue
            if headers == len(rows) and (group.tag == "thead" or not any(children(row, "td"))):
                headers += 1
            rows.append([])
            column = 1
            for cell in children(row, "td", "th"):
                if styles.display(cell) == "none":  # It takes no place in the row.
                    rows[-1].append(DocumentCell(read(cell), column))
                    continue
                while covered.get(column, 0) > number:
                    column += 1
                across = min(max(integer(cell, "colspan", 1), 1), _MOST_COLUMNS)
                down = min(max(integer(cell, "rowspan", 1), 0) or len(own), len(own) - number)
                if down > 1:
                    covered |= dict.fromkeys(range(column, column + across), number + down)
                is_bold = number < 5 and _is_bold(cell)
                rows[-1].append(DocumentCell(read(cell), column, across, down, is_bold))
                column += across
    return rows, headers if headers < len(rows) else 0


def _is_bold(cell: LexborNode) -> bool:
    bold = cell.css_first(_BOLD)
    return cell.tag == "th" or (bold is not None and bold.text().strip() == cell.text().strip())
