import pytest

from trodden.domain.errors import InvalidInput
from trodden.settings import Settings


def policy_of(api):
    header = api.http.get("/admin/").headers["content-security-policy"]
    return dict(part.split(" ", 1) for part in header.split("; "))


def test_the_page_may_run_and_reach_only_what_the_service_serves(api):
    policy = policy_of(api)
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == "'self'"
    assert policy["require-trusted-types-for"] == "'script'"


def test_a_tile_servers_key_is_told_only_to_an_admin(api, monkeypatch):
    url = "https://tiles.invalid/{z}/{x}/{y}.png?key=secret"
    monkeypatch.setenv("TRODDEN_TILE_URL", url)
    assert policy_of(api)["connect-src"] == "'self' https://tiles.invalid"
    assert api.get("/v1/tiles")["tile_url"] == url
    api.as_athlete("ann").get("/v1/tiles", expect=403)


@pytest.mark.parametrize("url", ["tiles.invalid/{z}/{x}/{y}", "https://a.invalid; b/{z}/{x}/{y}"])
def test_a_tile_url_that_is_none_is_refused_by_name(monkeypatch, url):
    monkeypatch.setenv("TRODDEN_TILE_URL", url)
    with pytest.raises(InvalidInput, match=r"TRODDEN_TILE_URL.*such as"):
        Settings.read()


def test_maplibre_comes_with_its_licence(api):
    assert "MapLibre contributors" in api.http.get("/admin/vendor/maplibre-gl/LICENSE.txt").text


@pytest.mark.parametrize("path", ["..%2Fpage.py", "%2Fmain.js", "lib", "a%00b", "x" * 300])
def test_only_the_pages_own_files_are_served(api, path):
    assert api.http.get(f"/admin/{path}").status_code == 404
