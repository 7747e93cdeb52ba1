"""One steady clock for an MPEG stream whose own jumps, as in files joined end to end."""

_BACK_MS = 1_000
# The clock has 33 bits, so a long way back can also look like a long way on.
_ON_MS = 60_000
# How far one track may run behind another in the file.
_LAG_MS = 10_000


class Clock:
    """Follows the packets of all tracks from the start. Each part begins where the last ended."""

    def __init__(self) -> None:
        self.has_jumped = False
        self._reached = 0.0
        self._newest = 0.0
        self._tracks: dict[int, tuple[float, float]] = {}
        """Each track's shift, and the time of its last packet."""

    def shift(self, track: int, start: float, end: float, delay: float | None) -> float:
        """What to add to a packet's times. It is decoded `delay` before it is shown."""
        shift, last = self._tracks.get(track, (self._newest, self._reached - _LAG_MS))
        if delay is None:
            return shift
        # Only decoding times always rise. At a join, FFmpeg may guess one from the part before.
        decoded = start - delay if 0 <= delay < _ON_MS else start
        if not last - _BACK_MS <= decoded + shift <= self._reached + _ON_MS:
            # Another track may have crossed the join first, and the two must stay in step.
            if shift == self._newest or abs(decoded + self._newest - self._reached) > _LAG_MS:
                self._newest, self.has_jumped = self._reached - decoded, True
            shift = self._newest
        self._tracks[track] = shift, decoded + shift
        self._reached = max(self._reached, end + shift)
        return shift
