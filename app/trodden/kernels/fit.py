"""The FIT decoder."""

from typing import NamedTuple

from trodden._core import fit
from trodden.domain.arrays import Floats

# Its first record, its sport and its sub-sport.
Session = tuple[int, int, int]


class FitFile(NamedTuple):
    """Codes are those of the FIT profile, and -1 where absent."""

    # One value for each record, NaN where absent.
    readings: dict[str, Floats]
    # Whether any time counts from 1970. Until its clock is set, a device counts from its power-on.
    dated: bool
    # The records at which the timer starts again, rising.
    pauses: list[int]
    sessions: list[Session]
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
