"""The requests that steps set off, at once or on a timer. Closing the window would lose them."""

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ....schemas.errors import CitestreamError

if TYPE_CHECKING:
    from playwright.async_api import Page, Request

#: A page may send its request a moment after the click, or after another request.
_QUIET_SECONDS = 1
#: Of the time to settle, the share that is added for a request that began near its end.
_GRACE = 0.25

_WATCH_TIMERS = """() => {
  const key = Symbol.for("timers");
  if (key in window) return false;
  const timers = window[key] = new Map();
  const after = (name, note) => window[name] = new Proxy(window[name], {apply(call, _, given) {
    const id = call.apply(window, given);
    note(id, given);
    return id;
  }});
  for (const [kind, repeats] of [["Timeout", false], ["Interval", true]]) {
    after("set" + kind, (id, [, delay]) =>
      timers.set(id, {start: Date.now(), delay: Math.max(Number(delay) || 0, 1), repeats}));
    after("clear" + kind, (_, [id]) => timers.delete(id));
  }
  return location.href != "about:blank";
}"""
# One that ran 300 ms ago still counts, since its request takes a moment to show.
_IS_TIMER_DUE = """left => [...window[Symbol.for("timers")]?.values() ?? []].some(
  ({start, delay, repeats}) => {
    const age = Date.now() - start, wait = delay - (repeats ? age % delay : age);
    return wait > -300 && wait < left;
  })"""


class Traffic:
    def __init__(self, page: "Page", home: str) -> None:
        self._page = page
        self._home = home
        self._open: set[Request] = set()
        self._faults: list[str] = []
        self._stirred: float | None = None
        """When a step last acted, or one of its requests ended."""
        self._has_unseen_timers = False

    async def watch(self) -> None:
        from playwright.async_api import Error

        context = self._page.context
        context.on("request", self._sent)
        context.on("response", lambda reply: self._answered(reply.request, reply.status))
        context.on("requestfailed", lambda request: self._ended(request, "broke off"))
        await context.add_init_script(f"({_WATCH_TIMERS})()")
        # An app's first page has loaded by now. If it is leaving, the next one is watched.
        with suppress(Error):
            self._has_unseen_timers = await self._page.evaluate(_WATCH_TIMERS)

    def step_acts(self) -> None:
        self._faults, self._stirred = [], time.monotonic()

    async def settle(self, seconds: float, is_proven: bool) -> CitestreamError | None:
        """`is_proven`: a step saw the work done, though a page may show that and save later."""
        if self._stirred is None:
            return None
        limit = time.monotonic() + seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while await self._is_timer_due(limit) or self._is_busy(is_proven):
                    await asyncio.sleep(0.05)
        # A page that polls is never quiet, and its latest request is not to blame for that.
        writes = {request for request in self._open if request.method != "GET"}
        while writes & self._open and time.monotonic() < limit + _GRACE * seconds:
            await asyncio.sleep(0.05)
        for request in writes:
            self._ended(request, "got no answer")
        self._open.clear()
        if is_proven or not self._faults:
            return None
        return CitestreamError(
            "ambiguous_reply",
            f"{self._faults[0]} If the steps work even so, end with an `expect` that shows it.",
        )

    async def _is_timer_due(self, limit: float) -> bool:
        left = 1000 * (limit - time.monotonic())
        # A frame with no address has yet to load, as a lazy one never may, and would not answer.
        asked = (frame.evaluate(_IS_TIMER_DUE, left) for frame in self._page.frames if frame.url)
        # An error means that the frame is loading another page.
        answers = await asyncio.gather(*asked, return_exceptions=True)
        return not self._page.is_closed() and any(answer is not False for answer in answers)

    def _is_busy(self, is_proven: bool) -> bool:
        if is_proven:
            return any(request.method != "GET" for request in self._open)
        is_recent = time.monotonic() < (self._stirred or 0) + _QUIET_SECONDS
        return is_recent or bool(self._open) or self._has_unseen_timers

    def _sent(self, request: "Request") -> None:
        is_ours = request.url.startswith(self._home) and request.resource_type != "ping"
        if is_ours and self._stirred is not None:
            self._open.add(request)

    def _answered(self, request: "Request", status: int) -> None:
        self._ended(request, f"got a {status}" if status >= 400 else "")

    def _ended(self, request: "Request", fault: str) -> None:
        if request in self._open:
            self._open.remove(request)
            self._stirred = time.monotonic()
            if fault and request.method != "GET":
                self._faults.append(f"The page's {request.method} request {fault}.")
