"""Audits of a network's map against the stored activities."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import shapely
from more_itertools import chunked

from trodden.analysis.maps import audit
from trodden.analysis.maps.courses import Piece, pieces_of
from trodden.analysis.maps.evidence import KEPT_SOURCES
from trodden.analysis.maps.inference import Progress, Quorum, part_of
from trodden.analysis.travellers import profile_of
from trodden.analysis.turns import by_turns
from trodden.domain.access import ADMIN, MIN_ATHLETES_AVERAGED, MIN_ATHLETES_PUBLIC_PATH
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.errors import NotFound
from trodden.domain.maps import Finding, FindingKind
from trodden.domain.profiles import Profile
from trodden.formats.output import maps
from trodden.kernels.geo import Plane, length_m
from trodden.services import jobs
from trodden.services.jobs import Result, Run, job
from trodden.services.networks import graphs
from trodden.services.networks.matching import IMPORT_ONE, NoNetwork
from trodden.store import jobs as job_rows
from trodden.store.activities import activities, sources, zones
from trodden.store.jobs import Job, Priority
from trodden.store.networks import map_findings, networks
from trodden.store.networks.map_findings import StoredFinding
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.geometry import Box
from trodden.store.postgres.paging import Page, Paging

# The newest activities are read, up to this much within the box, which takes under 1 GB.
MAX_DISTANCE_M = 20_000_000.0
MAX_ACTIVITIES = 50_000
MAX_NETWORKS = 1000
RAW_QUORUM = Quorum(3)
# A finding is shown with this many of its tracks, as far as they lie this near to it.
SHOWN_TRACKS = 30
SHOWN_WITHIN_M = 100.0
# Progress is counted in hundredths, of which reading takes this share.
STEPS, READING = 100, 0.3
ADVANCE_EVERY_S = 0.5


def start(
    db: Database, network_id: int | None, box: Box | None, profile: Profile | None, *, raw: bool
) -> Job:
    with db.begin() as tx:
        network_id = (
            _busiest_network(tx, box) if network_id is None else networks.get(tx, network_id).id
        )
        return audit_map.queue(
            tx, total=STEPS, network_id=network_id, bbox=box and list(box), profile=profile, raw=raw
        )


def _busiest_network(tx: Tx, box: Box | None) -> int:
    """Of those in the box, the one that most activities enter, and of several such the newest."""
    found = networks.page(tx, None, box, Paging(MAX_NETWORKS)).items
    if not found:
        where = " in the box" if box else ""
        raise NoNetwork(f"There is no network{where}. {IMPORT_ONE}")

    def rank(network: networks.StoredNetwork) -> tuple[int, int]:
        within = activities.Filters(bbox=Box(*network.bounds.bounds))
        return len(sources.travelled(tx, within, MAX_ACTIVITIES)), network.id

    return (max(found, key=rank) if found[1:] else found[0]).id


@dataclass
class _Read:
    """The pieces of some activities, and by its id what else an audit needs of each."""

    pieces: list[Piece] = field(default_factory=list)
    profiles: dict[int, Profile] = field(default_factory=dict)
    athletes: dict[int, str] = field(default_factory=dict)
    revisions: dict[int, int] = field(default_factory=dict)
    public: set[int] = field(default_factory=set)
    numbers: dict[str, int] = field(default_factory=dict)
    distance_m: float = 0.0

    def add(
        self, activity: Activity, profile: Profile, box: Box, circles: Sequence[Floats]
    ) -> None:
        number = self.numbers.setdefault(activity.athlete, len(self.numbers))
        for piece in pieces_of(activity.track, activity.id, number, circles):
            for part in piece.parts(audit.within(piece.lon_lat, box)):
                self.pieces.append(part._replace(lon_lat=part.lon_lat.copy(), ele_m=None))
                self.distance_m += length_m(part.lon_lat)
        self.profiles[activity.id], self.athletes[activity.id] = profile, activity.athlete
        self.revisions[activity.id] = activity.revision
        if activity.visibility == "public":
            self.public.add(activity.id)


@job("audit_map", Priority.BULK, one_at_a_time=True)
def audit_map(
    run: Run, network_id: int, bbox: list[float] | None, profile: Profile | None, raw: bool
) -> Result:
    with run.db.connect() as tx:
        network = networks.get(tx, network_id)
    graph, progress = graphs.load(run.db, network), _reporting(run)
    box = Box(*(bbox or audit.searched_extent(graph.network)))
    read, left_out = _read(run, box, profile, raw, part_of(progress, 0, READING))

    found: list[Finding] = []
    rounds = list(_rounds(read, raw))
    for number, (pieces, quorum) in enumerate(rounds):
        more = audit.audit_map(
            pieces,
            graph.network,
            read.profiles,
            lambda how, line: graph.roads[how].match(line),
            quorum,
            part_of(
                part_of(progress, READING, 1), number / len(rounds), (number + 1) / len(rounds)
            ),
        )
        found = audit.combined(found, more)
    if not raw:
        kept = [by_turns(each.track_ids, read.athletes.get)[:KEPT_SOURCES] for each in found]
        found = [replace(f, track_ids=tuple(ids)) for f, ids in zip(found, kept, strict=True)]

    counts = {"findings": len(found), **Counter(str(each.kind) for each in found)}
    note = (
        f"A finding needs the public activities of {MIN_ATHLETES_PUBLIC_PATH} athletes, or any of"
        f" {MIN_ATHLETES_AVERAGED}. An audit of all activities (`raw`) needs any"
        f" {RAW_QUORUM.tracks} of them."
    )
    result = {"network_id": network_id, "raw": raw, **counts, "activities": len(read.profiles)}
    with run.db.begin() as tx:
        ids = sorted({source for each in found for source in each.track_ids})
        gone = set(ids).difference(sources.hold(tx, ids))
        map_findings.add(tx, run.job.id, found, read.revisions, raw=raw)
        map_findings.withdraw(tx, sorted(gone))
        run.finish(tx, result | {"left_out": left_out, "note": None if rounds else note})
    return None


def _reporting(run: Run) -> Progress:
    done, next_s = run.job.done, 0.0

    def report(share: float) -> None:
        nonlocal done, next_s
        if share == 1 or time.monotonic() > next_s:
            with run.db.begin() as tx:
                run.advance(tx, round(share * STEPS) - done)
            done, next_s = round(share * STEPS), time.monotonic() + ADVANCE_EVERY_S

    return report


def _read(
    run: Run, box: Box, profile: Profile | None, raw: bool, progress: Progress
) -> tuple[_Read, int]:
    """With the number of older activities that were left out."""
    with run.db.connect() as tx:
        rows = sources.travelled(
            tx, activities.Filters(bbox=box), MAX_ACTIVITIES, newest_first=True
        )
    read, left = _Read(), len(rows)
    for chunk in chunked([row.id for row in rows], activities.LOADED_AT_ONCE):
        with run.db.connect() as tx:
            loaded = activities.load(tx, ADMIN, chunk)
            circles = {} if raw else zones.hidden_circles(tx, [each.athlete for each in loaded])
        for each in loaded:
            if profile in (None, its_own := profile_of(each.sport, each.track)):
                read.add(each, its_own, box, list(circles.get(each.athlete, ())))
        left -= len(chunk)
        progress(max(1 - left / len(rows), min(1, read.distance_m / MAX_DISTANCE_M)))
        if read.distance_m > MAX_DISTANCE_M:
            break
    return read, left


def _rounds(read: _Read, raw: bool) -> Iterator[tuple[list[Piece], Quorum]]:
    """Private activities count only in a crowd, so the public ones are audited again alone."""
    if raw:
        yield read.pieces, RAW_QUORUM
        return
    public = [piece for piece in read.pieces if piece.track in read.public]
    for pieces, least in (read.pieces, MIN_ATHLETES_AVERAGED), (public, MIN_ATHLETES_PUBLIC_PATH):
        is_needed = pieces is public or len(public) < len(pieces)
        if is_needed and len({piece.athlete for piece in pieces}) >= least:
            yield pieces, Quorum(least, least)


def withdraw_findings(tx: Tx, activity_ids: Sequence[int]) -> None:
    map_findings.withdraw(tx, activity_ids)


def _audit(tx: Tx, audit_id: int) -> Job:
    if (found := job_rows.get(tx, ADMIN, audit_id)).kind != audit_map.name:
        raise NotFound(f"There is no map audit {audit_id}.")
    return found


def get(db: Database, audit_id: int) -> Job:
    with db.connect() as tx:
        return _audit(tx, audit_id)


def delete(db: Database, audit_id: int) -> None:
    jobs.delete(db, ADMIN, get(db, audit_id).id)


def findings(
    db: Database, audit_id: int, kind: FindingKind | None, paging: Paging
) -> Page[StoredFinding]:
    with db.connect() as tx:
        return map_findings.page(tx, _audit(tx, audit_id).id, kind, paging)


def export(db: Database, audit_id: int, kind: FindingKind | None, format: maps.MapFormat) -> bytes:
    with db.connect() as tx:
        rows = map_findings.every(tx, _audit(tx, audit_id).id, kind)
    return maps.writer(format)([row.finding() for row in rows])


def tracks_beside(db: Database, audit_id: int, rank: int) -> list[tuple[int, Floats]]:
    """The parts near a finding of some of its activities, each with the activity's id."""
    with db.connect() as tx:
        row = map_findings.get(tx, audit_id, rank)
        loaded = activities.load(tx, ADMIN, row.source_ids[:SHOWN_TRACKS])
        circles = {} if row.raw else zones.hidden_circles(tx, [each.athlete for each in loaded])
    lon_lat = shapely.get_coordinates(row.line)
    plane = Plane.around(lon_lat)
    near = shapely.LineString(plane.to_xy(lon_lat)).buffer(SHOWN_WITHIN_M)
    return [
        (each.id, part.lon_lat)
        for each in loaded
        for piece in pieces_of(each.track, each.id, 0, circles.get(each.athlete, ()))
        for part in piece.parts(shapely.contains_xy(near, plane.to_xy(piece.lon_lat)))
    ]
