"""`citestream up` in a home of the test's own, and commands beside it."""

import json
import subprocess

from tests.support.pipeline import CLI, clean_environment
from tests.support.services import CACHE, wait_until


class Up:
    """`environment` is the stack's, and that of the commands beside it."""

    def __init__(self, home, log, **environment):
        self.home, self.log = home, log
        self.environment = clean_environment() | {
            "CITESTREAM_HOME": str(home),
            "CITESTREAM_CACHE": str(CACHE),
            "CITESTREAM_PROCESSES": "1",
            **environment,
        }

    def __enter__(self):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*CLI, "up"], env=self.environment, stdout=log, stderr=log
            )
        try:
            self.says("Citestream is ready.")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def says(self, text, times=1):
        def said():
            return self.log.read_text().count(text) >= times

        wait_until(lambda: said() or self.process.poll() is not None)
        assert said(), self.log.read_text()

    def cli(self, *arguments, **environment):
        command = [*CLI, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment | environment, capture_output=True, text=True
        )

    def variables(self, *options):
        return json.loads(self.cli("env", "--json", *options).stdout)
