"""Networks in the service, for tests and benchmarks."""

import shapely

from trodden.domain.track import Track

# The distinct length of mapped street along the real walk. Model-labelled: the corners of the route
# were read off a picture of the track on the map. Its first and last stretches follow no way.
ALTONA_WALK_M = 1500


def import_network(api, extract, name=None):
    """The network's id, once all the jobs that it causes have ended."""
    job = api.wait(api.post("/v1/networks", extract, **({"name": name} if name else {})))
    api.settle()
    return job["result"]["network_id"]


def box_area(api, corners):
    """The id of a new area, which is the bounding box of some places."""
    outline = shapely.MultiPoint(corners).envelope.__geo_interface__
    return api.post("/v1/areas", {"name": "A district", "geometry": outline})["id"]


def backwards(track):
    """The same fixes in reverse, on the next day."""
    return Track(track.lon_lat[::-1], track.time_s + 86_400)
