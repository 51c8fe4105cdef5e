import numpy as np
from playwright.sync_api import expect

from tests import loopback
from tests.admin.steps import confirm, press, visit
from tests.rides import LINE, ride
from tests.service import Client
from tests.towns import import_network
from trodden.formats.write import write_tracks
from trodden.simulate.streets import town
from trodden.store.postgres import locks
from trodden.store.postgres.database import connect


def sign_in(page, token):
    page.get_by_label("Admin token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_only_an_admins_token_signs_in_and_the_view_is_kept(tab, live):
    page = tab.page
    tab.allow_status(401)
    page.goto(f"{live.address}/#/tokens")
    sign_in(page, "wrong ☃")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    sign_in(page, live.as_athlete("ann").token)
    expect(page.get_by_role("alert")).to_contain_text("athlete's token")
    sign_in(page, f" {live.token} ")
    expect(page.get_by_role("cell", name="ann")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    page.reload()
    expect(page.get_by_label("Admin token")).to_be_visible()


def test_a_sign_in_link_loses_its_token_and_keeps_its_filters(tab, live):
    page = tab.open("/jobs?state=failed")
    expect(page.get_by_label("State")).to_have_value("failed")
    assert page.url == f"{live.address}/admin/#/jobs?state=failed"


def test_the_api_docs_render_with_no_other_host(tab, live):
    tab.page.goto(f"{live.address}/docs")
    expect(tab.page.get_by_text("/v1/average").first).to_be_visible()


def test_a_token_and_a_webhook_are_made_and_their_secrets_shown_once(tab, live):
    page = tab.open("/tokens")
    page.get_by_label("Name").fill("Phone")
    page.get_by_label("Athlete").fill("ann")
    page.keyboard.press("Enter")
    ann = Client(live.http, page.get_by_role("dialog").get_by_label("Token").input_value())
    assert ann.get("/v1/me")["athlete"] == "ann"
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_text(["Done"])
    page.get_by_role("button", name="Done").click()
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No tokens issued")).to_be_visible()
    ann.get("/v1/me", expect=401)

    visit(page, "Webhooks")
    page.get_by_label("Address").fill(loopback.sink_url())
    press(page, "Add")
    assert page.get_by_label("Signing secret", exact=True).input_value().startswith("whsec_")
    confirm(page, "Done")
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()


def test_a_view_that_fails_says_why_and_can_be_tried_again(tab):
    tab.allow_status(404)
    tab.allow("DISCONNECTED")
    page = tab.open("/segments/999999")
    expect(page.get_by_role("alert")).to_contain_text("There is no segment 999999")
    tab.context.set_offline(True)
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    tab.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("No jobs")).to_be_visible()


def test_unfinished_imports_outlast_an_outage_and_update_only_their_own_rows(tab, live):
    tab.allow("DISCONNECTED")
    db = connect(live.database_url)
    with db.begin() as tx:
        # No import can store an activity meanwhile.
        locks.lock_athletes(tx, ["ann"])
        for day in range(3):
            live.post("/v1/imports", write_tracks([ride(day)], "gpx"), athlete="ann")
        page = tab.open("/imports")
        expect(page.get_by_role("row", name="Running").first).to_be_visible()
        tab.context.set_offline(True)
        expect(page.get_by_text("Waiting for it")).to_be_visible()
        tab.context.set_offline(False)
    db.dispose()
    expect(page.get_by_text("1 imported")).to_have_count(3)
    assert sum("/v1/imports?" in url for url in tab.urls) == 1


def test_a_dropped_folder_is_named_and_the_file_beside_it_is_imported(tab, tmp_path):
    (folder := tmp_path / "rides").mkdir()
    (file := tmp_path / "ride.gpx").write_bytes(write_tracks([ride()], "gpx"))
    page = tab.open("/activities")
    page.get_by_label("Athlete", exact=True).fill("ann")
    data = {"items": [], "files": [str(folder), str(file)], "dragOperationsMask": 1}
    chrome = tab.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        chrome.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 240, "data": data})
    expect(page.get_by_text("“rides” is a folder")).to_be_visible()
    expect(page.get_by_role("row", name="ride.gpx")).to_contain_text("1 imported")


def test_a_long_name_and_a_leaderboard_fit_a_phone(tab, live):
    live.upload(ride(), athlete="ann", visibility="public")
    segment = live.segment(LINE, name="Col_du_Galibier_" * 5)
    tab.page.set_viewport_size({"width": 360, "height": 640})
    for view in ("/segments", f"/segments/{segment['id']}"):
        table = tab.open(view).locator(".table").first
        expect(table).to_contain_text("Off by" if view == "/segments" else "Exclude")
        assert table.evaluate("table => table.scrollWidth - table.clientWidth") == 0, view


def test_each_view_of_an_empty_service_fits_a_phone(tab):
    tab.page.set_viewport_size({"width": 360, "height": 640})
    page = tab.open("/")
    tab.settle()
    for entry in page.get_by_role("navigation").get_by_role("link").all():
        entry.click()
        expect(entry).to_have_attribute("aria-current", "page")
        tab.settle()
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, entry.text_content()


def test_a_track_is_shown_matched_to_the_imported_roads(map_tab, live, rng):
    import_network(live, town(rng, blocks=4))
    activity = live.upload(ride(road=np.array([[0.0, 0.0], [500.0, 0.0]])))
    page = map_tab.open(f"/activities/{activity['id']}")
    expect(page.get_by_label("Matched to roads")).to_be_checked()
    map_tab.settle()
    assert any("/v1/tiles/roads/" in url for url in map_tab.urls)
