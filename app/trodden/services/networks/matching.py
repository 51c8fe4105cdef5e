"""Matching a track to a stored network."""

from dataclasses import dataclass
from typing import IO

import numpy as np

from trodden.analysis import squares
from trodden.analysis.repair import Road
from trodden.analysis.travellers import profile_of
from trodden.domain.access import Scope
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.domain.matches import Match
from trodden.domain.profiles import Profile
from trodden.domain.track import Track
from trodden.formats.read import read_track
from trodden.services.networks import graphs
from trodden.store.activities import activities
from trodden.store.networks import networks
from trodden.store.networks.networks import StoredNetwork
from trodden.store.postgres.database import Database, Tx, autocommit

IMPORT_ONE = "Import an extract of the region as a network (`POST /v1/networks`)."


class NoNetwork(InvalidInput):
    code = "no_network"


@dataclass(frozen=True)
class Matched:
    network_id: int
    profile: Profile
    match: Match


def match_file(
    db: Database, file: IO[bytes], profile: Profile | None, network_id: int | None
) -> Matched:
    track = read_track(file)
    return match(db, track, profile or profile_of(track.sport, track), network_id)


def match_activity(
    db: Database, scope: Scope, activity_id: int, profile: Profile | None, network_id: int | None
) -> Matched:
    with db.connect() as tx:
        activity = activities.load_one(tx, scope, activity_id)
    track = activity.track
    return match(db, track, profile or profile_of(activity.sport, track), network_id)


def match(db: Database, track: Track, profile: Profile, network_id: int | None) -> Matched:
    network = network_for(db, track.positions(), network_id)
    return Matched(network.id, profile, graphs.load(db, network).roads[profile].match(track))


def network_for(db: Database, lon_lat: Floats, network_id: int | None) -> StoredNetwork:
    with autocommit(db) as tx:
        if network_id is None:
            network = network_around(tx, lon_lat)
        else:
            network = networks.get(tx, network_id)
    if network is None:
        raise NoNetwork(
            f"No network has a road within a kilometre of the track. {IMPORT_ONE} Check too"
            " that longitude comes before latitude."
        )
    return network


def network_around(tx: Tx, lon_lat: Floats) -> StoredNetwork | None:
    return networks.best_in(tx, squares.around(lon_lat).tolist())


def road_along(db: Database, network: StoredNetwork, line: Floats, sport: str) -> Road:
    """What gives a repair of this line its `road` candidate."""
    profile = profile_of(sport, Track(line))

    def road(average: Floats) -> Floats | None:
        parts = graphs.load(db, network).roads[profile].match(average).parts
        if any(part.kind == "off_road" for part in parts):
            return None
        lon_lat = parts[0].lon_lat
        return lon_lat if np.ptp(lon_lat, axis=0).any() else None

    return road
