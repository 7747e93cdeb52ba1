"""report.html in Chromium."""

import io
import shutil

import pymupdf
import pytest
from PIL import Image

from tests.support.analysis import document
from tests.support.reporting import quoting
from tests.support.sample_reports import SAMPLES

FLAGS = [
    *["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
    *["--disable-background-networking", "--disable-component-update"],
]
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if (chromium := next(found, None)) is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def view(browser, tmp_path):
    """Opens a report. The test fails if it loads anything, errs or breaks its own policy."""
    pages, complaints = [], []

    def view(made, device=DESKTOP, fragment="", **options):
        path = tmp_path / "report.html"
        path.write_bytes(made.files["report.html"])
        page = browser.new_page(**device, **options)
        pages.append(page)
        own = ("data:", path.as_uri())
        page.on("request", lambda r: r.url.startswith(own) or complaints.append(r.url))
        page.on("console", lambda m: m.type != "error" or complaints.append(m.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(path.as_uri() + fragment)
        return page

    yield view
    for page in pages:
        page.close()
    assert not complaints


def pixels(page, selector):
    clip = page.locator(selector).bounding_box()
    return Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")


@pytest.mark.parametrize("name", SAMPLES)
def test_every_mode_fits_a_phone(view, sample, name):
    page = view(sample(name), PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not page.locator("#viewer").is_visible()


def test_a_click_on_a_finding_shows_its_page_with_the_words_highlighted(view, sample):
    made = sample("parsing")
    page, last = view(made), made.report.analysis.findings[-1]
    page.locator(".item p").last.click()
    assert page.locator(".exhibit:visible h3").inner_text().endswith("page 2")
    assert page.locator(".exhibit:visible q").inner_text() == last.quote
    box = page.locator(".shown .boxes").bounding_box()
    assert 0 < box["y"] < box["y"] + box["height"] < 720
    colours = [colour for _, colour in pixels(page, ".shown .boxes").getcolors(100_000)]
    assert any(red > 240 and blue < 160 for red, _, blue in colours), "no marker"
    assert any(max(colour) < 120 for colour in colours), "no letters under it"


def test_the_keyboard_opens_pages_through_and_returns(view, sample):
    page = view(sample("parsing"))
    for key in ("Tab", "Tab", "Enter", "j"):
        page.keyboard.press(key)
    assert page.locator("#c3 .stage:focus").is_visible()
    page.keyboard.press("Escape")
    assert page.locator("a.cite:focus[aria-current]").get_attribute("href") == "#c3"


def test_on_a_phone_the_source_covers_the_findings_until_it_is_closed(view, sample):
    page = view(sample("question"), PHONE)
    page.locator("a.cite").tap()
    assert page.locator("main[inert]").count() == 1
    page.get_by_role("button", name="Zoom").tap()
    assert page.locator(".sheet").bounding_box()["width"] > 720
    page.get_by_role("link", name="Close", exact=True).tap()
    assert not page.locator("#viewer").is_visible()
    assert page.locator("a.cite:focus").count() == 1


def test_a_spoken_citation_plays_its_span(view, sample):
    made = sample("meeting")
    page, first = view(made), made.report.analysis.findings[0]
    page.locator("a.cite").first.click()
    clip = page.locator(".shown audio")
    duration = clip.evaluate(
        "clip => new Promise(done => clip.ontimeupdate = () => done(clip.duration))"
    )
    assert duration == pytest.approx((first.end_ms - first.start_ms) / 1000 + 0.5, abs=0.3)
    page.keyboard.press("j")
    assert page.locator("#c1 audio").evaluate("clip => clip.paused")


def test_a_link_to_a_citation_opens_its_frame(view, sample):
    page = view(sample("video"), fragment="#c3")
    frame = pixels(page, ".exhibit:visible .sheet")
    red, green, _ = frame.getpixel((frame.width * 53 // 64, frame.height * 27 // 40))
    assert red > 200 > 50 > green


@pytest.mark.parametrize("name", ["comparison", "chart"])
def test_versions_and_charts_stand_side_by_side(view, sample, name):
    left, right = (side.bounding_box() for side in view(sample(name)).locator(".side").all()[:2])
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


def test_citations_work_with_scripts_off(view, sample):
    page = view(sample("comparison"), PHONE, java_script_enabled=False)
    link = page.locator("a.cite", has_text="docx").first
    link.tap()
    assert page.locator(".exhibit:visible mark").is_visible()
    page.get_by_role("link", name="Close", exact=True).tap()
    assert not page.locator("#viewer").is_visible()


def test_arabic_runs_from_the_right_and_markup_is_shown_as_typed(view):
    texts = ["مدة الاتفاقية سنتان.", "<script>alert(1)</script><img src=x>", "x" * 300]
    page = view(quoting([document(*texts)]), PHONE)
    statements = page.locator(".item p")
    assert statements.all_inner_texts() == texts
    directions = statements.evaluate_all("all => all.map(p => getComputedStyle(p).direction)")
    assert directions == ["rtl", "ltr", "ltr"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_print_has_the_findings_and_their_quotes_without_the_viewer(view, sample):
    with pymupdf.open(stream=view(sample("review")).pdf()) as printed:
        text = " ".join("".join(page.get_text() for page in printed).split())
    assert "Violation" in text and "thirty (30) days" in text
    assert "Zoom" not in text
