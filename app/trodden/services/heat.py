"""Keeps the heat map in step with activities and privacy zones, and draws its tiles."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
from more_itertools import chunked

from trodden.analysis.heat import Block, block_at, blocks_of, cells_of, in_tile, summed
from trodden.analysis.privacy import outside
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.heat import ALL_TIME, Cells, periods_covering, periods_holding
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport, Track
from trodden.store import heat, tiles
from trodden.store.activities import activities, zones
from trodden.store.activities.zones import PrivacyZone
from trodden.store.heat import ALL, Change, HeatTx, Key
from trodden.store.postgres.database import Database, Tx, snapshot, transactional
from trodden.store.postgres.locks import AthleteTx
from trodden.store.segments import nearby
from trodden.store.tiles import Tile

# The crowd's map shows a cell once this many have been there, so no line leads to one door.
MIN_ATHLETES = 3
# A deletion may wait for one such batch.
FOLDED_AT_ONCE = 100
# The sun's time is this much later for each degree east.
DEGREE_S = 240

Parts = defaultdict[Key, list[Cells]]


def trace_new(tx: AthleteTx, added: Sequence[Activity]) -> None:
    heat.add(tx, list(_traces(tx, added)))


def trace_again(tx: AthleteTx, changed: Sequence[Activity]) -> None:
    heat.replace(tx, [each.id for each in changed], list(_traces(tx, changed)))


def follow_zone(tx: AthleteTx, zone: PrivacyZone) -> None:
    """Once it has been made or deleted."""
    for chunk in chunked(nearby.public_activities_in(tx, zone), activities.LOADED_AT_ONCE):
        trace_again(tx, activities.load(tx, ADMIN, chunk))


def _traces(tx: Tx, these: Sequence[Activity]) -> Iterator[dict[str, Any]]:
    in_public = list({each.athlete for each in these if each.visibility == "public"})
    hidden = zones.hidden_circles(tx, in_public) if in_public else {}
    for each in these:
        if each.track.lon_lat is None or each.sport in UNTRAVELLED_SPORTS:
            continue
        about = {"activity_id": each.id, "athlete": each.athlete, "sport": each.sport}
        if whole := _trace(each.track):
            yield {**about, **whole, "public": False}
        if each.visibility == "public":
            circles = hidden.get(each.athlete)
            if shown := whole if circles is None else _trace_outside(each.track, circles):
                yield {**about, **shown, "public": True}


def _trace_outside(track: Track, circles: Floats) -> dict[str, Any] | None:
    """The track is cut first, so that nothing inside a zone moves a line, or dates it."""
    clear = outside(track.positions(), circles)
    return _trace(track if clear.all() else track.taken(np.flatnonzero(clear)), circles)


def _trace(track: Track, circles: Floats | tuple[()] = ()) -> dict[str, Any] | None:
    if not len(track) or not len(finest := cells_of(track, circles)):
        return None
    day = None
    if track.dated and track.time_s is not None:
        local_s = track.time_s[0] + DEGREE_S * track.positions()[0, 0]
        day = datetime.fromtimestamp(local_s, UTC).date()
    return {"day": day, **heat.trace_columns(finest)}


def fold(db: Database, leaving: threading.Event) -> None:
    """Bring the sums up to date."""
    while not leaving.is_set():
        with db.begin() as tx:
            if not (heat.has_changes(tx) and _fold_some(heat.lock(tx))):
                return


def forget(tx: Tx, athlete: str) -> None:
    """Take their withdrawn traces out of the sums now, and delete them."""
    tx = heat.lock(tx)
    while _fold_some(tx, athlete):
        pass


erase_withdrawn = transactional(forget)


def _fold_some(tx: HeatTx, withdrawn_of: str | None = None) -> bool:
    """True if more may be waiting."""
    changes = heat.take_changes(tx, FOLDED_AT_ONCE, withdrawn_of)
    heat.save(tx, _applied(tx, _parts(changes)))
    return len(changes) == FOLDED_AT_ONCE


def _parts(changes: Sequence[Change], only: Block | None = None) -> Parts:
    """What the changes add to each sum."""
    parts: Parts = defaultdict(list)
    for change in (each for each in changes if each.sign):
        finest, whose = change.finest(), ALL if change.public else change.athlete
        for block in blocks_of(finest) if only is None else [only]:
            cells = Cells.each_once(block.part_of(finest), change.sign)
            for period in periods_holding(change.day):
                parts[Key(whose, block.key, "activities", period, change.sport)].append(cells)
            if change.public:
                parts[Key(change.athlete, block.key, "public", ALL_TIME, ALL)].append(cells)
    return parts


def _crowd(block: int) -> Key:
    return Key(ALL, block, "athletes", ALL_TIME, ALL)


def _applied(
    tx: Tx, parts: Mapping[Key, list[Cells]], also: Sequence[Key] = ()
) -> dict[Key, Cells]:
    """The stored sums with these parts, and the counts of athletes that follow from them."""
    crowds: Parts = defaultdict(list, {key: [] for key in also})
    crowds |= {_crowd(key.block): [] for key in parts if key.layer == "public"}
    stored = {key: [cells] for key, cells in heat.load(tx, [*parts, *crowds]).items()}
    new = {key: summed(stored.get(key, []) + its) for key, its in parts.items()}
    for key in (key for key in parts if key.layer == "public"):
        before = [Cells.each_once(each.numbers, -1) for each in stored.get(key, [])]
        crowds[_crowd(key.block)] += [*before, Cells.each_once(new[key].numbers)]
    return new | {key: summed(stored.get(key, []) + its) for key, its in crowds.items()}


def tile(
    db: Database,
    where: Tile,
    athlete: str | None,
    sport: Sport | None,
    first: date | None,
    last: date | None,
) -> bytes:
    """Of an athlete's own activities, or with None of everybody's public ones."""
    block, periods = block_at(*where), periods_covering(first, last)
    with snapshot(db) as tx:
        waiting = _parts(heat.changes_within(tx, block.span, athlete), block)
        parts = heat.of_periods(tx, athlete or ALL, block.key, periods, sport)
        for key, its in waiting.items():
            if key.layer == "activities" and key.period in periods and sport in (None, key.sport):
                parts += its
        cells = summed(parts)
        if athlete is None:
            public = {key: its for key, its in waiting.items() if key.layer == "public"}
            crowd = _applied(tx, public, also=[_crowd(block.key)])[_crowd(block.key)]
            shown = np.isin(
                cells.numbers, crowd.numbers[crowd.counts >= MIN_ATHLETES], kind="table"
            )
            cells = Cells(cells.numbers[shown], cells.counts[shown])
        return tiles.of_heat(tx, *in_tile(cells, *where))
