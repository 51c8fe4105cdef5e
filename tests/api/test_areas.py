import pytest
import shapely

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]


def create(api, *rings, **options):
    outline = {"type": "Polygon", "coordinates": rings}
    return api.post("/v1/areas", {"name": "A district", "geometry": outline}, **options)


@pytest.mark.parametrize(
    "rings",
    [
        [[[0, 0], [1, 1], [1, 0], [0, 1], [0, 0]]],
        [[[0, 0], [1, 1], [1, 1], [0, 0]]],
        [SQUARE, [[5, 5], [6, 5], [6, 6], [5, 5]]],
        [[[179, 0], [-179, 1], [-179, 0], [179, 1], [179, 0]]],
        [[[0, 0], [181, 0], [1, 1], [0, 0]]],
    ],
    ids=["bow tie", "no width", "a hole outside", "bow tie at the antimeridian", "off the earth"],
)
def test_an_outline_that_postgis_would_misjudge_is_refused(api, rings):
    assert create(api, *rings, expect=422)["code"] == "invalid_geometry"


@pytest.mark.parametrize(
    "ring",
    [SQUARE[:-1], SQUARE[::-1], [[*point, 200] for point in SQUARE]],
    ids=["open", "clockwise", "with elevations"],
)
def test_a_ring_gives_the_same_area_however_it_is_written(api, ring):
    assert shapely.geometry.shape(create(api, ring)["geometry"]).equals(shapely.Polygon(SQUARE))


@pytest.mark.parametrize(
    ("west", "east", "area"), [(179, -179, 2), (179, -180, 1), (180, -179, 1), (-180, 180, 360)]
)
def test_an_area_at_the_antimeridian_goes_the_short_way_unless_it_girds_the_earth(
    api, west, east, area
):
    made = create(api, [[west, 0], [east, 0], [east, 1], [west, 1], [west, 0]])
    assert shapely.geometry.shape(made["geometry"]).area == area
    assert api.all("/v1/areas", bbox="178,0,-178,1") == [made]
    assert len(api.all("/v1/areas", bbox="30,0,31,1")) == (area == 360)
