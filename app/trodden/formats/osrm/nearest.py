"""The places nearest to a coordinate as OSRM's `waypoints`."""

import numpy as np
from numpy.typing import NDArray

from trodden.domain.errors import InvalidInput
from trodden.domain.networks import Network
from trodden.formats.osrm.course import DEGREE_DIGITS, Json
from trodden.formats.osrm.request import NearestRequest


def answer(network: Network, places: NDArray[np.void], request: NearestRequest) -> Json:
    """`places` are NEAR_PLACE records."""
    if not len(places):
        raise InvalidInput(f"No road lies within {request.radius_m:g} m.", "NoSegment")
    waypoints = [
        {
            "location": place["lon_lat"].round(DEGREE_DIGITS).tolist(),
            "distance": round(float(place["offset_m"]), 2),
            "name": network.names[network.edge_names[place["edge"]]] or "",
            "nodes": network.point_nodes[place["point"] : place["point"] + 2].tolist(),
            **({"hint": ""} if request.generate_hints else {}),
        }
        for place in places
    ]
    return {"code": "Ok"} if request.skip_waypoints else {"code": "Ok", "waypoints": waypoints}
