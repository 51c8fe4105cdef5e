"""The FIT decoder."""

from typing import NamedTuple

from trodden._core import fit
from trodden.domain.arrays import Floats


class FitFile(NamedTuple):
    """Times count seconds since 1970. Codes are those of the FIT profile, and -1 where absent."""

    # One value for each record, NaN where absent.
    readings: dict[str, Floats]
    timer_starts_s: Floats
    # The start, sport and sub-sport of each session.
    sessions: list[tuple[float, int, int]]
    type: int
    manufacturer: int
    barometer: bool
    # Whether an e-bike reported its battery or its assistance.
    motor: bool
    name: bytes
    # none, bad_checksum, cut_short, broken or too_long. The readings are those before the damage.
    damage: str


def decode(data: bytes, max_records: int) -> FitFile:
    return FitFile(*fit.decode(data, max_records))
