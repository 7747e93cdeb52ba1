"""The changes between two documents, in plain words and with both sides cited."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from rapidfuzz.distance import Indel

from ....schemas.analysis import Citation
from ....schemas.evidence import Block, Document
from ...language.markers import MARKER
from ...language.tokens import UNSPACED
from ..answers.main_terms import main_terms
from ..citing import cite
from ..extractive.excerpts import FURNITURE, Excerpt, excerpts, joined, supported
from ..extractive.keypoints import key_points
from ..sentences import Sentence
from ..verification.values import unsupported
from .alignment import align
from .grids import in_other_columns, in_other_parts
from .moves import Move, moves, place
from .order import Shift, shifts
from .pairing import Pair
from .parts import name_of, part_of, renamed
from .versions import Lens, Unit, margins_of, rehyphenated, units_of

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
#: Characters. Longer added or removed text is several changes, each of which a model can be shown.
_LONGEST_RUN = 1500
_LONGEST_QUOTE = 400
_SHORT_ROW = 80
_MOST_COMMON = 5
#: More moves within one table are a new order of its rows.
_MOST_ROW_MOVES = 5


@dataclass(frozen=True)
class TextChange:
    field: str
    """The heading it stands under."""
    statement: str
    before: list[Citation]
    after: list[Citation]
    beside: tuple[Citation, ...] = ()
    """For words added to a paragraph or cut from it: the place in the version that lacks them."""
    near: tuple[Citation, ...] = ()
    """For a whole paragraph that was added or removed: the text next to that place."""
    is_gathered: bool = False
    """New numbers for clauses or new places for rows, of which a model has nothing to explain."""


@dataclass(frozen=True)
class Comparison:
    changes: list[TextChange]
    common: list[tuple[str, list[Citation]]]
    """Main points that both versions make."""
    limitations: list[str]
    reordered: bool


def compare(before: Document, after: Document) -> Comparison:
    lens = Lens.between(before, after)
    margins = margins_of((before, after), lens)
    limitations = _limitations(before, after, lens)
    if lens.formats_differ and any(margins) and not all(margins):
        margins = [{}, {}]
        limitations.append("Only one version has page headers or footers. They were not compared.")
    if names := renamed(before, after):
        told = [f"“{name_of(was)}” with “{name_of(now)}”" for now, was in names.items()]
        limitations.append(
            f"Sheets or files were compared though their names differ: {_first_few(told)}."
        )

    def part(block: Block) -> str:
        return names.get(own := part_of(block), own)

    outlines = excerpts(before), excerpts(after)
    (old, old_entries), (new, new_entries) = (
        units_of(*version, lens, part)
        for version in zip((before, after), outlines, margins, strict=True)
    )
    alignment = align(old_entries, new_entries)

    def sides(pair: Pair) -> tuple[Unit, Unit]:
        return [s for n in pair[0] for s in old[n]], [s for n in pair[1] for s in new[n]]

    same = [sides(pair) for pair in alignment.same]
    changed = [sides(pair) for pair in alignment.changed]
    pairs = [
        sides(p)
        for p in sorted(alignment.same + alignment.changed, key=lambda p: p[0].start)
        if all(p)
    ]
    relocations = moves(pairs, outlines, lens)
    listed = {sentence for move in relocations for sentence in move.after}
    transfers = in_other_parts(pairs, listed, before, after, part)
    listed |= {sentence for _, unit in transfers for sentence in unit}
    shifted = shifts(pairs, listed, outlines, lens, part)
    listed |= {sentence for shift in shifted for sentence in shift.after}
    realigned = in_other_columns(same, lens)
    listed |= {unit[0] for _, unit in realigned}
    same = [pair for pair in same if pair[1][0] not in listed]
    if moved := _moved(same):
        places = _first_few(moved)
        limitations.append(f"Text was moved, which is not listed: see {places} of {after.name}.")
    if lens.hyphenated and (spellings := [*dict.fromkeys(rehyphenated(pairs, lens))]):
        limitations.append(
            "These differ only by a hyphen at a line's end, which may be the layout's, and are not "
            f"listed: {_first_few(spellings)}."
        )
    changes = _placed(_changes(changed, outlines, lens), pairs)
    changes += (_change(None, *pair, lens) for pair in realigned)
    changes += (_transferred(*pair) for pair in transfers)
    changes += map(_relocated, relocations)
    changes += _shifted(shifted)
    return Comparison(changes, _common(same, outlines[1]), limitations, bool(moved))


def _first_few(items: Sequence[str]) -> str:
    return ", ".join(items[:10]) + (f" and {len(items) - 10} more" if items[10:] else "")


def _limitations(before: Document, after: Document, lens: Lens) -> list[str]:
    notes = ["Only text was compared, not formatting or pictures."]
    if lens.formats_differ:
        notes.append(
            "The formats differ, so bullets and the style of quotes and dashes were ignored."
        )
    if before.gaps or after.gaps:
        notes.append("Text that seems added or removed may lie in a part that was not read.")
    return notes


def _moved(same: Sequence[tuple[Unit, Unit]]) -> list[str]:
    # Notes and captions float: where a format puts them says nothing.
    fixed = ("paragraph", "heading", "list-item", "table-row")
    order = [after[0] for _, after in same if after[0].block.kind in fixed]
    steps_back = (
        then.block.location
        for first, then in pairwise(order)
        if (then.block.index, then.start) < (first.block.index, first.start)
    )
    return list(dict.fromkeys(steps_back))


def _common(
    same: Sequence[tuple[Unit, Unit]], outline: Sequence[Excerpt]
) -> list[tuple[str, list[Citation]]]:
    kept = {(s.block.index, s.start): pair for pair in same for s in pair[1]}

    def pairs(excerpt: Excerpt) -> list[tuple[Unit, Unit] | None]:
        return [kept.get((piece.block.index, piece.start)) for piece in excerpt.pieces]

    points = key_points([e for e in outline if all(pairs(e))], _MOST_COMMON, main_terms)
    common: list[tuple[str, list[Citation]]] = []
    for point in sorted(points, key=lambda point: (point.block.index, point.pieces[0].start)):
        if point.lead is None:
            before = dict.fromkeys(s for pair in pairs(point) if pair for s in pair[0])
            cited = _cite(list(before)) + _cite(point.pieces)
            common.append((supported(point.text, cited, []), cited))
    return common


def _changes(
    changed: Sequence[tuple[Unit, Unit]], outlines: Sequence[Sequence[Excerpt]], lens: Lens
) -> list[TextChange]:
    headings = {
        (piece.document.id, piece.block.index): excerpt if excerpt.titles else excerpt.heading
        for outline in outlines
        for excerpt in outline
        for piece in excerpt.pieces
    }

    def heading(sentence: Sentence) -> Excerpt | None:
        return headings.get((sentence.document.id, sentence.block.index))

    changes: list[TextChange] = []
    renumbered = [pair for pair in changed if _is_renumbered(*pair, lens)]
    # One new clause renumbers all that follow. Listed apart, they would bury the real changes.
    gathered = {id(pair) for pair in renumbered} if len(renumbered) > 1 else set()
    for pair in changed:
        before, after = pair
        if before and after and id(pair) not in gathered:
            changes.append(_change(heading(after[0]), before, after, lens))
        elif not (before and after):
            for above, section in groupby(before or after, heading):
                for run in _runs(list(section)):
                    changes.append(
                        _change(above, run if before else [], run if after else [], lens)
                    )
    if gathered:
        old, new = ([_marker(pair[side][0]) for pair in renumbered] for side in (0, 1))
        statement = "Clauses were renumbered; their wording is the same."
        changes.append(TextChange("Numbering", statement, old, new, is_gathered=True))
    return changes


def _relocated(move: Move | Shift) -> TextChange:
    """A duty that went from "Supplier" to "Customer" has the same words, and binds another."""
    old, new = (
        _cite([*(above.pieces if above else ()), *unit])
        for above, unit in ((move.was, move.before), (move.now, move.after))
    )
    after = "after " if isinstance(move, Shift) else ""
    was, now = (f"{after}“{one.text}”" if one else "the opening" for one in (move.was, move.now))
    statement = f"“{_opening(move.after)}” moved from {was} to {now}"
    heading = move.now and (move.now if move.now.titles else move.now.heading)
    field = _field(heading, move.after[0].block, [cited.quote for cited in old + new])
    return TextChange(field, supported(statement, old + new, []), old, new)


def _shifted(shifted: Sequence[Shift]) -> Iterator[TextChange]:
    """Listed apart, the rows of a table in a new order would bury the real changes."""
    for table, group in groupby(shifted, lambda shift: shift.table):
        own = list(group)
        if table is None or len(own) <= _MOST_ROW_MOVES:
            yield from map(_relocated, own)
        else:
            old = _cite([s for shift in own for s in shift.before])
            new = _cite(sorted((s for shift in own for s in shift.after), key=place))
            statement = "Rows of a table are in another order."
            yield TextChange("Row order", statement, old, new, is_gathered=True)


def _transferred(before: Unit, after: Unit) -> TextChange:
    old, new = _cite(before), _cite(after)
    kind = "sheet" if part_of(after[0].block).endswith("!") else "file"
    statement = f"“{_opening(after)}” moved to another {kind}."
    return TextChange(kind.capitalize(), supported(statement, old + new, []), old, new)


def _placed(changes: Sequence[TextChange], pairs: Sequence[tuple[Unit, Unit]]) -> list[TextChange]:
    """Gives what was added or removed its place in the version that lacks it."""
    facing = {place(own[0]): other for pair in pairs for own, other in (pair, pair[::-1])}
    places = sorted(facing)

    def neighbours(cited: Citation) -> list[tuple[int, Sentence]]:
        """What became of the text before it and after it, with the block that this was in."""
        at = bisect(places, (cited.source_id, cited.block, cited.start))
        return [
            (places[n][1], facing[places[n]][end])
            for n, end in ((at - 1, -1), (at, 0))
            if 0 <= n < len(places) and places[n][0] == cited.source_id
        ]

    def placed(change: TextChange) -> TextChange:
        own = change.before or change.after
        within = ([s for block, s in neighbours(c) if block == c.block] for c in own)
        if beside := tuple(found[0].cite() for found in within if found):
            return replace(change, beside=beside)
        return replace(change, near=tuple(s.cite() for _, s in neighbours(own[0])[:1]))

    return [change if change.before and change.after else placed(change) for change in changes]


def _is_renumbered(before: Unit, after: Unit, lens: Lens) -> bool:
    if not (before and after):
        return False
    markers = MARKER.match(before[0].text), MARKER.match(after[0].text)
    if not (markers[0] and markers[1] and before[0].start == after[0].start == 0):
        return False
    # "1.5 million" opens like a clause, but a clause goes on with a capital.
    if markers[0][0].strip()[-1].isdigit() and not before[0].text[markers[0].end()].isupper():
        return False
    old, new = (MARKER.sub("", _text(side), count=1) for side in (before, after))
    return lens.tokens(old) == lens.tokens(new)


def _marker(sentence: Sentence) -> Citation:
    return cite(sentence.document, sentence.block, 0, len(sentence.text.split()[0]))


def _runs(section: Unit) -> Iterator[Unit]:
    run: Unit = []
    for sentence in section:
        if run and sum(s.end - s.start for s in (*run, sentence)) > _LONGEST_RUN:
            yield run
            run = []
        run.append(sentence)
    yield run


def _change(heading: Excerpt | None, before: Unit, after: Unit, lens: Lens) -> TextChange:
    old, new = _cite(before), _cite(after)
    quotes = [citation.quote for citation in old + new]
    if before and after:
        statement = "; ".join(_edits(_text(before), _text(after), lens)) + "."
        # Cut from its sentence, a figure may read as another. Then the sentences are given whole.
        # So is a short row, whose first cells say what its figure is.
        row = before[0].block.kind == "table-row" and len(_text(before)) <= _SHORT_ROW
        if row or statement == "." or unsupported(statement, quotes):
            statement = f"“{_said(before)}” became “{_said(after)}”."
    else:
        shown = [s for s in before or after if s.block.kind != "heading"] or before or after
        statement = f"“{_opening(shown)}” was {'removed' if before else 'added'}."
    if unsupported(statement, quotes + [s.block.speaker or "" for s in before + after]):
        statement = "The text changed."
    field = _field(heading, (after or before)[0].block, quotes)
    return TextChange(field, f"{field}: {statement}" if heading else statement, old, new)


def _field(heading: Excerpt | None, block: Block, quotes: list[str]) -> str:
    if heading is None:
        return block.kind.capitalize() if block.kind in (*FURNITURE, "footnote") else "Text"
    marker = MARKER.match(heading.text)
    title = heading.text[marker.end() if marker else 0 :].rstrip(".:")
    # The heading is not cited, since it did not change, so its figures cannot be stated.
    plain = joined(word for word in title.split() if not unsupported(word, quotes))
    return next((t for t in (title, plain) if t and not unsupported(t, quotes)), "Text")


def _edits(before: str, after: str, lens: Lens) -> Iterator[str]:
    old, new = list(_WORD.finditer(before)), list(_WORD.finditer(after))
    keys = ([" ".join(lens.tokens(word[0])) for word in words] for words in (old, new))
    spans: list[list[int]] = []
    for tag, *span in Indel.opcodes(*keys).as_list():
        if tag == "equal":
            continue
        if spans and span[0] - spans[-1][1] <= 2:
            spans[-1][1::2] = span[1::2]
        else:
            spans.append(span)

    def quote(text: str, words: list[re.Match[str]]) -> str:
        return text[words[0].start() : words[-1].end()]

    for old_start, old_end, new_start, new_end in spans:
        if old_start == old_end and new_end - new_start > 3:
            yield f"“{quote(after, new[new_start:new_end])}” was added"
        elif new_start == new_end and old_end - old_start > 3:
            yield f"“{quote(before, old[old_start:old_end])}” was removed"
        else:
            # A word on either side shows where it is, and what a figure counts.
            was = quote(before, old[max(0, old_start - 1) : old_end + 1])
            now = quote(after, new[max(0, new_start - 1) : new_end + 1])
            if was[-1] == now[-1] and was[-1] in ".,;:。":
                was, now = was[:-1], now[:-1]
            yield f"“{was}” became “{now}”"


def _text(unit: Unit) -> str:
    return joined(sentence.text for sentence in unit)


def _said(unit: Unit) -> str:
    speaker, text = unit[0].block.speaker, _text(unit)
    return f"{speaker}: {text}" if speaker and speaker not in text else text


def _opening(unit: Unit) -> str:
    kept = 1
    while kept < len(unit) and len(_text(unit[: kept + 1])) <= _LONGEST_QUOTE:
        kept += 1
    return _text(unit[:kept]) + (" …" if unit[kept:] else "")


def _cite(unit: Unit) -> list[Citation]:
    """Sentences that follow each other in a block make one citation."""
    spans: Unit = []
    for sentence in unit:
        last = spans[-1] if spans and spans[-1].block is sentence.block else None
        if (
            last
            and last.end <= sentence.start
            and not last.block.text[last.end : sentence.start].strip()
        ):
            spans[-1] = replace(last, end=sentence.end)
        else:
            spans.append(sentence)
    return [span.cite() for span in spans]
