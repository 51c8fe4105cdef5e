"""A segment from a file, and as one."""

from dataclasses import replace
from typing import IO
from uuid import NAMESPACE_OID, uuid5

from trodden.domain.access import Scope
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.formats.output import fit_segment
from trodden.formats.output.fit_segment import Leader
from trodden.formats.read import read_track
from trodden.formats.write import ExportFormat, write_tracks
from trodden.kernels.geo import steps_m
from trodden.services.segments import segments
from trodden.store.postgres.database import Database, snapshot
from trodden.store.postgres.paging import Paging
from trodden.store.segments import leaderboards, ranks, standings
from trodden.store.segments import segments as stored
from trodden.store.segments.segments import Segment, line_of

# A longer straight line between two of a file's lines would leave the road.
MAX_GAP_M = 100.0


def create(db: Database, scope: Scope, details: segments.Details, file: IO[bytes]) -> Segment:
    """The file's own name and sport fill in for those that `details` leaves empty."""
    track = read_track(file)
    if (gap_m := steps_m(track.positions())[track.pauses - 1].max(initial=0)) > MAX_GAP_M:
        raise InvalidInput(
            f"The file holds several lines, with a gap of {gap_m:,.0f} m. A segment is one line.",
            "invalid_geometry",
        )
    name, sport = details.name or track.name or "Unnamed segment", details.sport or track.sport
    details = replace(details, name=name, sport=sport)
    return segments.create(db, scope, details, segments.line_along(track))


def export(db: Database, scope: Scope, segment_id: int, format: ExportFormat) -> bytes:
    segment = segments.get(db, scope, segment_id)
    line = line_of(segment)
    ele_m = line[:, 2] if line.shape[1] == 3 else None
    track = Track(line[:, :2], ele_m=ele_m, name=segment.name, sport=segment.sport)
    return write_tracks([track], format)


def export_for_device(db: Database, scope: Scope, segment_id: int) -> bytes:
    """With the course record to race against, and an athlete's own."""
    with snapshot(db) as tx:
        segment = stored.get(tx, scope, segment_id)
        start = line_of(stored.get_version(tx, segment_id, 1))[0].tolist()
        first = ranks.page(tx, segment, leaderboards.Filters(), Paging(1)).items
        own = standings.record_ids(tx, scope.athlete, segment) if scope.athlete else []
        overall, personal = (
            leaderboards.by_ids(tx, scope, ids) for ids in ([each.id for each in first], own)
        )
    leaders = [Leader("overall", each.athlete, each.elapsed_s) for each in overall]
    leaders += [Leader("personal_best", each.athlete, each.elapsed_s) for each in personal]
    # The same for each version, so that a device replaces the segment and does not add another.
    uuid = uuid5(NAMESPACE_OID, f"{segment_id} {start}")
    return fit_segment.write(segment.name, uuid, segment.sport, line_of(segment), segment, leaders)
