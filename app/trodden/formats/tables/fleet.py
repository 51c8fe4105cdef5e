"""A table with the fixes of many vehicles or trips, in any order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Protocol

import numpy as np

from trodden.domain.arrays import Ints
from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.tables import headers
from trodden.formats.text import is_blank, quoted
from trodden.formats.times import NUMBER
from trodden.formats.tracks.raw import RawTrack
from trodden.kernels.geo import DEGREE_M, steps_m

IDENTIFIER = re.compile(
    r"(vehicle|veh|car|truck|bus|van|taxi|bike|device|unit|tracker|asset|driver|user|athlete|rider"
    r"|person|trip|journey|trajectory|traj|ride|session|fahrzeug|fahrt)(id|no|nr|number|name|key)?"
    r"|track(id|no|name|fid)|(licen[sc]e|number)?plate|registration|kennzeichen|vin|imei|mmsi"
)
# Of a table's other columns, this many are tried as the cause of a zigzag.
MAX_SUSPECTS = 12
# Nothing on the ground goes this fast, step after step.
IMPOSSIBLE_MPS = 350.0
# Fixes with one time stamp may lie about this far apart in time.
SAME_TIME_S = 0.3
# Fewer impossible steps than this share are spikes.
MIN_TANGLE = 0.05
# More than this share are no one track, whatever the cause.
MIXED_TANGLE = 0.3
# So few fixes cannot show it.
FEW_FIXES = 20


class Table(Protocol):
    """The cells of a table as text. A batch may leave out the columns of readings."""

    @property
    def header(self) -> list[str]: ...

    def batches(self) -> Iterator[tuple[list[str], list[list[str]]]]: ...


class SeveralTracks(UnreadableFile):
    """The table cannot be read without `split_by`."""


def split(whole: RawTrack, table: Table, split_by: Sequence[str]) -> Iterator[RawTrack]:
    """A recording for each different value of the columns `split_by`, each in order of time."""
    if not split_by:
        if likely := _labels(table, list(filter(is_identifier, table.header))):
            raise _several(list(likely))
        _refuse_zigzag(whole, table, np.zeros(len(whole), np.int64), split_by)
        yield whole
        return
    keys, codes = _groups(table, split_by)
    refuse_garbled(cell for key in keys for cell in key)
    _refuse_zigzag(whole, table, codes, split_by)
    ends = np.cumsum(np.bincount(codes, minlength=len(keys)))
    for key, part in zip(keys, whole.parts(np.split(_by_time(whole, codes), ends)), strict=False):
        yield replace(part, name=" ".join(key), group=dict(zip(split_by, key, strict=True)))


def refuse_garbled(keys: Iterable[str]) -> None:
    """All bytes that are not Unicode read as one mark, which would make Müller and Möller one."""
    for key in keys:
        if "\N{REPLACEMENT CHARACTER}" in key:
            raise UnreadableFile(
                f"The name {quoted(key)} has lost a letter, so it may be mixed up with another."
                " Save the table as UTF-8, which Excel calls CSV UTF-8."
            )


def _groups(table: Table, titles: Sequence[str]) -> tuple[list[tuple[str, ...]], Ints]:
    """The different values of some columns, sorted, and the index among them of each row's."""
    seen: dict[tuple[str, ...], int] = {}
    batches = []
    for header, rows in table.batches():
        getters = [itemgetter(headers.index_of(title, header)) for title in titles]
        keys = zip(*(map(str.strip, map(getter, rows)) for getter in getters), strict=True)
        batches.append(np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64))
        limits.check(len(seen), limits.MAX_TRACKS, "tracks in a file")
    ordered = sorted(seen)
    rank = np.argsort(np.array([seen[key] for key in ordered], np.int64))
    return ordered, rank[np.concatenate(batches)]


def _by_time(whole: RawTrack, codes: Ints) -> Ints:
    time_s = whole.columns.get("time_s")
    return np.argsort(codes, kind="stable") if time_s is None else np.lexsort((time_s, codes))


def is_identifier(title: str) -> bool:
    return bool(IDENTIFIER.fullmatch(headers.plain(title)))


