"""Finding efforts and segments, granting, and choosing a stretch."""

import numpy as np
from playwright.sync_api import expect

from tests.admin.steps import centre, confirm, drag, fact, press, see
from tests.api.test_support_work import too_fast_at_the_end
from tests.rides import LINE, STRETCH, exact_ride, ride
from trodden.domain.track import Track
from trodden.simulate.tracks import with_bulge


def test_efforts_are_filtered_by_athlete_and_exclusion_and_a_long_reason_fits(tab, live):
    segment = live.segment(LINE)
    for day, athlete in enumerate(["Ann", "Bob", "Cy"]):
        activity = live.upload(exact_ride(day, 10 - day), athlete, visibility="public")
    live.patch(f"/v1/efforts/{activity['efforts'][0]['id']}", {"flag": "Seen in a van. " * 16})
    page = tab.open(f"/segments/{segment['id']}")
    board = page.locator(".card", has_text="Leaderboard")
    board.get_by_label("Athlete").fill("bob")
    expect(board.locator("tbody tr")).to_contain_text(["2Bob"])
    expect(board.locator("tbody tr")).to_have_count(1)
    board.get_by_label("Athlete").fill("")
    board.get_by_label("Show").select_option("excluded")
    expect(board.locator("tbody tr")).to_contain_text(["Seen in a van"])
    assert board.locator(".table").evaluate("it => it.scrollWidth - it.clientWidth") == 0


def test_the_editor_shows_that_a_flagged_effort_would_lead_a_shorter_line(tab, live):
    segment = live.segment(LINE)
    live.upload(exact_ride(), "Ann", visibility="public")
    live.upload(too_fast_at_the_end(), "Cy", visibility="public")
    page = tab.open(f"/segments/{segment['id']}/edit")
    page.get_by_label("Off the finish").fill("555")
    press(page, "Shorten")
    rows = ["1CyNew", "2AnnDown from 1", "Counts againCy"]
    expect(page.locator("tbody tr")).to_contain_text(rows)


def test_any_number_of_segments_can_be_asked_about_and_a_far_grant_is_questioned(tab, live):
    for number in range(11):
        live.segment(LINE + np.array([5, number]), name=f"Far {number}")
    activity = live.upload(ride(), visibility="public")
    page = tab.open(f"/activities/{activity['id']}?segment=far")
    press(page, "Show more")
    press(page.get_by_role("row", name="Far 10"), "Grant")
    see(page, "What the matcher found")
    press(page, "Grant")
    expect(page.get_by_role("dialog")).to_contain_text("km from the start")
    confirm(page, "Cancel")
    assert live.all("/v1/efforts") == []


def test_a_grant_to_a_private_activity_says_that_it_is_not_ranked(tab, live):
    segment = live.segment(LINE)
    activity = live.upload(exact_ride(road=with_bulge(STRETCH, 450, 300, 150)))
    page = tab.open(f"/activities/{activity['id']}/grant/{segment['id']}")
    press(page, "Grant")
    see(page, "Granted. It stays off the leaderboard while it is private.")


def test_a_pin_stays_on_its_lap_and_a_planned_route_becomes_a_segment(map_tab, live):
    turns = np.linspace(0, 10 * np.pi, 400)
    # Each lap lies a little outside the one before.
    laps = exact_ride(road=(64 + turns[:, None] / 5) * np.c_[np.cos(turns), np.sin(turns)])
    plan = live.upload(Track(laps.lon_lat), sport="planned")
    middle = len(laps) // 2
    page = map_tab.open(f"/activities/{plan['id']}/trim?fixes=0-{middle}")
    map_tab.settle()
    drag(page, centre(page.get_by_title("Finish")), by=(-20, 50))
    finish = page.get_by_role("slider", name="Finish")
    expect(finish).not_to_have_value(str(middle))
    assert abs(int(finish.input_value()) - middle) < 5

    page.get_by_label("Name").fill("Laps")
    page.get_by_label("Sport").select_option("run")
    press(page, "Create segment")
    expect(fact(page, "Sport")).to_have_text("Run")
