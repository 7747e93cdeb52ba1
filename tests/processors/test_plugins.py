import os
import subprocess
import sys

import pytest

PROBE = """
from citestream.processors.plugins import Registry
try:
    print(Registry("things", str)["one"])
except Exception as error:
    print(error.code, error)
"""


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        (["string:digits"], "0123456789"),
        (["string:digits", "string:hexdigits"], "offered by string:digits and string:hexdigits"),
        (["no_such_module:THING"], "cannot be loaded from no_such_module:THING"),
        (["math:pi"], "which is not a str"),
    ],
)
def test_a_plugin_is_loaded_or_its_fault_is_named(tmp_path, targets, expected):
    for number, target in enumerate(targets):
        (info := tmp_path / f"package{number}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: package{number}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[citestream.things]\none = {target}\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert expected in subprocess.check_output(
        [sys.executable, "-c", PROBE], env=environment, text=True
    )