def _labels(table: Table, titles: list[str]) -> dict[str, set[str]]:
    """The values of those of the columns that have several, which repeat."""
    cells: dict[str, set[str]] = {title: set() for title in titles[:MAX_SUSPECTS]}
    count = 0
    for header, rows in table.batches() if cells else ():
        count += len(rows)
        for title in cells.keys() & header:
            if len(cells[title]) <= limits.MAX_TRACKS:
                cells[title].update(map(itemgetter(header.index(title)), rows))
    values = {t: {c.strip().casefold() for c in cs if not is_blank(c)} for t, cs in cells.items()}
    most = min(count / 2, limits.MAX_TRACKS)
    return {title: found for title, found in values.items() if 1 < len(found) <= most}


def _refuse_zigzag(whole: RawTrack, table: Table, codes: Ints, split_by: Sequence[str]) -> None:
    """Refuses rows that leap about within their groups, naming a column that untangles them."""
    if (tangle := _tangle(whole, codes)) < MIN_TANGLE:
        return
    known = {c.index for columns in headers.recognise(table.header).values() for c in columns}
    others = [title for i, title in enumerate(table.header) if i not in known and title.strip()]
    others.sort(key=is_identifier, reverse=True)
    for title, values in _labels(table, others).items():
        # With no positions to check it by, any noisy sensor would seem to untangle a fast log.
        credible = whole.placed or is_identifier(title) or not all(map(NUMBER.fullmatch, values))
        if credible and _tangle(whole, _groups(table, [*split_by, title])[1]) < tangle / 4:
            raise _several([*split_by, title])
    refuse_mixture(whole, codes if split_by else None)


def refuse_mixture(whole: RawTrack, codes: Ints | None = None) -> None:
    """Refuses fixes that mostly leap about, within the groups that `codes` give, if any."""
    if not whole.placed or len(whole) <= FEW_FIXES:
        return
    groups = np.zeros(len(whole), np.int64) if codes is None else codes
    # If the file's own order is smooth, it is the clock that is wrong, and cleaning mends that.
    orders = [None, np.arange(len(whole))] if codes is None else [None]
    if all(_tangle(whole, groups, order) > MIXED_TANGLE for order in orders):
        raise SeveralTracks(
            "The fixes leap between places faster than anything travels, as if they came from"
            " several vehicles. Choose a column that tells them apart (`split_by`)."
        )


def is_mixture(track: RawTrack) -> bool:
    """Whether fixes that are in order of time mostly leap about."""
    if len(track) <= FEW_FIXES or not track.placed:
        return False
    lon, lat, time_s = (track.columns[name] for name in ("lon", "lat", "time_s"))
    # Most tracks are cleared by their steps north and east, taken as if on the equator.
    degrees = np.abs(lon[1:] - lon[:-1]) + np.abs(lat[1:] - lat[:-1])
    fast = degrees * (DEGREE_M / IMPOSSIBLE_MPS) > time_s[1:] - time_s[:-1]
    if np.count_nonzero(fast) <= MIXED_TANGLE * len(fast):
        return False
    return _tangle(track, np.zeros(len(track), np.int64)) > MIXED_TANGLE


def _tangle(whole: RawTrack, codes: Ints, order: Ints | None = None) -> float:
    """The share of steps that no one vehicle could make. Without positions: that take no time."""
    columns = whole.columns
    if "time_s" not in columns:
        return 0.0
    order = _by_time(whole, codes) if order is None else order
    if whole.placed:
        lon, lat = np.abs(columns["lon"][order]), np.abs(columns["lat"][order])
        order = order[(lon + lat > 0) & (lon <= 180) & (lat <= 90)]
    steps_s = np.abs(np.diff(columns["time_s"][order]))
    if whole.placed:
        steps = steps_m(np.column_stack([columns["lon"][order], columns["lat"][order]]))
        impossible = steps > IMPOSSIBLE_MPS * np.maximum(steps_s, SAME_TIME_S)
    else:
        impossible = steps_s == 0
    return int(np.count_nonzero(impossible & (np.diff(codes[order]) == 0))) / max(1, len(steps_s))


def _several(titles: Sequence[str]) -> SeveralTracks:
    titles = [title.strip() for title in titles]
    return SeveralTracks(
        f"The table holds several tracks, probably one per {' and '.join(map(quoted, titles))}."
        " Choose which columns to go by, and import it"
        f" (`split_by={','.join(titles)}`, also in `read_many`)."
    )
