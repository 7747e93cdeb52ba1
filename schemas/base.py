"""What every wire model shares: frozen values, camelCase names and a schema version."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

T = TypeVar("T")

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$"

Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]
Confidence = Annotated[float, Field(ge=0, le=1)]
Milliseconds = Annotated[int, Field(ge=0)]


def _is_none(value: object) -> bool:
    return value is None


#: A field that is left off the wire where it does not apply.
Sparse = Annotated[T | None, Field(exclude_if=_is_none)]


class Model(BaseModel):
    """Something we write. Unknown fields are ignored, so a newer writer breaks no reader."""

    model_config = ConfigDict(
        frozen=True,
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode()


class Input(Model):
    """Something users write. An unknown field is a typo, and is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Event(Model):
    """A record that we write to a topic or to the blob store."""

    schema_version: Literal[1] = 1
