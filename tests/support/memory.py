"""Scopes, hand-made records for an index, and searches for what is left of a text."""

import hashlib
import secrets

import pytest
from redis import Redis

from citestream.processors.inference.embedding import embed
from citestream.processors.memory.answering import analyze
from citestream.processors.memory.choosing import choose
from citestream.processors.memory.coverage import Grounds, answering, judged
from citestream.processors.memory.currency import Statement
from citestream.processors.memory.entries import captured, task_of
from citestream.processors.memory.index import Index
from citestream.processors.memory.query import Query
from citestream.processors.memory.recalling import recall
from citestream.processors.memory.search import search
from citestream.processors.memory.view import Memory
from citestream.schemas import CitestreamError
from citestream.schemas.commands import Recall
from citestream.schemas.config import Analysts
from citestream.schemas.evidence import Block, Document
from citestream.schemas.gathered import Gathered, Place, Said, Update
from citestream.schemas.memory import Asset, Episode, Observed, key_of, owner_of
from citestream.schemas.request import Scope, Source
from tests.support import analysis
from tests.support.pipeline import request

SCOPE = Scope(user="ana")
CHAT = Scope(user="ana", session="chat")


def someone(**more):
    """The keyword arguments of a scope that no other test uses."""
    return {"user": f"u{secrets.token_hex(4)}", "tenant": "acme"} | more


def scoped(ana, *texts, **fields):
    sources = [{"id": f"s{n}", "text": text} for n, text in enumerate(texts)]
    return request(mode="ingest", sources=sources, scope={"user": ana["user"]}) | fields


def quotes(found):
    return [item.citation.quote for item in found.observations]


def rare_word():
    return f"zq{secrets.token_hex(5)}7"


async def refusal(awaitable):
    with pytest.raises(CitestreamError) as raised:
        await awaitable
    return raised.value.code


async def compacted(pipeline, word):
    """The topic of each record that would still hold a word after compaction."""
    found = []
    for topic in ("evidence", "media", "analyses", "receipts", "observations", "memory"):
        latest = {record.key: record.value for record in await pipeline.records(topic)}
        found += [topic for value in latest.values() if word.encode() in (value or b"")]
    return found


def in_redis(url, word):
    with Redis.from_url(url) as redis:
        values = (redis.get(key) for key in redis.scan_iter(_type="string"))
        return any(word.encode() in (value or b"") for value in values)


def traces(folder, phrase):
    """The files that hold a phrase, in any case."""
    found = []
    for path in folder.rglob("*"):
        try:
            if path.is_file() and phrase.lower().encode() in path.read_bytes().lower():
                found.append(str(path.relative_to(folder)))
        except FileNotFoundError:
            continue
    return found


def noted(task, *texts, at=1, scope=SCOPE, origin="external", vector=None, **block):
    """The records of a task with one text source, a block for each text."""
    shared = {"tenant": "acme", "scope": scope, "origin": origin, "received_ms": at}
    digest = hashlib.sha256(repr((task, texts)).encode()).hexdigest()
    return [
        Episode(id=task, **shared),
        Asset(id=f"{task}/s", name="note.txt", sha256=digest, media_type="text/plain", **shared),
        *(
            Observed(
                id=f"{task}/s/{n}",
                block=Block(index=n, location=f"line:{n + 1}", text=text, producer="test", **block),
                vector=vector and vector(text),
                **shared,
            )
            for n, text in enumerate(texts)
        ),
    ]


def turn(task, text, at, scope=CHAT, origin="user", captured_at=None, vector=embed, **source):
    """The records that remembering makes of one short text."""
    episode = noted(task, at=at, scope=scope, origin=origin)[0]
    document = Document(
        id="s",
        name="text",
        sha256=hashlib.sha256(text.encode()).hexdigest(),
        media_type="text/plain",
        decoder="test",
        blocks=[Block(location="line:1", text=text, producer="test")],
    )
    source = Source(id="s", text=text, captured_at=captured_at, **source)
    asset, said = captured(episode, source, document)
    if not source.final:
        return [episode, asset, said]
    return [episode, asset, *(one.model_copy(update={"vector": vector(text)}) for one in said)]


def talk(*texts, start=0, **fields):
    """The records of successive turns."""
    return [one for n, text in enumerate(texts, start) for one in turn(f"t{n}", text, n, **fields)]


def filed(task, document, vector=None, **source):
    """The records that remembering makes of a document, with no embeddings by default."""
    episode = noted(task)[0]
    source = Source(id="s", name=document.name, text="-", **source)
    asset, observations = captured(episode, source, document)
    if vector:
        observations = [o.model_copy(update={"vector": vector(o.block.text)}) for o in observations]
    return [episode, asset, *observations]


def chosen(index, question, within=None, meaning=False):
    query = Query.of(question, embed(question) if meaning else None)
    return choose(Memory(index, owner_of("acme", SCOPE)), query, within)


async def answered(index, question):
    """The analysis of a question to a scope, each of whose tasks has one source."""
    choice, memory = chosen(index, question, meaning=True), Memory(index, owner_of("acme", SCOPE))
    documents = [
        analysis.document(*(one.block.text for one in memory.observations(path)), id=task_of(path))
        for group in choice.groups
        for path in group
    ]

    def place(statement):
        observed, (start, end) = statement.observed, statement.span
        block = observed.block.index
        return Place(source_id=task_of(observed.id), block=block, start=start, end=end)

    gathered = Gathered(
        id="q",
        mode="question",
        instruction=question,
        scope=SCOPE,
        sources=[Source(id=one.id, sha256="0" * 64) for one in documents],
        asked="",
        question=choice.question,
        originals=[],
        evidence=[],
        groups=[list(map(task_of, group)) for group in choice.groups],
        updates=[Update(earlier=place(a), later=place(b)) for a, b in choice.updates],
        said=[
            Said(
                place=place(one),
                before=before and place(Statement(before, (0, 0))),
                yields_to=list(map(place, later)),
            )
            for one, before, later in choice.said
        ],
    )
    return (await analyze(gathered, documents, Analysts(), analysis.LocalRuntime())).analysis


def captured_from(blocks):
    """The records that remembering makes of a source with these blocks' fields."""
    document = Document(
        id="s",
        name="note.md",
        sha256="0" * 64,
        media_type="text/markdown",
        decoder="test",
        blocks=[
            Block(index=n, location=f"line:{n + 1}", producer="test", **fields)
            for n, fields in enumerate(blocks)
        ],
    )
    return filed("t", document)


def indexed(records, index=None):
    index = index or Index()
    start = index.position()
    rows = [(start + n, key_of(one), one.to_bytes()) for n, one in enumerate(records)]
    index.apply(rows, start + len(rows))
    return index


def sought(index, text, scope=SCOPE, meaning=False):
    """A scope's view, a query, and its hits."""
    query, owner = Query.of(text, embed(text) if meaning else None), owner_of("acme", scope)
    return Memory(index, owner), query, search(index, owner, query)


def found_for(index, text, budget=2000, scope=SCOPE, meaning=False):
    """What is recalled, before its coverage is judged."""
    memory, query, hits = sought(index, text, scope, meaning)
    command = Recall(tenant="acme", scope=scope, query=text, budget=budget)
    return recall(memory, command, query, hits, [])


def rendered(index, text, budget=2000):
    """With its Markdown. No model reads it, which keeps a test of many examples quick."""
    return judged(found_for(index, text, budget), text, None)


def recalled(index, text, budget=2000, **options):
    answer = answering(Grounds.of(*sought(index, text, **options)))
    return judged(found_for(index, text, budget, **options), text, answer)
