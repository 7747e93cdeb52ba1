"""Fits the network that takes a second look for strikes. It needs `pip install jax optax`.

CITESTREAM_CORPUS=... CITESTREAM_BENCHMARKS=... python -m training.faint_strikes
"""

import random

import cv2
import jax
import numpy as np
import optax
from jax import numpy as jnp

from citestream.processors.readers.image import strikes
from citestream.processors.readers.image.faint_strikes import LAYERS, ROWS, STEP, WEIGHTS, network
from training.strikes import crossed_out, drawn_on, pages, worn

COPIES, WIDTH = 14, 96
CHANNELS = 1, 12, 20, 24, 24, 1
UPDATES, BATCH = 9_000, 48


def examples(image, lines, chance):
    """A part of each word with what is round it, the steps that the word covers, and its label."""
    pixels = np.asarray(image)
    pixels = pixels if np.median(pixels) > 127 else ~pixels
    pen, crossed = crossed_out(image, lines, chance)
    pen = cv2.GaussianBlur(pen, (3, 3), chance.uniform(0.3, 0.7)).astype(float)
    pen *= chance.choice([1, max(0.3, 70 / (np.median(pen[pen > 20]) if pen.any() else 70))])
    pen = pen.clip(0, 255)
    # What is marked may be a poor copy already.
    is_copy = chance.random() < 0.3
    pixels = drawn_on(worn(pixels, chance), pen) if is_copy else worn(drawn_on(pixels, pen), chance)
    for line, run in zip(lines, crossed, strict=True):
        dark = strikes.darkness_of(line, pixels)
        edges = strikes.edges_in(dark, line).round().astype(int)
        dark = np.pad(dark[ROWS], [(0, 0), (0, WIDTH)])
        for word in (found.span() for found in strikes.WORD.finditer(line.text)):
            first, last = edges[list(word)]
            left = max(0, (first + last - WIDTH) // 2 + chance.randint(-8, 8))
            steps = left + np.arange(0, WIDTH, STEP)
            covered = (first <= steps) & (steps < last)
            if covered.any() and (word in run or chance.random() < 0.6):
                yield dark[:, left : left + WIDTH].copy(), covered / covered.sum(), word in run


def convolve(signs, kernel, down, across):
    margins, order = [(0, 0), (kernel.shape[1] // 2,) * 2], ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(signs, kernel, (down, across), margins, None, None, order)


def losses(weights, parts, shares, labels):
    odds = (network(weights, parts, convolve) * shares).sum(axis=1)
    return optax.sigmoid_binary_cross_entropy(odds, labels)


def fit(parts, shares, labels):
    """A plain word that was last taken for a struck one is shown more often."""
    chance, weights = np.random.default_rng(0), {}
    for number, (height, width, *_) in enumerate(LAYERS):
        shape = height, width, CHANNELS[number], CHANNELS[number + 1]
        weights[f"w{number}"] = chance.normal(0, (2 / np.prod(shape[:3])) ** 0.5, shape).astype(
            "f4"
        )
        weights[f"b{number}"] = np.zeros(shape[3], "f4")
    method = optax.adamw(optax.warmup_cosine_decay_schedule(0, 5e-3, 200, UPDATES))

    @jax.jit
    def update(weights, state, *batch):
        each, back = jax.vjp(lambda w: losses(w, *batch), weights)
        change, state = method.update(back(jnp.ones(BATCH) / BATCH)[0], state, weights)
        return optax.apply_updates(weights, change), state, each

    state, last = method.init(weights), np.full(len(labels), 0.05)
    struck, plain = np.flatnonzero(labels), np.flatnonzero(~labels)
    for done in range(0, UPDATES, 100):
        need = last[plain].clip(0.01, 1)
        others = chance.choice(plain, (100, BATCH * 3 // 4), p=need / need.sum())
        for batch in np.hstack([chance.choice(struck, (100, BATCH // 4)), others]):
            given = parts[batch], shares[batch].astype("f4"), labels[batch].astype("f4")
            weights, state, last[batch] = update(weights, state, *given)
        print(done, last[struck].mean().round(3), last[plain].mean().round(3), flush=True)
        np.savez(WEIGHTS, **weights)


def main():
    chance = random.Random(0)
    found = [one for page in pages() for _ in range(COPIES) for one in examples(*page, chance)]
    fit(*map(np.array, zip(*found, strict=True)))


if __name__ == "__main__":
    main()
