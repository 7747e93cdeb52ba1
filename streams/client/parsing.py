"""Files as evidence, Markdown or chunks, with no analysis."""

from typing import Literal, Unpack, get_args, overload

from ...schemas.errors import CitestreamError
from ...schemas.evidence import Chunk, Document, Evidence
from ...schemas.outcome import Outcome
from .composing import File, Options
from .tasks import Tasks

Format = Literal["text", "json", "markdown", "chunks"]


class Parsing(Tasks):
    @overload
    async def parse(
        self, file: File, format: Literal["text", "markdown"] = ..., **options: Unpack[Options]
    ) -> str: ...
    @overload
    async def parse(
        self, file: File, format: Literal["json"], **options: Unpack[Options]
    ) -> list[Evidence]: ...
    @overload
    async def parse(
        self, file: File, format: Literal["chunks"], **options: Unpack[Options]
    ) -> list[Chunk]: ...
    async def parse(
        self, file: File, format: Format = "text", **options: Unpack[Options]
    ) -> str | list[Evidence] | list[Chunk]:
        """Read a file. For its gaps too, `analyze` it and pass the outcome to `markdown`."""
        from ...processors.analysis.modes import ingest

        if format not in get_args(Format):
            known = ", ".join(get_args(Format))
            raise CitestreamError("invalid_request", f"`format` must be one of: {known}.")
        options["mode"] = ingest.NAME
        outcome = await self.analyze(file, **options)
        if outcome.error:
            raise CitestreamError(outcome.error.code, outcome.error.message)
        exports = {
            "text": self.text,
            "json": self.evidence,
            "markdown": self.markdown,
            "chunks": self.chunks,
        }
        return await exports[format](outcome)

    async def text(self, outcome: Outcome) -> str:
        """A completed task's blocks, each after its location."""
        blocks = (block for one in await self._documents(outcome) for block in one.blocks)
        return "\n".join(f"{block.location:<12} {block.text}" for block in blocks)

    async def markdown(self, outcome: Outcome) -> str:
        """A completed task's sources, one after another."""
        from ...processors import export

        return "\n".join(export.markdown(one.blocks) for one in await self._documents(outcome))

    async def chunks(self, outcome: Outcome) -> list[Chunk]:
        """A completed task's sources, in chunks for a search index."""
        from ...processors import export

        return [
            chunk.model_copy(update={"source": document.name})
            for document in await self._documents(outcome)
            for chunk in export.chunks(document.blocks)
        ]

    async def _documents(self, outcome: Outcome) -> list[Document]:
        lines = (await self.artifact(outcome, "evidence.jsonl")).splitlines()
        return [Document.model_validate_json(line) for line in lines]
