"""The requests that steps set off, at once or on a timer. Closing the window would lose them."""

import asyncio
import time
from typing import TYPE_CHECKING

from ....schemas.errors import CitestreamError

if TYPE_CHECKING:
    from playwright.async_api import Page, Request

#: A page may send its request a moment after the click, or after another request.
_QUIET_SECONDS = 1

# A page that loaded before this ran may have timers of any length.
_WATCH_TIMERS = """isLate => {
  const key = Symbol.for("timers");
  if (key in window) return;
  const timers = window[key] = new Map(isLate ? [[0, {set: 0, delay: 0, repeats: true}]] : []);
  const after = (name, note) => window[name] = new Proxy(window[name], {apply(call, _, given) {
    const id = call.apply(window, given);
    note(id, given);
    return id;
  }});
  for (const [kind, repeats] of [["Timeout", false], ["Interval", true]]) {
    after("set" + kind, (id, [, delay]) =>
      timers.set(id, {set: Date.now(), delay: Number(delay) || 0, repeats}));
    after("clear" + kind, (_, [id]) => id && timers.delete(id));
  }
}"""
# One that has just run still counts, since its request takes a moment to show.
_IS_TIMER_DUE = """([since, left]) => [...window[Symbol.for("timers")]?.values() ?? []].some(
  ({set, delay, repeats}) => {
    const wait = repeats ? delay - (Date.now() - set) % (delay || 1) : set + delay - Date.now();
    return set >= since && wait > -300 && wait < left;
  })"""


class Traffic:
    def __init__(self, page: "Page", home: str) -> None:
        self._page = page
        self._home = home
        self._open: set[Request] = set()
        self._faults: list[str] = []
        self._acted: float | None = None
        """In Unix time, as the page counts."""
        self._has_written = False
        self._stirred = 0.0

    async def watch(self) -> None:
        context = self._page.context
        context.on("request", self._sent)
        context.on("response", lambda reply: self._answered(reply.request, reply.status))
        context.on("requestfailed", lambda request: self._ended(request, "broke off"))
        await context.add_init_script(f"({_WATCH_TIMERS})(false)")
        await self._page.evaluate(_WATCH_TIMERS, True)

    def step_acts(self) -> None:
        self._faults, self._has_written = [], False
        self._acted, self._stirred = time.time(), time.monotonic()

    async def settle(self, seconds: float, is_proven: bool) -> CitestreamError | None:
        """`is_proven`: a step saw the work done, so that only a write is worth waiting for."""
        limit, quiet = time.monotonic() + seconds, 0 if is_proven else _QUIET_SECONDS
        while self._acted is not None and (left := limit - time.monotonic()) > 0:
            # A page may show the work as done, and only save it later.
            is_saved, since = is_proven and self._has_written, self._acted if is_proven else 0
            is_busy = not is_saved and await self._is_timer_due(since, left)
            is_busy |= any(one.method != "GET" or not is_proven for one in self._open)
            if not is_busy and time.monotonic() >= self._stirred + quiet:
                break
            await asyncio.sleep(0.05)
        for request in list(self._open):
            self._ended(request, "got no answer")
        if is_proven or not self._faults:
            return None
        return CitestreamError(
            "ambiguous_reply",
            f"{self._faults[0]} If the steps work even so, end with an `expect` that shows it.",
        )

    async def _is_timer_due(self, since: float, seconds: float) -> bool:
        given = [int(since * 1000), seconds * 1000]
        answers = (frame.evaluate(_IS_TIMER_DUE, given) for frame in self._page.frames)
        # A frame that cannot answer is loading another page.
        return any(await asyncio.gather(*answers, return_exceptions=True))

    def _sent(self, request: "Request") -> None:
        is_ours = request.url.startswith(self._home) and request.resource_type != "ping"
        if is_ours and self._acted is not None:
            self._open.add(request)

    def _answered(self, request: "Request", status: int) -> None:
        self._has_written |= request in self._open and request.method != "GET"
        self._ended(request, f"got a {status}" if status >= 400 else "")

    def _ended(self, request: "Request", fault: str) -> None:
        if request in self._open:
            self._open.remove(request)
            self._stirred = time.monotonic()
            if fault and request.method != "GET":
                self._faults.append(f"The page's {request.method} request {fault}.")
