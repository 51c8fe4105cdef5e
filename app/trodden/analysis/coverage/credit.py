"""What an activity earns, and what an athlete's activities add up to.

Both are kept by tile, so that reading an area or deleting an activity touches little else.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from trodden.analysis.coverage import pavements, spans
from trodden.analysis.coverage.shapes import Pieces
from trodden.analysis.recordings.motion import Step, motion_of, parameters_for
from trodden.analysis.squares import square_of
from trodden.domain.arrays import Ints
from trodden.domain.coverage import Credit, Links, Tile
from trodden.domain.matches import Match
from trodden.domain.networks import Network
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, steps_m
from trodden.kernels.matching import stay_parameters

# An edge that is less likely than this earns nothing. Two ways that nobody could tell apart, such
# as a street and its pavement, get a half each.
MIN_CONFIDENCE = 0.4
# Nor does a place that the track never comes this near, or this many times its noise.
REACH_M = 20.0
REACH_NOISES = 4.0
STEP_M = 5.0
# A motorway at one fix a minute. A longer step shows nothing of the way between.
MAX_STRIDE_M = 2500.0
# Nor does a longer gap in a recording whose fixes are otherwise close together.
MAX_GAP_M = 200.0
# Fixes that spread less than this, on each axis, reach no other street.
WANDER_M = 12.0
SQUARES_PER_TILE_SIDE = 4
NO_FIRSTS: Ints = np.empty((0, 4), np.int64)


def tiles_of(network: Network, edges: Ints) -> Ints:
    starts = network.lon_lat(network.edge_starts[edges].astype(np.int64))
    return square_of(starts / SQUARES_PER_TILE_SIDE)


def as_seen(track: Track) -> Track:
    """The track's real fixes, paused for each hole in the recording.

    Where fixes wander during a stay, as they do indoors, they are replaced by its centre.
    """
    motion = motion_of(track, parameters=stay_parameters(parameters_for(track.sport)))
    lon_lat, is_kept = track.positions()[motion.kept], np.ones(len(motion.kept), bool)
    for first, last in motion.kept.searchsorted(motion.stops):
        stop, centre = slice(first, last + 1), motion.lon_lat[first]
        if motion.staying[first] and Plane(*centre).to_xy(lon_lat[stop]).std() > WANDER_M:
            lon_lat[stop], is_kept[first + 1 : last + 1] = centre, False
    is_hole = (motion.steps >= Step.GAP.value) & (steps_m(lon_lat) > MAX_GAP_M)
    kept = motion.kept[is_kept]
    pauses = np.unique(kept.searchsorted(np.append(track.pauses, motion.kept[1:][is_hole])))
    return Track(lon_lat[is_kept], pauses=pauses[(pauses > 0) & (pauses < len(kept))])


def undirected(track: Track) -> Track:
    """The track's line alone, running the same way whichever way it was travelled.

    No rule of the road depends on a walker's direction, so neither should what a walk earns.
    """
    lon_lat = track.positions()
    if lon_lat.tobytes() <= lon_lat[::-1].tobytes():
        return Track(lon_lat, pauses=track.pauses)
    return Track(lon_lat[::-1].copy(), pauses=len(track) - track.pauses[::-1])


def earned(match: Match, track: Track, links: Links) -> Ints:
    """Rows of start, end and tile. Direction and repeats count once."""
    sure = match.edges["confidence"].astype(np.float64) >= MIN_CONFIDENCE
    edges = match.edges[sure]
    route = spans.union(spans.between(match.edge_indices[sure], edges["from_m"], edges["to_m"]))
    travelled = _seen(match, route, track)
    beside = pavements.streets_beside(match.network, links, travelled)
    found = spans.union(np.concatenate([travelled, beside]))
    return np.column_stack([found, tiles_of(match.network, spans.edges_of(found))])


def _seen(match: Match, route: Ints, track: Track) -> Ints:
    """The set of the route that the track comes near: within a circle about one of its steps."""
    lon_lat, plane = track.positions(), Plane.around(track.positions())
    strides_m = steps_m(lon_lat)
    is_unseen = strides_m > MAX_STRIDE_M
    is_unseen[track.pauses - 1] = True
    seen_m = np.where(is_unseen, 0, strides_m)
    # One circle in every few metres is enough.
    steps = np.flatnonzero(np.diff(np.cumsum(seen_m) // STEP_M, prepend=-1) > 0)
    steps = steps[~is_unseen[steps]]
    centres = (plane.to_xy(lon_lat[steps]) + plane.to_xy(lon_lat[steps + 1])) / 2
    radii_m = max(REACH_M, REACH_NOISES * match.noise_m) + strides_m[steps] / 2
    pieces = Pieces.of(match.network, route)[0].densified(STEP_M)
    tree = shapely.STRtree(np.asarray(shapely.points(plane.to_xy(pieces.at(0.5)))))
    is_near = np.zeros(len(pieces.spans), bool)
    is_near[tree.query(shapely.points(centres), "dwithin", radii_m)[1]] = True
    return spans.union(pieces.spans[is_near])


def add_up(tiles: Sequence[Tile], credits: Sequence[Credit], numbers: Sequence[int]) -> list[Tile]:
    """The tiles of these numbers, from what they held and from more credits, in any order."""
    firsts: dict[int, list[Ints]] = {number: [NO_FIRSTS] for number in numbers}
    public: dict[int, list[Ints]] = {number: [spans.NONE] for number in numbers}
    for tile in tiles:
        firsts[tile.number].append(tile.firsts)
        public[tile.number].append(tile.public)
    for credit in credits:
        for number in firsts.keys() & set(credit.spans[:, 2].tolist()):
            here = credit.spans[credit.spans[:, 2] == number, :2]
            origin = np.tile([credit.time_s, credit.activity_id], (len(here), 1))
            firsts[number].append(np.column_stack([here, origin]))
            public[number].append(here if credit.is_public else spans.NONE)
    return [_tile(n, np.concatenate(firsts[n]), np.concatenate(public[n])) for n in numbers]


def _tile(number: int, claims: Ints, public: Ints) -> Tile:
    claims = claims[np.lexsort((claims[:, 3], claims[:, 2]))]
    pieces, owners = spans.firsts(claims[:, :2])
    firsts = np.column_stack([pieces, claims[owners, 2:]])
    return Tile(number, spans.union(pieces), spans.union(public), firsts)
