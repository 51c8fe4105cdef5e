import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.admin.steps import confirm, press, see
from tests.browser import Tab
from tests.rides import LINE
from tests.service import serving


@pytest.fixture
def tile_server():
    """A raster tile server on another origin, which keeps the headers that it has `heard`."""

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            server.heard.append(str(self.headers))
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            Image.new("RGB", (256, 256), "white").save(tile := io.BytesIO(), "PNG")
            self.wfile.write(tile.getvalue())

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_an_outside_tile_server_is_drawn_and_credited_and_never_gets_the_token(
    browser, live, tile_server, tmp_path
):
    live.segment(LINE)
    url = f"http://127.0.0.1:{tile_server.server_port}/{{z}}/{{x}}/{{y}}.png"
    settings = {"tile_url": url, "tile_attribution": "<b>Atlas</b>", "data_dir": tmp_path}
    token = live.post("/v1/tokens")["token"]
    with serving(database_url=live.database_url, admin_token=None, **settings) as service:
        tab = Tab(browser, service.address, token)
        expect(tab.open("/segments").get_by_text("<b>Atlas</b>")).to_be_visible()
        tab.settle()
        # This service has no admin token in its settings, so the one that was issued must stay.
        tab.allow_status(409)
        press(tab.open("/tokens"), "Revoke")
        confirm(tab.page, "Revoke")
        see(tab.page, "This is the only admin token")
        tab.context.close()
    assert tab.faults == []
    assert tile_server.heard
    assert not any(token in headers for headers in tile_server.heard)
