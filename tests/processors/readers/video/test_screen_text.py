"""Text on screen: each line once, for as long as it shows, with little OCR."""

import pytest
from PIL import ImageDraw, ImageFont

from citestream.processors.readers.audio.reader import NO_AUDIO
from citestream.processors.readers.image import ocr, rapid
from citestream.processors.readers.video import text as screen_text
from citestream.processors.readers.video.captions import Captions
from citestream.processors.readers.video.views import views
from citestream.schemas.config import Limits
from tests.support.reading import read_file, texts
from tests.support.recordings import (
    assert_shows,
    held,
    landscape,
    slide,
    write_video,
)


@pytest.fixture
def ocr_calls(monkeypatch):
    calls, recognize = [], ocr.recognize
    monkeypatch.setattr(ocr, "recognize", lambda *given: calls.append(1) or recognize(*given))
    return calls


def test_a_new_slide_is_seen_beside_a_speaker_whose_movement_costs_no_ocr(tmp_path, ocr_calls):
    scene, frames = landscape(0), []
    for time, image in held((slide("Agenda"), 3.2), (slide("Agenda", "Prices"), 16), step=0.08):
        frame, step = image.copy(), round(time * 25)
        frame.paste(scene.crop((step, 0, step + 120, 90)), (510, 260))
        frames.append((time, frame))

    decoded = read_file(write_video(tmp_path / "a.mp4", frames, options={"g": "25"}))

    assert texts(decoded) == ["Agenda", "Prices"]
    assert_shows([decoded.blocks[1].start_ms], [3_200])
    assert len(ocr_calls) <= 4


def test_unchanged_frames_cost_no_ocr_and_text_is_kept_once(tmp_path, ocr_calls):
    shots = [
        (slide("Payment terms"), 6),
        (slide("Payment terms", "Pay within 30 days"), 6),
        (slide("Payment terms", "Pay within 90 days"), 6),
    ]

    decoded = read_file(write_video(tmp_path / "a.mp4", held(*shots), options={"g": "20"}))

    assert len(ocr_calls) <= 4  # A keyframe may sharpen a slide.
    assert [(block.start_ms // 1000, block.text) for block in decoded.blocks] == [
        (0, "Payment terms"),
        (6, "Pay within 30 days"),
        (12, "Payment terms"),
        (12, "Pay within 90 days"),
    ]
    assert decoded.notes == [NO_AUDIO]


def test_a_later_bullet_stands_under_its_slides_title_for_the_time_that_it_shows(tmp_path):
    shots = [
        (slide("Risks"), 4),
        (slide("Risks", "- Late delivery"), 8),
        (slide("Risks", "- Late delivery", "- Higher prices"), 4),
        (slide(), 4),
        (slide("Budget", "- Two million"), 4),
    ]

    blocks = read_file(write_video(tmp_path / "a.mp4", held(*shots), options={"g": "20"})).blocks

    found = [(b.text, b.parent, round(b.start_ms / 1000), round(b.end_ms / 1000)) for b in blocks]
    assert found == [
        ("Risks", None, 0, 16),
        ("- Late delivery", 0, 4, 16),
        ("- Higher prices", 0, 12, 16),
        ("Budget", None, 20, 24),
        ("- Two million", 3, 20, 24),
    ]


def captioned(image, text, place=(20, 150)):
    ImageDraw.Draw(image).text(
        place, text, "white", ImageFont.load_default(20), stroke_width=1, stroke_fill="black"
    )
    return image


def test_brief_captions_on_a_moving_shot_are_read_between_distant_keyframes(tmp_path):
    captions = {2.5: "Fee: 450 euros", 5.5: "Pay in 30 days", 6.1: "Pay in 90 days"}
    scene, frames = landscape(1), []
    for step in range(250):
        x = abs(3 * step % 600 - 300)
        frame = scene.crop((x, 0, x + 320, 192))
        shown = [text for start, text in captions.items() if start <= step / 25 < start + 0.6]
        frames.append((step / 25, captioned(frame, *shown) if shown else frame))

    decoded = read_file(write_video(tmp_path / "a.mp4", frames, options={"g": "100"}))

    assert (texts(decoded), decoded.gaps) == (list(captions.values()), [])


def test_a_figure_that_a_slide_shows_for_under_a_second_is_read(tmp_path):
    shots = [(slide("Pay in 30 days"), 2.2), (slide("Pay in 70 days"), 0.6), (slide(), 3)]

    decoded = read_file(write_video(tmp_path / "a.mp4", held(*shots, step=0.04)))

    assert texts(decoded) == ["Pay in 30 days", "Pay in 70 days"]


def test_words_that_are_typed_and_stay_are_not_searched_one_by_one(tmp_path):
    words = ["Wages", "will", "be", "paid", "weekly", "in", "whole", "euros"]
    shots = [(slide(" ".join(words[:count])), 0.4) for count in range(9)]
    path, captions = write_video(tmp_path / "a.mp4", held(*shots, step=0.04)), Captions()

    first, *others = views(path, 0, 0, 4000, [], [])

    assert not any(captions.missed(view, first, False) for view in others)


def test_a_name_that_shows_on_the_speakers_picture_is_read(tmp_path):
    scene, frames = landscape(0), []
    for time, image in held((slide("Agenda"), 19), step=0.08):
        frame, step = image.copy(), round(time * 25)
        frame.paste(scene.crop((step, 0, step + 120, 90)), (510, 260))
        frames.append((time, captioned(frame, "Ann Lee", (530, 300)) if 12 < time < 15 else frame))

    assert texts(read_file(write_video(tmp_path / "a.mp4", frames)))[1] == "Ann Lee"


def test_the_quick_look_tells_small_frames_with_text_from_those_without():
    scene = landscape(2).resize((640, 360))

    assert not rapid.sees_text(scene)
    assert rapid.sees_text(captioned(scene, "Ann"))


def test_every_slide_is_read_beyond_the_cap_on_pictures(tmp_path):
    titles = [f"Item {number}" for number in range(11, 19)]
    path = write_video(tmp_path / "a.mp4", held(*((slide(title), 1.4) for title in titles)))

    decoded = read_file(path, limits=Limits(max_frames=1))

    assert (texts(decoded), decoded.gaps, len(decoded.pictures)) == (titles, [], 1)


def test_text_that_changes_too_fast_to_read_is_a_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(screen_text, "_FINDING", 1000)
    shots = [(slide("One"), 2), (slide("Two"), 2), (slide("Three"), 2)]

    decoded = read_file(write_video(tmp_path / "a.mp4", held(*shots)))

    assert (texts(decoded), [gap.code for gap in decoded.gaps]) == (["One"], ["picture_not_read"])


def test_a_speakers_picture_is_not_searched_for_text_once_the_budget_is_spent(
    tmp_path, monkeypatch
):
    def spending(screen, *given):
        searches.append(1)
        with monkeypatch.context() as patch:
            patch.setattr(screen_text, "_FINDING", 10**6)
            return search(screen, *given)

    searches, search = [], screen_text.Screen._has_new_text
    monkeypatch.setattr(screen_text.Screen, "_has_new_text", spending)
    scene, frames = landscape(0), []
    for time, image in held((slide("Agenda"), 14), step=0.08):
        frame, step = image.copy(), round(time * 25)
        frame.paste(scene.crop((step, 0, step + 120, 90)), (510, 260))
        frames.append((time, frame))

    decoded = read_file(write_video(tmp_path / "a.mp4", frames))

    assert (texts(decoded), searches) == (["Agenda"], [1])
    assert {gap.code for gap in decoded.gaps} == {"picture_not_read"}
