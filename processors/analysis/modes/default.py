"""The mode of a request that names none. Only the chosen mode is imported."""

from collections.abc import Collection


def default_mode(given: Collection[str], kinds: Collection[str]) -> str:
    """`given` names the options that have a value, and `kinds` the files' types, as "audio"."""
    only = next(iter(kinds)) if len(set(kinds)) == 1 else None
    if "rules" in given:
        from .review import NAME
    elif "claims" in given:
        from .claim_check import NAME
    elif "schema" in given:
        from .extraction import NAME
    elif "instruction" in given or "questions" in given:
        from .question import NAME
    elif only == "audio":
        from .transcription import NAME
    elif only == "video" and "use" not in given:
        from .video import NAME
    elif only == "image" and "use" not in given:
        from .image import NAME
    else:
        from .parsing import NAME
    return NAME
