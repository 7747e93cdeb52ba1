"""Words from a voice, with a local Whisper model.

faster-whisper's own pipelines hear one language in each 30 seconds and, when batched, do not notice
lost text. So this drives its model directly: encode singly, decode in batches, check, and retry.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby, pairwise
from math import ceil, log
from typing import Any

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens

from .....schemas.config import Speech
from .....schemas.errors import RetryableError
from ....inference import whisper_files, whisper_models
from ..samples import PER_MS, Samples
from . import phrases
from .cascade import (
    DOUBTFUL,
    LargerModel,
    filled,
    halved,
    heard_ms,
    is_telephone,
    repacked,
    shorter,
)
from .voice import Heard, Spoken, Voice
from .windows import WINDOW_MS, Region, Window, pack, with_margins

_BATCH = 6
_BEAM = 5
# The mean log-probability of tokens in speech that is easy to hear.
_CLEAR = -0.22
_RETRIES = 3
_MOST_TOKENS = 224
# Whisper's own tests for a loop and for silence.
_LOOPING, _SILENT, _UNSURE = 2.4, 0.6, -1.0
# Speech this long with no word in it means that text was skipped.
_WORDLESS_MS = 3000
_SAMPLE_MS = 2500
# The log-odds that a change of language has to overcome.
_CHANGE_COST = 3.5

#: The timed words of a window, from its tokens and its length.
_Align = Callable[[list[int], int], list[Spoken]]


def hear(speech: Speech, voice: Voice, language: str | None) -> list[Heard]:
    first, *rest = whisper_files.each(speech)
    larger = LargerModel(rest[0]) if rest else None
    try:
        heard = list(_hear(whisper_models.load(first), voice, language, larger))
    except RuntimeError as error:
        raise RetryableError(
            "speech_failed",
            f"The speech model failed ({error}). If it ran out of memory, lower "
            "CITESTREAM_PROCESSES or choose a smaller CITESTREAM_SPEECH_MODEL.",
        ) from None
    return [replace(each, note=larger.note) for each in heard] if larger else heard


def _hear(
    model: WhisperModel, voice: Voice, language: str | None, larger: LargerModel | None
) -> Iterator[Heard]:
    regions = with_margins(voice.regions, len(voice.samples) // PER_MS)
    if not model.model.is_multilingual:
        language = "en"
    elif language == "yue" and model.hf_tokenizer.token_to_id("<|yue|>") is None:
        # Before large-v3, Whisper heard Cantonese as Chinese.
        language = "zh"
    runs = [(language, regions)] if language else _by_language(model, voice.samples, regions)

    def ears(around: str | None) -> phrases.Ears:
        return phrases.Ears(
            voice.samples,
            partial(_glance, model),
            partial(_identify_amid, around, model, larger, voice.samples),
            lambda window, code: _batch(model, voice.samples, [window], code, larger),
        )

    for code, run in runs:
        windows = pack(run)
        size = ceil(len(windows) / ceil(len(windows) / _BATCH)) if windows else 1
        for first in range(0, len(windows), size):
            for heard in _batch(model, voice.samples, windows[first : first + size], code, larger):
                yield from [heard] if language else phrases.mended(heard, run, ears(heard.language))


def _batch(
    model: WhisperModel,
    samples: Samples,
    windows: list[Window],
    language: str | None,
    larger: LargerModel | None,
) -> Iterator[Heard]:
    own = shorter(windows) if larger else windows

    @cache
    def states(number: int) -> Samples:
        encode = partial(_encode, model, [own[number].samples(samples)])
        return filled(encode(heard_ms(own[number]))) if larger else encode(WINDOW_MS)

    if not language:
        votes: Counter[str] = Counter()
        for number, window in enumerate(own):
            (odds,) = _languages(model, states(number))
            votes.update({code: share * window.length for code, share in odds.items()})
            if max(votes.values()) > WINDOW_MS / 2:
                break
        language = votes.most_common(1)[0][0]
    is_hard = larger and (language != "en" or is_telephone(windows[0].samples(samples)))
    if larger and is_hard and (better := larger.load()):
        return _Decoder(better, samples, language, is_greedy=True).hear(windows)
    # A beam mends many of a small model's errors in other languages, and few in clear English.
    decoder = _Decoder(model, samples, language, language == "en", larger)
    return decoder.hear(own, encoded=[states(number) for number in range(len(own))])


def _by_language(
    model: WhisperModel, samples: Samples, regions: list[Region]
) -> list[tuple[str | None, list[Region]]]:
    """Brief samples can mislead, so a change of language stands only if a full hearing agrees."""
    suspected = _language_runs(model, samples, regions)
    if len(suspected) < 2:
        return [(None, regions)]
    runs: list[tuple[str | None, list[Region]]] = [(None, [])]
    for run in suspected:
        odds = _identify(model, samples, pack(run)[0])
        code = next((code for code, share in odds.items() if share > 0.8), None)
        known, earlier = runs[-1]
        if code and known and code != known:
            runs.append((code, run))
        else:
            runs[-1] = (known or code, earlier + run)
    return runs


def _language_runs(
    model: WhisperModel, samples: Samples, regions: list[Region]
) -> list[list[Region]]:
    """Regions grouped by language: the likeliest path through a brief sample of each utterance."""
    utterances: list[list[Region]] = []
    for region in regions:
        last = utterances[-1] if utterances else None
        if last and region.pause_after(last[-1]) < 600 and Window(last).length < 6000:
            last.append(region)
        else:
            utterances.append([region])
    if len(utterances) < 2:
        return utterances
    clips = [Window(utterance).samples(samples)[: _SAMPLE_MS * PER_MS] for utterance in utterances]
    heard = _glance(model, clips, _SAMPLE_MS + 700)
    paths: dict[str, tuple[float, list[str]]] = {code: (0, []) for code in heard[0]}
    previous = regions[0]
    for utterance, odds in zip(utterances, heard, strict=True):
        spoken = sum(end - start for start, end in (region.speech for region in utterance))
        weight = min(1, spoken / 1500) ** 2
        best, route = max(paths.values())
        best -= _CHANGE_COST - min(max(utterance[0].pause_after(previous), 0), 1000) / 1000
        for code, share in odds.items():
            score, path = max(paths[code], (best, route))
            paths[code] = score + weight * log(share + 1e-3), [*path, code]
        previous = utterance[-1]
    labelled = groupby(zip(max(paths.values())[1], utterances, strict=True), lambda pair: pair[0])
    return [[region for _, utterance in run for region in utterance] for _, run in labelled]


@dataclass(frozen=True)
class _Decoder:
    model: WhisperModel
    samples: Samples
    language: str
    is_greedy: bool
    """Whether a beam is tried only where the likeliest tokens come out unclear."""
    larger: LargerModel | None = None

    def hear(
        self, windows: list[Window], retries: int = _RETRIES, encoded: list[Samples] | None = None
    ) -> Iterator[Heard]:
        model, language, last = self.model, self.language, retries == 0
        encoded = encoded or [_encode(model, [w.samples(self.samples)], WINDOW_MS) for w in windows]
        tokenizer = Tokenizer(
            model.hf_tokenizer, model.model.is_multilingual, "transcribe", language
        )
        is_greedy = self.is_greedy and not last
        is_quick = is_greedy and self.larger and retries == _RETRIES
        frames, clear = ([*map(halved, encoded)], DOUBTFUL) if is_quick else (encoded, _CLEAR)
        results = _generate(model, tokenizer, frames, 1 if is_greedy else _BEAM, last)
        better = [self._better(result) for result in results]
        unclear = [n for n, r in enumerate(results) if r.scores[0] < clear and not better[n]]
        if is_greedy and unclear:
            again = _generate(model, tokenizer, [encoded[n] for n in unclear], _BEAM, last)
            for number, result in zip(unclear, again, strict=True):
                results[number] = result
        for other, run in groupby(range(len(windows)), better.__getitem__):
            if other:
                decoder = replace(self, model=other, is_greedy=True, larger=None)
                yield from decoder.hear(repacked([windows[n] for n in run]))
                continue
            for n in run:
                if not _is_silent(results[n]):
                    align = partial(_align, model, tokenizer, frames[n], 2 if is_quick else 1)
                    yield from self._checked(windows[n], align, tokenizer, results[n], retries)

    def _better(self, result: Any) -> WhisperModel | None:
        is_doubtful = result.scores[0] < DOUBTFUL and not _is_silent(result)
        return self.larger.load() if self.larger and is_doubtful else None

    def _checked(
        self, window: Window, align: _Align, tokenizer: Tokenizer, result: Any, retries: int
    ) -> Iterator[Heard]:
        """A window that loops or skips speech is heard again, in halves if it has a pause."""
        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        looped = get_compression_ratio(tokenizer.decode(tokens)) > _LOOPING
        broken = looped or len(tokens) >= _MOST_TOKENS
        length = window.length
        words = [] if broken else align(tokens, length)
        starts = [0, *(word.start for word in words), length]
        wordless, since = max((after - before, before) for before, after in pairwise(starts))
        if retries and len(window.regions) > 1 and (broken or wordless > _WORDLESS_MS):
            span = (length // 3, length * 2 // 3) if broken else (since, since + wordless)
            yield from self.hear(window.halves(*span), retries - 1)
        elif retries and broken:
            yield from self.hear([window], 0)
        else:
            placed = [Spoken(w.text, *window.place(w.start, w.end), w.confidence) for w in words]
            yield Heard(window.span, self.language, None if broken else placed)


def _is_silent(result: Any) -> bool:
    return result.no_speech_prob > _SILENT and result.scores[0] < _UNSURE


def _generate(
    model: WhisperModel, tokenizer: Tokenizer, encoded: list[Samples], beam: int, curbs_loops: bool
) -> list[Any]:
    return model.model.generate(
        StorageView.from_array(np.concatenate(encoded)),
        [[*tokenizer.sot_sequence, tokenizer.no_timestamps]] * len(encoded),
        beam_size=beam,
        repetition_penalty=1.1 if curbs_loops else 1,
        suppress_tokens=get_suppressed_tokens(tokenizer, (-1,)),
        return_scores=True,
        return_no_speech_prob=True,
    )


def _encode(model: WhisperModel, clips: list[Samples], length_ms: int) -> Samples:
    padded = (np.pad(clip, (0, length_ms * PER_MS - len(clip))) for clip in clips)
    features = np.ascontiguousarray([model.feature_extractor(clip)[:, :-1] for clip in padded])
    return np.array(model.model.encode(StorageView.from_array(features), to_cpu=True))


def _languages(model: WhisperModel, states: Samples) -> list[dict[str, float]]:
    found = model.model.detect_language(StorageView.from_array(states))
    return [{token[2:-2]: share for token, share in odds} for odds in found]


def _identify(model: WhisperModel, samples: Samples, window: Window) -> dict[str, float]:
    return _languages(model, _encode(model, [window.samples(samples)], WINDOW_MS))[0]


def _identify_amid(
    around: str | None,
    model: WhisperModel,
    larger: LargerModel | None,
    samples: Samples,
    window: Window,
) -> dict[str, float]:
    """From a word or two the quick model tells only English well, so the larger has the say."""
    odds = _identify(model, samples, window)
    is_doubted = around not in (None, "en") and odds[around] < phrases.OTHER_IN_FULL
    better = larger.load() if larger and is_doubted else None
    return _identify(better, samples, window) if better else odds


def _glance(
    model: WhisperModel, clips: list[Samples], length_ms: int = 2000
) -> list[dict[str, float]]:
    batches = (clips[first : first + 8] for first in range(0, len(clips), 8))
    return [odds for one in batches for odds in _languages(model, _encode(model, one, length_ms))]


def _align(
    model: WhisperModel,
    tokenizer: Tokenizer,
    states: Samples,
    scale: int,
    tokens: list[int],
    length_ms: int,
) -> list[Spoken]:
    """Each of the `states` stands for `scale` of the encoder's frames."""
    if not tokens:
        return []
    words: list[Spoken] = []
    view = StorageView.from_array(states)
    length, smoothing = length_ms // 10 // scale, 7 // scale
    for part in model.find_alignment(tokenizer, [tokens], view, length, smoothing)[0]:  # pyright: ignore[reportArgumentType]
        start, end = round(part["start"] * 1000 * scale), round(part["end"] * 1000 * scale)
        word = Spoken(part["word"], start, end, float(part["probability"]))
        if words and not word.text.startswith(" ") and not any(map(str.isalnum, word.text)):
            before = words.pop()
            word = Spoken(before.text + word.text, before.start, before.end, before.confidence)
        words.append(word)
    return words
