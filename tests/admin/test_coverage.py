import numpy as np
from playwright.sync_api import expect

from tests.admin.steps import centre, confirm, drop, file, press, see, visit
from tests.api.test_coverage import TOWN, Town
from tests.api.test_support_work import collection, square
from tests.towns import import_network


def test_coverage_shows_what_covers_most_and_no_figure_for_what_is_unknown(tab, live):
    page = tab.open("/coverage")
    see(page, "No network")
    import_network(live, TOWN.osm())
    town = Town(live)
    town.go("A1", athlete="Ann")
    town.go("ABC", day=1, athlete="Ann", sport="drive")
    town.go("DE", athlete="Bo", sport="drive", visibility="public")
    [far] = live.post("/v1/areas/from-file", collection(square(20, name="Far")))["items"]
    live.settle()

    page.reload()
    expect(page.get_by_role("heading", name="Ann, by car")).to_be_visible()
    expect(page.get_by_role("link", name="On foot: ")).to_be_visible()
    page.get_by_label("List").select_option("done")
    expect(page.locator(".card", has_text="Done or begun").locator("td button")).to_have_text(
        ["ABC"]
    )
    with page.expect_download() as download:
        press(page, "Missing streets as GPX")
    assert "DEF (missing)" in download.value.path().read_text()
    page.get_by_label("Ranking counts").select_option("public")
    expect(page.get_by_role("heading", name="Bo, by car")).to_be_visible()

    page.get_by_label("Athlete", exact=True).fill("nobody")
    see(page, "No athlete is called “nobody”")
    tab.allow_status(422)
    see(tab.open(f"/coverage?area={far['id']}&athlete=Ann"), "No streets of Far are known")
    see(tab.open("/coverage?area=999999"), "That area is not here")


def test_areas_are_added_from_a_file_drawn_renamed_and_deleted(map_tab, live):
    map_tab.allow_status(422)
    live.upload(TOWN.travel("AB"))
    page = map_tab.open("/travel")
    page.get_by_role("link", name="Draw one").click()
    see(page, "The latest activity")
    districts = collection(square(0, name="<b>West"), square(1, name="East"))
    drop(page, file("bad.json", b"{"), file("town.geojson", districts))
    see(page, "bad.json: The file is not GeoJSON")
    press(page, "Close")
    press(page.get_by_role("row", name="East"), "Delete")
    confirm(page, "Delete")
    expect(page.get_by_role("row", name="East")).to_have_count(0)
    press(page.get_by_role("row", name="<b>West"), "Rename")
    page.get_by_role("dialog").get_by_label("Name").fill("Old town")
    confirm(page, "Save")
    see(page, "Old town")

    press(page, "Draw an area")
    see(page, "0 corners")
    map_tab.settle()
    for corner in np.array([(-60, -60), (60, -60), (0, 60)]):
        page.mouse.click(*centre(page.locator(".map canvas")) + corner)
    see(page, "3 corners")
    visit(page, "Jobs")
    page.go_back()
    page.get_by_label("Name").fill("Triangle")
    press(page, "Save")
    see(page, "Saved Triangle.")
    renamed, drawn = live.all("/v1/areas")
    [ring] = np.array(drawn["geometry"]["coordinates"])
    assert (renamed["name"], len(ring)) == ("Old town", 4)
    np.testing.assert_allclose(ring.mean(axis=0), 0.5, atol=0.3)
