"""Files as people bring them, and what the page says became of them."""

import gzip
import json

from playwright.sync_api import expect

from tests.admin.steps import confirm, drop, fact, file, gpx, press, see, visit
from tests.formats import samples
from tests.modes.test_stops import FEED
from tests.rides import LINE, ride
from trodden.formats.write import write_tracks
from trodden.simulate.streets import town
from trodden.store.postgres import locks
from trodden.store.postgres.database import connect

YEARS = range(2019, 2025)


def ride_in(year):
    return samples.ride(year, start_s=(year - 1970) * 365.25 * 86_400 + 1e7)


def strava_export():
    writers = {
        "fit.gz": lambda track: gzip.compress(samples.as_fit(track)),
        "tcx": samples.as_tcx,
        "gpx": lambda track: write_tracks([track], "gpx"),
    }
    members, rows = {}, ["Activity ID,Activity Date,Activity Name,Activity Type,Filename"]
    for year, (suffix, write) in zip(YEARS, [*writers.items()] * 2, strict=True):
        members[f"activities/{year}.{suffix}"] = write(ride_in(year))
        rows.append(f"{year},,Spring {year},Ride,activities/{year}.{suffix}")
    return samples.zipped({"activities.csv": "\n".join(rows), **members, "media/1.jpg": b"x"})


def google_export():
    years = (json.loads(samples.as_records(ride_in(year)))["locations"] for year in YEARS)
    records = {"locations": [fix for year in years for fix in year]}
    return samples.zipped({"Takeout/Location History/Records.json": json.dumps(records)})


def test_exports_of_several_years_are_imported_and_found_by_any_part_of_a_name(tab, live):
    page = tab.open("/activities")
    for athlete, export in (("Ann Lee", strava_export), ("Anna", google_export)):
        page.get_by_label("Athlete", exact=True).fill(athlete)
        drop(page, file(f"{athlete}.zip", export()))
        expect(page.get_by_role("row", name=f"{athlete}.zip")).to_contain_text("6 imported")
        years = [each["start_time"][:4] for each in live.all("/v1/activities", athlete=athlete)]
        assert sorted(map(int, years)) == list(YEARS)

    listed = page.locator(".card", has_text="Latest uploads").locator("tbody tr")
    for typed, told in (("an", "Several athletes match “an”"), ("x", "No athlete is called “x”")):
        page.get_by_label("Of athlete").fill(typed)
        see(page, told)
    page.get_by_label("Of athlete").fill("LEE")
    expect(listed).to_have_count(6)
    page.get_by_label("Search").fill("spring 2021")
    expect(listed).to_have_count(1)
    visit(page, "Athletes")
    page.get_by_placeholder("Any part of a name").fill("n l")
    expect(page.locator("tbody a")).to_have_text(["Ann Lee"])
    page.get_by_role("link", name="Ann Lee").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ann Lee")


def test_a_fleets_columns_are_chosen_before_or_after_it_is_refused(tab, live):
    fleet = samples.fleet_csv(vehicles=2, trips=2, fixes=30)
    page = tab.open("/activities")
    page.get_by_label("Athlete", exact=True).fill("depot")
    drop(page, file("fleet.csv", fleet))
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("row", name="van1")).to_contain_text("vehicle")
    confirm(page, "Import")
    see(page, "4 imported")
    assert {each["vehicle"] for each in live.all("/v1/activities")} == {"van0", "van1"}

    drop(page, file("packed.csv.gz", gzip.compress(fleet)))
    see(page, "Choose which columns")
    expect(page.locator("main")).not_to_contain_text("split_by")
    press(page, "Choose columns")
    dialog.get_by_label("Athlete or driver").select_option("vehicle")
    confirm(page, "Import")
    expect(page.get_by_text("4 imported")).to_have_count(2)
    assert len(live.all("/v1/activities", athlete="van1", vehicle="van1")) == 2

    rows = (f"{trip},{second},{trip + 9}" for trip in (1, 2) for second in range(99))
    drop(page, file("speeds.csv", "\n".join(["trip,t_s,speed_mps", *rows]).encode()))
    confirm(page, "Import")
    see(page, "2 imported")
    assert len(live.all("/v1/activities", sport="drive", vehicle="depot")) == 2


