"""OSRM's match and nearest services.

A `target` is all that follows the service's name in the URL. An InvalidInput has OSRM's code.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from trodden.domain.errors import InvalidInput, NotFound, TooLarge
from trodden.formats.osrm import nearest, request, response
from trodden.services.networks import graphs, matching
from trodden.store.postgres.database import Database


def match(db: Database, target: str, body: bytes | None) -> dict[str, Any]:
    asked = request.parse(target, body)
    with _osrm_codes():
        found = matching.match(db, asked.track, asked.profile, asked.network_id)
    return response.answer(found.match, asked)


def nearest_roads(db: Database, target: str) -> dict[str, Any]:
    asked = request.parse_nearest(target)
    with _osrm_codes():
        network = matching.network_for(db, asked.lon_lat, asked.network_id)
    roads = graphs.load(db, network).roads[asked.profile]
    [[lon, lat]] = asked.lon_lat.tolist()
    places = roads.matcher.nearest(lon, lat, asked.count, asked.radius_m)
    return nearest.answer(roads.network, places, asked)


@contextmanager
def _osrm_codes() -> Iterator[None]:
    try:
        yield
    except matching.NoNetwork as error:
        raise InvalidInput(error.detail, "NoSegment") from None
    except (InvalidInput, NotFound) as error:
        raise InvalidInput(error.detail, "InvalidValue") from None
    except TooLarge as error:
        raise InvalidInput(error.detail, "TooBig") from None
