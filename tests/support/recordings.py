"""Small recordings and videos, made as tests need them."""

from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from citestream.processors.readers.audio.samples import RATE, sound

EXAMPLES = Path(__file__).parents[2] / "examples"
SENTENCES = {"David": (15_400, 18_300), "Maria": (18_500, 22_700), "Who": (25_400, 27_600)}


@cache
def said(first_word):
    """A sentence of the example meeting."""
    return sound(EXAMPLES / "meeting.ogg", *SENTENCES[first_word]).channels[0]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def noise(seconds, level, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE)).astype(np.float32)


def tone(seconds, pitch=440):
    return np.sin(np.arange(round(seconds * RATE)) * 2 * np.pi * pitch / RATE, dtype="f4") / 3


def stack(*channels):
    length = max(map(len, channels))
    return np.stack([np.pad(channel, (0, length - len(channel))) for channel in channels])


def add_sound(media, codec, samples, rate=RATE, options=None, language=None):
    """Add a track now, and return a function that writes it."""
    samples = np.atleast_2d(samples).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 3: "2.1", 6: "5.1"}[len(samples)]
    track = media.add_stream(codec, rate, options or {}, layout=layout)
    if language:
        track.metadata["language"] = language

    def write(start=0):
        for at in range(0, samples.shape[1], RATE):
            part = np.ascontiguousarray(samples[:, at : at + RATE])
            frame = av.AudioFrame.from_ndarray(part, "fltp", layout)
            frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
            frame.pts = start * RATE + at
            media.mux(track.encode(frame))
        media.mux(track.encode(None))

    return write


def write_sound(path, samples, codec="pcm_s16le", rate=RATE, options=None, container=None):
    with av.open(path, "w", container_options=container or {}) as media:
        add_sound(media, codec, samples, rate, options)()
    return path


def write_video(
    path, frames, *, codec="libx264", options=None, samples=None, start=0, prepare=None
):
    """`frames` holds pairs of a time in seconds and an image. No keyframe falls on a cut."""
    with av.open(path, "w") as media:
        plain = {"preset": "veryfast", "sc_threshold": "0"} if codec == "libx264" else {}
        track = media.add_stream(codec, 25, plain | (options or {}))
        track.width, track.height = frames[0][1].size
        track.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if prepare:
            prepare(track)
        write = None if samples is None else add_sound(media, "aac", samples)
        for time, image in frames:
            frame = av.VideoFrame.from_image(image)
            frame.time_base, frame.pts = Fraction(1, 25), round((start + time) * 25)
            media.mux(track.encode(frame))
        media.mux(track.encode(None))
        if write:
            write(start)
    return path


def held(*shots, step=0.2):
    """Frames for pairs of an image and how many seconds it stays."""
    images = [image for image, seconds in shots for _ in range(round(seconds / step))]
    return [(number * step, image) for number, image in enumerate(images)]


def colour(name, size=(160, 96)):
    return Image.new("RGB", size, name)


def slide(*lines):
    image = colour("white", (640, 360))
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((40, 40 + 90 * number), line, 0, ImageFont.load_default(30))
    return image


def assert_shows(times, cuts):
    assert [cut for cut in cuts if not any(0 <= ms - cut <= 250 for ms in times)] == []


def landscape(seed):
    """Twice as wide as a frame, with broad shapes and fine grain."""
    chance = np.random.default_rng(seed)
    shapes = Image.fromarray(chance.integers(0, 200, (6, 20, 3), np.uint8))
    grain = chance.integers(0, 30, (192, 640, 1), np.uint8)
    return Image.fromarray(np.asarray(shapes.resize((640, 192), Image.BICUBIC)) // 4 * 3 + grain)
