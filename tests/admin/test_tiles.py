import math

import mapbox_vector_tile
import numpy as np
import pytest
import shapely

from tests.rides import LINE
from tests.towns import import_network
from trodden.kernels.geo import Plane
from trodden.simulate.streets import Drawing, town
from trodden.store import tiles


def on_tiles(lon_lat, z):
    """Where a place lies at a zoom, in tiles from the top left."""
    lon, lat = lon_lat
    y = (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
    return np.array([(lon + 180) / 360, y]) * 2**z


def layers_at(client, kind, lon_lat, z):
    x, y = on_tiles(lon_lat, z).astype(int)
    response = client.raw("GET", f"/v1/tiles/{kind}/{z}/{x}/{y}")
    assert response.status_code == 200, response.text
    layers = mapbox_vector_tile.decode(response.content, default_options={"y_coord_down": True})
    return {name: layer["features"] for name, layer in layers.items()}


def cells_from(feature, lon_lat, z):
    place = shapely.Point(on_tiles(lon_lat, z) % 1 * tiles.EXTENT)
    return shapely.geometry.shape(feature["geometry"]).distance(place)


@pytest.mark.parametrize("z", [9, 13, 16])
def test_a_segment_is_drawn_where_it_lies(api, z):
    segment = api.segment(LINE, name="Côte")
    [feature] = layers_at(api, "segments", LINE[0], z)["segments"]
    assert feature["properties"] == {"id": segment["id"], "name": "Côte", "sport": "ride"}
    assert cells_from(feature, LINE[0], z) < 2


@pytest.mark.parametrize("z", [0, 5])
def test_from_afar_segments_are_a_dot(api, z):
    for _ in range(3):
        api.segment(LINE)
    [dot] = layers_at(api, "segments", LINE[0], z)["dots"]
    assert dot["properties"] == {"count": 3}
    assert cells_from(dot, LINE[0], z) < 4


def test_a_tile_is_the_same_however_its_rows_are_stored(api, rng):
    import_network(api, town(rng, blocks=4))
    for index in range(tiles.MAX_COUNT + 2):
        api.segment(LINE + 0.001 * index)
    asked = [("segments", 4), ("segments", 11), ("roads", 11), ("roads", 13)]
    before = [layers_at(api, kind, LINE[0], z) for kind, z in asked]
    with api.db.begin() as tx:
        # An update moves a row to the end of its table.
        tx.exec_driver_sql("UPDATE segments SET name = name WHERE mod(id, 2) = 0")
        tx.exec_driver_sql("UPDATE network_edges SET name = name WHERE mod(edge, 2) = 0")
    assert all(before)
    assert [layers_at(api, kind, LINE[0], z) for kind, z in asked] == before


def test_a_crowded_tile_has_dots_instead_of_some_of_its_lines(api, monkeypatch):
    monkeypatch.setattr(tiles, "MAX_LINES", 1)
    api.segment(LINE)
    assert list(layers_at(api, "segments", LINE[0], 12)) == ["segments"]
    api.segment(LINE)
    assert list(layers_at(api, "segments", LINE[0], 12)) == ["dots"]


@pytest.mark.parametrize("z", [2, 14])
def test_a_private_segment_is_on_no_other_athletes_map(api, z):
    ann, bob = api.as_athlete("ann"), api.as_athlete("bob")
    ann.segment(LINE)
    assert layers_at(ann, "segments", LINE[0], z)
    assert layers_at(bob, "segments", LINE[0], z) == {}
    api.segment(LINE)
    [[feature]] = layers_at(bob, "segments", LINE[0], z).values()
    assert feature["properties"].get("count", 1) == 1


@pytest.mark.parametrize("kind", ["segments", "roads"])
def test_a_line_across_the_antimeridian_shows_on_both_sides_and_nowhere_else(api, kind):
    ends = [(179.995, -16.8), (-179.995, -16.8)]
    api.segment(ends)
    drawing = Drawing(Plane.around(np.array(ends)))
    nodes = [drawing.node(xy) for xy in drawing.plane.to_xy(np.array(ends))]
    drawing.way(nodes, {"highway": "primary"})
    import_network(api, drawing.osm())
    for end in ends:
        [feature] = layers_at(api, kind, end, 12)[kind]
        assert cells_from(feature, end, 12) < 2
        length = shapely.geometry.shape(feature["geometry"]).length
        assert length == pytest.approx(0.005 / 360 * 2**12 * tiles.EXTENT, abs=tiles.MARGIN + 2)


@pytest.mark.parametrize("z", [0, 3, 8])
@pytest.mark.parametrize("lon", [179.99, -179.99])
def test_a_segment_beside_the_antimeridian_is_one_dot(api, lon, z):
    api.segment([(lon, -16.8), (lon, -16.801)])
    [dot] = layers_at(api, "segments", (lon, -16.8), z)["dots"]
    assert cells_from(dot, (lon, -16.8), z) < 4


def test_a_segment_beyond_the_maps_northern_edge_breaks_no_tile(api):
    api.segment([(10, 89.9), (11, 89.9)])
    api.segment([(10, 85.0), (10, 85.2)])
    for z in (0, 9):
        assert layers_at(api, "segments", (10, 85.04), z)


@pytest.mark.parametrize(("tile", "status"), [("3/8/0", 404), ("3/0/-1", 404), ("23/0/0", 422)])
def test_a_tile_off_the_map_is_refused(api, tile, status):
    api.get(f"/v1/tiles/segments/{tile}", expect=status)


def test_side_streets_appear_with_the_zoom_and_all_go_with_their_network(api, rng):
    assert api.get("/v1/tiles")["roads_version"] is None
    network = api.get(f"/v1/networks/{import_network(api, town(rng, blocks=4))}")
    middle = np.reshape(network["bbox"], (2, 2)).mean(axis=0)

    def roads(z):
        return [each["properties"] for each in layers_at(api, "roads", middle, z).get("roads", [])]

    assert roads(10) == [{"highway": "secondary"}]
    assert {"highway": "residential", "name": "Birch Street"} in roads(13)
    version = api.get("/v1/tiles")["roads_version"]
    other = import_network(api, town(rng, blocks=2))
    assert api.get("/v1/tiles")["roads_version"] not in (version, None)
    for each in (network["id"], other):
        api.delete(f"/v1/networks/{each}")
    assert roads(13) == []
