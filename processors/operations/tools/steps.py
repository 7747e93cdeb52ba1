"""Takes configured steps in a Chromium window that can reach one origin and nothing else."""

import asyncio
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, JsonValue, PositiveFloat, model_validator

from ....schemas.config import Config
from ....schemas.errors import CitestreamError, Outage, RetryableError
from ....schemas.operations import Arguments
from ....schemas.tools import (
    PLACEHOLDER,
    Status,
    Templated,
)
from ..arguments import check_path, fill, fill_path, placeholders
from ..kind import MAX_RESULT_BYTES, Done, Invocation, Signature, too_large
from ..redaction import forms_of
from .screenshots import screenshot
from .traffic import Traffic
from .workspace import check_size

if TYPE_CHECKING:
    from playwright.async_api import Dialog, Page

_LOAD_SECONDS = 30
# Even typing can have an effect, on a page that saves as one types.
_LOOKING = {"goto", "expect", "read"}
# What a form's field shows is its value, and no part of the page's text.
_SHOWN = """element => element.matches("[type=checkbox], [type=radio]") ? element.checked
    : element.matches("select") ? [...element.selectedOptions].map(each => each.label).join("\\n")
    : element.matches("input, textarea") ? element.value
    : element.innerText ?? element.textContent"""


class Step(Config):
    do: Literal["goto", "fill", "select", "click", "press", "expect", "read", "download"]
    on: str = ""
    """A Playwright selector. It has no placeholders, so no argument can aim a step."""
    value: str = ""
    """The path, the text, the option or the key; for `read` and `download`, the result's name."""
    accept: str | None = None
    """Answer yes to one `confirm()` dialog whose message holds this text, from this step on."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.do == "goto" and not self.value.startswith("/"):
            raise ValueError("`goto` needs a path that starts with / as its `value`")
        if self.do != "goto" and not self.on:
            raise ValueError(f"`{self.do}` needs a selector in `on`")
        if self.do in {"press", "read", "download"} and not re.fullmatch(r"\w[\w.+-]*", self.value):
            raise ValueError(f"`{self.do}` needs a plain name as its `value`")
        if self.accept is not None and self.do in _LOOKING:
            raise ValueError("`accept` belongs on a step that acts, such as `click`")
        return self


class Scripted(Templated):
    """A tool that takes configured steps in a Chromium window."""

    steps: Annotated[list[Step], Field(min_length=1)]
    status: Status | None = None
    timeout: PositiveFloat = 60
    step_timeout: PositiveFloat = 10

    def templates(self) -> list[str]:
        return [step.value for step in self.steps]


class _Dialogs:
    """Left to itself, Playwright answers no to every dialog, and the step seems to have worked."""

    def __init__(self) -> None:
        self.expected: list[str] = []
        self.alerts: list[JsonValue] = []
        self._refused: str | None = None

    async def answer(self, dialog: "Dialog") -> None:
        message = dialog.message[:500]
        expected = next((text for text in self.expected if text in dialog.message), None)
        if dialog.type == "confirm" and expected is not None:
            self.expected.remove(expected)
        elif dialog.type == "alert":
            self.alerts = [*self.alerts, message][-20:]
        elif dialog.type != "beforeunload":
            self._refused = message
            return await dialog.dismiss()
        return await dialog.accept()

    def failure(self) -> CitestreamError | None:
        if self._refused is None:
            return None
        return CitestreamError(
            "step_failed",
            f'The page asked "{self._refused}", and was told no. To say yes to a confirm() '
            "dialog, give some of its words in the step's `accept`.",
        )


def script_signature(tool: Scripted, summary: str, effect: str | None) -> Signature:
    paths = [step.value for step in tool.steps if step.do == "goto"]
    in_paths = set(PLACEHOLDER.findall(" ".join(paths))) & tool.parameters.keys()
    return Signature(
        summary=summary,
        parameters=tool.parameters,
        destinations=in_paths if effect or tool.effects else (),
        effect=effect,
        check=partial(_check, paths),
    )


def acts(tool: Scripted) -> bool:
    return any(step.do not in _LOOKING for step in tool.steps)


def environment() -> dict[str, str | float | bool]:
    """None of the worker's own secrets."""
    return {name: os.environ[name] for name in ("PATH", "LANG", "TZ") if name in os.environ}


def without_default_port(origin: str) -> str:
    """As a browser writes it."""
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin)


