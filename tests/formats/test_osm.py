import bz2
import gzip
import re

import numpy as np
import osmium
import pytest
import shapely
from lxml import etree

from tests.data import DATA, needs_real_data
from tests.maps import draw, route
from trodden.analysis.networks import build
from trodden.domain.errors import InvalidInput, TooLarge, UnreadableFile
from trodden.domain.way_tags import access, directions, maxspeed_mps
from trodden.formats.osm import networks
from trodden.formats.osm.extract import Extract
from trodden.kernels.geo import length_m
from trodden.library.roads import Roads
from trodden.simulate.streets import town

TOWN = draw(
    """
    A--1--B--C--D--E--2--F
          |
          G
    """,
    {"ABCDEF": {"name": "Rua São João", "maxspeed": "50"}, "BG": {"highway": "footway"}},
    metres_per_char=30,
)


def network_of(source):
    return build(Extract(source).ways())


def edges_of(network):
    return [network.point_nodes[network.edge_points(e)].tolist() for e in range(len(network))]


def nodes(*edges):
    return [[TOWN.nodes[place] for place in edge] for edge in edges]


def test_ways_are_cut_at_junctions_and_keep_their_ids_names_and_lengths():
    network = network_of(TOWN.osm())
    assert edges_of(network) == nodes("AB", "BCDEF", "BG")
    assert network.edge_ways.tolist() == [1, 1, 2]
    assert network.names[network.edge_names[1]] == "Rua São João"
    assert network.kinds[network.edge_kinds[1]] == {"highway": "residential", "maxspeed": "50"}
    lengths_m = [length_m(network.lon_lat(network.edge_points(edge))) for edge in range(3)]
    assert network.edge_lengths_m == pytest.approx(lengths_m, rel=1e-4)


def as_pbf(xml, folder, format="pbf"):
    with osmium.SimpleWriter(osmium.io.File(folder / "town.pbf", format)) as writer:
        osmium.apply(osmium.io.Reader(osmium.io.FileBuffer(xml, "osm")), writer)
    return (folder / "town.pbf").read_bytes()


def ways_first(xml, _):
    return re.sub(rb"(<node.*?)(<way.*</way>)", rb"\2\1", xml)


def each_way_twice(xml, _):
    return re.sub(rb"(<way.*</way>)", rb"\1\1", xml)


def with_places_in_ways(xml, _):
    """As Overpass writes with `out geom`."""
    root = etree.fromstring(xml)
    for nd in root.iter("nd"):
        node = root.find(f"node[@id='{nd.get('ref')}']")
        nd.attrib.update({"lon": node.get("lon"), "lat": node.get("lat")})
    etree.strip_elements(root, "node")
    return etree.tostring(root)


def with_places_in_the_first_way(xml, _):
    """As Overpass writes for a query with both `out geom` and `out body`."""
    root = etree.fromstring(xml)
    root.replace(root.find("way"), etree.fromstring(with_places_in_ways(xml, _)).find("way"))
    return etree.tostring(root)


def with_old_and_deleted_ways(xml):
    road = b'<nd ref="1"/><nd ref="9"/><tag k="highway" v="residential"/></way>'
    stale = b'<way id="1" version="1">' + road + b'<way id="3" visible="false">' + road
    return xml.replace(b'<way id="1"', stale + b'<way id="1" version="2"')


@pytest.mark.parametrize(
    "saved",
    [
        as_pbf,
        ways_first,
        each_way_twice,
        with_places_in_ways,
        with_places_in_the_first_way,
        lambda xml, _: gzip.compress(xml),
        lambda xml, _: bz2.compress(xml),
        lambda xml, _: bz2.compress(xml[:200]) + bz2.compress(xml[200:]),
        lambda xml, _: b"\xef\xbb\xbf" + xml,
    ],
)
def test_an_extract_is_the_same_however_it_was_saved_and_named(saved, tmp_path):
    path = tmp_path / "upload"
    path.write_bytes(saved(TOWN.osm(), tmp_path))
    assert networks.to_bytes(network_of(path)) == networks.to_bytes(network_of(TOWN.osm()))


def test_only_the_newest_version_of_a_way_counts_and_no_deleted_one():
    assert edges_of(network_of(with_old_and_deleted_ways(TOWN.osm()))) == nodes("AB", "BCDEF", "BG")


