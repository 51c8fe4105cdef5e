"""A table with the fixes of many vehicles or trips, in any order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from trodden.domain.arrays import Ints
from trodden.domain.errors import UnreadableFile
from trodden.formats import headers, limits
from trodden.formats.recording import Recording
from trodden.formats.table import Table
from trodden.formats.text import is_blank, quoted
from trodden.kernels.geo import steps_m

IDENTIFIER = re.compile(
    r"(vehicle|veh|car|truck|bus|van|taxi|bike|device|unit|tracker|asset|driver|user|athlete|rider"
    r"|person|trip|journey|trajectory|traj|ride|session|fahrzeug|fahrt)(id|no|nr|number|name|key)?"
    r"|track(id|no|name|fid)|(licen[sc]e|number)?plate|registration|kennzeichen|vin|imei|mmsi"
)
# Of a table's other columns, this many are tried as the cause of a zigzag.
MAX_SUSPECTS = 8
# Nothing on the ground goes this fast, step after step.
IMPOSSIBLE_MPS = 350.0


class SeveralTracks(UnreadableFile):
    """The table cannot be read without `split_by`."""


def split(whole: Recording, table: Table, split_by: Sequence[str]) -> Iterator[Recording]:
    """A recording for each different value of the columns `split_by`, each in order of time."""
    if not split_by:
        _refuse_identifiers(table)
        _refuse_zigzag(whole, table, np.zeros(0, np.int64), split_by)
        yield whole
        return
    keys, codes = _groups(table, split_by)
    _refuse_zigzag(whole, table, codes, split_by)
    order = _order(whole, codes)
    ends = np.cumsum(np.bincount(codes, minlength=len(keys)))
    for key, rows in zip(keys, np.split(order, ends[:-1]), strict=False):
        yield replace(
            whole,
            columns={name: values[rows] for name, values in whole.columns.items()},
            pauses=np.flatnonzero(np.isin(rows, whole.pauses)).tolist() if whole.pauses else [],
            name=" ".join(key),
            group=dict(zip(split_by, key, strict=True)),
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


def _order(whole: Recording, codes: Ints) -> Ints:
    time_s = whole.columns.get("time_s")
    return np.argsort(codes, kind="stable") if time_s is None else np.lexsort((time_s, codes))


def _refuse_identifiers(table: Table) -> None:
    named = [title for title in table.header if IDENTIFIER.fullmatch(headers.plain(title))]
    if likely := _labels(table, named):
        raise _several(likely)


def _labels(table: Table, titles: list[str]) -> list[str]:
    """Those of the columns that have several values, which repeat."""
    if not titles:
        return []
    values: dict[str, set[str]] = {title: set() for title in titles}
    count = 0
    for header, rows in table.batches():
        count += len(rows)
        for title in values.keys() & header:
            if len(values[title]) <= limits.MAX_TRACKS:
                values[title].update(map(itemgetter(header.index(title)), rows))
    counts = {t: len({v.strip() for v in cells if not is_blank(v)}) for t, cells in values.items()}
    return [title for title in titles if 1 < counts[title] <= min(count / 2, limits.MAX_TRACKS)]


def _refuse_zigzag(whole: Recording, table: Table, codes: Ints, split_by: Sequence[str]) -> None:
    """Refuses rows that leap about, naming the column that best untangles them."""
    count = max(map(len, whole.columns.values()), default=0)
    tangle = _tangle(whole, codes if split_by else np.zeros(count, np.int64))
    if tangle < 0.05:
        return
    known = {c.index for columns in headers.recognise(table.header).values() for c in columns}
    others = [title for i, title in enumerate(table.header) if i not in known and title.strip()]
    others.sort(key=lambda title: not IDENTIFIER.fullmatch(headers.plain(title)))
    for title in _labels(table, others[: 4 * MAX_SUSPECTS])[:MAX_SUSPECTS]:
        if _tangle(whole, _groups(table, [*split_by, title])[1]) < tangle / 4:
            raise _several([*split_by, title])
    if tangle > 0.5 and count > 20 and _tangle(whole, codes, in_file_order=True) > 0.25:
        raise SeveralTracks(
            "The rows leap between places faster than anything travels, as if they came from"
            " several vehicles. Add a column that tells them apart, and name it in `split_by`."
        )


def _tangle(whole: Recording, codes: Ints, in_file_order: bool = False) -> float:
    """The share of steps that no one vehicle could make. Without positions: that take no time."""
    columns = whole.columns
    if "time_s" not in columns:
        return 0.0
    count = len(columns["time_s"])
    codes = codes if len(codes) else np.zeros(count, np.int64)
    order = np.argsort(codes, kind="stable") if in_file_order else _order(whole, codes)
    placed = columns.keys() >= {"lon", "lat"}
    if placed:
        order = order[np.abs(columns["lon"][order]) + np.abs(columns["lat"][order]) > 0]
    steps_s = np.abs(np.diff(columns["time_s"][order]))
    impossible = steps_s == 0
    if placed:
        steps = steps_m(np.column_stack([columns["lon"][order], columns["lat"][order]]))
        impossible = steps > IMPOSSIBLE_MPS * np.maximum(steps_s, 0.3)
    elif in_file_order:
        return 0.0
    return np.count_nonzero(impossible & (np.diff(codes[order]) == 0)) / max(1, len(steps_s))


def _several(titles: Sequence[str]) -> SeveralTracks:
    titles = [title.strip() for title in titles]
    return SeveralTracks(
        f"The table holds several tracks, probably one per {' and '.join(map(quoted, titles))}."
        f" Import it, or read it with `read_many`, with split_by={','.join(titles)}."
    )
