from playwright.sync_api import expect

from tests.api.test_modes import area, commute, modes_of
from trodden.simulate import days


def test_a_town_s_split_is_shown_and_a_click_corrects_a_leg(tab, live):
    area(live)
    for number in range(5):
        commute(live, "bike", f"cyclist-{number}", number)
        activity = commute(live, "train", f"<b>rider/{number}", number)
    page = tab.open("/mode-models")
    feed = {"name": "town.csv", "mimeType": "text/csv", "buffer": days.stops_csv()}
    page.locator("input[type=file]").set_input_files(feed)
    expect(page.get_by_role("cell", name="town.csv")).to_be_visible()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("cell", name="Cornering", exact=True).first).to_be_visible()

    page.get_by_role("navigation").get_by_role("link", name="Travel").click()
    expect(page.get_by_role("cell", name="train", exact=True)).to_have_count(2)

    page.get_by_role("link", name="A person's day").click()
    page.get_by_role("button", name="Train at").first.click()
    page.get_by_role("dialog").get_by_label("Mode").select_option("bus")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Corrected")).to_be_visible()
    assert modes_of(live, activity) == ["bus", "train"]