def test_a_way_that_an_editor_has_deleted_and_emptied_is_no_road():
    deleted = b'<way id="99" action="delete"><tag k="highway" v="residential"/></way>'
    xml = TOWN.osm().replace(b"<way", deleted + b"<way", 1)
    assert edges_of(network_of(xml)) == nodes("AB", "BCDEF", "BG")


def test_history_and_change_files_are_refused(tmp_path):
    changes = re.sub(
        rb"<osm (.*?>)(.*)</osm>", rb"<osmChange \1<create>\2</create></osmChange>", TOWN.osm()
    )
    for content in (changes, as_pbf(TOWN.osm(), tmp_path, "osh.pbf")):
        with pytest.raises(UnreadableFile, match="history or change file"):
            Roads.load(content)


def test_a_file_that_unpacks_to_far_more_than_any_extract_is_refused():
    with pytest.raises(TooLarge, match="200 times"):
        Roads.load(bz2.compress(b" " * 3_000_000))


@pytest.mark.parametrize("prefix", [b"-", b"4000000000000000"])
def test_a_boundary_and_a_railway_may_have_negative_or_huge_ids(prefix):
    drawn = draw("A B\n\nD C", {"ABC": {"highway": None, "railway": "rail"}, "CDA": {}})
    tags = {"type": "boundary", "boundary": "administrative", "name": "Square"}
    drawn.drawing.relations.append(([("way", 1, "outer"), ("way", 2, "outer")], tags))
    found = Extract(re.sub(rb'\b(?:id|ref)="', lambda m: m[0] + prefix, drawn.osm())).landmarks()
    assert [each.name for each in found.boundaries] == ["Square"]
    assert found.railways[0].lon_lat == pytest.approx(drawn.at("ABC"), abs=1e-7)


@pytest.mark.parametrize(
    ("tags", "bound"),
    [
        ({}, ["car", "bike", "bus"]),
        ({"except": "psv; bicycle"}, ["car"]),
        ({"except": "electric_bicycle;motor_vehicle"}, ["bike"]),
        ({"type": "restriction:motorcar"}, ["car"]),
        ({"type": "restriction:hgv"}, []),
        ({"restriction": "", "restriction:motor_vehicle": "no_right_turn"}, ["car", "bus"]),
        ({"restriction:bicycle": "give_way"}, ["car", "bus"]),
        ({"restriction": "no_right_turn_on_red"}, []),
    ],
)
def test_a_restriction_binds_the_vehicles_that_it_names(tags, bound):
    corner = draw("A B C\n\n  D", ["AB", "BC", "BD"])
    corner.restrict("no_right_turn", "AB", "B", "BD", **tags)
    restrictions = Extract(corner.osm()).ways().restrictions
    assert [profile for each in restrictions for profile in each.profiles] == bound


def test_an_editors_negative_ids_load():
    drafted = re.sub(rb'\b(id|ref)="', rb'\1="-', TOWN.osm())
    assert route(Roads.load(drafted).match(TOWN.at("12"))) == ["Rua São João"]


def test_a_way_is_broken_at_a_missing_node_and_not_bridged():
    cut = re.sub(rb'<node id="%d"[^>]*>' % TOWN.nodes["D"], b"", TOWN.osm())
    assert edges_of(network_of(cut)) == nodes("AB", "BC", "EF", "BG")


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TOWN.osm())[:-40],
        b"BZh9 and no more",
        b"",
        b"lon,lat\n1,2\n",
        b"<gpx/>",
        b"\0\0\0\x0d\n\tOSMHeader\x18",
        TOWN.osm()[:-40],
    ],
)
def test_a_file_that_is_no_extract_is_refused(content):
    with pytest.raises(UnreadableFile, match="no OpenStreetMap extract"):
        Roads.load(content)


@pytest.mark.parametrize(
    "content", [b'<osm version="0.6"/>', TOWN.osm().replace(b"highway", b"waterway")]
)
def test_an_extract_with_no_roads_is_refused(content):
    with pytest.raises(InvalidInput, match="has no roads") as error:
        Roads.load(content)
    assert error.value.code == "no_roads"


def test_an_extract_whose_nodes_are_scattered_over_a_country_is_refused():
    scattered = draw("A B", {"AB" * 1000: {"name": None}}, metres_per_char=100_000)
    with pytest.raises(TooLarge, match="kilometres apart"):
        scattered.roads()


