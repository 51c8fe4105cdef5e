"""The manual's examples run, and its links lead somewhere."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import trodden
from tests.service import ADMIN_TOKEN, environment, serving
from trodden.api.http.problems import HTTP_CODES
from trodden.demo import samples
from trodden.domain import errors
from trodden.main import create_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WALKTHROUGH = ROOT / "docs/walkthrough.md"
ERRORS = ROOT / "docs/errors.md"
PYTHON_REFERENCE = ROOT / "docs/reference/python.md"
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


def shown_output(page):
    """The blocks of text that follow a block of Python at once."""
    after_python = r"^```python\n(?:(?!^```).)*^```\n\n```text\n(.*?)^```"
    return "".join(re.findall(after_python, page.read_text(), re.S | re.M))


def words(text):
    """The figures may move a little as the methods change."""
    return re.sub(r"-?[\d.]*\d", "0", text).split()


def run_shell(page, folder, address, **service):
    script = "".join(blocks(page, "sh"))
    assert not re.search("localhost|https?://", script), "an example's service is at $URL"
    settings = environment(**service) | {"URL": address, "TOKEN": ADMIN_TOKEN}
    settings["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    [api] = re.findall(r"^\$ (api\(\).*\n)", WALKTHROUGH.read_text(), re.M)
    run = subprocess.run(
        ["bash", "-euc", PATIENT_CURL + api + script],
        cwd=folder,
        env=settings,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, (page.name, run.stdout[-500:], run.stderr)
    return run.stdout


@pytest.fixture(scope="module")
def _samples(tmp_path_factory):
    samples.write(folder := tmp_path_factory.mktemp("samples"))
    return folder


@pytest.fixture
def folder(_samples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(_samples, tmp_path / "samples"))
    return Path.cwd()


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, each) for each in languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python", "sh")
def test_a_page_with_examples_says_where_their_files_come_from(page):
    assert re.search(r"walkthrough\.md#set-up|trodden samples", page.read_text())


@pytest.mark.filterwarnings("ignore:1 track failed")
@pages_with("python")
def test_python_examples_print_what_the_page_shows(page, folder, capsys):
    plt.switch_backend("agg")
    exec("".join(blocks(page, "python")), found := {})
    plt.close("all")
    assert words(capsys.readouterr().out) == words(shown_output(page))
    if page.parent.name == "tutorials":
        assert plt.imread(f"{page.stem}.png").std() > 0.05
    if page.stem == "road-speeds":
        main = found["speeds"].query("highway == 'secondary'").groupby("hour").median_speed_mps
        assert main.median().tolist() == pytest.approx([6, 13], rel=0.1)
    if page.stem == "stays-and-legs":
        longest = found["legs"].sort_values("distance_m").groupby("user")["mode"].last()
        assert longest.tolist() == ["walk", "bike", "car", "bus", "train"]


@pages_with("sh")
def test_shell_examples_run_on_an_empty_service(page, folder, new_database):
    if not re.search(r"\bapi |\$URL|trodden import|--all", "".join(blocks(page, "sh"))):
        run_shell(page, folder, address="")
        return
    service = {"database_url": new_database(migrated=True), "data_dir": folder.parent}
    with serving(**service) as api:
        run_shell(page, folder, api.address, **service)
        assert {job["state"] for job in api.all("/v1/jobs")} <= {"done"}
        if page == WALKTHROUGH:
            assert [repair["verdict"] for repair in api.all("/v1/repairs")] == ["accept", "keep"]
            assert api.get("/v1/segments/1")["version"] == 3


def test_samples_overwrite_nothing(folder):
    with pytest.raises(trodden.TroddenError, match="not empty"):
        samples.write(folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_import_only_what_is_public(page):
    text = page.read_text()
    imported = re.findall(r"^(?:from|import) trodden\.(\S+)", text, re.M)
    for names in re.findall(r"^from trodden import (.*)", text, re.M):
        imported += [name.split()[0] for name in names.split(",")]
    assert set(imported) <= set(trodden.__all__)


def test_every_route_has_a_description():
    paths = create_app("postgresql:///").openapi()["paths"]
    routes = [route for path in paths.values() for route in path.values()]
    assert routes
    assert [route["operationId"] for route in routes if not route.get("description")] == []


def test_the_python_reference_has_every_public_name():
    listed = re.findall(r"^::: trodden\.(\S+)$", PYTHON_REFERENCE.read_text(), re.M)
    # The reference does not look inside a package that loads its names lazily.
    public = {*trodden.__all__, *(f"tables.{name}" for name in trodden.tables.__all__)}
    assert public - set(listed) == set()


def test_the_contents_have_every_page():
    listed = re.findall(r"- (\S+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.M)
    pages = {page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")}
    assert pages - set(listed) == set()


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
