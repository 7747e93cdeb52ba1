import json
import os
import shutil
import subprocess

import pytest

from tests.support.pipeline import EXAMPLES, request


@pytest.mark.skipif(not shutil.which("mvn"), reason="Maven is not installed")
async def test_java_gets_its_outcome_and_its_aborted_request_is_never_run(pipeline, tmp_path):
    folder = shutil.copytree(EXAMPLES / "java", tmp_path / "java")

    def analyze(files):
        arguments = f"-Dexec.args={pipeline.settings.kafka} {files}"
        return subprocess.run(
            ["mvn", "--batch-mode", "--quiet", "compile", "exec:java", arguments],
            cwd=folder,
            env=os.environ | {"CITESTREAM_PREFIX": pipeline.settings.prefix},
            capture_output=True,
            text=True,
        )

    aborted = request()
    (folder / "aborted.json").write_text(json.dumps(aborted))
    failed = analyze("aborted.json missing.json")
    assert failed.returncode and "missing.json" in failed.stdout, failed.stdout

    shown = (folder / "README.md").read_text().split("```\n")[-2]
    assert shown.startswith("java-1: completed")
    assert shown in analyze("request.json").stdout

    # Once a later request on each partition is answered, the worker has passed the aborted one.
    for partition in range(pipeline.settings.partitions):
        await pipeline.answer(await pipeline.produce(request(), partition=partition))
    assert await pipeline.records("memory", "task/acme/java-1/")
    assert not await pipeline.records("memory", f"task/acme/{aborted['id']}/")
    assert not await pipeline.records("analyses", f"acme/{aborted['id']}")
