"""Right-to-left text in the order it is read. A PDF only says where each glyph stands."""

import re
import unicodedata
from itertools import pairwise

from ..layout import RIGHT_TO_LEFT
from ..layout.fragments import Glyph

#: In a line's directions (Right, Left, Digit, Separator, Neutral), what runs against the line.
_AGAINST_RIGHT_TO_LEFT = re.compile(r"L(?:[LDSN]*[LD])?|D(?:S?D)*")
_AGAINST_LEFT_TO_RIGHT = re.compile(r"R(?:[RDSN]*R)?")
_MIRRORED = str.maketrans("()[]", ")(][")


def logical(glyphs: list[Glyph], right_to_left: bool, heading: tuple[float, float]) -> list[Glyph]:
    """Order one line. `right_to_left` is its main direction, and `heading` points along it."""

    def position(cluster: list[Glyph]) -> float:
        left, top, right, bottom = cluster[0][1]
        return (left + right) * heading[0] + (top + bottom) * heading[1]

    clusters = sorted(_clusters(glyphs, heading), key=position, reverse=right_to_left)
    if right_to_left and heading[0] > 0.5:
        _restore_alefs(clusters)
    clusters = _turn(clusters, _AGAINST_RIGHT_TO_LEFT if right_to_left else _AGAINST_LEFT_TO_RIGHT)
    ordered = [glyph for cluster in clusters for glyph in cluster]
    # Some programs record a bracket's meaning and others its shape, which is the opposite.
    brackets = [char for char, _ in ordered if char in "()[]"]
    if brackets and brackets[0] in ")]" and brackets[-1] in "([":
        return [(char.translate(_MIRRORED), box) for char, box in ordered]
    return ordered


def _clusters(glyphs: list[Glyph], heading: tuple[float, float]) -> list[list[Glyph]]:
    """Each glyph with the letters of no width that belong to it.

    A ligature's later letters and a letter's marks have none. MuPDF reverses right-to-left runs
    letter by letter, so there they come before their glyph.
    """
    axis = 0 if abs(heading[0]) > 0.5 else 1
    clusters: list[list[Glyph]] = []
    pending: list[Glyph] = []
    for glyph in glyphs:
        char, box = glyph
        if box[axis + 2] - box[axis] > 0.01:
            clusters.append([glyph, *reversed(pending)])
            pending = []
        elif clusters and (not RIGHT_TO_LEFT.match(char) or _marks(glyph, clusters[-1][0], axis)):
            clusters[-1].append(glyph)
        else:
            pending.append(glyph)
    return [*clusters, pending] if pending else clusters


def _restore_alefs(clusters: list[list[Glyph]]) -> None:
    """MuPDF takes an alef beside a lam-alef for the same letter drawn twice, and leaves a hole."""
    for before, cluster in pairwise(clusters):
        left, top, right, bottom = cluster[0][1]
        hole = before[0][1][0] - right
        if [char for char, _ in cluster] == ["ل", "ا"] and 0.25 < hole / (right - left) < 0.8:
            cluster.insert(0, ("ا", (right, top, right + hole, bottom)))


def _marks(mark: Glyph, letter: Glyph, axis: int) -> bool:
    is_over = letter[1][axis] - 0.5 < mark[1][axis] < letter[1][axis + 2]
    return is_over and unicodedata.combining(mark[0]) > 0 and letter[0] != " "


def _turn(clusters: list[list[Glyph]], against: re.Pattern[str]) -> list[list[Glyph]]:
    directions = "".join(_direction(cluster[0][0]) for cluster in clusters)
    for run in against.finditer(directions):
        start, end = run.span()
        turned = clusters[start:end][::-1]
        if run[0][0] == "R":
            turned = _turn(turned, _AGAINST_RIGHT_TO_LEFT)
        clusters[start:end] = turned
    return clusters


def _direction(char: str) -> str:
    if char.isdigit():
        return "D"
    if char in ".,:/-٫٬":
        return "S"
    if RIGHT_TO_LEFT.match(char):
        return "R"
    return "L" if char.isalpha() else "N"
