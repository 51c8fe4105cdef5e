"""A support desk's work on segments, in a real browser."""

import io
import re
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.admin.steps import centre, confirm, drag, fact, file, press, see, upload_rides, visit
from tests.rides import BULGED, LINE, ROAD, STRETCH, exact_ride
from tests.towns import import_network
from trodden.formats.write import write_tracks
from trodden.simulate.streets import Drawing
from trodden.simulate.tracks import FOOTHILLS, with_bulge
from trodden.store.postgres.database import connect

MARKUP = "<img src=x onerror=alert(1)>"
BLUE, VERMILION = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)


def pixels_on_map(tab, *colours):
    tab.settle()
    picture = Image.open(io.BytesIO(tab.page.locator(".map canvas").screenshot())).convert("RGB")
    return [(np.array(picture) == colour).all(axis=2).sum() for colour in colours]


def test_upload_make_a_segment_repair_accept_and_revert(map_tab, live):
    upload_rides(live, 24)
    streets = Drawing()
    streets.way([streets.node(xy) for xy in ROAD], {"highway": "tertiary"})
    import_network(live, streets.osm())
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as export:
        strayed = exact_ride(99, road=with_bulge(STRETCH, 300, 200, 20))
        export.writestr("strayed.gpx", write_tracks([strayed], "gpx"))
        export.writestr(f"{MARKUP}.gpx", b"<gpx><trk")
    page = map_tab.open("/activities")
    page.get_by_label("Sport").first.select_option("ride")
    page.get_by_label("Drop files").set_input_files(file("export.zip", archive.getvalue()))
    page.get_by_role("dialog").get_by_label("Athlete").fill(MARKUP)
    press(page, "Upload")
    expect(page.get_by_role("row", name="export.zip")).to_contain_text(
        re.compile(f"1 imported.*1 failed.*{re.escape(MARKUP)}")
    )

    page.get_by_role("row", name=f"{MARKUP} Ride").get_by_role("link").first.click()
    press(page, "Make a segment")
    page.get_by_role("slider", name="Start").fill("5")
    page.get_by_label("Name").fill(MARKUP)
    press(page, "Create segment")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    [made] = live.all("/v1/segments")
    np.testing.assert_allclose(made["geometry"]["coordinates"][0][:2], strayed.lon_lat[5], 0, 1e-6)

    press(page, "Repair")
    expect(page.get_by_text("A repaired line fits clearly better")).to_be_visible()
    assert min(pixels_on_map(map_tab, BLUE, VERMILION)) > 20
    page.get_by_role("img", name="Offset to the left").hover()
    expect(page.locator(".map .cursor")).to_be_visible()
    page.get_by_role("radio", name="Road").check()
    see(page, "If the Road line were to replace")
    expect(page.get_by_role("checkbox", name="Road")).to_be_checked()
    page.get_by_role("radio", name="DBA").check()
    press(page, "Accept")
    expect(page.get_by_text("The DBA line is now version 2")).to_be_visible()
    assert live.get(f"/v1/segments/{made['id']}")["geometry"] != made["geometry"]

    page.get_by_role("link", name="The segment").click()
    page.get_by_role("row", name="1 · Created").get_by_role("button", name="Revert").click()
    confirm(page, "Revert")
    expect(fact(page, "Version")).to_have_text("3")
    assert live.get(f"/v1/segments/{made['id']}")["geometry"] == made["geometry"]

    page.get_by_role("link", name="‹ Segments").click()
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_the_review_queue_is_worked_from_the_keyboard(tab, live):
    upload_rides(live, 6)
    names = ("First", "Second", "Deleted", "Third")
    segments = [live.segment(BULGED, name=name) for name in names]
    repairs = [live.post(f"/v1/segments/{each['id']}/repairs") for each in segments]
    assert {each["verdict"] for each in repairs} == {"review"}
    tab.allow_status(404)
    page = tab.open("/review")
    expect(page.get_by_role("link", name="Third")).to_be_visible()
    title, accept = page.get_by_role("heading", level=1), page.get_by_role("button", name="Accept")
    for name in ("First", "Second"):
        page.keyboard.type("j")
        expect(title).to_have_text(name)
    live.delete(f"/v1/segments/{segments[2]['id']}")
    expect(accept).to_be_enabled()
    page.keyboard.type("r")
    expect(title).to_have_text("Third")
    expect(accept).to_be_enabled()
    # A second press, which comes just as the next repair is shown.
    page.evaluate(
        """new MutationObserver((_, observer) => {
            if (document.querySelector("h1")?.textContent !== "First") return;
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "a", bubbles: true}));
            observer.disconnect();
        }).observe(document.querySelector("main"), {childList: true})"""
    )
    # And one before that, which the service would refuse.
    accept.evaluate("button => addEventListener('hashchange', () => button.click(), {once: true})")
    page.keyboard.type("a")
    expect(title).to_have_text("First")
    expect(accept).to_be_enabled()
    page.keyboard.type("2a")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    first, second, third = live.all("/v1/repairs")
    assert first["accepted_method"] not in (None, first["best"])
    assert (second["state"], third["accepted_method"]) == ("rejected", third["best"])
    press(page, "Undo")
    see(page, "has the line of version 1 again")


