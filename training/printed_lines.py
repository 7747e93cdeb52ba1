"""Made-up lines of print in many scripts and fonts, as a scanner or a screen would show them."""

import io
import random
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pymupdf
from faker import Faker
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from citestream.processors.inference.ocr_models import alphabet
from citestream.processors.inference.ocr_scripts import CLASSES, KNOWN, OTHER

#: Languages that the network can write, and those that it cannot. Repeats are weights.
WRITABLE = [
    *["en_US"] * 9,
    *["zh_CN", "zh_TW", "ja_JP"] * 2,
    *("de_DE", "fr_FR", "es_ES", "pt_BR", "pl_PL", "cs_CZ"),
    *("tr_TR", "ro_RO", "hu_HU", "sv_SE", "lv_LV", "lt_LT"),
]
FOREIGN = [
    *["vi_VN"] * 7,
    *["ru_RU"] * 4,
    *["el_GR", "ko_KR"] * 2,
    *("uk_UA", "bg_BG", "ar_AA", "fa_IR", "he_IL", "th_TH"),
    *("hi_IN", "hy_AM", "ka_GE", "bn_BD", "ta_IN", "dotted"),
]
#: These have twins that the network can write, so nothing can be learnt from them.
TWINS = set("АВЕКМНОРСТХаеорсухІіЈјЅѕЗГПФ")
UNLABELLED = -1
DOTTED = dict(zip("dhmnrstzDHMNRST", "ḍḥṃṇṛṣṭẓḌḤṂṆṚṢṬ", strict=True))


class Printed(NamedTuple):
    pixels: np.ndarray
    text: str
    labels: np.ndarray
    """The class of each column of pixels."""


@cache
def _writable():
    return set(alphabet())


def class_of(letter):
    if letter in _writable() or unicodedata.category(letter)[0] not in "LM":
        return KNOWN
    script = unicodedata.name(letter, "?").split()[0].title()
    if "\u1ea0" <= letter <= "\u1ef9":
        script = "Vietnamese"
    return CLASSES.index(script) if script in CLASSES else OTHER


@cache
def _letters_of(font):
    return set(map(chr, pymupdf.Font(fontfile=str(font)).valid_codepoints()))


