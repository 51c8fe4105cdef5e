"""A track's fixes as one compact value.

A version byte, then under Zstandard: the header's length in 4 bytes, the header as JSON, and each
column. A column is a bit mask of the fixes that have a reading, if some have none, and then the
differences between its readings in whole units, as the narrowest little-endian integer that fits.
"""

from typing import Any

import numpy as np
import orjson
import zstandard

from trodden.domain.arrays import Floats
from trodden.domain.track import Track

VERSION = 1
# Positions are kept to a centimetre, and times and all else to a thousandth.
UNITS_PER_DEGREE = 1e7
UNITS_PER_OTHER = 1e3
# Larger counts of units are no longer whole in a float. No sensor reads so much.
MAX_UNITS = 2.0**52


def encode(track: Track) -> bytes:
    columns = {**track.channels, "time_s": track.time_s, "ele_m": track.ele_m}
    if track.lon_lat is not None:
        columns["lon"], columns["lat"] = track.lon_lat.T
    packed = [_pack(name, values) for name, values in sorted(columns.items()) if values is not None]
    header = orjson.dumps(
        {
            "count": len(track),
            "pauses": track.pauses.tolist(),
            "barometric": track.barometric,
            "columns": [description for description, _ in packed],
        }
    )
    body = b"".join([len(header).to_bytes(4, "little"), header, *(data for _, data in packed)])
    return bytes([VERSION]) + zstandard.compress(body, level=1)


def decode(stored: bytes) -> Track:
    if stored[0] != VERSION:
        raise ValueError(f"Fixes of version {stored[0]} need a newer trodden.")
    body = zstandard.decompress(stored[1:])
    offset = 4 + int.from_bytes(body[:4], "little")
    header = orjson.loads(body[4:offset])
    columns: dict[str, Floats] = {}
    for name, *layout in header["columns"]:
        units, offset = _unpack(body, offset, header["count"], *layout)
        columns[name] = units / _units_per(name)
    placed = "lon" in columns
    return Track(
        lon_lat=np.column_stack([columns.pop("lon"), columns.pop("lat")]) if placed else None,
        time_s=columns.pop("time_s", None),
        ele_m=columns.pop("ele_m", None),
        channels=columns,
        pauses=np.array(header["pauses"], np.int64),
        barometric=header["barometric"],
    )


def _units_per(name: str) -> float:
    return UNITS_PER_DEGREE if name in ("lon", "lat") else UNITS_PER_OTHER


def _pack(name: str, values: Floats) -> tuple[list[Any], bytes]:
    known = np.abs(values) < MAX_UNITS / _units_per(name)
    is_whole = known.all()
    units = np.rint((values if is_whole else values[known]) * _units_per(name)).astype(np.int64)
    first, steps = int(units[0]) if len(units) else 0, np.zeros(len(units), np.int64)
    np.subtract(units[1:], units[:-1], out=steps[1:])
    kind = np.min_scalar_type(-int(np.abs(steps).max(initial=0)) - 1).newbyteorder("<")
    mask = b"" if is_whole else np.packbits(known).tobytes()
    return [name, len(units), first, kind.str], mask + steps.astype(kind).tobytes()


def _unpack(
    body: bytes, offset: int, count: int, readings: int, first: int, kind: str
) -> tuple[Floats, int]:
    start = offset if readings == count else offset + (count + 7) // 8
    steps = np.frombuffer(body, kind, readings, start)
    units = steps.cumsum(dtype=np.int64) + float(first)
    if readings < count:
        known = np.unpackbits(np.frombuffer(body, np.uint8, start - offset, offset), count=count)
        units, known_units = np.full(count, np.nan), units
        units[known.view(bool)] = known_units
    return units, start + steps.nbytes
