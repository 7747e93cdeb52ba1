"""Checks a saved report folder, with no services."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...schemas.errors import CitestreamError
from ...schemas.outcome import Outcome


@dataclass(frozen=True)
class Checked:
    """How much was checked."""

    files: int
    citations: int = 0
    originals: int = 0
    reread: int = 0
    notes: tuple[str, ...] = ()
    """What could not be checked, and why."""


def verify_folder(folder: Path, originals: Sequence[Path] = ()) -> Checked:
    outcome = Outcome.model_validate_json((folder / "outcome.json").read_bytes())
    for artifact in outcome.artifacts:
        if hashlib.sha256((folder / artifact.file).read_bytes()).hexdigest() != artifact.sha256:
            raise CitestreamError("report_altered", f"{artifact.file} was changed.")
    return Checked(len(outcome.artifacts))
