"""Every benchmark, one after another: python -m benchmarks [--peers PYTHON] [NAME...]"""

import argparse
import subprocess
import sys

from benchmarks.peers import corpus

WITH_PEERS = ["reading", "pdf", "filings", "memory"]
NAMES = [
    *("startup", "pipeline", "interfaces", "commands", "operations", "recovery", "chaos"),
    *("throughput", "fairness", "bounded", "serving"),
    *("ocr", "speech", "faint", "marks", "frames", "captions", "retrieval", "comparison", "tokens"),
    *(
        "layout",
        "answers",
        "points",
        "claims",
        "review",
        "meetings",
        "grid",
        "asking",
        "conversations",
    ),
    *WITH_PEERS,
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--peers", help="a Python that has the peers: see docs/performance.md")
arguments = parser.parse_args()
corpus()

failed = []
for name in arguments.names or NAMES:
    print(f"\n## {name}\n", flush=True)
    options = ["--peers", arguments.peers] if arguments.peers and name in WITH_PEERS else []
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else None)
