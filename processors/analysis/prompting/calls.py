"""One checkpointed call to a model. Only a whole, valid answer to a whole prompt counts."""

import base64
import hashlib
import json
import re
from typing import Literal, Protocol

from pydantic import BaseModel, ValidationError

from ....schemas.base import Model
from ....schemas.config import Endpoint
from ....schemas.errors import CitestreamError, RetryableError, explain
from ...inference import llm
from ..runtime import AnalysisRuntime
from .prompts import Prompt, schema, tokens
from .shapes import Clip, Sight


class ModelReply(Model):
    """What is kept of a call. One that has no `answer` is kept too, so that it is not repeated."""

    model: str
    answer: str | None = None
    overflow: Literal["prompt", "answer"] | None = None
    """What did not fit."""
    reason: str = ""
    limit: int | None = None
    """The server's context size, if this call showed it."""
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Caller(Protocol):
    async def __call__(
        self, prompt: Prompt, *, divisible: bool, once: bool = False
    ) -> ModelReply: ...


class _Message(BaseModel, defer_build=True):
    content: str | list[dict[str, object]] | None = None
    refusal: str | None = None


class _Choice(BaseModel, defer_build=True):
    message: _Message = _Message()
    finish_reason: str | None = None
    error: dict[str, object] | None = None


class _Usage(BaseModel, defer_build=True):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel, defer_build=True):
    choices: list[_Choice] = []
    usage: _Usage | None = None


def name_of(prompt: Prompt) -> str:
    """The same for the same prompt, whichever model it goes to."""
    parts = [part if isinstance(part, str) else part.cite().sha256 for part in prompt.content]
    return "call-" + hashlib.sha256(json.dumps([prompt.system, parts]).encode()).hexdigest()[:32]


async def call(
    runtime: AnalysisRuntime,
    endpoint: Endpoint,
    prompt: Prompt,
    *,
    divisible: bool,
    once: bool = False,
) -> ModelReply:
    """`divisible` prompts can be retried in parts. `once` takes a bad answer as no answer."""

    async def send() -> bytes:
        content = [await _part(runtime, part) for part in prompt.content]
        body = {
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": content if prompt.is_visual else prompt.content[0]},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema(prompt.shape)},
            },
        }
        try:
            completion = await llm.complete(endpoint, body, tokens(prompt.text))
        except llm.TooLong as refusal:
            refused = ModelReply(model=endpoint.model, overflow="prompt", limit=refusal.limit)
            reply = refused.model_copy(update={"reason": refusal.message})
        else:
            reply = _read(endpoint, prompt, completion, divisible)
        # A failure is raised, not kept, so that the task can resume once its cause is mended.
        if reply.answer is None and not once:
            if reply.overflow is None:
                raise RetryableError("model_bad_answer", f"Model {endpoint.model} {reply.reason}")
            if not divisible:
                raise too_small(reply.reason)
        return reply.to_bytes()

    return ModelReply.model_validate_json(await runtime.call(name_of(prompt), endpoint, send))


def too_small(reason: str) -> CitestreamError:
    return CitestreamError(
        "context_too_small",
        f"{reason} The prompt cannot be cut smaller. Raise the server's context size (for Ollama, "
        "OLLAMA_CONTEXT_LENGTH) and CITESTREAM_MODEL_CONTEXT, or shorten the instruction, rules "
        "or schema.",
    )


async def _part(runtime: AnalysisRuntime, part: str | Sight | Clip) -> llm.Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Sight):
        kind, media_type = "image_url", part.picture.media_type
        content = await runtime.pixels(part.document, part.picture)
    else:
        kind, media_type, content = "video_url", part.document.media_type, part.content
    url = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return {"type": kind, kind: {"url": url}}


def _read(endpoint: Endpoint, prompt: Prompt, body: llm.Json, divisible: bool) -> ModelReply:
    try:
        completion = _Completion.model_validate(body)
    except ValidationError:
        completion = _Completion()
    usage = completion.usage or _Usage()
    read, written = usage.prompt_tokens or 0, usage.completion_tokens or 0

    def reply(**fields: str | int | None) -> ModelReply:
        counts = {"model": endpoint.model, "prompt_tokens": read, "completion_tokens": written}
        return ModelReply.model_validate(counts | fields)

    if not completion.choices:
        return reply(reason="sent no chat completion. Check its URL.")
    choice = completion.choices[0]
    if choice.error:
        raise llm.classify(endpoint, 200, {"error": choice.error})
    if _was_cut(prompt.text, read, divisible):
        cut = f"Model {endpoint.model} read only {read} tokens of its prompt."
        return reply(overflow="prompt", limit=read, reason=cut)
    finish = (choice.finish_reason or "no reason").lower()
    if choice.message.refusal or finish.startswith(("content_filter", "refusal")):
        why = (choice.message.refusal or finish)[:300].rstrip(".")
        message = f"Model {endpoint.model} declined to answer: {why}. Choose another model."
        raise CitestreamError("model_declined", message)
    if finish != "stop":
        full = written >= 0.9 * llm.answer_room(endpoint.context) or _is_round(read + written)
        overflow = "answer" if finish == "length" and full and divisible else None
        remedy = "Raise CITESTREAM_MODEL_CONTEXT, or choose another model."
        return reply(overflow=overflow, reason=f"did not finish ({finish[:50]}). {remedy}")
    try:
        answer = _json_in(choice.message)
        prompt.shape.model_validate_json(answer)
    except ValidationError as error:
        remedy = "Choose a model and server that keep to a JSON Schema."
        return reply(reason=f"gave no valid answer ({explain(error)[:300]}). {remedy}")
    return reply(answer=answer)


def _json_in(message: _Message) -> str:
    """The answer, without a code fence or a reasoning model's thoughts around it."""
    content = message.content or ""
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content)
    if content.lstrip().startswith("<think>"):
        content = content.partition("</think>")[2]
    # A lone surrogate could not be stored.
    return content[content.find("{") : content.rfind("}") + 1].encode(errors="replace").decode()


_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def _was_cut(sent: str, read: int, divisible: bool) -> bool:
    """Whether the server's count shows that it dropped some of the prompt without a word.

    No tokenizer makes fewer tokens than words. A smaller cut shows as a count that stops just at a
    context size; that may be chance, which costs one split. No context is under 500 tokens: such a
    count is of what a cache did not hold.
    """
    fewest = len(sent.split()) + len(_UNSPACED.findall(sent)) // 4
    suspicious = _is_round(read) and (divisible or tokens(sent) > read)
    return read >= 500 and (read < fewest or suspicious)


def _is_round(count: int) -> bool:
    return count >= 2000 and (count % 1000 == 0 or (count + 5) % 1024 <= 9)
