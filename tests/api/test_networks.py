import threading
import weakref

import numpy as np
import pytest
import sqlalchemy as sa

from tests.maps import draw
from tests.service import eventually, line_string
from tests.towns import import_network
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.services.networks import graphs, networks
from trodden.settings import Settings
from trodden.simulate.streets import town
from trodden.store import files
from trodden.store.networks import edges

PICTURE = """
    A---------B---------C
              |
              |
              D---------E
"""
OLD = draw(PICTURE, ["ABC", "BDE"], 20)
NEW = draw(PICTURE, {"ABC": {"name": "New Street"}, "BDE": {}}, 20)


def count(api, table):
    with api.db.connect() as tx:
        return tx.scalar(sa.select(sa.func.count()).select_from(table))


def names(api, drawn=OLD, places="ABD", **params):
    answer = api.post("/v1/match", write_tracks([drawn.travel(places, noise_m=2)], "gpx"), **params)
    return [edge["name"] for part in answer["parts"] for edge in part["edges"]]


def test_an_extract_becomes_a_network_with_its_edges_stops_and_areas(api, rng):
    job = api.wait(api.post("/v1/networks", town(rng, blocks=4), name="Town", expect=202))
    [network] = api.all("/v1/networks")
    assert job["result"] == {"network_id": network["id"]}
    assert job["done"] == job["total"] == network["edge_count"] == count(api, edges.edges) > 30
    assert network["bbox"] == pytest.approx([5.72, 45.19, 5.7266, 45.1947], abs=5e-4)
    assert count(api, edges.stops) == 2
    assert [area["name"] for area in api.all("/v1/areas")] == ["Old Town"]
    assert count(api, files.files) == 1, "the graph stays, and the upload is freed"
    assert api.all("/v1/networks", bbox="0,0,1,1") == []


def test_a_network_is_renamed_and_deleted_with_all_that_it_stored(api):
    first, second = import_network(api, OLD.osm(), "a"), import_network(api, NEW.osm(), "b")
    assert api.patch(f"/v1/networks/{first}", {"name": "b"}, expect=409)["code"] == "name_taken"
    assert api.patch(f"/v1/networks/{first}", {"name": "c"})["name"] == "c"
    assert names(api, network_id=first) == ["ABC", "BDE"]
    for each in (first, second):
        api.delete(f"/v1/networks/{each}")
        api.get(f"/v1/networks/{each}", expect=404)
    api.settle()
    assert count(api, edges.edges) == count(api, files.files) == 0
    assert not list((Settings.read().data_dir / "networks").glob("*.graph"))


def test_the_old_version_answers_until_the_new_one_is_whole(api, monkeypatch):
    network_id = import_network(api, OLD.osm(), "Town")
    seen, add_edges = [], edges.add_edges
    monkeypatch.setattr(networks, "EDGES_PER_CHUNK", 1)
    monkeypatch.setattr(edges, "add_edges", lambda *a: (add_edges(*a), seen.append(names(api)[0])))
    assert import_network(api, NEW.osm(), "Town") == network_id
    assert seen == ["ABC"] * 3
    assert names(api)[0] == "New Street"
    assert api.get(f"/v1/networks/{network_id}")["version"] == 2
    assert (count(api, edges.edges), count(api, files.files)) == (3, 1)


def test_uploads_with_no_name_replace_nothing_unless_they_give_an_id(api):
    first, second = import_network(api, OLD.osm()), import_network(api, OLD.osm())
    api.wait(api.post("/v1/networks", NEW.osm(), network_id=first))
    assert [(n["id"], n["version"]) for n in api.all("/v1/networks")] == [(first, 2), (second, 1)]
    api.post("/v1/networks", NEW.osm(), network_id=0, expect=404)


