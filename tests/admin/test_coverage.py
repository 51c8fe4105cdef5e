from playwright.sync_api import expect

from trodden.demo.coverage import populate
from trodden.store.postgres.database import connect


def test_the_demos_coverage_is_shown_for_the_leader_and_then_for_another(tab, live):
    page = tab.open("/coverage")
    expect(page.get_by_text("No network")).to_be_visible()
    [line] = populate(db := connect(live.database_url))
    db.dispose()
    assert "Paths missing from the map: 1" in line

    page.reload()
    expect(page.get_by_role("heading", name="walker-1, on foot")).to_be_visible()
    for layer in ("Done", "Missing", "Suggested paths"):
        expect(page.get_by_label(layer, exact=True)).to_be_checked()
    expect(page.get_by_role("img", name="Progress")).to_be_visible()
    tab.settle()

    page.get_by_role("link", name="walker-5").click()
    expect(page.get_by_role("heading", name="walker-5, on foot")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Missing streets as GPX").click()
    assert "Street (missing)" in download.value.path().read_text()
