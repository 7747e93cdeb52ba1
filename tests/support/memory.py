"""Scopes, hand-made records for an index, and a search of a folder."""

import hashlib
import secrets

from citestream.processors.inference.embedding import embed
from citestream.processors.memory.index import Index
from citestream.processors.memory.recalling import recall
from citestream.processors.memory.view import Memory
from citestream.schemas.commands import Recall
from citestream.schemas.evidence import Block
from citestream.schemas.memory import Asset, Episode, Observed, key_of, owner_of
from citestream.schemas.request import Scope

SCOPE = Scope(user="ana")


def someone(**more):
    """The keyword arguments of a scope that no other test uses."""
    return {"user": f"u{secrets.token_hex(4)}", "tenant": "acme"} | more


def quotes(found):
    return [item.citation.quote for item in found.observations]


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


def indexed(records, index=None):
    index = index or Index()
    start = index.position()
    rows = [(start + n, key_of(one), one.to_bytes()) for n, one in enumerate(records)]
    index.apply(rows, start + len(rows))
    return index


def recalled(index, query, budget=2000, scope=SCOPE, meaning=False):
    command = Recall(tenant="acme", scope=scope, query=query, budget=budget)
    memory = Memory(index, owner_of("acme", scope))
    return recall(memory, command, embed(query) if meaning else None, [])
