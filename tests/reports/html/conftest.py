import pytest

from tests.helpers.browser import CHROMIUM, launch_chromium, open_file
from tests.helpers.support import require_tool


@pytest.fixture(scope="package")
def browser():
    require_tool(CHROMIUM, "Chromium")
    with launch_chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    """Open an HTML file. A script error, a dialog or a request for another URL fails the test."""
    pages, errors = [], []

    def open_page(path, fragment="", width=1280, color_scheme="light"):
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=color_scheme)
        pages.append(page)
        for event in ("pageerror", "dialog"):
            page.on(event, lambda error: errors.append(error))
        page.on("request", lambda request: path.name in request.url or errors.append(request.url))
        open_file(page, path, fragment)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors
