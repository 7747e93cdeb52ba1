"""`citefold` on the texts and queries given on standard input. Run by `benchmarks.memory`."""

import json
import sys
import tempfile
import time

from citefold import Citefold, MemoryScope


def main():
    texts, queries, budget = json.load(sys.stdin)
    scope = MemoryScope("acme", "ana", "default", "agent", "session")
    with tempfile.TemporaryDirectory() as folder:
        memory, places = Citefold(folder), {}
        began = time.perf_counter()
        for place, text in enumerate(texts):
            result = memory.ingest_text(scope, text, source="chat")
            places |= dict.fromkeys(result.observation_ids, place)
        rate = len(texts) / (time.perf_counter() - began)

        memory.recall(scope, queries[0])
        times, ranked = [], []
        for query in queries:
            began = time.perf_counter()
            pack = memory.recall(scope, query, token_budget=budget)
            times.append(time.perf_counter() - began)
            cited = (one.get("observation_id") for one in pack.citations)
            ranked.append([places[name] for name in cited if name in places])
    json.dump([rate, times, ranked], sys.stdout)


if __name__ == "__main__":
    main()
