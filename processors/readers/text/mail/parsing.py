"""Parse a mail, but leave its long runs of base64 in the file until their part is asked for."""

import re
from copy import copy
from email import message_from_bytes, policy
from email.message import EmailMessage, Message
from functools import partial
from secrets import token_hex
from typing import Any

from ...common.encoding import UNICODE_MARKS, decode
from ...contract import Job
from ...sizes import ENCODED_GROWTH, check_held, check_memory, check_size

_GROWTH = 64
_CHUNK_BYTES = 2**20
_RUN = re.compile(rb"(?<=\n)(?:[0-9A-Za-z+/]{60,}+\r?\n){50,}+")
#: Stands for a run, with its offset and length. No mail can know it beforehand.
_MARK = token_hex(8)
_MARKED = re.compile(rf"{_MARK} (\d+) (\d+)\n")
_ENCODED = re.compile("base64|quoted-printable", re.IGNORECASE)
_EMPTY_LINE = re.compile(rb"\n\r?\n|\r\r")
_PADDING = re.compile(rb"(?<![ \t])[ \t]++(?=[\r\n])")


def parsed(job: Job) -> Message:
    data = _without_runs(job)
    if data.startswith(UNICODE_MARKS):  # Saved again by a text editor.
        data = decode(data).encode()
    if not _EMPTY_LINE.search(data.strip()):
        # Every line is padded, so the one that ends the headers would pass for a part of them.
        data = _PADDING.sub(b"", data)
    return message_from_bytes(data.lstrip(), partial(_Part, job), policy=policy.default)


def _without_runs(job: Job) -> bytes:
    check_size(job.path.stat().st_size, job)
    kept, offset = bytearray(), 0

    def marked(run: re.Match[bytes]) -> bytes:
        return f"{_MARK} {offset + run.start()} {len(run[0])}\n".encode()

    with job.path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            kept += _RUN.sub(marked, chunk)
            check_memory(len(kept), ENCODED_GROWTH, job.limits)
            offset += len(chunk)
    check_held(kept.decode("latin-1"), _GROWTH, job)
    return bytes(kept)


class _Part(EmailMessage):
    def __init__(self, job: Job, policy: Any = None) -> None:
        super().__init__(policy)
        self._job = job

    def get_content_maintype(self) -> str:
        """Some programs encode an attached mail. The parser would take that for its text."""
        kind, encoding = super().get_content_maintype(), self.get("Content-Transfer-Encoding", "")
        return "text" if kind == "message" and _ENCODED.search(str(encoding)) else kind

    def get_payload(self, *arguments: Any, **named: Any) -> Any:
        # Only `_payload` has the bytes that are not ASCII as they were.
        stored = vars(self)["_payload"]
        if not (isinstance(stored, str) and (runs := _MARKED.findall(stored))):
            return super().get_payload(*arguments, **named)
        check_memory(sum(int(size) for _, size in runs), ENCODED_GROWTH, self._job.limits)
        with self._job.path.open("rb") as file:

            def restored(run: re.Match[str]) -> str:
                file.seek(int(run[1]))
                return file.read(int(run[2])).decode()

            whole = copy(self)
            whole.set_payload(_MARKED.sub(restored, stored))
        return whole.get_payload(*arguments, **named)
