"""Keeps stored matches, and the coverage that they add up to, in step with activities and maps."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import shapely
from more_itertools import chunked, map_reduce

from trodden.analysis.coverage import credit, paths, vehicle_legs
from trodden.analysis.squares import SQUARE_DEGREES
from trodden.analysis.travellers import profile_of
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import TroddenError, Unavailable
from trodden.domain.matches import Match
from trodden.domain.track import UNTRAVELLED_SPORTS
from trodden.services.jobs import Result, Run, job
from trodden.services.networks import graphs
from trodden.store.activities import activities
from trodden.store.jobs import Job, Priority
from trodden.store.networks import coverage, match_failures, matches, networks
from trodden.store.networks.coverage import Owner
from trodden.store.networks.match_failures import MatchFailure
from trodden.store.networks.matches import MatchedTiles
from trodden.store.networks.networks import NetworkVersion, VersionInUse
from trodden.store.postgres import locks, regions
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.locks import AthleteTx, NetworksTx

# Each is held in memory, and committed, with this many others.
ACTIVITIES_PER_CHUNK = 50

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Found:
    activity_id: int
    owner: Owner
    match: Match
    credit: Ints
    off_road: list[Floats]

    @property
    def version_id(self) -> int:
        return self.owner.version_id


Outcome = Found | MatchFailure


def match_later(tx: AthleteTx, added: Sequence[Activity]) -> None:
    versions = networks.versions_in_use(tx)
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    for activity in added:
        if any(_enters(activity, version) for version in versions):
            waiting[activity.athlete].append(activity.id)
    for athlete, ids in waiting.items():
        match_activities.queue(tx, owner=athlete, total=len(ids), activity_ids=sorted(ids))


def count_again(tx: AthleteTx, changed: Sequence[Activity]) -> None:
    """At once, so that what was made private is gone when the change is.

    Only an activity that has no match is matched: its track changed, or its job has yet to run.
    """
    regions.mark(tx, regions.of_activities(changed))
    versions = networks.hold_versions_in_use(tx)
    stored = matches.of_activities(tx, [activity.id for activity in changed])
    _add_up_again(tx, stored, versions)
    matched = {(each.activity_id, each.version_id) for each in stored}
    for activity in changed:
        missing = [each for each in versions if (activity.id, each.version_id) not in matched]
        _store(tx, list(_match(tx.engine, [activity], missing)))


def take_back(tx: AthleteTx, activity_ids: Sequence[int]) -> None:
    versions = networks.hold_versions_in_use(tx)
    match_failures.delete(tx, activity_ids)
    _add_up_again(tx, matches.delete(tx, activity_ids), versions)


def _add_up_again(
    tx: AthleteTx, these: Sequence[MatchedTiles], versions: Sequence[NetworkVersion]
) -> None:
    in_use = {version.version_id for version in versions}
    touched: defaultdict[Owner, set[int]] = defaultdict(set)
    for row in these:
        if row.version_id in in_use:
            touched[Owner(row.athlete, row.version_id, row.profile)].update(row.tiles)
    for owner, tiles in touched.items():
        numbers = sorted(tiles)
        left = matches.credits_in(tx, owner.version_id, owner.athlete, owner.profile, numbers)
        coverage.save(tx, owner, credit.add_up([], left, numbers))


@job("match_activities", Priority.FOLLOW_UP)
def match_activities(run: Run, activity_ids: list[int]) -> Result:
    _match_stored(run, activity_ids, only_version_id=None)
    return None


def follow_new_version(tx: NetworksTx, network: NetworkVersion) -> None:
    """Move coverage to it at once if there is nothing to match, and otherwise by a job."""

    def is_matched() -> bool:
        return not matches.unmatched(tx, network.version_id, _extent(network), most=1)

    if is_matched() and regions.close_if_idle(tx, _regions(network)) and is_matched():
        _move_coverage(tx, network.version_id)
    else:
        catch_up(tx, network)


def catch_up(tx: Tx, network: NetworkVersion) -> Job:
    return match_network.queue(tx, version_id=network.version_id)


@job("match_network", Priority.BULK)
def match_network(run: Run, version_id: int) -> Result:
    """Ends early, and well, if the version is replaced or deleted meanwhile."""
    with run.db.connect() as tx:
        versions = _versions(tx, version_id)
    for version in versions:
        run.wait_for_writers(_regions(version))
        with run.db.connect() as tx:
            waiting = matches.unmatched(tx, version_id, _extent(version))
        _match_stored(run, waiting, version_id)
    with run.db.begin() as tx:
        _move_coverage(locks.lock_networks(tx), version_id)
        run.finish(tx)
    return None


def _move_coverage(tx: NetworksTx, version_id: int) -> None:
    if networks.mark_matched(tx, version_id):
        graphs.clear_versions.queue(tx)


def _versions(tx: Tx, only_id: int | None) -> list[VersionInUse]:
    return [each for each in networks.versions_in_use(tx) if only_id in (None, each.version_id)]


def _match_stored(run: Run, activity_ids: Sequence[int], only_version_id: int | None) -> None:
    waiting = [each for each in activity_ids if each > (run.job.checkpoint or 0)]
    for chunk in chunked(waiting, ACTIVITIES_PER_CHUNK):
        run.give_way()
        with run.db.connect() as tx:
            if not (versions := _versions(tx, only_version_id)):
                return
            loaded = activities.load(tx, ADMIN, chunk)
        # One athlete at a time, so that none waits while the job waits for another.
        by_athlete = map_reduce(loaded, lambda activity: activity.athlete)
        for athlete, theirs in by_athlete.items():
            found = list(_match(run.db, theirs, versions))
            with run.db.begin() as tx:
                tx = locks.lock_athletes(tx, [athlete])
                _store(tx, _still_current(tx, theirs, found))
                run.advance(tx)
        with run.db.begin() as tx:
            run.advance(tx, len(chunk), total=run.job.done + len(waiting), checkpoint=chunk[-1])


def _still_current(tx: Tx, loaded: Sequence[Activity], found: Sequence[Outcome]) -> list[Outcome]:
    unchanged = {activity.id for activity in activities.still_current(tx, loaded)}
    in_use = {version.version_id for version in networks.hold_versions_in_use(tx)}
    return [f for f in found if f.activity_id in unchanged and f.version_id in in_use]


def _regions(version: NetworkVersion) -> regions.Regions:
    return regions.around([shapely.get_coordinates(_extent(version))])


def _extent(version: NetworkVersion) -> shapely.Polygon:
    west, south, east, north = map(float, version.bounds.bounds)
    margin = SQUARE_DEGREES
    return shapely.box(west - margin, south - margin, east + margin, north + margin)


def _enters(activity: Activity, version: NetworkVersion) -> bool:
    lon_lat = activity.track.lon_lat
    if lon_lat is None or activity.sport in UNTRAVELLED_SPORTS:
        return False
    west, south, east, north = _extent(version).bounds
    lon, lat = lon_lat.T
    return bool(((west <= lon) & (lon <= east) & (south <= lat) & (lat <= north)).any())


def _match(
    db: Database, loaded: Sequence[Activity], versions: Sequence[NetworkVersion]
) -> Iterator[Outcome]:
    for activity in loaded:
        for version in (each for each in versions if _enters(activity, each)):
            # A version that has just been deleted is Unavailable, and needs no match.
            with suppress(Unavailable):
                yield _outcome(graphs.load(db, version), activity, version)


def _outcome(graph: graphs.Graph, activity: Activity, version: NetworkVersion) -> Outcome:
    """No fault in one match, not even trodden's own, stops the others."""
    fields: dict[str, object] = {"activity_id": activity.id, "version_id": version.version_id}
    try:
        return _found(graph, activity, version)
    except TroddenError as error:
        log.warning("A match failed", extra={"fields": {**fields, "code": error.code}})
        cause = error.detail
    except Exception:
        log.exception("A match failed", extra={"fields": fields})
        cause = "The match met a fault in trodden; the log has its trace."
    detail = f"It could not be matched to the roads, and adds nothing to coverage. {cause}"
    return MatchFailure(activity.id, version.version_id, detail)


