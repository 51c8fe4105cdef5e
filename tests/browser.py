"""Real Chromium, watched for console errors and for requests to other hosts."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
PATIENCE_MS = 120_000
# Maps need WebGL, which a machine with no GPU draws in software.
ARGUMENTS = ["--enable-unsafe-swiftshader", "--disable-quic"]
FORGET = """() => {
  const kept = localStorage.length;
  localStorage.clear();
  sessionStorage.clear();
  document.getElementById("notices").replaceChildren();
  dispatchEvent(new Event("refresh"));
  return kept;
}"""

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=ARGUMENTS)
        yield browser
        browser.close()


class Tab:
    """A Playwright `page` on a service, and the `faults` that it has seen."""

    def __init__(self, browser, address, token, width=1120, height=640, **options):
        size = self._size = {"width": width, "height": height}
        self.context = browser.new_context(
            viewport=size, locale="en-GB", timezone_id="UTC", reduced_motion="reduce", **options
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.address, self.token = address, token
        self.faults, self.urls, self._expected = [], [], []
        self._sent_files = False
        self.context.on("request", self._on_request)
        self.page = self.context.new_page()
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack or str(error)))
        self.page.on("dialog", self._on_dialog)

    def _on_request(self, request):
        self.urls.append(request.url)
        self._sent_files |= request.resource_type == "xhr"

    def _on_console(self, message):
        expected = any(text in message.text for text in self._expected)
        if message.type == "error" and not expected:
            self.faults.append(f"{message.text} at {message.location['url']}")

    def _on_dialog(self, dialog):
        self.faults.append(f"a script opened a dialog: {dialog.message}")
        dialog.dismiss()

    def allow(self, text):
        """This test means to cause console errors with this text."""
        self._expected.append(text)

    def allow_status(self, status):
        """Chromium logs each refused request as an error."""
        self.allow(f"status of {status}")

    def open(self, view):
        """Follow a sign-in link to a view, such as "/segments?sport=run"."""
        joint = "&" if "?" in view else "?"
        self.page.goto(f"{self.address}/admin/#{view}{joint}token={self.token}")
        return self.page

    def reset(self):
        """Signed out, with nothing left of what was done."""
        self.context.set_offline(False)
        self.page.set_viewport_size(self._size)
        self.page.goto(f"{self.address}/admin/#/nowhere")
        # The page also holds its uploads and its time zone in memory.
        if self.page.evaluate(FORGET) or self._sent_files:
            self.page.reload()
        expect(self.page.get_by_label("Admin token")).to_be_visible()
        self.faults, self.urls, self._expected, self._sent_files = [], [], [], False

    def settle(self):
        """Wait until the view, its parts and its map have loaded."""
        expect(self.page.locator("main > *").first).to_be_visible()
        expect(self.page.locator(".loading, [aria-busy=true]")).to_have_count(0)

    def foreign_urls(self):
        own = (f"{self.address}/", "data:", "blob:")
        return [url for url in self.urls if not url.startswith(own)]