def cause(error: Exception) -> str:
    """Playwright's first line. Its call log repeats typed text and names local paths."""
    return str(error).partition("\n")[0]


async def take_steps(
    page: "Page",
    tool: Scripted,
    invocation: Invocation,
    origin: str,
    at_home: Callable[[str], bool],
) -> Done:
    from playwright.async_api import Error

    values = placeholders(tool, invocation)
    read: dict[str, JsonValue] = {}
    files: dict[str, bytes] = {}
    strayed: list[str] = []
    page.set_default_timeout(tool.step_timeout * 1000)
    page.set_default_navigation_timeout(max(tool.step_timeout, _LOAD_SECONDS) * 1000)
    page.on(
        "request",
        lambda request: (
            strayed.append(request.url)
            if request.is_navigation_request()
            and request.frame == page.main_frame
            and not at_home(request.url)
            else None
        ),
    )
    dialogs, traffic = _Dialogs(), Traffic(page, f"{without_default_port(origin)}/")
    page.on("dialog", dialogs.answer)
    await traffic.watch()
    acted, is_proven = bool(tool.effects), False

    async def settle() -> CitestreamError | None:
        return await traffic.settle(min(tool.step_timeout, invocation.seconds_left / 2), is_proven)

    for number, step in enumerate(tool.steps, 1):
        failure = None
        dialogs.expected += [] if step.accept is None else [step.accept]
        try:
            if step.do not in _LOOKING:
                # An element that never appears has not been touched.
                await page.locator(step.on).wait_for()
                acted, is_proven = True, False
                traffic.step_acts()
            await _take(page, step, values, origin, read, files)
            is_proven |= step.do in {"expect", "download"}
            if number == len(tool.steps):
                failure = None if is_proven else await settle()
            elif tool.steps[number].do == "goto":  # Leaving a page cuts its requests short too.
                await settle()
        except Error as error:
            failure = CitestreamError("step_failed", cause(error))
            if step.do == "goto" and "net::ERR_" in failure.message:
                failure = Outage("receiver_unavailable", failure.message)
        except CitestreamError as error:
            failure = error
        failure = dialogs.failure() or failure
        if strayed:
            failure = CitestreamError("navigation_blocked", "The page tried to leave its origin.")
        if failure:
            kind = RetryableError if acted else type(failure)
            raise kind(failure.code, f"Step {number} ({step.do}): {failure.message}")
    hidden = [
        page.locator(step.on)
        for step in tool.steps
        if step.on and tool.secrets.keys() & PLACEHOLDER.findall(step.value)
    ]
    files["screenshot.png"] = await screenshot(page, hidden, forms_of(tool))
    title = await page.title()
    if is_proven:  # The picture is of the proof, which may soon fade or move on.
        await settle()
    # The last step's dialog may open a moment after it.
    if failure := dialogs.failure():
        raise (RetryableError if acted else CitestreamError)(failure.code, failure.message)
    alerts = {"alerts": dialogs.alerts} if dialogs.alerts else {}
    return Done({"title": title[:500], "read": read, **alerts}, files)


def _check(paths: list[str], arguments: Arguments) -> None:
    for path in paths:
        check_path(path, arguments)


async def _take(
    page: "Page",
    step: Step,
    values: Arguments,
    origin: str,
    read: dict[str, JsonValue],
    files: dict[str, bytes],
) -> None:
    target, value = page.locator(step.on), fill(step.value, values)
    match step.do:
        case "goto":
            response = await page.goto(origin + fill_path(step.value, values))
            if response and response.status >= 500:
                raise Outage("receiver_unavailable", f"The site answered {response.status}.")
            if response and response.status >= 400:
                raise CitestreamError("receiver_refused", f"The site answered {response.status}.")
        case "fill":
            await target.fill(value)
        case "select":
            await target.select_option(value)
        case "click":
            await target.click()
        case "press":
            await target.press(value)
        case "expect":
            await target.filter(has_text=value or None).first.wait_for()
        case "read":
            read[value] = await target.evaluate(_SHOWN)
            if len(str(read).encode()) > MAX_RESULT_BYTES:
                raise too_large("The text read")
        case "download":
            async with page.expect_download() as started:
                await target.click()
            # The configured name stands: the one that the page suggests is never used.
            path = Path(await (await started.value).path())
            check_size(value, path.stat().st_size)
            files[value] = await asyncio.to_thread(path.read_bytes)
