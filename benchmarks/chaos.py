"""Mixed requests through 3 workers and 3 brokers, while they and Redis are killed.

Requests have mixed priorities, and one tenant's tasks are expired meanwhile.

python -m benchmarks.chaos [REQUESTS] [SEED]
"""

import asyncio
import itertools
import json
import random
import re
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

import redis

from benchmarks.stage import deployed, header, pdf, prose, row
from citestream.schemas import steps
from citestream.streams.runtime.state.checkpoint_log import Checkpoints, split_key
from tests.support.pipeline import eventually
from tests.support.services import KafkaCluster

FAULTS = ["worker", "flush", "broker", "worker", "redis"]
EXPIRING = "t2"


@dataclass
class Result:
    requests: int
    faults: Counter
    lost: list
    """Runs that Kafka acknowledged and nothing answered."""
    wrong: list
    """Runs that ended otherwise than they would have in peace, and how."""
    differing: list
    """Keys whose copies differ."""
    copies: int
    expired: int
    late: int
    """Runs that came again after their task had expired, and were told so."""
    overtaken: int
    """Those that got no other answer. The end that the log records for them is judged instead."""
    calls: int
    repeated: list
    unexplained: list
    """Repeated model calls that were not in flight when a worker was killed."""
    seconds: float


def mixed_requests(deployment, count, rng):
    """Each request, and how it should end."""
    made = []
    for number in range(count):
        name, kind = f"chaos-{number}", rng.random()
        # A request that is sent again after it expired is a new task, so those are not repeated.
        if kind < 0.05 and (kept := [one for one in made if one[0]["tenant"] != EXPIRING]):
            made.append(rng.choice(kept))
            continue
        text = f"This is {name} speaking. " + " ".join(prose(rng.randrange(2, 30), rng.random()))
        asked = {"id": name, "tenant": f"t{number % 3}", "mode": "document-parsing"}
        asked["priority"] = rng.choice(["interactive", "normal", "bulk"])
        source, status = {"text": text}, "completed"
        if kind < 0.10:
            source, status = {"path": "absent.pdf"}, "failed"
        elif kind < 0.25:
            deployment.source(f"{name}.pdf", pdf(rng.randrange(1, 4), name), asked["tenant"])
            source = {"path": f"{name}.pdf"}
        elif kind < 0.35:
            asked["mode"] = "ingest"
        elif kind < 0.75:
            asked["model"] = "scripted"
        made.append((asked | {"sources": [{"id": "s"} | source]}, status))
    return made


def end_of(outcome):
    code = (outcome.get("error") or {}).get("code")
    return code if (outcome["tenant"], code) == (EXPIRING, "expired") else outcome["status"]


def recorded_ends(log):
    """By task, how it had ended before it expired, if it had."""
    written, ends = defaultdict(list), {}
    for record in filter(lambda record: record.value, log):
        subject, step = split_key(record.key)
        written[subject.id].append((step, record.value))
    for name, records in written.items():
        before = itertools.takewhile(lambda one: not one[0].startswith(steps.FORGOTTEN), records)
        last = (found := Checkpoints(before)).last_end()
        ends[name] = "completed" if steps.REPORT in found else last and last[1].status
    return ends