def test_an_interrupted_import_resumes(api, monkeypatch):
    leaving, add_edges = threading.Event(), edges.add_edges
    monkeypatch.setattr(networks, "EDGES_PER_CHUNK", 1)
    monkeypatch.setattr(edges, "add_edges", lambda *a: (add_edges(*a), a[3] and leaving.set()))
    job = api.post("/v1/networks", OLD.osm())
    with pytest.raises(networks.Interrupted):
        api.step(leaving)
    assert api.get(f"/v1/jobs/{job['id']}")["done"] == 1
    assert api.wait(job)["done"] == count(api, edges.edges) == 3


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"time,lon,lat\n1,2,3", "unreadable_file"),
        (OLD.osm()[:300], "unreadable_file"),
        (draw("A-B", {"AB": {"highway": None}}).osm(), "no_roads"),
    ],
    ids=["no extract", "cut short", "no roads"],
)
def test_a_bad_extract_fails_its_job_and_leaves_the_network_as_it_was(api, content, code):
    import_network(api, OLD.osm(), "Town")
    assert (
        api.wait(api.post("/v1/networks", content, name="Town"), "failed")["error"]["code"] == code
    )
    assert names(api) == ["ABC", "BDE"]
    assert count(api, files.files) == 1


def test_a_cancelled_import_frees_its_upload(api):
    api.post(f"/v1/jobs/{api.post('/v1/networks', OLD.osm())['id']}/cancel")
    assert count(api, files.files) == 0
    api.settle()
    assert api.all("/v1/networks") == []


def test_athletes_use_networks_but_cannot_change_them(api):
    path, ann = f"/v1/networks/{import_network(api, OLD.osm())}", api.as_athlete("ann")
    assert ann.get(path)["edge_count"] == 3
    assert names(ann) == ["ABC", "BDE"]
    ann.post("/v1/networks", OLD.osm(), expect=403)
    ann.patch(path, {"name": "Mine"}, expect=403)
    ann.delete(path, expect=403)


@pytest.mark.parametrize("damage", [b"", b"trodnet\0", bytes(5000)], ids=["empty", "cut", "zeros"])
def test_a_damaged_cache_is_made_again_from_the_database(api, damage):
    import_network(api, OLD.osm())
    graphs._loaded.clear()
    names(api)
    [path] = (Settings.read().data_dir / "networks").glob("*.graph")
    whole = path.read_bytes()
    graphs._loaded.clear()
    path.unlink()
    path.write_bytes(damage)
    assert names(api) == ["ABC", "BDE"]
    assert path.read_bytes() == whole


def test_matching_works_where_the_data_folder_cannot_be_written(api, monkeypatch, tmp_path):
    import_network(api, OLD.osm())
    (tmp_path / "file").touch()
    monkeypatch.setenv("TRODDEN_DATA_DIR", str(tmp_path / "file"))
    graphs._loaded.clear()
    assert names(api) == ["ABC", "BDE"]


@pytest.mark.parametrize("plane", [Plane(-70, -33), Plane(179.998, -17)], ids=["chile", "fiji"])
def test_a_track_finds_the_network_that_covers_it(api, plane):
    far = draw(PICTURE, {"ABC": {"name": "Far"}, "BDE": {}}, 20, plane)
    import_network(api, far.osm())
    import_network(api, OLD.osm())
    assert (names(api, far)[0], names(api)[0]) == ("Far", "ABC")


def test_a_long_straight_road_covers_the_squares_between_its_nodes(api):
    long = draw("A------------12------------B", ["AB"], 500)
    import_network(api, long.osm())
    assert names(api, long, "12") == ["AB"]


def test_a_track_far_from_any_road_gets_a_clear_answer(api):
    network_id, line = import_network(api, OLD.osm()), line_string(np.array([[1, 1], [1, 1.001]]))
    assert api.post("/v1/match", line, expect=422)["code"] == "no_network"
    [part] = api.post("/v1/match", line, network_id=network_id)["parts"]
    assert part["kind"] == "off_road"


def test_a_process_frees_a_network_that_another_has_deleted(api, monkeypatch):
    monkeypatch.setattr(graphs, "CHECK_EVERY_S", 0.01)
    network_id = import_network(api, OLD.osm())
    graphs._loaded.clear()
    names(api)
    [network] = (weakref.ref(graph.network) for graph in graphs._loaded.values())
    # No job runs here, so this process has only its own checks to go by.
    api.delete(f"/v1/networks/{network_id}")
    eventually(lambda: network() is None)
