from playwright.sync_api import expect

from tests.admin.steps import confirm, press
from tests.rides import ROAD, ride


def test_suggestions_are_found_shown_dismissed_and_accepted(tab, live):
    for day, athlete in enumerate("abc"):
        for n, road in enumerate((ROAD, ROAD[::-1], ROAD + 400)):
            live.upload(ride(10 * n + day, road), athlete, visibility="public")
    page = tab.open("/suggestions")
    expect(page.get_by_text("No suggestions")).to_be_visible()
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("Found 3 suggestions.")).to_be_visible()
    page.get_by_role("button", name="Stretch 1").click()

    page.get_by_role("button", name="Dismiss").first.click()
    expect(page.get_by_role("row")).to_have_count(3)
    press(page, "Undo")
    expect(page.get_by_role("row")).to_have_count(4)
    page.get_by_role("button", name="Dismiss").first.dblclick(delay=150)
    expect(page.get_by_role("row")).to_have_count(3)
    page.get_by_role("button", name="Accept", exact=True).first.click()
    expect(page.get_by_role("row")).to_have_count(2)
    page.get_by_role("button", name="Accept all shown").click()
    confirm(page, "Accept all")
    expect(page.get_by_text("Made 1 segment.")).to_be_visible()
    assert [each["name"][:9] for each in live.all("/v1/segments")] == ["Stretch 2", "Stretch 3"]
    page.get_by_role("combobox", name="Show").select_option("dismissed")
    press(page, "Restore")
    expect(page.get_by_text("None dismissed")).to_be_visible()
