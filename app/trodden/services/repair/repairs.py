"""Proposing a repair of one segment, and deciding on it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from trodden.analysis.repair import DEFAULTS, offsets_along, repair
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.errors import Conflict, InvalidInput
from trodden.domain.repair import (
    AVERAGE_METHODS,
    AverageMethod,
    Candidate,
    Method,
    PassRange,
    Repair,
)
from trodden.services.networks import matching
from trodden.services.repair import erasure, privacy
from trodden.services.segments import previews
from trodden.services.segments.segments import fit_for_racing, must_be_at, set_line
from trodden.store import events
from trodden.store.activities import activities
from trodden.store.jobs import Priority
from trodden.store.networks.networks import StoredNetwork
from trodden.store.postgres.database import Database, Tx, transactional
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments import repairs, segments
from trodden.store.segments.repairs import Filters, Proposal
from trodden.store.segments.segments import LockedSegment, Segment


@dataclass(frozen=True)
class Evidence:
    """The activities that a repair draws on. `digest` changes when they do, or the map does."""

    activity_ids: list[int]
    # Of those that have one. A pass's indices count from its start.
    crops: dict[str, list[int]]
    digest: bytes
    network: StoredNetwork | None  # the one that covers the segment
    usable: privacy.Usable


@dataclass(frozen=True)
class PassLine:
    activity_id: int
    role: Literal["training", "test"]
    lon_lat: Floats


def propose(db: Database, segment_id: int) -> Proposal:
    with db.connect() as tx:
        segment = segments.get(tx, ADMIN, segment_id)
        evidence = gather(tx, segment)
        loaded = activities.load(tx, ADMIN, evidence.activity_ids)
    outcome = compute(db, segment, evidence, loaded)
    with db.begin() as tx:
        return repairs.get(tx, save(tx, segment, evidence, outcome))


def gather(tx: Tx, segment: Segment) -> Evidence:
    line = segments.line_of(segment)
    usable = privacy.Usable.for_segment(tx, segment, DEFAULTS.max_passes)
    rows = usable.activities
    contents = sorted(row.digest + f"{row.crop} {row.visibility}".encode() for row in rows)
    if network := matching.network_around(tx, line):
        contents.append(network.digest.encode())
    crops = {str(row.id): row.crop for row in rows if row.crop}
    digest = hashlib.sha256(b"".join(contents)).digest()
    return Evidence([row.id for row in rows], crops, digest, network, usable)


def compute(
    db: Database,
    segment: Segment,
    evidence: Evidence,
    loaded: Sequence[Activity],
    methods: Sequence[AverageMethod] = AVERAGE_METHODS,
) -> Repair:
    line = segments.line_of(segment)
    network = evidence.network
    road = None if network is None else matching.road_along(db, network, line, segment.sport)
    method = partial(repair, line, road=road, methods=methods, corridor_m=segment.corridor_m)
    return evidence.usable.given_to(method, loaded)


def save(
    tx: Tx, segment: Segment, evidence: Evidence, outcome: Repair, batch_id: int | None = None
) -> int:
    source_ids = sorted({*outcome.training_activity_ids, *outcome.test_activity_ids})
    activities.keep(tx, source_ids)
    segments.lock(tx, ADMIN, segment.id)
    segments.set_misfit(tx, segment.id, segment.version, outcome.misfit_m)
    values = {
        "segment_id": segment.id,
        "segment_version": segment.version,
        "batch_id": batch_id,
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "best": outcome.best,
        "p_value": outcome.p_value,
        "misfit_m": outcome.misfit_m,
        "evidence": evidence.digest,
        "source_ids": source_ids,
        "report": {
            "original": _reported(outcome.original),
            "candidates": [_reported(candidate) for candidate in outcome.candidates],
            "training": _ranges(outcome.training),
            "test": _ranges(outcome.test),
            "crops": evidence.crops,
        },
    }
    repair_id = repairs.add(tx, values)
    erasure.catch_up(tx, repair_id, source_ids)
    return repair_id


def _reported(candidate: Candidate) -> dict[str, Any]:
    geometry = {"type": "LineString", "coordinates": np.ascontiguousarray(candidate.line)}
    return {
        "method": candidate.method,
        "geometry": geometry,
        "validation": candidate.validation,
        "misfit_m": candidate.misfit_m,
        "athletes": candidate.athletes,
    }


def _ranges(passes: Sequence[PassRange]) -> list[tuple[int, int, int]]:
    return [(each.recording_id, each.start_index, each.end_index) for each in passes]


get = transactional(repairs.get)


def page(db: Database, filters: Filters, paging: Paging, *, newest_first: bool) -> Page[Proposal]:
    with db.connect() as tx:
        if filters.segment_id is not None:
            segments.get(tx, ADMIN, filters.segment_id)
        return repairs.page(tx, filters, paging, newest_first=newest_first)


def accept(db: Database, repair_id: int, method: Method | None) -> Segment:
    with db.begin() as tx:
        segment = segments.lock(tx, ADMIN, repairs.get(tx, repair_id).segment_id)
        apply(tx, segment, undecided(tx, repair_id), method, Priority.AWAITED)
        return segments.get(tx, ADMIN, segment.id)


def apply(
    tx: Tx, segment: LockedSegment, proposal: Proposal, method: Method | None, priority: Priority
) -> None:
    """Give the segment a candidate's line, by default the best."""
    must_be_at(segment, proposal.segment_version)
    method, line = _candidate(proposal, method)
    sources = [each[0] for role in ("training", "test") for each in proposal.report[role]]
    crops = {each: proposal.report["crops"].get(str(each)) for each in sources}
    [chosen] = (each for each in proposal.report["candidates"] if each["method"] == method)
    privacy.must_be_publishable(tx, segment, crops, method, chosen.get("athletes"))
    repairs.update(tx, proposal.id, state="accepted", accepted_method=method, settled=True)
    _announce(tx, "repair.accepted", proposal)
    set_line(tx, segment, fit_for_racing(line), "repaired", priority)
    segments.set_misfit(tx, segment.id, segment.version + 1, chosen.get("misfit_m"))


