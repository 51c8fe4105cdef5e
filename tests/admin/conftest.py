import os

import pytest

from tests.browser import CHROMIUM, Tab, chromium


# For a module only: Playwright keeps an event loop running, which would get in other tests' way.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and not os.environ.get("CI"):
        pytest.skip("needs `chromium` on the PATH, or its path in CHROMIUM")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser, live):
    """A Tab on the `live` service. A console error or a request to another host fails the test."""
    opened = Tab(browser, live.address, live.token)
    yield opened
    opened.context.close()
    assert opened.faults == []
    assert opened.foreign_urls() == []
    assert [url for url in opened.urls if live.token in url.partition("#")[0]] == []