class Press:
    def __init__(self, fonts: list[Path], seed: int):
        self.chance = random.Random(seed)
        self.grain = np.random.default_rng(seed)
        self.fonts = fonts
        self.latin = [font for font in fonts if set("aZ9é€") <= _letters_of(font)]
        self.faker = cache(lambda locale: Faker(locale))
        Faker.seed(seed)

    def phrase(self, locale):
        if locale == "dotted":
            name = self.phrase("en_US")
            return "".join(DOTTED.get(c, c) if self.chance.random() < 0.3 else c for c in name)
        fake = self.faker(locale)
        makers = [fake.name, fake.name, fake.sentence, fake.sentence, fake.company, fake.address]
        if locale == "en_US":
            makers += [fake.pricetag, fake.date, fake.url, fake.iban, self.figures, self.symbols]
        words = self.chance.choice(makers)().split()[: self.chance.choice([1, 2, 3, 4, 6])]
        text = unicodedata.normalize("NFC", " ".join(words))[:40]
        return text.upper() if self.chance.random() < 0.15 else text

    def figures(self):
        forms = ["#", "#0", "#0", "#.#", "(#,###)", "##%", "-#.##", "### ###", "§#.#(?)", "[##]"]
        return " ".join(self.faker("en_US").bothify(self.chance.choice(forms)) for _ in range(4))

    def symbols(self):
        marks = "αβγδλμπσΣΔΩ±≤≥×÷→•·©®™°²½¶†‡∈∑√∞_…/\\|{}<>=*#@&"
        return " ".join("".join(self.chance.sample(marks + "xyabn012", 3)) for _ in range(4))

    def line(self, locale):
        """Foreign words stand alone, or among English ones."""
        phrases = [self.phrase(locale)]
        while locale not in WRITABLE and not any(map(class_of, phrases[0])):
            phrases = [self.phrase(locale)]
        while len(phrases) < 3 and self.chance.random() < 0.35:
            phrases.insert(self.chance.randint(0, len(phrases)), self.phrase("en_US"))
        size, main = self.chance.randint(30, 44), self.chance.choice(self.latin)
        spacing = size * self.chance.uniform(0.22, 0.5)
        left = size * self.chance.uniform(0.1, 0.5)
        page = Image.new("L", (120 * size, 3 * size), 255)
        labels = np.full(page.width, KNOWN)
        for phrase in phrases:
            able = [font for font in self.fonts if set(phrase) - {" "} <= _letters_of(font)]
            if not (able and phrase):
                return None
            font = ImageFont.truetype(main if main in able else self.chance.choice(able), size)
            for word in phrase.split()[:: -1 if _is_right_to_left(phrase) else 1]:
                ImageDraw.Draw(page).text((left, 2 * size), word, 0, font, anchor="ls")
                _label(labels, word, left, font)
                left += font.getlength(word) + spacing
        _, top, _, bottom = page.point(lambda shade: 255 - shade).getbbox() or (0, 0, 0, 0)
        top, bottom = min(top, 1.35 * size), max(bottom, 2 * size)
        above, below = (size * self.chance.uniform(-0.03, 0.33) for _ in range(2))
        page = page.crop((0, max(0, round(top - above)), round(left), round(bottom + below)))
        return Printed(self.worn(page), " ".join(phrases), labels[: page.width])

    def clutter(self, photos):
        """What else is taken for a line: part of a chart or a photograph, or a sideways label."""
        between, kind = self.chance.randint, self.chance.choice(["chart", "photo", "label"])
        image = Image.new("L", (between(40, 300), 48), 255)
        pen = ImageDraw.Draw(image)
        if kind == "chart":
            y, step, radius = between(15, 33), between(12, 120), between(0, 12)
            if self.chance.random() < 0.7:
                pen.line((0, y, image.width, y + between(-9, 9)), 0, between(1, 9))
            mark, fill = self.chance.choice([pen.ellipse, pen.rectangle]), between(0, 1) * 255
            for x in range(between(0, 30), image.width, step):
                mark((x - radius, y - between(0, 1) * radius, x + radius, y + radius), fill, 0, 3)
            return self.worn(image)
        if kind == "photo":
            photo, height = self.chance.choice(photos), between(16, 120)
            x, y = between(0, photo.width - 300), between(0, photo.height - height)
            return np.asarray(photo.crop((x, y, x + between(30, 300), y + height)))
        font = ImageFont.truetype(self.chance.choice(self.latin), 34)
        label = self.faker("en_US").bothify(self.chance.choice(["#", "##", "?"]))
        pen.text((24, 24), label, 0, font, anchor="mm")
        return self.worn(image.crop((0, 0, 48, 48)).rotate(self.chance.choice([90, 270])))

    def worn(self, image):
        """Shrunk, blurred, faxed, tinted, grainy or compressed."""
        uniform, happens = self.chance.uniform, lambda share: self.chance.random() < share
        scale = uniform(16, 56) / image.height
        size = max(2, round(image.width * scale * uniform(0.8, 1.3))), round(image.height * scale)
        image = image.convert("L").resize(size, Image.Resampling.LANCZOS)
        if happens(0.35):
            image = image.filter(ImageFilter.GaussianBlur(uniform(0.01, 0.028) * image.height))
        ink = 1 - np.asarray(image, np.float32) / 255
        if image.height > 26 and happens(0.2):
            ink = 1.0 * (ink + self.grain.normal(0, 0.1, ink.shape) > uniform(0.3, 0.55))
        dark, light = np.zeros(3), np.full(3, 255.0)
        if happens(0.35):
            dark, light = self.grain.uniform(0, 110, 3), self.grain.uniform(170, 255, 3)
        if happens(0.1):
            dark, light = light, dark
        shades = light + ink[..., None] * (dark - light)
        if happens(0.3):
            shades += self.grain.normal(0, uniform(2, 14), ink.shape)[..., None]
        image = Image.fromarray(shades.clip(0, 255).astype(np.uint8))
        if happens(0.35):
            image.save(buffer := io.BytesIO(), "JPEG", quality=self.chance.randint(30, 85))
            image = Image.open(buffer)
        return np.asarray(image)


def _is_right_to_left(text):
    return any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)


def _label(labels, word, left, font):
    classes = [class_of(letter) for letter in word]
    if not any(classes):
        return
    span = labels[round(left) : round(left + font.getlength(word))]
    if _is_right_to_left(word):
        span[:] = max(classes)
        return
    span[:] = UNLABELLED
    for at, (letter, label) in enumerate(zip(word, classes, strict=True)):
        if label and letter not in TWINS:
            span[round(font.getlength(word[:at])) : round(font.getlength(word[: at + 1]))] = label
