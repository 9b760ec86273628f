import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from simulated_matches import SimulatedMatches

# The tallest strip of a printed side that has no text or picture in it, as a share of the side.
WIDEST_GAP = """Math.max(0, ...[...document.querySelectorAll(".sheet")].map(sheet => {
    const top = sheet.getBoundingClientRect().top;
    const parts = [...sheet.querySelectorAll("h1, h2, p, tr, img, .track")]
        .map(part => part.getBoundingClientRect()).sort((a, b) => a.top - b.top);
    let reached = top, gap = 0;
    for (const part of parts) {
        gap = Math.max(gap, part.top - reached);
        reached = Math.max(reached, part.bottom);
    }
    return Math.max(gap, top + innerHeight - reached) / innerHeight;
}))"""


@pytest.fixture(scope="session")
def league():
    return SimulatedMatches("epl-2017")


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr("bayesfoot.matchday.findings.PREDICTIVE_DRAWS", 1000)


@pytest.fixture(scope="module")
def browse():
    """Opens a page at desktop and phone widths and in print, and returns its text."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def text_of(path, sides=None):
            """With `sides`, the page must also fill just so many of A4."""
            page, requests, complaints = browser.new_page(offline=True), [], []
            page.on("request", lambda request: requests.append(request.url))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: complaints.append(what))
            page.goto(address := Path(path).resolve().as_uri())
            for width, media in ((1200, "screen"), (360, "screen"), (688, "print")):
                page.set_viewport_size({"width": width, "height": 800})
                page.emulate_media(media=media)
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert [url for url in requests if not url.startswith("data:")] == [address]
            assert complaints == []
            text = page.inner_text("body")
            assert not re.search(r"[\u0370-\u03ff]|\bnan\b|\bNone\b|p_k", text)
            if sides:
                page.set_viewport_size({"width": 695, "height": 1024})  # A4 within the margins
                assert page.evaluate(WIDEST_GAP) < 0.08
                assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == sides
            page.close()
            return text

        yield text_of
