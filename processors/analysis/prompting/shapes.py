"""What a model is shown, and the shapes in which it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ....schemas.analysis import Citation, Finding
from ....schemas.base import Model
from ....schemas.evidence import Document, Picture, seconds
from ..citing import cite_picture, finding
from ..sentences import Sentence

#: How far the entailment model is trusted with a claim. It may confirm any. It may reject a
#: `sentence` and, as contradicted, a `field` with its value. A `phrase`, such as a question, it
#: reads too poorly to refuse.
StatementForm = Literal["sentence", "field", "phrase"]


class Assertion(Model):
    """One thing a model states, and the numbers of the lines that show it.

    A subclass adds fields. The figures and dates in all its text must be in what it cites.
    """

    cites: list[int]
    statement: str
    citations: SkipJsonSchema[list[Citation]] = Field(default=[], exclude=True)
    """Filled in by us from `cites`, whatever the model wrote."""

    def terms(self) -> Iterable[str]:
        """Owners and deadlines: values whose words, too, must be in what the claim cites."""
        return ()

    def said(self) -> str:
        """The claim as `rejected` would show it."""
        return self.statement

    def is_void(self) -> bool:
        """Whether it claims nothing, as a null value does. It is dropped, not rejected."""
        return not self.said().strip()

    def texts(self) -> list[str]:
        return [value for name, value in self if isinstance(value, str) and name != "formula"]

    def meaning(self) -> str:
        """What the cited text has to bear out."""
        return self.said()

    def wording(self) -> StatementForm:
        is_question = self.statement.rstrip().endswith(("?", "？"))
        return "sentence" if self.statement and not is_question else "phrase"

    def arithmetic(self) -> str | None:
        return None

    def finding(self) -> Finding:
        return finding(self.statement, self.citations, formula=self.arithmetic())


class Calculation(Assertion):
    """An assertion that may state a figure which follows from the cited ones."""

    formula: str | None = None
    """Null, unless you state a figure that you worked out: then the arithmetic that gives it from
    cited figures, in plain numbers, such as (120 - 100) / 100 * 100."""

    def arithmetic(self) -> str | None:
        return (
            self.formula.strip() if self.formula and any(map(str.isdigit, self.formula)) else None
        )


@dataclass(frozen=True, slots=True, eq=False)
class Sight:
    """A picture, shown to a vision model under a number, as a sentence is."""

    document: Document
    picture: Picture

    def cite(self) -> Citation:
        return cite_picture(self.document, self.picture)


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    """A whole short video, for a model that takes one."""

    document: Document
    content: bytes

    def cite(self, ms: int = 0) -> Citation:
        return Citation(
            source_id=self.document.id,
            location=seconds(ms),
            quote="",
            start_ms=ms,
            sha256=self.document.sha256,
        )


Citable = Sentence | Sight | Clip

#: Lines that go to the model together. Strings are our own labels, and get no number.
CitableGroup = Sequence[str | Citable]

A = TypeVar("A", bound=Model)


@dataclass(frozen=True)
class Part(Generic[A]):
    """A model's answer for as many passages as fitted one call."""

    length: int
    """How many passages those were."""
    answer: A
    """Its lists hold only the claims that were confirmed, with their `citations`."""
    rejected: list[Assertion]
    """The claims that were taken out of it, as rejected or as unconfirmed."""
