"""What people add to a page: the values of form fields, and comments."""

from collections.abc import Iterable
from typing import cast

import pymupdf
from pymupdf import mupdf

from ....schemas.evidence import Box
from ..layout.fragments import Fragment, holds
from .content import TextLine, as_shown

_UNSEEN = mupdf.PDF_ANNOT_IS_HIDDEN | mupdf.PDF_ANNOT_IS_NO_VIEW | mupdf.PDF_ANNOT_IS_INVISIBLE
_TICKED = (mupdf.PDF_WIDGET_TYPE_CHECKBOX, mupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
_TYPED = (mupdf.PDF_WIDGET_TYPE_TEXT, mupdf.PDF_WIDGET_TYPE_COMBOBOX, mupdf.PDF_WIDGET_TYPE_LISTBOX)


def fields(page: pymupdf.Page, printed: list[Fragment]) -> list[Fragment]:
    """Each value where it stands. One with no label printed before it gets its field's name."""
    document = mupdf.pdf_page_from_fz_page(page.this).doc()
    found: list[Fragment] = []
    for widget in cast(Iterable[pymupdf.Widget], page.widgets()):
        field = mupdf.pdf_load_object(document, widget.xref)
        box = _box(page, widget.rect)
        value = _value(widget, field)
        if not value or not box or mupdf.pdf_to_int(mupdf.pdf_dict_gets(field, "F")) & _UNSEEN:
            continue
        left, top, right, bottom = box
        beside = [part for part in printed if top - 2 < part.base - part.size / 3 < bottom + 2]
        nearest = min(
            beside, key=lambda p: min(abs(left - p.right), abs(p.left - right)), default=None
        )
        base, size = (nearest.base, nearest.size) if nearest else ((top + bottom) / 2 + 3, 10.0)
        is_tick = widget.field_type in _TICKED
        if is_tick and nearest and 0 < nearest.left - right < 2 * size:
            right = nearest.left
        elif not is_tick:
            right = min(right, left + len(value) * size / 2)
        if not (beside if is_tick else any(part.left < left for part in beside)):
            name = widget.field_label or widget.field_name
            value = f"{value} {name}" if is_tick else f"{name}: {value}"
        glyphs = [(char, box) for char in value]
        found.append(Fragment(left, right, base, size, value, box, kind="field", glyphs=glyphs))
    return found


def _value(widget: pymupdf.Widget, field: mupdf.PdfObj) -> str:
    if widget.field_type in _TICKED:
        # A group of radio buttons shares its value: only each button's look says which is on.
        state = mupdf.pdf_to_name(mupdf.pdf_dict_gets(field, "AS")) or widget.field_value
        return "☐" if state in ("Off", "", None, False) else "☒"
    if (
        widget.field_type not in _TYPED
        or (widget.field_flags or 0) & mupdf.PDF_TX_FIELD_IS_PASSWORD
    ):
        return ""
    stored = mupdf.pdf_dict_gets_inheritable(field, "V")
    many = range(mupdf.pdf_array_len(stored))
    values = [mupdf.pdf_array_get_text_string(stored, i) for i in many] or [widget.field_value]
    # A choice can be stored as a code, beside the words that are shown.
    shown = {pair[0]: pair[1] for pair in widget.choice_values or [] if not isinstance(pair, str)}
    return " ".join(", ".join(str(shown.get(value, value) or "") for value in values).split())


def comments(page: pymupdf.Page) -> list[tuple[str, str, Box]]:
    """The text, author and place of each note."""
    return [
        (text, annotation.info["title"], box)
        for annotation in page.annots()
        if not _is_typed_in(annotation)
        and not annotation.flags & _UNSEEN
        and (text := " ".join(_said(annotation).split()))
        and (box := _box(page, annotation.rect))
    ]


def without_comments(page: pymupdf.Page, lines: list[TextLine]) -> list[TextLine]:
    """A note that is written on the page is no part of its text. Notes are drawn last."""
    notes = [
        (as_shown(page, note.rect), _is_written(note) and not _is_typed_in(note))
        for note in page.annots()
        if not note.flags & _UNSEEN and (_is_written(note) or note.type[0] == mupdf.PDF_ANNOT_STAMP)
    ]
    end = len(lines)
    while end and any(holds(box, lines[end - 1]["bbox"]) for box, _ in notes):
        end -= 1
    written = [box for box, is_comment in notes if is_comment]
    return lines[:end] + [
        one for one in lines[end:] if not any(holds(b, one["bbox"]) for b in written)
    ]


def _is_written(annotation: pymupdf.Annot) -> bool:
    return annotation.type[0] == mupdf.PDF_ANNOT_FREE_TEXT


def _is_typed_in(annotation: pymupdf.Annot) -> bool:
    """With the typewriter tool, people fill in forms that have no fields."""
    intent = mupdf.pdf_dict_gets(mupdf.pdf_annot_obj(annotation.this), "IT")
    return mupdf.pdf_to_name(intent).lower() == "freetexttypewriter"


def _said(annotation: pymupdf.Annot) -> str:
    return annotation.info["content"] or (
        str(annotation.get_text()) if _is_written(annotation) else ""
    )


def _box(page: pymupdf.Page, rect: pymupdf.Rect | None) -> Box | None:
    box = pymupdf.Rect(as_shown(page, rect or ())) & page.rect
    return None if box.is_empty else (box.x0, box.y0, box.x1, box.y1)
