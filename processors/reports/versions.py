"""Which code wrote a report. Only the same code can write it again, byte for byte."""

from functools import cache
from importlib.metadata import entry_points, version


@cache
def generator(mode: str) -> str:
    """Such as `Citestream 0.2.0`, or `Citestream 0.2.0 with acme-modes 1.3` for a plugin's mode."""
    packages = (point.dist for point in entry_points(group="citestream.modes", name=mode))
    plugins = [f" with {p.name} {p.version}" for p in packages if p and p.name != "citestream"]
    return f"Citestream {version('citestream')}{''.join(plugins)}"


def plugin_of(generator: str) -> str:
    return generator.partition(" with ")[2]
