import re

from playwright.sync_api import expect

from trodden.demo import maps
from trodden.store.postgres.database import connect


def test_the_demos_findings_are_shown_beside_their_tracks_and_saved(map_tab, live):
    page = map_tab.open("/map-audit")
    expect(page.get_by_text("No map to audit")).to_be_visible()
    [line] = maps.populate(db := connect(live.database_url))
    db.dispose()
    missing, misplaced = map(int, re.findall(r"(\d+) mis", line))
    assert min(missing, misplaced) >= 2
    page.reload()
    expect(page.get_by_role("button", name="Misplaced,")).to_have_count(misplaced)
    with page.expect_response(re.compile("/findings/1/tracks")) as answer:
        page.get_by_role("button", name=re.compile(r"^1\. ")).click()
    assert len(answer.value.json()["items"]) >= 5
    with page.expect_download() as download:
        page.get_by_role("button", name="OSM file").click()
    assert download.value.path().read_text().count("<way ") == missing + misplaced

    page.get_by_label("Activities").select_option("car")
    page.get_by_role("button", name="Audit").click()
    expect(page.get_by_text("No findings")).to_be_visible()
