from dataclasses import replace

from playwright.sync_api import expect

from tests.admin.steps import confirm, press, see
from tests.api.test_modes import area, commute, modes_of, send
from tests.rides import DAY_S
from trodden.simulate import days
from trodden.simulate.tracks import MAY_MORNING_S


def test_a_town_s_split_is_shown_and_a_click_corrects_a_leg(tab, live):
    area(live)
    for number in range(5):
        commute(live, "bike", f"cyclist-{number}", number)
        activity = commute(live, "train", f"<b>rider/{number}", number)
    page = tab.open("/mode-models")
    feed = {"name": "town.csv", "mimeType": "text/csv", "buffer": days.stops_csv()}
    page.locator("input[type=file]").set_input_files(feed)
    expect(page.get_by_role("button", name="Delete")).to_be_visible()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("cell", name="Cornering", exact=True).first).to_be_visible()

    page.get_by_role("navigation").get_by_role("link", name="Travel").click()
    expect(page.get_by_role("cell", name="Train", exact=True)).to_have_count(2)

    page.get_by_role("link", name="One person").click()
    see(page, "Modal split of <b>rider/4")
    page.get_by_role("row", name="Train").get_by_role("link").first.click()
    page.get_by_role("button", name="Train at").first.click()
    page.get_by_role("dialog").get_by_label("Mode").select_option("bus")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Corrected")).to_be_visible()
    assert modes_of(live, activity) == ["bus", "train"]
    press(page, "Take back")
    expect(page.get_by_text("Corrected")).to_have_count(0)
    assert modes_of(live, activity) == ["train", "train"]


def test_the_days_with_travel_are_stepped_through_in_a_chosen_time_zone(tab, live, rng):
    for day in (0, 9):
        track = days.commute(rng, "bike", 900).record(rng, every_s=15)
        send(
            live,
            replace(track, time_s=track.time_s - track.time_s[0] + MAY_MORNING_S + day * DAY_S),
        )
    page = tab.open("/travel/day")
    day = page.get_by_label("Day", exact=True)
    expect(day).to_have_value("2024-05-10")
    press(page.locator("main"), "Times in UTC")
    page.get_by_label("Time zone").select_option("Pacific/Honolulu")
    confirm(page, "Save")
    expect(day).to_have_value("2024-05-09")
    press(page, "Earlier day")
    expect(day).to_have_value("2024-04-30")
    expect(page.get_by_role("button", name="Bike at 22:").first).to_be_visible()
    expect(page.get_by_role("button", name="Earlier day")).to_be_disabled()