def test_every_failure_of_a_drop_is_told_after_leaving_and_the_drop_is_undone_at_once(tab, live):
    live.upload(ride(9), "ann")
    page = tab.open("/activities")
    page.get_by_label("Athlete", exact=True).fill("ANN")
    db = connect(live.database_url)
    with db.begin() as tx:
        # No import can end meanwhile.
        locks.lock_athletes(tx, ["ann"])
        drop(page, file("a.gpx", b"<gpx><trk"), gpx("b.gpx", 1), file("c.fit", b"?"), gpx("d", 2))
        confirm(page, "Upload")
        see(page, "0 of 4 files")
        visit(page, "Tokens")
        see(page, "No tokens")
    db.dispose()
    see(page, "Failures in a.gpx, c.fit.")
    page.get_by_role("link", name="See why").click()
    see(page, "4 of 4 files finished, 2 with failures")

    page.get_by_role("row", name="b.gpx").get_by_role("link").click()
    press(page, "Undo")
    see(page, "Undo the import of b.gpx for ann?")
    confirm(page, "Cancel")
    press(page, "The whole drop")
    press(page, "Undo all")
    confirm(page, "Undo all")
    see(page, "4 files of ann, and deleted 2 activities")
    expect(page.get_by_role("row", name="b.gpx ann")).to_contain_text("Deleted 1 activity")
    assert len(live.all("/v1/activities")) == 1


def test_a_cancelled_import_says_how_far_it_came(tab, live):
    db = connect(live.database_url)
    with db.begin() as tx:
        locks.lock_athletes(tx, ["ann"])
        job = live.post("/v1/imports", strava_export(), athlete="ann", name="years.zip")
        page = tab.open(f"/imports/{job['id']}")
        press(page, "Cancel")
        see(page, "It stopped at 0% of the file")
    db.dispose()
    expect(fact(page, "Imported")).to_have_text("0")


def test_a_bad_file_beside_a_good_extract_or_gtfs_zip_hides_neither(tab, live, rng):
    page = tab.open("/mode-models")
    drop(page, file("bad.csv", b"a,b\n1,2\n"), file("gtfs.zip", samples.zipped(FEED)))
    expect(page.get_by_role("row", name="gtfs.zip").filter(has_text="Delete")).to_be_visible()
    expect(page.get_by_role("row", name="bad.csv")).to_contain_text("Stops come as")
    assert [each["name"] for each in live.all("/v1/transit-stops", kind="rail")] == ["Gare, Nord"]

    visit(page, "Networks")
    see(page, "No networks yet")
    drop(page, file("bad.osm", b"<osm>"), file("town.osm", town(rng, blocks=2)))
    expect(page.get_by_role("cell", name=" km")).to_be_visible()
    expect(page.get_by_role("row", name="bad.osm")).to_contain_text("Failed")


def test_sports_and_vehicles_are_changed_for_many_and_for_one(tab, live):
    live.segment(LINE)
    first, _ = (live.upload(ride(day), sport="other", name=f"Day {day}") for day in range(2))
    page = tab.open("/activities")
    expect(page.get_by_role("link", name="Day 0")).to_be_visible()
    press(page, "Select all shown")
    press(page, "Change the selected")
    page.get_by_role("dialog").get_by_label("Vehicle").fill("Tandem")
    confirm(page, "Save")
    expect(page.get_by_role("cell", name="Other · Tandem")).to_have_count(2)

    page.get_by_role("link", name="Day 0").click()
    press(page, "Sport, vehicle, visibility")
    page.get_by_role("dialog").get_by_label("Sport").select_option("ride")
    confirm(page, "Save")
    expect(page.get_by_role("row", name="A climb")).to_contain_text("Exclude")
    assert live.get(f"/v1/activities/{first['id']}")["vehicle"] == "Tandem"
