"""Readers from other packages, and whose fault a failure is."""

import json
from dataclasses import replace

import pytest

from citestream.processors import readers
from citestream.processors.readers import formats, registry
from citestream.processors.readers.contract import Format, Reader, Reading
from citestream.schemas.errors import CitestreamError
from citestream.schemas.evidence import Block, Evidence
from tests.support.office import zipped
from tests.support.reading import job_for, read_bytes, texts


def shout(job, piece):
    text = job.path.read_bytes()[4:].decode().upper()
    return Reading(blocks=[Block(location="line:1", text=text, kind="shout", producer="t")])


SHOUTS = Reader((Format("application/x-shout", "sht", signature=b"SHT\0"),), shout, 1, "pytest")


class Offered(dict):
    names = dict.keys


@pytest.fixture
def install(monkeypatch):
    ours = {name: registry.READERS[name] for name in registry.READERS.names()}

    def install(reader):
        monkeypatch.setattr(registry, "READERS", Offered(ours | {"plugin": reader}))
        registry.catalogue.cache_clear()

    yield install
    registry.catalogue.cache_clear()


def test_each_of_our_readers_is_registered():
    ours = {one for one in vars(formats).values() if isinstance(one, Reader)}
    assert ours <= set(registry.catalogue().readers.values())


def test_a_plugins_format_is_known_by_its_signature_even_inside_an_archive(install):
    install(SHOUTS)
    assert texts(read_bytes(zipped({"nameless": b"SHT\0hello"}), "a.zip")) == ["HELLO"]


def test_a_plugin_takes_a_format_over_only_if_it_says_so(install):
    rival = replace(SHOUTS, formats=(Format("text/csv", "csv", is_text=True),))
    install(rival)
    with pytest.raises(CitestreamError, match="replaces=True"):
        read_bytes("....a,b", "a.csv")
    install(replace(rival, replaces=True))
    assert texts(read_bytes("....a,b", "a.csv")) == ["A,B"]


def test_evidence_of_a_file_that_may_enclose_others_depends_on_their_readers(install):
    def recipes(**changes):
        install(replace(SHOUTS, **changes))
        kinds = ("application/x-shout", "application/zip", "text/plain")
        return [readers.recipe(job_for("", media_type=kind)) for kind in kinds]

    for change in ({"version": 2}, {"depends_on": lambda job: "model 2"}, {"libraries": "lxml"}):
        assert [a != b for a, b in zip(recipes(), recipes(**change), strict=True)] == [1, 1, 0]


@pytest.mark.parametrize(
    ("read", "code"),
    [
        (lambda job, piece: {}["key"], "internal_error"),
        (lambda job, piece: json.loads(None), "internal_error"),
        (lambda job, piece: json.loads("{"), "corrupt_source"),
    ],
    ids=["its own slip", "a library called wrongly", "a library's complaint"],
)
def test_a_readers_bug_is_not_called_damage(install, read, code):
    install(replace(SHOUTS, read=read))
    with pytest.raises(CitestreamError) as caught:
        read_bytes(b"SHT\0", "a")
    assert caught.value.code == code


def test_an_event_with_an_unknown_kind_of_block_is_read():
    block = {"location": "page:1", "text": "a", "kind": "hologram", "producer": "t"}
    event = {"tenant": "t", "taskId": "a", "sourceId": "s", "sha256": "0", "part": 1, "parts": 1}
    assert Evidence.model_validate(event | {"blocks": [block]}).blocks[0].kind == "hologram"
