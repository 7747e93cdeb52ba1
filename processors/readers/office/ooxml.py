"""The ZIP package of XML parts that Word, PowerPoint and Excel files share."""

import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias
from urllib.parse import unquote
from zipfile import ZipFile

from docx.opc.packuri import PACKAGE_URI, PackURI
from docx.oxml import parse_xml
from lxml.etree import (
    _Element,  # pyright: ignore[reportPrivateUsage]
    iterparse,
)

from ....schemas.config import Limits
from ..contract import Job
from ..failures import damaged
from ..sizes import XML_GROWTH, check_memory, check_size

Element: TypeAlias = _Element

R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
YES = ("1", "true")
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"

#: "Strict" files use the same elements under other namespaces.
_STRICT = re.compile(rb'="http://purl\.oclc\.org/ooxml/(\w+)/')


@dataclass(frozen=True)
class Part:
    """Parts are read when asked for, so pictures cost nothing and a dead link breaks nothing."""

    archive: ZipFile
    uri: PackURI
    limits: Limits
    members: Mapping[str, str] = field(compare=False)
    """The archive's names, by their small letters: the names of parts ignore case."""

    @property
    def size(self) -> int:
        return self.archive.getinfo(self.uri.membername).file_size

    def xml(self) -> Element:
        check_memory(self.size, XML_GROWTH, self.limits)
        return parse_xml(transitional(self.archive.read(self.uri.membername)))

    @cached_property
    def links(self) -> dict[str, tuple[str, "Part"]]:
        """The kind and target of each relationship that leads to a part, by id."""
        if (listed := self._at(self.uri.rels_uri)) is None:
            return {}
        found: dict[str, tuple[str, Part]] = {}
        for link in listed.xml().iterchildren("*"):
            target = unquote(link.get("Target", "")).replace("\\", "/")
            if part := self._at(PackURI.from_rel_ref(self.uri.baseURI, target)):
                kind = link.get("Type", "").rpartition("/")[2]
                found[link.get("Id", "")] = kind, part
        return found

    def _at(self, uri: PackURI) -> "Part | None":
        name = self.members.get(uri.membername.lower())
        return None if name is None else replace(self, uri=PackURI(f"/{name}"))

    def parts(self, kind: str) -> list["Part"]:
        return [part for its_kind, part in self.links.values() if its_kind == kind]

    def first(self, kind: str) -> Element | None:
        return next((part.xml() for part in self.parts(kind)), None)

    def linked(self, link_id: str | None) -> "Part | None":
        """None when the file lacks it."""
        return self.links[link_id][1] if link_id in self.links else None

    def stream(self, *names: str) -> Iterator[Element]:
        """The named elements one by one, each freed once it has been used."""
        with self.archive.open(self.uri.membername) as file:
            tags = [f"{{*}}{name}" for name in names]
            for _, element in iterparse(file, tag=tags, resolve_entities=False):
                yield element
                element.clear()
                if (
                    element.getprevious() is not None
                    and (parent := element.getparent()) is not None
                ):
                    del parent[0]


@contextmanager
def main_part(job: Job) -> Generator[Part]:
    """The document, presentation or workbook, once the package is known to be within limits."""
    with ZipFile(job.path) as archive:
        # `zipfile` never yields more than a member declares, so the declared sizes can be trusted.
        check_size(sum(member.file_size for member in archive.infolist()), job)
        members = {name.lower(): name for name in archive.namelist()}
        if not (mains := Part(archive, PACKAGE_URI, job.limits, members).parts("officeDocument")):
            raise damaged(job.media_type, "its main part is missing")
        yield mains[0]


def transitional(xml: bytes) -> bytes:
    return _STRICT.sub(rb'="http://schemas.openxmlformats.org/\1/2006/', xml)


def choose_alternatives(root: Element) -> Element:
    """Office stores newer features twice, for new and for old programs. Keep one copy."""
    for alternatives in list(root.iter(f"{MC}AlternateContent")):
        # Emoji are the exception: only their fallback holds the character.
        usable = (option for option in alternatives if option.get("Requires") != "w16se")
        for child in list(next(usable, ())):
            alternatives.addprevious(child)
        if (parent := alternatives.getparent()) is not None:
            parent.remove(alternatives)
    return root


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
