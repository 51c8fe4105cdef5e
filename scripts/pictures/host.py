"""The example host page, once a rider of the samples has uploaded their ride."""

import json
import tempfile
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

from tests import loopback
from tests.browser import chromium
from tests.service import serving
from trodden.demo import samples

RIDER = "athlete-7"


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as data_dir,
        tempfile.TemporaryDirectory() as files,
        loopback.running(partial(SimpleHTTPRequestHandler, directory="examples/host")) as site,
        serving(data_dir=data_dir, cors_origins=json.dumps([site.url])) as api,
        chromium() as browser,
    ):
        samples.write(folder := Path(files))
        api.post("/v1/segments/from-file", (folder / "segment.gpx").read_bytes(), sport="ride")
        rides = {each.name: each / "1.gpx" for each in sorted(folder.glob("rides/*"))}
        own = rides.pop(RIDER)
        for athlete, ride in rides.items():
            api.upload(ride.read_bytes(), athlete, visibility="public")
        page = browser.new_page(viewport={"width": 720, "height": 620})
        page.goto(site.url)
        page.fill("#service", api.address)
        page.fill("#token", api.as_athlete(RIDER).token)
        page.set_input_files("#ride", own)
        page.check("#shared")
        page.click("button")
        page.wait_for_selector("td")
        page.screenshot(path="docs/pictures/host.png")


if __name__ == "__main__":
    main()
