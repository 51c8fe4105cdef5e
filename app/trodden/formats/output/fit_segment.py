"""A segment as a FIT file of the type `segment`, which bike computers and watches race against."""

import struct
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from uuid import UUID

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.climbs import Climb
from trodden.domain.track import Sport
from trodden.formats.tracks.fit import SEGMENT, SPORTS
from trodden.kernels.geo import Plane, simplify, steps_m

MEDIA_TYPE = "application/vnd.ant.fit"
# Codes of the FIT profile.
FILE_ID, SEGMENT_LAP, SEGMENT_ID, LEADERBOARD_ENTRY, SEGMENT_POINT = 0, 142, 148, 149, 150
DEVELOPMENT, INDEX, PROTOCOL, PROFILE = 255, 254, 0x10, 2100
LEADER_TYPES = {"overall": 0, "personal_best": 1}
ENUM, UINT8, STRING, UINT16, SINT32, UINT32 = 0x00, 0x02, 0x07, 0x84, 0x85, 0x86
LAYOUTS = {ENUM: "u1", UINT8: "u1", STRING: "u1", UINT16: "<u2", SINT32: "<i4", UINT32: "<u4"}
# A message's index has twelve bits.
MAX_POINTS = 4096
MAX_NAME_BYTES = 63

# A field's number, its type, and its value, or a row of values for each message.
Field = tuple[int, int, Any]


class Leader(NamedTuple):
    kind: Literal["overall", "personal_best"]
    name: str
    elapsed_s: float


def write(
    name: str, uuid: UUID, sport: Sport, line: Floats, climb: Climb, leaders: Sequence[Leader]
) -> bytes:
    """The leaders go at an even pace."""
    kept = _fewer(line)
    along_m = np.append(0, steps_m(line[:, :2]).cumsum())[kept]
    semicircles = np.rint(line[kept, :2] * 2**31 / 180).clip(-(2**31), 2**31 - 2)
    lon, lat = semicircles.T
    code = max(0, next((code for code, its in SPORTS.items() if its == sport), 0))
    named = [(0, STRING, _text(name)), (1, STRING, _text(str(uuid))), (2, ENUM, code), (3, ENUM, 1)]
    racing: list[Field] = [(6, UINT8, 0)] if leaders else []
    data = _messages(FILE_ID, [(0, ENUM, SEGMENT), (1, UINT16, DEVELOPMENT), (2, UINT16, 0)])
    data += _messages(SEGMENT_ID, [*named, *racing, (8, ENUM, 0)])
    for index, leader in enumerate(leaders):
        who = [(0, STRING, _text(leader.name)), (1, ENUM, LEADER_TYPES[leader.kind])]
        fields = [(INDEX, UINT16, index), *who, (4, UINT32, 1000 * leader.elapsed_s)]
        data += _messages(LEADERBOARD_ENTRY, fields)
    places = {3: lat[0], 4: lon[0], 5: lat[-1], 6: lon[-1]}
    east, west = _east_and_west(lon)
    places |= {25: lat.max(), 26: east, 27: lat.min(), 28: west}
    lap: list[Field] = [(number, SINT32, value) for number, value in places.items()]
    lap += [(9, UINT32, 100 * along_m[-1]), (23, ENUM, code), (65, STRING, _text(str(uuid)))]
    points: list[Field] = [
        (INDEX, UINT16, np.arange(len(kept))),
        (1, SINT32, lat),
        (2, SINT32, lon),
    ]
    points.append((3, UINT32, 100 * along_m))
    if line.shape[1] == 3:
        lap += [(21, UINT16, climb.ascent_m or 0), (22, UINT16, climb.descent_m or 0)]
        points.append((4, UINT16, 5 * (line[kept, 2] + 500)))
    if leaders:
        times_s = np.outer(along_m / along_m[-1], [each.elapsed_s for each in leaders])
        points.append((5, UINT32, 1000 * times_s))
    data += _messages(SEGMENT_LAP, [(INDEX, UINT16, 0), *lap])
    data += _messages(SEGMENT_POINT, points, len(kept))
    return _checked(
        _checked(struct.pack("<BBHI4s", 14, PROTOCOL, PROFILE, len(data), b".FIT")) + data
    )


def _fewer(line: Floats) -> Any:
    xy, kept, tolerance_m = Plane.around(line).to_xy(line[:, :2]), np.arange(len(line)), 0.5
    while len(kept) > MAX_POINTS:
        kept, tolerance_m = simplify(xy, tolerance_m), 2 * tolerance_m
    return kept


def _east_and_west(lon: Floats) -> tuple[float, float]:
    """Across the antimeridian, west is the greater."""
    onwards = np.unwrap(lon, period=2**32)
    return lon[onwards.argmax()], lon[onwards.argmin()]


def _text(text: str) -> list[int]:
    return [*text.encode()[:MAX_NAME_BYTES].decode(errors="ignore").encode(), 0]


def _messages(number: int, fields: Sequence[Field], count: int = 1) -> bytes:
    """A definition, and `count` messages that follow it."""
    definition = struct.pack("<BBBHB", 0x40, 0, 0, number, len(fields))
    columns = [np.zeros((count, 1), np.uint8)]
    for field, kind, values in fields:
        # The greatest value of each type means that there is none.
        limits = np.iinfo(LAYOUTS[kind])
        whole = np.rint(np.asarray(values, float)).clip(limits.min, limits.max - 1)
        columns.append(whole.astype(LAYOUTS[kind]).reshape(count, -1).view(np.uint8))
        definition += bytes([field, columns[-1].shape[1], kind])
    return definition + np.hstack(columns).tobytes()


def _remainder(byte: int) -> int:
    for _ in range(8):
        byte = byte >> 1 ^ (0xA001 if byte & 1 else 0)
    return byte


_REMAINDERS = list(map(_remainder, range(256)))


def _checked(data: bytes) -> bytes:
    """With its CRC-16 after it."""
    crc = 0
    for byte in data:
        crc = crc >> 8 ^ _REMAINDERS[(crc ^ byte) & 0xFF]
    return data + crc.to_bytes(2, "little")
