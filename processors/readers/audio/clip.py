"""Excerpts of a recording, as files of their own."""

import io
from pathlib import Path

import av

from .samples import RATE, Samples, mix, sound

MEDIA_TYPE = "audio/mpeg"


def clip(path: Path, start_ms: int, end_ms: int) -> bytes:
    """A span as mono MP3, which every browser plays: 3 kB a second, the same bytes each time."""
    samples = mix(sound(path, start_ms, max(end_ms, start_ms + 100)).channels)
    return encode(samples, "mp3", "libmp3lame", {"b": "24000", "compression_level": "7"})


def encode(samples: Samples, container: str, codec: str, options: dict[str, str]) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", container, container_options={"fflags": "+bitexact"}) as media:
        track = media.add_stream(codec, RATE, options, layout="mono")
        assert isinstance(track, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        media.mux([*track.encode(frame), *track.encode(None)])
    return file.getvalue()