def test_a_saved_network_is_mapped_and_survives_being_replaced(tmp_path):
    path = tmp_path / "town.roads"
    TOWN.roads().save(path)
    mapped = Roads.load(path, "foot")
    Roads.load(town(np.random.default_rng(0))).save(path)
    assert not mapped.network.points.flags.writeable
    assert route(mapped.match(TOWN.travel("1BG"))) == ["Rua São João", "BG"]


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:8] + b"\x63" + b[9:]])
def test_a_saved_network_that_is_cut_or_of_another_version_is_refused(damage):
    with pytest.raises(UnreadableFile, match="Build it again"):
        networks.from_bytes(damage(networks.to_bytes(TOWN.roads().network)))


def test_progress_counts_ways_and_can_stop_the_reading(monkeypatch):
    monkeypatch.setattr("trodden.formats.osm.extract.WAYS_PER_REPORT", 10)
    counts = []
    extract = Extract(town(np.random.default_rng(0)))
    extract.ways(counts.append)
    assert counts == [10, 20]

    def cancel(_):
        raise RuntimeError("cancelled")

    with pytest.raises(RuntimeError, match=r"^cancelled$"):
        extract.ways(cancel)


def test_the_made_up_town_has_a_boundary_around_its_streets_and_stops():
    extract = Extract(town(np.random.default_rng(0)))
    landmarks = extract.landmarks()
    (boundary,) = landmarks.boundaries
    assert (boundary.name, boundary.admin_level) == ("Old Town", 9)
    streets = shapely.MultiPoint(build(extract.ways()).lon_lat())
    assert shapely.Polygon(boundary.polygons[0][0]).contains(streets)
    assert [stop.kind for stop in landmarks.stops] == ["bus"] * 3


@needs_real_data
def test_monaco_has_its_closed_boundaries_stops_and_railways():
    landmarks = Extract(DATA / "osm" / "monaco.osm.pbf").landmarks()
    assert len(landmarks.boundaries) == 13
    assert {stop.kind for stop in landmarks.stops} == {"bus", "rail"}
    assert sum(length_m(railway.lon_lat) for railway in landmarks.railways) > 3000


@pytest.mark.parametrize(
    ("tags", "car", "bike", "foot"),
    [
        ({"highway": "motorway"}, "open", "closed", "closed"),
        ({"highway": "trunk", "motorroad": "yes"}, "open", "closed", "closed"),
        ({"highway": "footway", "bicycle": "yes", "access": "yes"}, "unfit", "open", "open"),
        ({"highway": "service", "access": "private", "foot": "yes"}, "private", "private", "open"),
        ({"highway": "pedestrian", "vehicle": "yes", "motorcar": "no"}, "closed", "open", "open"),
        ({"highway": "footway", "bicycle": "no"}, "unfit", "closed", "open"),
        ({"highway": "service", "access": "unknown"}, "open", "open", "open"),
        ({"highway": "service", "vehicle": "delivery;destination"}, "open", "open", "open"),
        ({"highway": "track", "vehicle": "no"}, "closed", "closed", "open"),
    ],
)
def test_the_most_specific_access_tag_decides(tags, car, bike, foot):
    assert [access(tags, profile) for profile in ("car", "bike", "foot")] == [car, bike, foot]


def test_a_one_way_street_binds_cars_and_perhaps_bikes():
    street = {"highway": "residential", "oneway": "yes", "oneway:bicycle": "no"}
    assert [directions(street, p)[1] for p in ("car", "bike", "foot")] == [False, True, True]
    lane = {"highway": "residential", "oneway": "yes", "cycleway:left": "opposite_lane"}
    assert directions(lane, "bike") == (True, True)
    assert directions({"highway": "primary", "junction": "roundabout"}, "bike") == (True, False)


def test_speed_limits_are_read_with_their_units():
    limits = [maxspeed_mps({"maxspeed": text}) for text in ("36", "30 mph", "none", "DE:urban")]
    assert limits == [pytest.approx(10), pytest.approx(13.41, abs=0.01), None, None]


def test_an_extract_that_is_not_sorted_keeps_its_boundaries(rng):
    root = etree.fromstring(town(rng, blocks=2))
    root[:] = root[::-1]
    assert [each.name for each in Extract(etree.tostring(root)).landmarks().boundaries] == [
        "Old Town"
    ]
