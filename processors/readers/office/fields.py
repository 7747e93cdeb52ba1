"""Word's fields. Each has an instruction and then, as a rule, the result that is shown for it."""

import re

from ..common.symbol_fonts import as_shown

#: Word draws these from their instructions, and stores no result.
WORDED = "EQ|MACROBUTTON|GOTOBUTTON"
#: It works these out, and the paragraph that they stand in decides how. A page's number is no loss.
_COUNTED = "AUTONUM(?:LGL|OUT)?|LISTNUM"
CALCULATED = rf"{_COUNTED}|(?:CREATE|SAVE|PRINT)?DATE|TIME|(?:DISPLAY)?BARCODE|SEQ"
COUNTED = re.compile(rf"\b({_COUNTED})\b", re.IGNORECASE)
#: Until then these stand round its instruction. Unicode keeps them for such uses.
OPENING, CLOSING = "\ufdd0", "\ufdd1"
MARKED = re.compile(f"{OPENING}([^{OPENING}{CLOSING}]*){CLOSING}")
_CALCULATED = re.compile(rf"\s*(?!SEQ\b.*\\h)(?:{CALCULATED})\b", re.IGNORECASE)
_DRAWN = re.compile(rf"\s*(SYMBOL|{WORDED})\s+(.*)", re.IGNORECASE | re.DOTALL)
_SYMBOL = re.compile(r'(?:0x([\da-f]{1,4})|(\d{1,5}))\b(?:.*?\\f\s*("[^"]*|\w+))?', re.IGNORECASE)
_FORMAT = re.compile(r'\\\*\s*(?:"[^"]*"|\w+)')
_WINDOWS_ONLY = range(128, 160)
#: A reading above its word, a fraction, and a letter in a ring.
_RUBY = re.compile(r"\\o\s*\\a\w\(\\s\\up ?\d+\([^()]*\)[,;](.*)\)")
_FRACTION = re.compile(r"\\f\((\w+)[,;]\s*(\w+)\)", re.IGNORECASE)
_RINGED = re.compile(r"\\o\s*\\ac\([○□△◇][,;]([^()]*)\)")


def drawn_from(instruction: str) -> str:
    """What a field shows that has no result. An equation that is not simple stays as typed."""
    if _CALCULATED.match(instruction):
        return f"{OPENING}{instruction.lstrip()}{CLOSING}"
    if not (found := _DRAWN.match(instruction)):
        return ""
    name, rest = found[1].upper(), _FORMAT.sub("", found[2]).strip()
    if name == "EQ":
        if word := _RUBY.fullmatch(rest) or _RINGED.fullmatch(rest):
            return word[1]
        return f"{parts[1]}/{parts[2]}" if (parts := _FRACTION.fullmatch(rest)) else rest
    if name != "SYMBOL":
        return "".join(rest.split(maxsplit=1)[1:])  # A button's words follow its target.
    if not (symbol := _SYMBOL.match(rest)):
        return ""
    code = int(symbol[1], 16) if symbol[1] else int(symbol[2])
    letter = chr(code).encode(errors="replace").decode()
    if code in _WINDOWS_ONLY:
        letter = bytes([code]).decode("cp1252", "replace")
    return as_shown(letter, (symbol[3] or "").strip('"'))


class Fields:
    """Follows them as they open and close inside each other."""

    def __init__(self) -> None:
        self._open: list[bool] = []
        """For each, whether its result has yet to begin."""
        self._instructions: list[list[str]] = []
        """Those of such fields, so far."""
        self._unmet = ""
        """What the innermost shows if its result turns out to be empty."""

    @property
    def in_instruction(self) -> bool:
        return bool(self._instructions)

    @property
    def in_outer_instruction(self) -> bool:
        """Whether the innermost field is part of another's."""
        return len(self._instructions) > any(self._open[-1:])

    def begin(self) -> None:
        self._open.append(True)
        self._instructions.append([])

    def instruct(self, text: str, is_seen: bool) -> None:
        """The result of a field within an instruction is part of that."""
        if self._instructions:
            self._instructions[-1] += [text] if is_seen else COUNTED.findall(text)

    def separate(self) -> None:
        if self._open:
            self._unmet = self.end()
            self._open.append(False)

    def result(self, text: str) -> str:
        self._unmet *= not text
        return text

    def end(self) -> str:
        """Gives what it shows for lack of a result."""
        unmet, self._unmet = self._unmet, ""
        if not (self._open and self._open.pop()):
            return unmet
        instruction = "".join(self._instructions.pop())
        return "" if self.in_instruction else drawn_from(instruction)
