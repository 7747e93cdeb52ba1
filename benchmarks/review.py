"""How many rules in plain words review decides with no language model, and how many rightly.

CITESTREAM_BENCHMARKS=benchmarks python -m benchmarks.review [NAME...]

Nothing was fitted on these contracts. The reworded rules are model-written, and held out too.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.labelled import contracts, ndas
from citestream.processors.analysis.modes.review import without_model
from citestream.schemas.request import Request
from tests.support.samples import EXAMPLES

RESULTS = {"Entailment": "passed", "Contradiction": "violation", "NotMentioned": "missing"}
REWORDED = json.loads(Path(__file__).with_name("reworded_rules.json").read_text())
#: The rules of the commercial playbook that CUAD labels, by their ids there.
WANTED = ("governing-law", "expiry", "liability-cap", "anti-assignment")
WANTED += ("termination-for-convenience",)
BARRED = ("renewal-term", "non-compete", "exclusivity", "minimum-commitment", "liquidated-damages")


def original(part="test"):
    for source, labels in ndas(part):
        yield source, {k: (r["hypothesis"], RESULTS[r["choice"]]) for k, r in labels.items()}


def reworded(part="test"):
    for n, (source, labels) in enumerate(ndas(part)):
        yield source, {k: (REWORDED[k][n % 2], RESULTS[r["choice"]]) for k, r in labels.items()}


def commercial(part="test"):
    playbook = json.loads((EXAMPLES / "playbooks" / "commercial.json").read_text())
    texts = {rule["id"]: rule["text"] for rule in playbook}
    for source, labels in contracts(part):
        rules = {k: (texts[k], "passed" if labels[k]["spans"] else "missing") for k in WANTED}
        rules |= {k: (texts[k], "violation" if labels[k]["spans"] else "passed") for k in BARRED}
        yield source, rules


def outcomes(cases):
    """Each rule's id, the result that it got, and the right one."""
    for source, rules in cases:
        listed = [{"id": name, "text": text} for name, (text, _) in rules.items()]
        sources = [{"id": source.id, "sha256": source.sha256}]
        request = Request(id="review", mode="document-review", sources=sources, rules=listed)
        data = without_model(request, [source]).data
        for item in data["issues"] + data["passed"]:
            yield item["rule"], item.get("type", "passed"), rules[item["rule"]][1]


def main():
    sets = {cases.__name__: cases for cases in (original, reworded, commercial)}
    print("| Rules | Asked | Decided | Right | Wrong passes | CPU a rule |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in sys.argv[1:] or sets:
        cases, start = list(sets[name]()), time.process_time()
        pairs = Counter((got, due) for _, got, due in outcomes(cases))
        decided = Counter({pair: n for pair, n in pairs.items() if pair[0] != "needs-review"})
        right = sum(n for (got, due), n in decided.items() if got == due)
        passes = sum(n for (got, due), n in decided.items() if got == "passed" != due)
        print(
            f"| {name} | {pairs.total()} | {decided.total() / pairs.total():.1%} "
            f"| {right / decided.total():.1%} | {passes} "
            f"| {(time.process_time() - start) / pairs.total():.2f} s |"
        )


if __name__ == "__main__":
    main()
