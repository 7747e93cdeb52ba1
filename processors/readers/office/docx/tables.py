"""The cells of a Word table."""

from collections.abc import Callable

from ...common.items import Item
from ...common.tables import DocumentCell
from ..ooxml import Element
from .styles import VAL, Properties, W, children, is_bold, is_on, properties

#: Rows in which bold type is looked for. A header is no deeper.
_TOP = 6
#: The bit of `w:tblLook` that turns on a style's look for the first row.
_FIRST_ROW = 0x20


def rows_of(
    table: Element, styles: dict[str, Properties], read: Callable[[Element], list[Item]]
) -> tuple[list[list[DocumentCell]], int]:
    """The rows, and how many of them are set to repeat on each page."""
    rows: list[list[DocumentCell]] = []
    headers = 0
    merging: dict[int, tuple[list[DocumentCell], int]] = {}
    for row in children(table):
        about = properties(row.find(f"{W}trPr"))
        if row.tag != f"{W}tr" or "del" in about:
            continue
        headers += headers == len(rows) and is_on(about, "tblHeader")
        is_styled = not rows and _has_header_style(table, styles)
        cells: list[DocumentCell] = []
        above, merging = merging, {}
        column = int(about.get("gridBefore", 0)) + 1
        for cell in (child for child in children(row) if child.tag == f"{W}tc"):
            about = properties(cell.find(f"{W}tcPr"))
            across = int(about.get("gridSpan", 1))
            if about.get("vMerge", "restart") != "restart":
                if column in above:
                    owner, place = merging[column] = above[column]
                    owner[place] = owner[place]._replace(rows=owner[place].rows + 1)
            elif about.get("hMerge", "restart") != "restart" and cells:
                cells[-1] = cells[-1]._replace(columns=cells[-1].columns + across)
            elif "cellDel" not in about:
                merging[column] = cells, len(cells)
                stands_out = is_styled or (len(rows) < _TOP and _is_bold(cell, styles))
                cells.append(DocumentCell(read(cell), column, across, is_bold=stands_out))
            column += across
        rows.append(cells)
    return rows, headers if headers < len(rows) else 0


def _has_header_style(table: Element, styles: dict[str, Properties]) -> bool:
    style = styles.get(properties(table.find(f"{W}tblPr")).get("tblStyle", ""), {})
    look = table.find(f"{W}tblPr/{W}tblLook")
    return "firstRow" in style and (look is None or bool(int(look.get(VAL, "20"), 16) & _FIRST_ROW))


def _is_bold(cell: Element, styles: dict[str, Properties]) -> bool:
    return all(
        is_bold(one, styles.get(properties(one.find(f"{W}pPr")).get("pStyle", ""), {}), styles)
        for one in cell.iter(f"{W}p")
    )