def test_a_repair_with_no_passes_says_what_to_do(tab, live):
    page = tab.open(f"/segments/{live.segment(LINE)['id']}")
    press(page, "Repair")
    expect(page.get_by_text("Upload more activities that pass here")).to_be_visible()
    tab.settle()
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)


def test_a_cancelled_batch_says_how_far_it_came(tab, live):
    live.segment(LINE)
    page = tab.open("/segments")
    see(page, "has not been measured")
    db = connect(live.database_url)
    with db.begin() as tx:
        # No repair can be stored meanwhile.
        tx.exec_driver_sql("LOCK TABLE repairs IN EXCLUSIVE MODE")
        press(page, "Measure all")
        see(page, "Running")
        press(page, "Cancel")
        see(page, "Changed no line.")
    db.dispose()
    see(page, "Stopped after testing 0 of")


def test_a_batch_repairs_what_is_on_the_map_and_is_undone(map_tab, live):
    upload_rides(live, 24)
    live.segment(LINE + np.array([3, 0]), name="Far away")
    path = f"/v1/segments/{live.segment(BULGED)['id']}"
    page = map_tab.open("/batches")
    page.get_by_role("combobox", name="Segments").select_option("map")
    page.get_by_label("Mode").select_option("apply")
    press(page, "Start")
    press(page, "Apply")
    expect(fact(page, "Repaired")).to_have_text("1")
    expect(fact(page, "Too few passes")).to_have_text("0")
    press(page, "Undo")
    press(page.get_by_role("dialog"), "Undo")
    see(page, "reverted 1 segment")
    page.reload()
    see(page, "reverted 1 segment")
    assert live.get(path)["version"] == 3


def test_dragging_the_line_and_an_end_previews_the_efforts_and_makes_a_version(map_tab, live):
    east = np.column_stack([np.arange(0, 1001, 5.0), np.zeros(201)])
    live.upload(exact_ride(road=east), visibility="public")
    segment = live.segment(FOOTHILLS.to_lon_lat(east[20:181]))
    page = map_tab.open(f"/segments/{segment['id']}/edit")
    page.get_by_label("A bend reaches").select_option("250")
    map_tab.settle()
    start, finish = (centre(page.get_by_title(end)) for end in ("Start", "Finish"))
    drag(page, (start + finish) / 2, by=(0, -90))
    expect(fact(page, "Lost")).to_have_text("1")
    see(page, "Off, was 1")
    see(page, "Activities (1)")
    press(page, "Undo")

    drag(page, finish, by=(start - finish) / 2)
    expect(fact(page, "Kept")).to_have_text("1")
    visit(page, "Jobs")
    page.go_back()
    see(page, "your unsaved changes")
    expect(page.get_by_role("row", name="Same")).to_contain_text(re.compile(r"-(49|50)\.\d s"))
    page.get_by_label("A bend reaches").select_option("250")
    page.get_by_label("At (m along)").fill("200")
    page.get_by_label("To the left (m)").fill("10")
    press(page, "Bend")
    press(page, "Save as a new version")
    expect(fact(page, "Version")).to_have_text("2")
    saved = live.get(f"/v1/segments/{segment['id']}")
    xy = FOOTHILLS.to_xy(np.array(saved["geometry"]["coordinates"]))
    assert saved["length_m"] == pytest.approx(400, abs=5)
    assert xy[xy[:, 1].argmax()] == pytest.approx((300, 10), abs=1)


def test_a_near_miss_is_explained_and_granted_and_an_effort_is_excluded(map_tab, live):
    segment = live.segment(LINE)
    live.upload(exact_ride(1), athlete="ann", visibility="public")
    detour = exact_ride(2, road=with_bulge(STRETCH, 450, 300, 150))
    activity = live.upload(detour, athlete="bob", visibility="public")
    [miss] = live.all(f"/v1/activities/{activity['id']}/near-misses")
    page = map_tab.open(f"/activities/{activity['id']}")
    expect(page.get_by_text(miss["detail"])).to_be_visible()
    press(page, "Show")
    expect(page.get_by_title("Where it went wrong")).to_be_visible()
    press(page, "Grant")
    expect(page.get_by_text("What the matcher found")).to_be_visible()
    press(page, "Grant")
    see(page, "It is number 2 on the leaderboard")
    page.get_by_role("row", name="Granted").get_by_role("link").click()

    press(page.get_by_role("row", name="ann"), "Exclude")
    page.get_by_label("Reason").fill("In a car")
    press(page.get_by_role("dialog"), "Exclude")
    expect(page.get_by_role("row", name="ann")).to_have_count(0)
    [best] = live.all(f"/v1/segments/{segment['id']}/leaderboard")
    assert best["athlete"] == "bob"
    assert best["elapsed_s"] == pytest.approx(np.ptp(detour.time_s), abs=2)

    press(page, "Corridor")
    page.get_by_label("Metres to each side").fill("15")
    press(page, "Time all again")
    expect(fact(page, "Corridor")).to_have_text("15 m to each side")
    assert live.get(f"/v1/segments/{segment['id']}")["version"] == 2