def _found(graph: graphs.Graph, activity: Activity, version: NetworkVersion) -> Found:
    track, profile = activity.track, profile_of(activity.sport, activity.track)
    roads = graph.roads[profile]
    match = roads.match(track)

    seen, route = credit.as_seen(vehicle_legs.paused(track, profile)), match
    if profile == "foot":
        seen = credit.undirected(seen)
        route = roads.match(seen)
    earned = credit.earned(route, seen, graph.pavements)
    off_road = list(paths.off_road_lines(match, _extent(version)))
    return Found(
        activity.id, Owner(activity.athlete, version.version_id, profile), match, earned, off_road
    )


def _store(tx: AthleteTx, found: Sequence[Outcome]) -> None:
    added: defaultdict[Owner, list[int]] = defaultdict(list)
    for each in found:
        if isinstance(each, MatchFailure):
            match_failures.add(tx, each)
            continue
        key = {"activity_id": each.activity_id, "version_id": each.owner.version_id}
        if matches.add(tx, key, each.owner.profile, each.match, each.credit, each.off_road):
            added[each.owner].append(each.activity_id)
    for owner, activity_ids in added.items():
        match_failures.delete(tx, activity_ids, owner.version_id)
        credits = matches.credits_of(tx, owner.version_id, activity_ids)
        numbers = sorted({tile for each in credits for tile in each.spans[:, 2].tolist()})
        coverage.save(tx, owner, credit.add_up(coverage.load(tx, owner, numbers), credits, numbers))
