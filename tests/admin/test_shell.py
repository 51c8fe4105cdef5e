from playwright.sync_api import expect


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
