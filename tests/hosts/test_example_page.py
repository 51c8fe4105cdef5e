"""The example host page, in Chromium, on an origin of its own, with the host's own sign-in."""

import json
import os
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import loopback
from tests.browser import CHROMIUM, Tab, chromium
from tests.rides import LINE, exact_ride
from tests.service import serving
from trodden.formats.write import write_tracks

FOLDER = Path(__file__).parents[2] / "examples/host"
SITE = partial(SimpleHTTPRequestHandler, directory=FOLDER)
MARKUP = "<img src=x onerror=alert(1)>"

pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs `chromium`")


def upload(page, service, token, content, shared=True):
    page.get_by_label("address").fill(service.address)
    page.get_by_label("token").fill(token)
    file = {"name": "ride.gpx", "mimeType": "application/gpx+xml", "buffer": content}
    page.get_by_label("Ride").set_input_files(file)
    page.get_by_label("leaderboards").set_checked(shared)
    page.get_by_role("button", name="Upload").click()


def gpx(day, speed_mps):
    return write_tracks([exact_ride(day, speed_mps)], "gpx")


def test_a_page_of_another_origin_uploads_a_ride_and_shows_its_rank(new_database, tmp_path):
    with (
        loopback.running(SITE) as site,
        loopback.running(SITE) as unlisted,
        loopback.issuer() as issuer,
        serving(
            database_url=new_database(migrated=True),
            data_dir=tmp_path,
            cors_origins=json.dumps([site.url]),
            **issuer.settings,
        ) as api,
        chromium() as browser,
    ):
        api.segment(np.column_stack([LINE, np.linspace(0, 88, len(LINE))]), name=MARKUP)
        for day, speed_mps in enumerate([10, 9.5, 9, 8.5, 5, 4, 3]):
            api.upload(gpx(day, speed_mps), MARKUP if day == 4 else f"{day}", visibility="public")
        tab, token = Tab(browser, site.url, None), issuer.sign("ana")
        (page := tab.page).goto(site.url)

        upload(page, api, token, gpx(10, 8))
        expect(page.locator(".result")).to_have_text("1:40.0 · rank 5 · personal record")
        expect(page.locator("h2")).to_have_text(MARKUP)
        expect(page.locator(".climb")).to_have_text("0.8 km · 88 m up · 11.0% · category 4")
        expect(page.locator("td:nth-child(1)")).to_have_text([*"34567"])
        expect(page.locator("td:nth-child(2)")).to_have_text(["2", "3", "ana", MARKUP, "5"])

        upload(page, api, token, gpx(11, 11), shared=False)
        expect(page.locator(".result")).to_have_text("1:12.7 · would rank 1 · personal record")
        assert tab.faults == []

        upload(page, api, issuer.sign("ana", exp=1), gpx(12, 8))
        expect(page.get_by_role("status")).to_have_text("The token has expired.")
        page.goto(unlisted.url)
        upload(page, api, token, gpx(13, 8))
        expect(page.get_by_role("status")).to_contain_text(f"lacks {unlisted.url}")
        assert len(api.all("/v1/activities", athlete="ana")) == 2