def reject(db: Database, repair_id: int) -> Proposal:
    with db.begin() as tx:
        # A batch looks for rejections under this lock, before it changes the line.
        segments.lock(tx, ADMIN, repairs.get(tx, repair_id).segment_id)
        _announce(tx, "repair.rejected", undecided(tx, repair_id))
        repairs.update(tx, repair_id, state="rejected", settled=True)
        return repairs.get(tx, repair_id)


def delete(db: Database, repair_id: int) -> None:
    with db.begin() as tx:
        repairs.delete(tx, repairs.get(tx, repair_id).id)


def preview(db: Database, repair_id: int, method: Method | None) -> previews.Preview:
    with db.connect() as tx:
        proposal = repairs.get(tx, repair_id)
        segment = segments.get(tx, ADMIN, proposal.segment_id)
    return previews.preview(db, segment, _candidate(proposal, method)[1])


def offsets(db: Database, repair_id: int, method: Method | None) -> tuple[Floats, Floats]:
    """Metres along the original, and how far to its left the candidate lies there."""
    proposal = get(db, repair_id)
    return offsets_along(_line(proposal.report["original"]), _candidate(proposal, method)[1])


def passes(db: Database, repair_id: int) -> list[PassLine]:
    """Those of activities that have since been deleted, or cropped anew, are left out."""
    with db.connect() as tx:
        report = repairs.get(tx, repair_id).report
        ranges: list[Any] = [
            (role, *each) for role in ("training", "test") for each in report[role]
        ]
        loaded = activities.load(tx, ADMIN, [each[1] for each in ranges])
    crops = report["crops"]
    tracks = {each.id: each.track for each in loaded if each.crop == crops.get(str(each.id))}
    return [
        PassLine(activity_id, role, tracks[activity_id].positions()[first : last + 1])
        for role, activity_id, first, last in ranges
        if activity_id in tracks and last < len(tracks[activity_id])
    ]


def undecided(tx: Tx, repair_id: int) -> Proposal:
    proposal = repairs.get(tx, repair_id, for_update=True)
    if proposal.state != "proposed":
        raise Conflict(f"Repair {repair_id} is already {proposal.state}.", "already_decided")
    return proposal


def _candidate(proposal: Proposal, method: Method | None) -> tuple[Method, Floats]:
    offered = {each["method"]: each for each in proposal.report["candidates"]}
    choices = f"Name one of {', '.join(offered)}." if offered else "It has no candidates."
    if (method := method or proposal.best) is None:
        raise Conflict(
            f"The verdict is `{proposal.verdict}`, with no best line. {choices}", "no_best"
        )
    if method not in offered:
        raise InvalidInput(
            f"The repair has no `{method}` candidate. {choices}", "no_such_candidate"
        )
    return method, _line(offered[method])


def _line(reported: dict[str, Any]) -> Floats:
    return np.array(reported["geometry"]["coordinates"], dtype=np.float64)


def _announce(tx: Tx, kind: events.Kind, proposal: Proposal) -> None:
    events.add(tx, kind, [(None, {"id": proposal.id, "segment_id": proposal.segment_id})])
