"""The manual's examples run, and its links lead somewhere."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import trodden
from tests import examples
from tests.service import ADMIN_TOKEN, environment, serving
from trodden.api.http.problems import HTTP_CODES
from trodden.domain import errors

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.md"))
WALKTHROUGH = ROOT / "docs/walkthrough.md"
ERRORS = ROOT / "docs/errors.md"
# It fails on an error, and waits for the jobs as a person would.
PATIENT_CURL = """
curl() {
  command curl --silent --fail-with-body "$@"
  while command curl --silent -H "Authorization: Bearer $TOKEN" "$URL/v1/jobs" |
    grep -Eq '"(queued|running)"'; do sleep 0.1; done
}
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def run_shell_examples(page, api, database_url, folder):
    script = "".join(blocks(page, "sh"))
    assert not re.search("localhost|https?://", script), "an example's service is at $URL"
    settings = environment(database_url=database_url, data_dir=folder)
    settings["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    settings |= {"URL": api.address, "TOKEN": ADMIN_TOKEN}
    run = subprocess.run(
        ["bash", "-euc", PATIENT_CURL + script],
        cwd=folder,
        env=settings,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, (page.name, run.stdout[-500:], run.stderr)


def test_the_examples_of_the_other_pages_run(new_database, tmp_path, monkeypatch):
    examples.write_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    # Coverage's example needs the area that comes with the example of a network.
    pages = sorted(set(PAGES[1:]) - {WALKTHROUGH}, key=lambda page: (page.stem == "coverage", page))
    given = examples.variables()
    for page in pages:
        exec("".join(blocks(page, "python")), dict(given))
    with serving(database_url=(url := new_database()), data_dir=tmp_path) as api:
        examples.give_suggestions_something_to_find(api)
        for page in pages:
            run_shell_examples(page, api, url, tmp_path)
        assert {job["state"] for job in api.all("/v1/jobs")} == {"done"}


def test_the_walkthrough_does_what_it_says(new_database, tmp_path):
    page = WALKTHROUGH
    with serving(database_url=(url := new_database()), data_dir=tmp_path) as api:
        run_shell_examples(page, api, url, tmp_path)
        assert [repair["verdict"] for repair in api.all("/v1/repairs")] == ["accept", "keep"]
        assert api.get("/v1/segments/1")["version"] == 3
    [program] = blocks(page, "python")
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).startswith(
        b"accept"
    )
    assert (tmp_path / "repaired.geojson").exists()


@pytest.mark.parametrize("page", PAGES + TUTORIALS, ids=lambda page: page.name)
def test_examples_import_only_what_is_public(page):
    text = page.read_text()
    imported = re.findall(r"^(?:from|import) trodden\.(\S+)", text, re.M)
    for names in re.findall(r"^from trodden import (.*)", text, re.M):
        imported += [name.split()[0] for name in names.split(",")]
    assert set(imported) <= set(trodden.__all__)


def codes_in(source):
    """Those of its errors' classes, and those that it gives to an error as it raises one."""
    yield from re.findall(r'^    code = "(\w+)"', source, re.M)
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Name(name), [_, ast.Constant(code)]) if hasattr(errors, name):
                yield code


def test_the_page_of_errors_lists_every_code():
    codes = {code for path in ROOT.glob("app/**/*.py") for code in codes_in(path.read_text())}
    assert {"not_found", "no_best"} <= codes
    listed = {errors.TroddenError.code, *re.findall(r"`(\w+)`", ERRORS.read_text())}
    # OSRM's codes have capitals, and a page of their own.
    assert {*filter(str.islower, codes), *HTTP_CODES.values()} <= listed


@pytest.mark.parametrize("page", PAGES + TUTORIALS, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
