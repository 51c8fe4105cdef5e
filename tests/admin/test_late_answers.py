"""What arrives after a person has moved on changes nothing of where they are now."""

from contextlib import contextmanager

from tests.admin.steps import press, see, visit

LIBRARY = "vendor/maplibre-gl/maplibre-gl.mjs"
# As an upload does, which is followed after its view is left.
ASK = """async (path) => {
  const api = await import("./lib/api.js");
  window.refusal = api.get(path, {}, null).catch((error) => error.status);
}"""


@contextmanager
def held_back(page, path, start):
    """The requests for `path` that `start` causes go out only when the block ends."""
    held = []
    page.route(f"**/{path}", lambda route: held.append(route))
    try:
        with page.expect_request(f"**/{path}"):
            start()
        yield
    finally:
        for route in held:
            route.continue_()
        page.unroute_all()


def open_afresh(tab, view):
    tab.page.goto("about:blank")
    tab.open(view)


def test_a_map_that_is_left_while_it_loads_asks_for_nothing_more(tab):
    page = tab.page

    def show_all_but_the_map():
        with page.expect_request_finished(lambda request: request.url.endswith("/v1/tiles")):
            open_afresh(tab, "/networks")

    with held_back(page, LIBRARY, show_all_but_the_map):
        visit(page, "Jobs")
        see(page, "No jobs")
        tab.urls.clear()
    page.evaluate(f"import('./{LIBRARY}').then(() => null)")
    visit(page, "Tokens")
    see(page, "No tokens issued")
    assert [url for url in tab.urls if "/v1/networks" in url] == []


def test_a_view_that_is_chosen_while_the_page_loads_is_drawn_once(tab):
    page = tab.page
    with held_back(page, "views/jobs.js", lambda: open_afresh(tab, "/jobs")):
        page.evaluate("location.hash = '/tokens'")
    see(page, "No tokens issued")
    tab.settle()
    assert sum("/v1/tokens" in url for url in tab.urls) == 1


def test_the_refusal_of_an_earlier_token_does_not_sign_out_the_present_one(tab, live):
    tab.allow_status(401)
    earlier, _ = (live.post("/v1/tokens", {"name": name}) for name in ("Old", "Spare"))
    page = tab.page
    page.goto(f"{live.address}/admin/#/tokens?token={earlier['token']}")
    see(page, "Spare")
    with held_back(page, "v1/jobs", lambda: page.evaluate(ASK, "/v1/jobs")):
        live.delete(f"/v1/tokens/{earlier['id']}")
        see(tab.open("/webhooks"), "No webhooks")
    assert page.evaluate("refusal") == 401
    visit(page, "Tokens")
    see(page, "Spare")


def test_work_that_goes_on_after_signing_out_sends_nothing(tab):
    page = tab.open("/jobs")
    see(page, "No jobs")
    press(page, "Sign out")
    tab.urls.clear()
    page.evaluate(ASK, "/v1/jobs")
    assert page.evaluate("refusal") == 401
    assert [url for url in tab.urls if "/v1/" in url] == []
