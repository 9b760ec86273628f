import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browse():
    """Opens a page at desktop and phone widths and in print, and returns its text."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def text_of(path):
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
            text_of.sides = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
            return text

        yield text_of
