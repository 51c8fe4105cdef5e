from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from tests.api.test_drivers import send, styled
from tests.drivers.test_trips import eastward, emergency_stop, in_style
from trodden.simulate.drivers import drive

ODD_NAME = "<b>a/b?</b> & c"


def test_drivers_their_profiles_gears_and_model_can_be_walked_through(tab, live):
    page = tab.open("/drivers")
    expect(page.get_by_text("No drivers")).to_be_visible()
    for athlete, style in (("calm", "calm town"), ("jam", "jammed"), (ODD_NAME, "impatient town")):
        for month in range(12 if athlete == ODD_NAME else 2):
            send(live, styled(style, 31 * month), athlete)

    page.get_by_role("link", name="Fleet model").click()
    page.get_by_role("button", name="Train").dblclick(delay=100)
    expect(page.get_by_text("In use")).to_be_visible()
    assert len(live.all("/v1/jobs", kind="train_driver_model")) == 1
    expect(page.get_by_role("img", name="City sprinter at")).to_be_visible()

    page.get_by_role("navigation").get_by_role("link", name="Drivers").click()
    first = page.get_by_role("row").nth(1)
    expect(first).to_contain_text(f"{ODD_NAME}City sprinter12")
    first.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(ODD_NAME)
    expect(page.get_by_role("img", name="Denoised").locator("rect").first).to_be_attached()
    expect(page.get_by_role("img", name="Traits")).to_be_visible()
    expect(page.get_by_role("cell", name="2025-04")).to_be_visible()

    page.get_by_role("link", name="Their vehicles").click()
    page.get_by_role("link", name=ODD_NAME).click()
    expect(page.get_by_text("Transmission: stepped")).to_be_visible()
    expect(page.get_by_text("These drives name no vehicle")).to_be_visible()
    expect(page.get_by_role("cell", name="21.2", exact=True)).to_be_visible()


def test_a_drives_panel_lists_its_hard_brake_and_puts_it_on_the_map(map_tab, live):
    speed = emergency_stop(np.arange(200))
    activity = live.get(
        f"/v1/activities/{send(live, replace(drive(speed), lon_lat=eastward(speed)))}"
    )
    page = map_tab.open("/drivers")
    map_tab.settle()
    page.evaluate(
        """async (activity) => {
            const map = new (await import("./lib/map.js")).MapView();
            const { activityPanel } = await import("./views/drivers.js");
            const panel = await activityPanel(activity, { map });
            document.getElementById("view").replaceChildren(panel, map.element);
        }""",
        activity,
    )
    expect(page.get_by_role("row", name="Hard brake 1:40 72.0 km/h 0.0 km/h")).to_be_visible()
    expect(page.get_by_label("Hard braking or acceleration")).to_be_checked()


def test_a_drive_with_no_profile_shows_the_cause_and_logs_no_error(tab, live):
    page = tab.open(f"/activities/{send(live, drive(np.full(20, 9.0)))}")
    expect(page.get_by_text("A profile needs 60 s")).to_be_visible()


def test_a_driver_whose_speeds_are_kmh_is_shown_the_cause(tab, live):
    send(live, drive(3.6 * in_style("steady highway").round(1)))
    tab.allow_status(422)
    page = tab.open("/drivers")
    page.get_by_role("row", name="cannot be a car's").get_by_role(
        "link", name="a", exact=True
    ).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("a")
    expect(page.get_by_text("cannot be a car's in m/s")).to_be_visible()
