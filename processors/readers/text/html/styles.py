"""What a web page's own styles hide or cross out. In doubt, text counts as seen."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ...common.colours import WHITE, concealment, perhaps
from ...common.items import Item
from ...common.symbol_fonts import is_symbolic

_CSS_TOKEN = re.compile(r"([^{}]*)([{}]|$)")
_ZERO = re.compile(r"0[a-z%]*")
_PSEUDO = re.compile(r"::?(?:before|after|marker)\b", re.IGNORECASE)
_STRING, _ESCAPE = re.compile(r"""(?<!\()(["'])(.*?)\1"""), re.compile(r"\\[\da-f]{1,6}")
_SEE_THROUGH = ("transparent", "none", "inherit", "initial", "unset", "static")
#: With any of these, the nearest background colour may not be what the letters stand against.
_BACKDROPS = {"background-image", "position", "text-shadow", "box-shadow", "-webkit-text-stroke"}
_PAINTS = {"background", "background-color", *_BACKDROPS}

Style = dict[str, str]


class _Rule(NamedTuple):
    selector: str
    style: Style
    always: bool
    """False for a rule that holds only in print or on some screens."""


class Styles:
    """Answers for the nodes of one page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._rules = list(_rules(tree))
        self._undisplayed = self._matched(
            rule for rule in self._rules if rule.always and rule.style.get("display") == "none"
        )
        if self._undisplayed:
            self._undisplayed -= self._matched(
                rule for rule in self._rules if rule.style.get("display", "none") != "none"
            )
        self._list_styles = {
            node: marker
            for rule in self._rules
            if rule.always and (marker := _marker(rule.style))
            for node in self._matched([rule])
        }
        self.struck = self._struck()
        """Nodes that are crossed out."""
        self.symbolic = self._symbolic()
        """The font of each node that is set in Symbol or the like."""
        self.pictured = self._pictured()
        """Elements with a picture behind them. It is not read, and may have their text's colour."""
        self.worded = self._matched(
            rule._replace(selector=_PSEUDO.sub("", rule.selector))
            for rule in self._rules
            if rule.always and _adds_words(rule.style)
        )
        """Elements that a rule adds words to. Which of several rules wins is not worked out."""
        self.blended = self._blended()
        """What stands in for each text node that may have the colour of its background."""

    def display(self, node: LexborNode) -> str:
        """Such as `none` or `block`, or empty when it is left to the element's name."""
        attributes = node.attributes
        if own := _declarations(attributes.get("style")).get("display"):
            return own
        is_marked = attributes.get("hidden", "until-found") != "until-found"
        return "none" if is_marked or node.mem_id in self._undisplayed else ""

    def hides(self, node: LexborNode) -> bool:
        if node.tag in ("html", "body"):  # Pages hide themselves until their scripts have run.
            return False
        if style := _declarations(node.attributes.get("style")):
            is_faded = style.get("visibility") == "hidden" or any(
                _ZERO.fullmatch(style.get(name, "")) for name in ("font-size", "opacity")
            )
            # Children can undo fading, and layouts rely on that.
            if is_faded and not any(node.iter()):
                return True
        return self.display(node) == "none"

    def list_style(self, node: LexborNode) -> str:
        """Such as `lower-roman`, or empty when no style gives one."""
        own = _marker(_declarations(node.attributes.get("style")))
        return own or self._list_styles.get(node.mem_id, "")

    def _select(self, selectors: Iterable[str]) -> Iterator[LexborNode]:
        for selector in selectors:
            with suppress(SelectolaxError):  # A browser, too, skips a rule that it cannot read.
                yield from self._tree.css(selector)

    def _matched(self, rules: Iterable[_Rule]) -> set[int]:
        return {node.mem_id for node in self._select(rule.selector for rule in rules)}

    def _struck(self) -> set[int]:
        selectors = [
            rule.selector
            for rule in self._rules
            if rule.always and any("line-through" in value for value in rule.style.values())
        ]
        nodes: set[int] = set()
        for element in self._select(["del, s, strike, [style*=line-through i]", *selectors]):
            if element.mem_id not in nodes:
                nodes.update(node.mem_id for node in element.traverse(include_text=True))
        return nodes

    def _symbolic(self) -> dict[int, str]:
        fonts: dict[int, str] = {}
        for element in self._select(["font[face], [style*=font-family i]"]):
            style = _declarations(element.attributes.get("style"))
            family = style.get("font-family") or element.attributes.get("face") or ""
            font = family.partition(",")[0].strip("\"' ")
            if is_symbolic(font) or (family and element.mem_id in fonts):
                fonts |= {node.mem_id: font for node in element.traverse(include_text=True)}
        return fonts

    def _pictured(self) -> set[int]:
        inline = self._select(["[style*='url(' i]"])
        return {
            *self._matched(rule for rule in self._rules if _has_a_picture(rule.style)),
            *(node.mem_id for node in self._select(["[background]:not([background=''])"])),
            *(n.mem_id for n in inline if _has_a_picture(_declarations(n.attributes.get("style")))),
        }

    def _blended(self) -> dict[int, Item]:
        root = self._tree.root
        if root is None or not root.css_first("[style*=color i], font[color]"):
            return {}
        # Matching every rule is slow, so it waits until inline styles alone give cause.
        if not any(_blended(root, WHITE, set(), {})):
            return {}
        painted: dict[int, str] = {}
        for rule in self._rules:
            for node in self._matched([rule]) if (own := _paints(rule.style)) else ():
                colour = _paper(own, "")
                # Which of two rules wins is not worked out, and one may be for print alone.
                is_sure = rule.always and painted.get(node, colour) == colour
                painted[node] = colour if is_sure else perhaps(WHITE)
        inked = self._matched(rule for rule in self._rules if "color" in rule.style)
        sheets = (sheet.text() for sheet in root.css("style"))
        is_styled_elsewhere = root.css_first("link[rel~=stylesheet i], script[src]")
        is_unsure = is_styled_elsewhere or any("@import" in sheet for sheet in sheets)
        return dict(_blended(root, perhaps(WHITE) if is_unsure else WHITE, inked, painted))


def _blended(
    root: LexborNode, page: str, inked: set[int], painted: dict[int, str]
) -> Iterator[tuple[int, Item]]:
    """`inked` and `painted` are the elements whose colour or background a rule may change."""
    stack = [(root, "", page)]
    while stack:
        node, ink, paper = stack.pop()
        attributes = node.attributes
        style = _declarations(attributes.get("style"))
        if node.tag == "font":
            ink = attributes.get("color") or ink
        ink = style.get("color", "" if node.mem_id in inked or "href" in attributes else ink)
        paper = painted.get(node.mem_id, attributes.get("bgcolor") or paper)
        paper = "" if "background" in attributes else _paper(_paints(style), paper)
        for child in node.iter(include_text=True):
            if child.is_element_node:
                stack.append((child, ink, paper))
            elif (why := concealment(ink, paper)) and (child.text_content or "").strip():
                yield child.mem_id, why


def _paper(paints: Style, behind: str) -> str:
    if _BACKDROPS & paints.keys() or "url(" in paints.get("background", ""):
        return ""
    return paints.get("background-color", paints.get("background", behind))


def _has_a_picture(style: Style) -> bool:
    return any("url(" in style.get(name, "") for name in ("background", "background-image"))


def _adds_words(style: Style) -> bool:
    """Unlike the bullets, quotation marks and icons that most such rules add."""
    strings = _STRING.findall(style.get("content", ""))
    return any(sum(map(str.isalnum, _ESCAPE.sub("", text))) > 1 for _, text in strings)


def _paints(style: Style) -> Style:
    """The declarations that put something behind the text."""
    return {name: style[name] for name in _PAINTS & style.keys() if style[name] not in _SEE_THROUGH}


def _declarations(text: str | None) -> Style:
    if not text:
        return {}
    pairs = (declaration.partition(":") for declaration in text.lower().split(";"))
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs if value}


def _marker(style: Style) -> str:
    words = style.get("list-style-type", style.get("list-style", "")).split()
    return next((word for word in words if word.startswith(("lower-", "upper-", "decimal"))), "")


def _rules(tree: LexborHTMLParser) -> Iterator[_Rule]:
    for sheet in tree.css("style"):
        is_for_print = "print" in (sheet.attributes.get("media") or "")
        # Word and Outlook wrap a sheet's rules in an HTML comment, which CSS ignores.
        css = re.sub(r"(?s)/\*.*?(\*/|$)|<!--|-->", "", sheet.text())
        preludes: list[str] = []
        for text, brace in _CSS_TOKEN.findall(css):
            if brace == "{":
                preludes.append(text.rpartition(";")[2].strip())
            elif preludes and (selector := preludes.pop()):
                yield _Rule(selector, _declarations(text), not (preludes or is_for_print))
