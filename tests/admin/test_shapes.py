import numpy as np
from playwright.sync_api import expect

from tests.admin.steps import confirm, press, see
from tests.rides import ROAD
from trodden.library.shapes import ARCHETYPES
from trodden.simulate.tracks import FOOTHILLS


def test_a_drawn_valley_finds_the_segment_that_dips_and_can_be_saved(live, tab):
    names = {"rise": "Steady climb", "u": "<b>The dip</b>", "peak": "Hilltop", "rolling": "Rollers"}
    for kind, name in names.items():
        live.segment(
            np.c_[FOOTHILLS.to_lon_lat(ROAD[:195:3]), 300 + 40 * ARCHETYPES[kind]], name=name
        )
    page = tab.open("/shapes")
    best = page.locator(".shape-matches h2").first
    expect(best).to_have_text("Steady climb")

    pad = page.locator(".sketch").bounding_box()
    page.mouse.move(pad["x"] + 2, pad["y"] + 20)
    page.mouse.down()
    for across, down in ((0.3, 0.8), (0.5, 0.9), (0.7, 0.8), (1, 0.1)):
        page.mouse.move(pad["x"] + across * pad["width"], pad["y"] + down * pad["height"])
    page.mouse.up()
    expect(best).to_have_text("<b>The dip</b>")

    best.get_by_role("link").click()
    see(page, "Leaderboard")
    page.go_back()
    expect(best).to_have_text("<b>The dip</b>")

    page.get_by_role("button", name="Save").click()
    page.get_by_label("Name").fill("Valley")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved as Valley.")).to_be_visible()
    (saved,) = live.all("/v1/shapes/archetypes")
    assert np.argmin(saved["shape"]) in (31, 32)

    press(page, "Rename")
    page.get_by_role("textbox", name="Name").fill("Dale")
    confirm(page, "Save")
    expect(page.get_by_role("option", name="Dale")).to_be_attached()
    press(page, "Delete")
    confirm(page, "Delete")
    expect(page.get_by_role("option", name="Dale")).to_have_count(0)

    page.get_by_label("Varying by at least").fill("100")
    expect(page.get_by_text("Nothing to compare with")).to_be_visible()

    page.get_by_role("link", name="Sort into groups").click()
    page.get_by_label("Groups").fill("4")
    see(page, "4 series in 4 groups")
    page.locator(".card", has_text="Hilltop").get_by_role("link", name="Search by").click()
    expect(best).to_have_text("Hilltop")