async def run(count, seed, pause=12.0, per_second=15):
    rng = random.Random(seed)
    cluster = {"broker.session.timeout.ms": 4000, "broker.heartbeat.interval.ms": 500}
    with deployed(lambda f: KafkaCluster(f, cluster), partitions=6, replicas=3) as deployment:
        (kafka, cache), server = deployment.servers, deployment.model_server
        calls, kills, faults = defaultdict(list), [], Counter()

        def answer(call):
            span = [time.monotonic(), None]
            calls[re.search(r"chaos-\d+", call.text)[0]].append(span)
            time.sleep(0.3)
            span[1] = time.monotonic()

        server.script = answer
        workers = [deployment.worker(wait=False) for _ in range(3)]
        requests = mixed_requests(deployment, count, rng)
        for worker in workers:
            worker.ready()

        def strike(fault):
            if fault == "worker":
                workers.pop(rng.randrange(3)).kill()
                kills.append(time.monotonic())
                workers.append(deployment.worker(wait=False))
            elif fault == "flush":
                redis.from_url(cache.url).flushall()
            else:
                victim = cache if fault == "redis" else rng.choice(kafka.brokers)
                victim.kill()
                time.sleep(pause / 3)
                victim.start()
            faults[fault] += 1

        async def wreak(sending):
            while not sending.done() or faults.total() < len(FAULTS):
                await asyncio.sleep(pause * rng.uniform(0.5, 1))
                await asyncio.to_thread(strike, FAULTS[faults.total() % len(FAULTS)])

        async def expire(client):
            while True:
                await asyncio.sleep(pause)
                await client.expire(timedelta(seconds=pause / 2), tenant=EXPIRING)

        async def send(client, number, asked):
            await asyncio.sleep(number / per_second)
            return await client.submit(asked)

        began = time.monotonic()
        async with deployment.client(patience=300) as client:
            sending = asyncio.gather(*(send(client, n, one[0]) for n, one in enumerate(requests)))
            expiring = asyncio.create_task(expire(client))
            await wreak(sending)
            assert expiring.cancel(), expiring.exception()
            expected = dict(zip(await sending, (one[1] for one in requests), strict=True))

            async def settled():
                await asyncio.sleep(1)
                status = await client.status()
                return status.ready and not any(lane.lag for lane in status.lanes.values())

            await eventually(settled, 600)
            await eventually(settled, 600)
        seconds, records = time.monotonic() - began, await deployment.records("analyses")
        recorded = recorded_ends(await deployment.records("memory", f"task/{EXPIRING}/"))

    answers, versions, tasks = defaultdict(set), defaultdict(set), {}
    for record in filter(lambda record: record.value, records):
        outcome, name = json.loads(record.value), dict(record.headers)["run"].decode()
        answers[name].add(end := end_of(outcome))
        versions[record.key, end == "expired"].add(record.value)
        tasks[name] = outcome["taskId"]
    overtaken = [name for name, ends in answers.items() if ends == {"expired"}]
    for name in overtaken:
        answers[name].add(recorded.get(tasks[name]))
    repeated = {name: spans for name, spans in calls.items() if len(spans) > 1}
    return Result(
        requests=count,
        faults=faults,
        lost=[name for name in expected if name not in answers],
        wrong=[
            (name, ends)
            for name, ends in answers.items()
            if ends - {"expired"} != {expected.get(name)}
        ],
        differing=[key for key, values in versions.items() if len(values) > 1],
        copies=len(records),
        expired=len({record.key for record in records if not record.value}),
        late=sum("expired" in ends for ends in answers.values()),
        overtaken=len(overtaken),
        calls=sum(map(len, calls.values())),
        repeated=list(repeated),
        # A call is in flight until its answer is in the log, which an outage can hold up.
        unexplained=[
            name
            for name, spans in repeated.items()
            for (start, _), (again, _) in itertools.pairwise(spans)
            if not any(start - 0.1 <= kill <= again for kill in kills)
        ],
        seconds=seconds,
    )


if __name__ == "__main__":
    count, seed = [*map(int, sys.argv[1:]), *[2000, 1][len(sys.argv) - 1 :]]
    result = asyncio.run(run(count, seed))
    header("Measure", "Result")
    row("Requests", f"{result.requests} in {result.seconds:.0f} s, seed {seed}")
    row("Faults", ", ".join(f"{name} {n}" for name, n in result.faults.items()))
    row("Lost, or ended wrongly", f"{len(result.lost)}, {len(result.wrong)}")
    row("Outcomes whose copies differ", f"{len(result.differing)} in {result.copies} records")
    row("Outcomes expired", str(result.expired))
    row("Runs delivered again after that", str(result.late))
    row("Of those, expired before their first outcome", str(result.overtaken))
    row("Model calls repeated", f"{len(result.repeated)} of {result.calls}")
    row("Of those, not in flight at a kill", str(len(result.unexplained)))
    sys.exit(bool(result.lost or result.wrong or result.differing or result.unexplained))
