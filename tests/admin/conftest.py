import os

import pytest

from tests.browser import CHROMIUM, Tab, chromium

# With no GPU, drawing maps is the dearest part of a test.
WITHOUT_WEBGL = """{
  const real = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (...asked) {
    return sessionStorage.getItem("no maps") ? null : real.apply(this, asked);
  };
}"""


# For these tests only: Playwright keeps an event loop running, which would get in others' way.
@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None and not os.environ.get("CI"):
        pytest.skip("needs `chromium` on the PATH, or its path in CHROMIUM")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def _loaded(browser, _served):
    """Loading the page takes longer than most tests, so they share it."""
    service, _ = _served
    shared = Tab(browser, service.address, service.token)
    shared.context.add_init_script(WITHOUT_WEBGL)
    shared.reset()
    return shared


@pytest.fixture
def map_tab(_loaded, live):
    """A Tab on the `live` service. A console error or a request to another host fails the test."""
    yield _loaded
    faults, urls, foreign = _loaded.faults[:], _loaded.urls[:], _loaded.foreign_urls()
    _loaded.reset()
    assert faults == []
    assert foreign == []
    assert [url for url in urls if live.token in url.partition("#")[0]] == []


@pytest.fixture
def tab(map_tab):
    """The same in a browser with no WebGL, where all but the maps works."""
    map_tab.page.evaluate("sessionStorage.setItem('no maps', 'yes')")
    return map_tab
